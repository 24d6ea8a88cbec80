"""From raw texts to named topics: the topics, their names, ``predict``, the time and the memory.

It needs the extra ``dev``, and fetches the embedding model once.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import Data, duration, main, ratio, show
from sklearn.metrics import adjusted_rand_score as ari
from snowballstemmer import stemmer

from modeseek import AdaptiveMeanShift, explore

warnings.simplefilter("ignore")
COMMAND = sys.executable, "-m", "modeseek", "explore", "in.csv", "-o", "out.csv", "-q"
BERTOPIC = """
import pandas, torch
from bertopic import BERTopic
torch.set_num_threads(2)
frame = pandas.read_csv("in.csv")
frame.assign(cluster=BERTopic().fit_transform(frame["text"].tolist())[0]).to_csv("out.csv")
"""


def read(data: Data, name: str) -> pd.DataFrame:
    if name == "clinc150":
        frame = pd.read_parquet(data.folder / "more/clinc150.parquet")
        return frame.rename(columns={"intent": "label"})[["text", "label"]]
    return pd.read_csv(data.folder / "texts" / f"{name}.csv")


def process(texts: pd.Series, command: tuple[str, ...]) -> tuple[float, float, np.ndarray]:
    """With an empty cache of vectors: its seconds, its peak memory in GB, and its labels."""
    with tempfile.TemporaryDirectory() as folder:
        texts.to_csv(Path(folder, "in.csv"), index=False)
        start, variables = time.perf_counter(), os.environ | {"MODESEEK_CACHE": folder}
        child = subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.DEVNULL)
        usage, seconds = os.wait4(child.pid, 0)[2], time.perf_counter() - start
        return (
            seconds,
            usage.ru_maxrss / 1e6,
            pd.read_csv(Path(folder, "out.csv"))["cluster"].values,
        )


def quality(data: Data) -> None:
    def row(name: str) -> list[object]:
        frame, stored = read(data, name), np.load(data.folder / f"labelled/text/{name}.npz")
        labels = process(frame["text"], COMMAND)[2]
        given = AdaptiveMeanShift(metric="cosine").fit_predict(stored["X"].astype(np.float32))
        scores = ari(frame["label"], labels), ari(stored["y"], given)
        return [name, len(frame), labels.max() + 1, *(f"{score:.3f}" for score in scores)]

    names = (path.stem for path in sorted((data.folder / "texts").glob("*.csv")))
    show(["Texts", "Rows", "Topics", "ARI", "The estimator, on stored embeddings"], map(row, names))


def names(data: Data) -> None:
    def stems(text: str) -> set[str]:
        return set(stemmer("english").stemWords(re.findall("[a-z0-9]+", text.lower())))

    def row(name: str) -> list[object]:
        frame = read(data, name)
        found = explore(frame[["text"]])
        classes = pd.crosstab(found.labels, frame["label"]).idxmax(axis=1)
        first = (" ".join(own.split(", ")[:3]) for own in found.names)
        shared = [bool(stems(words) & stems(classes[c])) for c, words in enumerate(first)]
        return [name, len(shared), f"{np.mean(shared):.0%}"]

    show(["Texts", "Topics", "Share a stem with their class"], map(row, ["banking77", "clinc150"]))


def off_topic(data: Data) -> None:
    def row(name: str, other: str) -> list[str]:
        frame = read(data, name)[["text"]]
        is_new = np.random.default_rng(0).permutation(len(frame)) < len(frame) // 5
        found = explore(frame[~is_new])
        shares = (np.mean(found.predict(own) < 0) for own in (frame[is_new], read(data, other)))
        return [name, other, *(f"{share:.1%}" for share in shares)]

    pairs = [
        ("banking77", "products"),
        ("products", "covid_questions"),
        ("covid_questions", "banking77"),
        ("clinc150", "products"),
        ("ask_ubuntu", "transit_chat"),
    ]
    show(
        ["Fitted on", "Others", "Own fifth given -1", "Others given -1"],
        (row(*own) for own in pairs),
    )


def speed(data: Data) -> None:
    frame, rows = read(data, "banking77"), []
    for name, command in ("modeseek", COMMAND), ("BERTopic", (sys.executable, "-c", BERTOPIC)):
        runs = [process(frame["text"], command) for _ in range(2)]
        seconds, memory, labels = min(runs, key=lambda run: run[0])
        kept = labels >= 0
        scores = ari(frame["label"], labels), ari(frame["label"][kept], labels[kept])
        rows.append([name, seconds, f"{memory:.2f} GB", *(f"{score:.3f}" for score in scores)])
    rows = [
        [row[0], f"{duration(row[1])} ({ratio(row[1] / rows[0][1])})", *row[2:]] for row in rows
    ]
    show(["banking77, two threads", "Time", "Memory", "ARI", "Without its outliers"], rows)


def memory(data: Data) -> None:
    every = pd.concat(read(data, name)["text"] for name in ("banking77", "clinc150", "products"))
    texts = every.sample(100_000, replace=True, random_state=0).reset_index(drop=True)
    seconds, peak, _ = process((texts + " #" + texts.index.astype(str)).rename("text"), COMMAND)
    show(
        ["Distinct short texts", "Time", "Memory"],
        [["100,000", duration(seconds), f"{peak:.2f} GB"]],
    )


if __name__ == "__main__":
    main(quality, names, off_topic, speed, memory)
