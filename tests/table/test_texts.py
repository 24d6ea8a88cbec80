"""From a column of texts to topics. Only the last test uses a real model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari
from tiny_model import SUBJECTS, WINDOW, tickets, word_vectors, write_model

from modeseek import explore, load
from modeseek._cli.main import main
from modeseek._texts.embedding import Embedding, embed
from modeseek._texts.encoder import Encoder
from modeseek._texts.keywords import is_english

pytestmark = pytest.mark.extra
STORED = Path(__file__).parents[1] / "formats" / "topics"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("models") / "tiny")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MODESEEK_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def encoded(monkeypatch):
    """The lists of texts that the model is given."""
    calls, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda *own: calls.append(own[1]) or encode(*own))
    return calls


def test_one_command_gives_named_topics_and_predict_labels_next_months(model, capsys):
    table, truth = tickets()
    table.loc[[5, 6], "text"] = "", "N/A"
    table.to_csv("in.csv", index=False)
    outputs = "-o", "out.csv", "--report", "topics.html", "--save-model", "model"
    assert main(["explore", "in.csv", "--embedding-model", str(model), *outputs]) == 0
    assert "embedded on this machine, by tiny." in capsys.readouterr().err
    out = pd.read_csv("out.csv")
    assert np.flatnonzero(out["cluster"] < 0).tolist() == [5, 6]
    assert ari(np.delete(truth, [5, 6]), out["cluster"].drop([5, 6])) == 1
    for subject, name in enumerate(out["cluster_name"][:3]):
        assert set(name.replace(",", "").split()) <= set(SUBJECTS[subject].split())
    assert table["text"][0] in Path("topics.html").read_text("utf-8")
    assert table["text"][0].encode() not in Path("model").read_bytes()

    later, later_truth = tickets(200, subjects=4, seed=1)
    later.rename(columns={"text": "Body"}).to_csv("new.csv", index=False)
    assert (
        main(["predict", "model", "new.csv", "--columns", "text=Body", "-o", "labelled.csv"]) == 0
    )
    labels = pd.read_csv("labelled.csv")["cluster"]
    assert np.mean(labels == np.append(out["cluster"][:3], -1)[later_truth]) > 0.95
    assert (labels[later_truth == 3] == -1).all()
    assert_array_equal(load("model").predict(table), out["cluster"])


def test_when_texts_are_clustered(model, rng):
    table, truth = tickets()
    table["status"], table["stars"] = rng.choice(["open", "shut"], 300), rng.integers(1, 6, 300)
    assert ari(truth, explore(table, embedding_model=model).labels) == 1
    table["hours"] = rng.normal(20.0 * (np.arange(300) % 2))
    assert "text reads as prose. For its topics, pass `columns=['text']`." in explore(table).notes
    assert ari(truth, explore(table, ["Text"], embedding_model=model).labels) == 1
    with pytest.raises(ValueError, match="`embedding_model` is for texts"):
        explore(table, embedding_model=model)
    with pytest.raises(ValueError, match="text holds text, and is clustered only with other texts"):
        explore(table, ["hours", "text"])


def test_one_rating_few_distinct_texts_and_a_list(model, rng):
    table, truth = tickets()
    rated = table.assign(stars=rng.integers(1, 6, 300))
    assert ari(truth, explore(rated, embedding_model=model).labels) == 1
    repeated = pd.concat([table[["text"]][:15]] * 20)
    words = pd.DataFrame({"word": " ".join(SUBJECTS[:3]).split() * 10})
    for found in (
        explore(repeated, embedding_model=model),
        explore(words, "word", embedding_model=model),
    ):
        assert "the meaning of the texts" in found.notes[1]
    found = explore(table["text"].tolist(), embedding_model=model)
    assert_array_equal(found.predict([*table["text"][:3], None]), [*found.labels[:3], -1])
    both = explore(
        table.assign(subject=np.take(["late", "help"], truth // 2)),
        ["subject", "text"],
        embedding_model=model,
    )
    assert ari(truth, both.labels) == 1


def test_several_columns_are_one_text(model):
    table, truth = tickets()
    is_odd = np.arange(300) % 2 == 1
    halves = {"subject": table["text"].mask(is_odd), "body": table["text"].where(is_odd)}
    found = explore(pd.DataFrame(halves), ["subject", "body"], embedding_model=model)
    assert ari(truth, found.labels) == 1
    assert_array_equal(found.predict(pd.DataFrame(halves)), found.labels)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_vector_is_the_mean_of_its_tokens_in_eight_windows(model, threads, rng):
    words, vectors = word_vectors()
    every = [rng.integers(1, len(words), length) for length in (3, 40, 1, WINDOW, 3, 500)]
    texts = [" ".join(np.take(words, own)) for own in every]
    found = embed(texts, Embedding(str(model)), threads, False)
    sums = np.array([vectors[own[: 8 * WINDOW]].sum(axis=0) for own in every])
    assert_allclose(found.vectors, sums / np.linalg.norm(sums, axis=1)[:, None], atol=1e-5)
    notes = " ".join(finding.message for finding in found.findings)
    assert "2 texts had to be cut into windows of 16 tokens" in notes
    assert "Of 1 text, only the first 8 windows" in notes


def test_equal_texts_and_a_second_run_are_not_embedded_again(model, encoded, monkeypatch):
    table = tickets()[0]
    twice = pd.concat([table, table.assign(text=table["text"] + "  ")])
    first = explore(twice, embedding_model=model)
    assert len(explore(twice[::-1], embedding_model=model, n_clusters=5).names) == 5
    assert list(map(len, encoded)) == [1 + table["text"].nunique()]  # and the probe

    (cached,) = Path("cache").iterdir()
    assert not any(word.encode() in cached.read_bytes() for word in ("airport", "mortgage"))
    cached.write_bytes(cached.read_bytes()[:999])
    assert_array_equal(explore(twice, embedding_model=model).labels, first.labels)
    explore(table, embedding_model=write_model(Path("other"), seed=1))
    assert len(encoded) == 3

    monkeypatch.setattr("modeseek._texts.cache._MOST_BYTES", 1)
    Path("cache/mine.txt").touch()
    explore(table[:200], embedding_model=model)
    assert sorted(path.suffix for path in Path("cache").iterdir()) == [".txt", ".vectors"]
    for folder in "", "cache/mine.txt/below":  # It is off, or cannot be written.
        monkeypatch.setenv("MODESEEK_CACHE", folder)
        assert len(explore(table, embedding_model=model).names) == 3
    assert sorted(os.listdir()) == ["cache", "other"]


def test_the_stored_fixture_takes_only_its_own_embedding_model(model):
    found, (later, truth) = load(STORED / "10.exploration"), tickets(seed=1)
    labels = found.predict(later, embedding_model=model)
    assert ari(truth, labels) > 0.95
    assert set(found.names[labels[0]].replace(",", "").split()) <= set(SUBJECTS[0].split())
    with pytest.raises(ValueError, match="is not the embedding model that the topics were found"):
        found.predict(later, embedding_model=write_model(Path("other"), seed=1))


def test_the_weights_are_fetched_once_and_the_run_says_so(model, monkeypatch):
    hub, asked = pytest.importorskip("huggingface_hub"), []

    def snapshot_download(name, local_files_only=False, **options):
        if not local_files_only:
            asked.append(name)
            shutil.copytree(model, "abc123")
        if not Path("abc123").exists():
            raise hub.errors.LocalEntryNotFoundError(name)
        return "abc123"

    monkeypatch.setattr(hub, "snapshot_download", snapshot_download)
    for is_first in True, False:
        assert ("were fetched, once" in repr(explore(tickets()[0]))) == is_first
    assert asked == ["Xenova/all-MiniLM-L6-v2"]
    with pytest.warns(UserWarning, match="do not look English"):
        explore(
            {"text": [f"meine Karte {i} ist nicht da, {own}" for i, own in enumerate(SUBJECTS)]}
        )


def test_without_a_model_the_error_says_what_to_do(model, tmp_path):
    (table := tickets(30)[0]).to_csv("in.csv")
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "modeseek", "explore", "in.csv"]
    (error,) = subprocess.run(
        command, env=offline, capture_output=True, text=True
    ).stderr.splitlines()
    assert "cannot fetch" in error
    assert "give --embedding-model a folder" in error
    shutil.copytree(model, "broken")
    Path("broken/onnx/model.onnx").write_text("nonsense")
    for name, cause in (
        ("./nowhere", "no folder"),
        (".", "must have tokenizer"),
        ("broken", "cannot load"),
    ):
        with pytest.raises(ValueError, match=cause):
            explore(table, embedding_model=name)


def test_public_texts_with_the_default_model(data_folder):
    pytest.importorskip("onnxruntime")
    table, stored = pd.read_csv(data_folder / "texts/ask_ubuntu.csv"), data_folder / "labelled/text"
    try:
        vectors = embed(table["text"].tolist(), Embedding(), 2, False).vectors
    except ValueError as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip("the model hub cannot be reached")
    assert_allclose(vectors, np.load(stored / "ask_ubuntu.npz")["X"], atol=2e-3)
    assert_array_equal(
        embed(table["text"][:9].tolist(), Embedding(), 1, False).vectors, vectors[:9]
    )
    assert ari(table["label"], explore(table[["text"]]).labels) > 0.9
    for path in (data_folder / "texts").iterdir():
        assert is_english(pd.read_csv(path)["text"].tolist())
