"""What needs no embedding model: files of texts, the topics' names, and their shares over time."""

import re
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import topics
from tiny_model import tickets

from modeseek import explore
from modeseek._table.formats.read import read
from modeseek._table.formats.table import Dialect

LANGUAGES = {
    "English": (
        "Could you please help me with my {}, number {}?",
        ["lost card", "top up", "refund"],
    ),
    "German": (
        "Ich habe eine Frage zu der {} mit Nummer {}",
        ["überweisung", "kündigung", "gebühr"],
    ),
    "Japanese": ("{}について教えてください。{}", ["パスワード", "配送料金", "返品"]),
    "Hindi": ("मुझे {} चाहिए {}", ["किताब", "पानी", "दवाई"]),
}


def with_vectors(texts, sizes):
    return pd.DataFrame({"text": texts, "vector": list(topics(sizes, 48)[0])})


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_topic_is_named_by_what_sets_it_apart(language):
    sentence, subjects = LANGUAGES[language]
    texts = [sentence.format(own, i) for i, own in enumerate(np.repeat(subjects, [50, 40, 30]))]
    found = explore(with_vectors(texts, [50, 40, 30]))
    assert [name.split(", ")[0] for name in found.names] == subjects
    assert found.clusters["description"][2].as_py().startswith(f"words: {subjects[2]}")


@pytest.mark.filterwarnings("ignore:The data has only")
@pytest.mark.parametrize("text", ["the very same words {}", "of the and {}", "=cmd() @x -y {}"])
def test_no_two_topics_of_a_level_share_a_name(text):
    found = explore(with_vectors([text.format(i) for i in range(150)], [50] * 3))
    for count in 1, 2, 3, 9:
        names = found.cut(count).names
        assert len(set(names)) == len(names)
        assert all(name[0].isalnum() for name in names)


@pytest.mark.filterwarnings("ignore:Far from every cluster")
def test_vectors_on_another_subject_get_no_cluster():
    vectors, truth = topics([100] * 5, 96)
    is_fitted = (np.arange(500) % 5 > 0) & (truth < 4)
    labels = explore({"vector": list(vectors[is_fitted])}).predict({"vector": list(vectors)})
    assert (labels[truth == 4] == -1).all()
    assert np.mean(labels[~is_fitted & (truth < 4)] == -1) < 0.05


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match=r"pip install 'modeseek\[text\]'"):
        explore(tickets()[0])


TEXTS = ["Where is my card?", 'It says "declined", again; why', "42", "Two, three, four", "ok then"]


@pytest.mark.parametrize("has_quotes", [True, False])
def test_a_file_of_one_column_of_texts_keeps_them_whole(has_quotes, tmp_path):
    texts = ["", *TEXTS, "two\nlines", "", *TEXTS] if has_quotes else TEXTS * 2
    if has_quotes:
        pd.DataFrame({"text": texts}).to_csv(tmp_path / "in.csv", index=False)
    else:
        (tmp_path / "in.csv").write_text("text\n" + "\n\n".join(texts))
    table = read(tmp_path / "in.csv", Dialect())
    assert (table.names, table.columns[0].to_pylist()) == (["text"], [own or None for own in texts])


def test_a_list_of_texts_without_a_header(tmp_path):
    (path := tmp_path / "in.txt").write_text("\n".join(TEXTS))
    assert "pass `header=False`" in read(path, Dialect()).notes[0]
    assert read(path, Dialect(header=False)).columns[0].to_pylist() == TEXTS


@pytest.mark.parametrize("form", [None, "%Y-%m-%d %H:%M", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%Y"])
def test_a_card_shows_its_share_over_time(form, tmp_path, rng):
    table = with_vectors([f"a text about number {i}" for i in range(300)], [200, 100])
    days = np.r_[rng.integers(365, size=200), rng.integers(250, 365, 100)]
    dates = pd.Series(pd.Timestamp("2025-01-01") + pd.to_timedelta(days, "D")).mask(days == days[0])
    table["opened"] = dates.dt.strftime(form) if form else dates
    (found := explore(table)).save_report(tmp_path / "page.html")
    card = (tmp_path / "page.html").read_text("utf-8").split('<section class="card"')[2]
    months, shares = zip(*re.findall(r'title="([\d-]+): ([\d.]+)%"', card), strict=True)
    expected = pd.Series(found.labels == 1).groupby(dates.dt.strftime("%Y-%m")).mean()
    assert list(months) == list(expected.index)
    assert_allclose(list(map(float, shares)), 100 * expected, atol=0.051)
    assert "Share by month of opened" in card


def test_dates_whose_day_and_month_cannot_be_told_apart_give_no_chart(tmp_path):
    table = with_vectors([f"a text about number {i}" for i in range(100)], [50, 50])
    explore(table.assign(day=["01/02/2025", "03/04/2025"] * 50)).save_report(tmp_path / "page.html")
    assert "Share by" not in (tmp_path / "page.html").read_text("utf-8")
