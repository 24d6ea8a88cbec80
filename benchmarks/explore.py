"""``explore`` on raw tables: its clusters, its segments, its ``predict``, its page and its time."""

import html
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import Data, duration, main, race, ratio, show, timed, warm
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from modeseek import AdaptiveMeanShift, explore

warnings.simplefilter("ignore")


def labelled(data: Data, group: str) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    for path in sorted((data.folder / "labelled" / group).iterdir()):
        if group == "mixed":
            frame = pd.read_csv(path)
            labels = pd.factorize(frame.pop("label"))[0]
        else:
            stored = np.load(path)
            frame, labels = pd.DataFrame(stored["X"]).add_prefix("x"), stored["y"]
        yield frame, labels


def score(truth: np.ndarray, labels: np.ndarray) -> float:
    return adjusted_rand_score(truth[truth >= 0], labels[truth >= 0])


def k_means(frame: pd.DataFrame, n_clusters: int) -> np.ndarray:
    """On standardised numbers and plain flags."""
    numbers = frame.select_dtypes("number")
    frame = frame.assign(**((numbers - numbers.mean()) / numbers.std()).fillna(0))
    return KMeans(n_clusters, n_init=10, random_state=0).fit_predict(pd.get_dummies(frame))


def quality(data: Data) -> None:
    def scores(frame: pd.DataFrame, truth: np.ndarray, path: Path, is_numeric: bool) -> list[float]:
        frame.to_csv(path)  # with row numbers, so that a row without values is kept
        n_classes = len(set(truth[truth >= 0]))
        found = [explore(path, n_clusters=n, n_jobs=1).labels for n in (None, n_classes)]
        found.append(k_means(frame, n_classes))
        if is_numeric:
            found.append(AdaptiveMeanShift(n_jobs=1).fit_predict(frame))
        return [score(truth, labels) for labels in found]

    with tempfile.TemporaryDirectory() as folder:
        rows, path = [], Path(folder, "table.csv")
        for group in "mixed", "tables":
            found = [scores(*own, path, group == "tables") for own in labelled(data, group)]
            means = [f"{mean:.3f}" for mean in np.mean(found, axis=0)]
            rows.append([group, len(found), *means, "–"][:6])
    show(["Mean ARI", "Sets", "explore", "Told the count", "k-means, told", "Estimator"], rows)


def segments(data: Data) -> None:
    path = data.folder / "exports/telco.csv"
    frame, options = pd.read_csv(path), {"outcome": "Churn", "n_clusters": 6, "n_jobs": 1}
    labels, churn = explore(path, **options).labels, frame["Churn"] == "Yes"
    explained = churn.groupby(labels).transform("mean").var() / churn.var()
    agreements = []
    for seed in range(10):
        left_out = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 5
        again = explore(frame[~left_out], **options).predict(frame[left_out])
        agreements.append(score(labels[left_out], again))
    figures = np.bincount(labels).max() / len(labels), explained, np.mean(agreements)
    titles = ["Largest share", "Variance of churn explained", "Mean ARI of refits", "Worst"]
    show(titles, [[f"{figure:.3f}" for figure in (*figures, min(agreements))]])


def left_out(data: Data) -> None:
    def row(group: str) -> list[str]:
        shares = []
        for frame, _ in labelled(data, group):
            is_new = np.random.default_rng(0).permutation(len(frame)) < len(frame) // 5
            shares.append(np.mean(explore(frame[~is_new], n_jobs=1).predict(frame[is_new]) < 0))
        return [group, f"{np.mean(shares):.1%}", f"{max(shares):.1%}"]

    show(["New rows given -1", "Mean", "Worst set"], map(row, ["mixed", "tables"]))


def typical(data: Data) -> None:
    frame = pd.read_parquet(data.folder / "more/clinc150.parquet")
    found, intents = explore(frame), dict(zip(frame["text"], frame["intent"], strict=True))
    with tempfile.TemporaryDirectory() as folder:
        found.save_report(path := Path(folder, "report.html"))
        opening = path.read_text("utf-8").split("<template")[0]
    leading = map(html.unescape, re.findall("Typical:<ul><li>(.*?)</li>", opening))
    counts = pd.crosstab(found.labels, frame["intent"]).iloc
    rare = [counts[c][intents[text]] < counts[c].max() / 2 for c, text in enumerate(leading)]
    show(["Clusters", "Led by a row of a rare intent"], [[len(rare), sum(rare)]])


def mixed_table(n_rows: int) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Six groups in 20 columns of numbers, and with 12 of them as categories, flags and ratings."""
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=n_rows)
    values = 2 * rng.normal(size=(6, 20))[truth] + rng.normal(size=(n_rows, 20))
    numeric = pd.DataFrame(values).add_prefix("x")
    mixed, words = numeric.copy(), np.array(["oak", "elm", "ash", "fir"])
    for j in range(4):
        mixed[f"x{j}"] = words[pd.qcut(values[:, j], 4, labels=False)]
        mixed[f"x{j + 4}"] = np.where(values[:, j + 4] > 0, "yes", "no")
        mixed[f"x{j + 8}"] = 1 + pd.qcut(values[:, j + 8], 5, labels=False)
    return numeric, mixed, truth


def speed(data: Data) -> None:
    numeric, mixed, truth = mixed_table(100_000)
    runs = race(lambda: explore(mixed, n_jobs=1).labels, lambda: explore(numeric, n_jobs=1).labels)
    rows = [
        [name, duration(time), ratio(time / runs[1][0]), f"{score(truth, labels):.3f}"]
        for name, (time, labels) in zip(["mixed", "numeric"], runs, strict=True)
    ]
    show(["100,000 × 20", "Time", "Over numeric", "ARI"], rows)


def large_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    numeric, mixed, _ = mixed_table(100_000)
    yield from [("20 numeric columns", numeric), ("20 mixed columns", mixed)]
    rng = np.random.default_rng(0)
    stops = rng.uniform((50, 5), (54, 15), (400, 2))[rng.integers(400, size=100_000)]
    yield "400 places", pd.DataFrame(rng.normal(stops, 0.01), columns=["lat", "lon"])


def edits(data: Data) -> None:
    def row(name: str, frame: pd.DataFrame) -> list[str]:
        fit, found = warm(lambda: explore(frame, n_jobs=1))
        every = [
            lambda: found.cut(12),
            lambda: found.split(0),
            lambda: found.merge(0, 1),
            lambda: found.rename({0: "First"}),
        ]
        slowest = max(warm(lambda edit=edit: edit().labels, 0.5)[0] for edit in every)
        described = warm(lambda: found.merge(0, 1).clusters)[0]
        times = slowest, described, warm(found.to_frame)[0]
        return [name, duration(fit), *(f"{duration(own)} ({own / fit:.3f})" for own in times)]

    titles = ["100,000 rows", "Fit", "Slowest edit", "With its descriptions", "to_frame"]
    show(titles, (row(*own) for own in large_tables()))


def page(data: Data) -> None:
    """It needs Chromium, and the extra ``dev``."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from browser import DESKTOP, chromium

    def row(name: str, frame: pd.DataFrame) -> list[str]:
        found = explore(frame, n_jobs=1)
        writing = timed(lambda: found.save_report(path), 0)[0]
        places = range(1, 1 + len(browser.open(path).texts("#levels button")))
        presses = [partial(browser.press, f"#levels button:nth-of-type({i})") for i in places]
        slowest = max(timed(press, 0)[0] for press in presses)
        return [name, duration(writing), f"{path.stat().st_size / 1e6:.1f} MB", duration(slowest)]

    with tempfile.TemporaryDirectory() as folder, chromium(DESKTOP) as browser:
        path = Path(folder, "report.html")
        titles = ["100,000 rows", "Writing", "Size", "Slowest change of level"]
        show(titles, (row(*own) for own in large_tables()))


if __name__ == "__main__":
    main(quality, segments, left_out, typical, speed, edits, page)
