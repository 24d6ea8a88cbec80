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


@pytest.mark.parametrize("first", ["Hello, my card is late", '"Pending" is all that it says'])
def test_a_plain_list_of_texts_has_no_header_and_keeps_its_quotes(first, tmp_path):
    texts = [first, '"Where is it', *TEXTS, 'the screen is 5"', "and so on"]
    (path := tmp_path / "in.txt").write_text("\n".join(texts))
    table = read(path, Dialect())
    assert table.columns[0].to_pylist() == texts
    assert "pass `header=True`" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("text\n" + "Hi, where is it\n" * 9, ["text"], 9),
        ("text\nHi, where is my card?\n", ["text"], 1),
        ("Customer feedback\nwhere is my new card\n", ["Customer feedback"], 1),
        ('"Why, in short?"\nit was late\n"slow, and very dear"\nno\n', ["Why, in short?"], 3),
        ("Our tickets of May\n\ntext\nit was late\nit was far too dear\n", ["text"], 2),
        ("# Of: May\n# By: us\ntext\nit was late\nit was far too dear\n", ["text"], 2),
        ("Iris notes\nkind len wid\n" + "virginica 4.7 3.6\n" * 9, ["kind", "len", "wid"], 9),
        ("Shop list\nof May\nby us\nname,colour\n" + "hat,red\n" * 6, ["name", "colour"], 6),
        ("name, colour\n" + "hat, red\n" * 6, ["name", " colour"], 6),
        ("All tickets\nid,text\n" + '1,"dear you\nit is late\nyours"\n' * 9, ["id", "text"], 9),
        ("date,text\n" + '"Wed, 01 Jan 2025 13:48:37 +0000",it is late\n' * 9, ["date", "text"], 9),
    ],
)
def test_texts_and_tables_of_words_are_told_apart(content, names, n_rows, tmp_path):
    (tmp_path / "in.csv").write_text(content)
    table = read(tmp_path / "in.csv", Dialect())
    assert (table.names, len(table)) == (names, n_rows)


def test_recurring_email_addresses_are_in_no_page_or_description(tmp_path):
    table = with_vectors([f"my card {i} is lost" for i in range(100)], [50, 50])
    table["email"] = np.repeat(["ann@example.org", "bo@example.org"], 50)
    table["sender"] = [f"Someone Quite Long {i} <p{i}@example.org>" for i in range(100)]
    (found := explore(table)).save_report(tmp_path / "page.html")
    assert "example.org" not in (tmp_path / "page.html").read_text("utf-8") + str(found.clusters)


@pytest.mark.parametrize(
    "form",
    [None, "%Y-%m-%d %H:%M", "%d.%m.%Y", "%m/%d/%y", "%d/%m/%Y", "%b %d, %Y", "%a, %d %B %Y %H:%M"],
)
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
