"""AdaptiveMeanShift on the labelled sets: quality, invariance, chance and speed.

Each set is fitted with a judge that was trained without its study, so run
``training/train.py --data DATA`` first.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"  # The peers read it when they are imported.

import functools
import resource
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from common import Data, duration, main, peak_memory, ratio, show, timed
from defaults import LABELLED
from faults import hump
from mixtures import embeddings, mixture
from public import folds, held_out_judge
from samples import sparse_topics
from scipy.stats import mode
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, roc_auc_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, kneighbors_graph

from modeseek import AdaptiveMeanShift
from modeseek._adaptive import choice
from modeseek._adaptive.judge import Judge

GROUPS = ["tables", "columns", "rna", "cells", "text", "shapes", "sixteen"]
# The columns of peers.csv.
PEERS = {
    "hdbscan": "HDBSCAN",
    "plscan": "PLSCAN",
    "evoc": "EVoC",
    "leiden": "Leiden, 1",
    "leiden_0.3": "Leiden, 0.3",
    "kmeans_silhouette": "k-means",
}
# The tables outside ``labelled`` that share a study with a set in it.
SIBLINGS = {"wine": "tables/wine", "wireless": "tables/wireless", "mnist70k": "columns/mnist10k"}


class Set(NamedTuple):
    group: str
    name: str
    x: np.ndarray
    truth: np.ndarray

    def score(self, labels: np.ndarray, rows=slice(None)) -> float:
        known = self.truth[rows] >= 0
        return adjusted_rand_score(self.truth[rows][known], labels[known])

    def model(self, **options) -> AdaptiveMeanShift:
        metric = "cosine" if self.group == "text" else "euclidean"
        return AdaptiveMeanShift(**{"metric": metric, "n_jobs": 1} | options)


def stored(path, group: str) -> Set:
    with np.load(path) as file:
        return Set(group, path.stem, file["X"].astype(float), file["y"].astype(int))


@functools.cache
def sets(data: Data) -> list[Set]:
    folder = data.folder / "labelled"
    every = [stored(path, g) for g in GROUPS[:-1] for path in sorted((folder / g).glob("*.npz"))]
    for name in sorted(LABELLED):
        x, truth = data.raw(name)
        every.append(Set("sixteen", name, x, np.unique(truth, return_inverse=True)[1]))
    return every


def held_out(data: Data, every: Iterable[Set] | None = None) -> Iterator[Set]:
    """While a set is looked at, fits use the judge that has not seen its study."""
    of_sets = folds(data.folder)
    for s in sets(data) if every is None else every:
        fold = of_sets.get(f"{s.group}/{s.name}", of_sets.get(SIBLINGS.get(s.name)))
        judge = choice.trained_judge() if fold is None else Judge.load(held_out_judge(fold))
        with mock.patch.object(choice, "trained_judge", return_value=judge):
            yield s


def by_group(data: Data, scores: Callable[[Set], dict[str, float]]) -> pd.DataFrame:
    """The mean over each group's sets."""
    rows = pd.DataFrame(list(map(scores, held_out(data))))
    return rows.groupby([s.group for s in sets(data)], sort=False).mean()


def show_frame(title: str, frame: pd.DataFrame, digits: int = 3) -> None:
    cells = frame.map(lambda value: "" if np.isnan(value) else f"{value:.{digits}f}")
    show([title, *map(str, frame.columns)], cells.itertuples())
    print()


def quality(data: Data) -> None:
    """The peers' scores are those that come with the data, apart from those that it lacks."""
    peers = pd.read_csv(data.folder / "labelled" / "peers.csv", index_col="set")

    def scores(s: Set) -> dict[str, float]:
        given, model = peers.reindex([f"{s.group}/{s.name}"]).iloc[0], s.model().fit(s.x)
        found = {"modeseek": s.score(model.labels_)} | given[list(PEERS)].rename(PEERS).to_dict()
        if np.isnan(found["PLSCAN"]):
            found["PLSCAN"] = s.score(without_noise(s.x, by_plscan(s.x)))
        if np.isnan(found["k-means"]):
            found["k-means"] = s.score(by_k_means(s.x))
        return found | {
            "Told the number": s.score(model.cut(len(np.unique(s.truth[s.truth >= 0])))),
            "Far below the reference": float(given["its_best_cut"] - found["modeseek"] > 0.3),
        }

    names = pd.MultiIndex.from_tuples([(s.group, s.name) for s in sets(data)])
    table = pd.DataFrame(list(map(scores, held_out(data))), names)
    far = table.pop("Far below the reference").drop("shapes")
    show_frame("Set", table.droplevel(0), 2)
    show_frame("Group", table.groupby(level=0, sort=False).mean())
    print(f"{far.sum():.0f} real sets fall more than 0.3 below `its_best_cut` of peers.csv.")


def invariance(data: Data) -> None:
    """The ARI between a fit and that of the changed input."""
    rng = np.random.default_rng(0)

    def agreements(s: Set) -> dict[str, float]:
        first, (n_rows, n_columns) = s.model().fit_predict(s.x), s.x.shape

        def against(x: np.ndarray, rows=slice(None), **options) -> float:
            return adjusted_rand_score(first[rows], s.model(**options).fit_predict(x[rows]))

        unit = s.x / np.linalg.norm(s.x, axis=1, keepdims=True) if s.group == "text" else None
        return {
            "× 2.54": against(s.x * 2.54),
            "+ 100, or renormalised": against(s.x + 100 if unit is None else unit),
            "Rows reordered": against(s.x, rng.permutation(n_rows)),
            "Columns reordered": against(s.x[:, rng.permutation(n_columns)]),
            "Another seed": against(s.x, random_state=1),
            "Nine tenths": against(s.x, rng.permutation(n_rows)[: n_rows * 9 // 10]),
        }

    show_frame("Group", by_group(data, agreements))


def chance(data: Data) -> None:
    """On seeds that played no part in training."""
    model = AdaptiveMeanShift()
    single = sum(model.fit_predict(hump(seed)).max() == 0 for seed in range(1000, 1200))
    print(f"{single} of 200 samples of one hump come back as one cluster.")
    scores = [
        adjusted_rand_score(y, model.fit_predict(x)) for x, y in map(mixture, range(1000, 1060))
    ]
    print(f"60 mixtures score a mean ARI of {np.mean(scores):.3f}.\n")

    def is_found(n_rows: int, n_columns: int, distance: float, seed: int) -> bool:
        rng, truth = np.random.default_rng(seed), np.arange(n_rows) % 2
        direction = rng.normal(size=n_columns)
        x = rng.normal(size=(n_rows, n_columns))
        x += distance * truth[:, None] * direction / np.linalg.norm(direction)
        return adjusted_rand_score(truth, model.fit_predict(x)) > 0.5

    def least_distance(n_rows: int, n_columns: int) -> float:
        """In standard deviations, at which four of five samples are found."""
        return next(
            distance
            for distance in np.arange(2.5, 20, 0.5)
            if sum(is_found(n_rows, n_columns, distance, seed) for seed in range(5)) >= 4
        )

    columns = 1, 2, 3, 5, 10, 50
    rows = ([f"{n:,}", *(least_distance(n, d) for d in columns)] for n in (300, 3000))
    show(["Rows, against columns", *map(str, columns)], rows)


def by_hdbscan(x: np.ndarray, **options) -> np.ndarray:
    import hdbscan

    return hdbscan.HDBSCAN(core_dist_n_jobs=1, **options).fit_predict(x)


def by_plscan(x: np.ndarray) -> np.ndarray:
    from fast_plscan import PLSCAN

    return PLSCAN(num_threads=1).fit_predict(x)


def by_k_means(x: np.ndarray) -> np.ndarray:
    """With the number of clusters, up to 60, that has the best silhouette."""
    fits = (KMeans(k, random_state=0).fit_predict(x) for k in (*range(2, 21), *range(25, 61, 5)))
    return max(fits, key=partial(silhouette_score, x, sample_size=1000, random_state=0))


def by_evoc(x: np.ndarray) -> np.ndarray:
    from evoc import EVoC

    return EVoC().fit_predict(x)


def without_noise(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A peer's noise rows take the cluster of the nearest row that has one."""
    labels, noise = np.array(labels), labels < 0
    if noise.any() and not noise.all():
        labels[noise] = KNeighborsClassifier(1).fit(x[~noise], labels[~noise]).predict(x[noise])
    return labels


def race_row(s: Set, name: str, peer: Callable) -> list[str]:
    cells, times, x = [s.name, name], [], s.x.astype(np.float32)
    for method in s.model().fit_predict, peer:
        method(x[:5000])
        seconds, labels = timed(partial(method, x))
        times.append(seconds)
        some = slice(None, None, 1 + len(x) * x.shape[1] // 10**7)  # Filling in noise is quadratic.
        cells += [duration(seconds), f"{s.score(without_noise(x[some], labels[some]), some):.3f}"]
    return [*cells, ratio(times[1] / times[0])]


RACE_HEADER = ["Set", "Peer", "modeseek", "ARI", "Its time", "Its ARI", "Ratio"]


def speed(data: Data) -> None:
    digits = stored(data.folder / "labelled" / "mnist70k.npz", "columns")
    blobs = Set("", "1,000,000 × 2 blobs", *make_blobs(10**6, 2, centers=20, random_state=0))
    texts = [s for s in sets(data) if s.group == "text" and len(s.x) >= 2000]
    rows = [race_row(s, "EVoC", by_evoc) for s in held_out(data, [*texts, digits])]
    show(RACE_HEADER, [*rows, race_row(blobs, "PLSCAN", by_plscan)])


def embedded(data: Data) -> None:
    """EVoC takes some minutes here."""

    def row(rows: int) -> list[str]:
        parts = [part for _, part in embeddings(rows)]
        order = np.random.default_rng(0).permutation(rows)
        truth = np.repeat(np.arange(len(parts)), list(map(len, parts)))[order]
        s = Set("text", f"{rows:,} × 384", np.concatenate(parts)[order], truth)
        memory = peak_memory(partial(s.model().fit, s.x)) / s.x.nbytes
        return [*race_row(s, "EVoC", by_evoc), ratio(memory)]

    show([*RACE_HEADER, "Our extra memory, over the input's"], map(row, (200_000, 1_000_000)))


def scaling(data: Data) -> None:
    def cost(rows: int, columns: int) -> tuple[float, float]:
        x = make_blobs(rows, columns, centers=20, random_state=0)[0]
        fit = partial(AdaptiveMeanShift(n_jobs=1).fit, x)
        fit.func(x[:5000])
        return timed(fit)[0], peak_memory(fit)

    def row(rows: int, columns: int) -> list[str]:
        (time, memory), (more_time, more_memory) = cost(rows, columns), cost(10 * rows, columns)
        times = [duration(time), duration(more_time), ratio(more_time / time)]
        return [f"{rows:,} × {columns}", *times, ratio(more_memory / memory)]

    header = ["Blobs", "Time", "Ten times the rows", "Ratio", "Ratio of memory"]
    show(header, [row(100_000, 2), row(30_000, 50)])
    rng = np.random.default_rng(0)
    x = rng.standard_normal((500_000, 384), np.float32)
    x += rng.standard_normal((100, 384), np.float32)[rng.integers(100, size=len(x))]
    model = AdaptiveMeanShift(metric="cosine")
    peak = peak_memory(partial(model.fit, x))
    print(
        f"\n500,000 × 384 float32 takes {peak / x.nbytes:.2f} times its own memory besides itself,"
    )
    print(f"and its 100 clusters come back as {len(model.cluster_sizes_)}.")


def new_rows(data: Data) -> None:
    """Fit four fifths and predict the rest."""

    def scores(s: Set) -> dict[str, float]:
        held = np.random.default_rng(0).permutation(len(s.x)) < len(s.x) // 5
        model = s.model().fit(s.x[~held])
        new = s.score(model.predict(s.x[held]), held)
        return {"Fitted rows": s.score(model.labels_, ~held), "New rows": new}

    show_frame("Group", by_group(data, scores))


def levels(data: Data) -> None:
    """The best of ``levels_`` in hindsight, prediction at a level, and a graph in place of rows."""

    def scores(s: Set) -> dict[str, float]:
        model = s.model().fit(s.x)
        best = max(model.levels_, key=lambda n: s.score(model.cut(n)))
        found = {
            "Chosen": s.score(model.labels_),
            "Best of levels_": s.score(model.cut(best)),
            "Best cut": max(s.score(model.cut(n)) for n in range(2, 301)),
        }
        if s.group in ("rna", "text"):
            graph = kneighbors_graph(s.x, 30, mode="distance")
            found["From a graph"] = s.score(s.model(metric="precomputed").fit_predict(graph))
        held = np.random.default_rng(0).permutation(len(s.x)) < len(s.x) // 5
        model = s.model().fit(s.x[~held])
        found["That level of four fifths"] = s.score(model.cut(best), ~held)
        found["Predicted there"] = s.score(model.predict(s.x[held], best), held)
        if s.group == "text":  # A row is right if it has the commonest class of its cluster.
            shares, known = model.predict_proba(s.x[held]), s.truth[held] >= 0
            classes = pd.Series(s.truth[~held]).groupby(model.labels_).agg(lambda y: y.mode()[0])
            is_right = classes.to_numpy()[shares.argmax(axis=1)] == s.truth[held]
            found["AUC of the share"] = roc_auc_score(is_right[known], shares.max(axis=1)[known])
        return found

    show_frame("Group", by_group(data, scores))


def pictures(data: Data) -> None:
    """A fit and ``embed`` against UMAP, by the accuracy of each row's ten nearest others."""
    from umap import UMAP

    def row(s: Set) -> list[str]:
        cells, times, x = [s.name], [], s.x.astype(np.float32)
        for method in lambda x: s.model().fit(x).embed(), UMAP(n_jobs=1).fit_transform:
            method(x[:4200])
            seconds, places = timed(partial(method, x), 0)
            votes = s.truth[NearestNeighbors(n_neighbors=10).fit(places).kneighbors()[1]]
            times.append(seconds)
            cells += [duration(seconds), f"{np.mean(mode(votes, axis=1).mode == s.truth):.3f}"]
        return [*cells, ratio(times[1] / times[0])]

    chosen = (
        s for s in sets(data) if s.name in ("mnist10k", "banking77", "stackoverflow", "agnews")
    )
    show(["Set", "modeseek", "Accuracy", "UMAP", "Its accuracy", "Ratio"], map(row, chosen))


def sparse(data: Data) -> None:
    """50,000 rows of a million columns, with 100 entries each, on 20 topics."""
    x, truth = sparse_topics(50_000, 10**6, 100, 20)
    seconds, labels = timed(partial(AdaptiveMeanShift(metric="cosine", n_jobs=1).fit_predict, x), 0)
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    show(
        ["Time", "ARI", "Resident GB"],
        [[duration(seconds), f"{adjusted_rand_score(truth, labels):.3f}", f"{resident:.2f}"]],
    )


def noise(data: Data) -> None:
    """The shapes that have background, with that counted as a class."""

    def row(s: Set) -> list[str]:
        results = (
            s.model(noise=True).fit_predict(s.x),
            by_hdbscan(s.x),
            by_hdbscan(s.x, min_cluster_size=15),
        )
        return [s.name, *(f"{adjusted_rand_score(s.truth, labels):.2f}" for labels in results)]

    noisy = (s for s in sets(data) if s.group == "shapes" and (s.truth < 0).any())
    show(
        ["With noise as a class", "noise=True", "HDBSCAN", "HDBSCAN(15)"],
        map(row, held_out(data, noisy)),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(
        quality,
        invariance,
        chance,
        new_rows,
        levels,
        pictures,
        sparse,
        noise,
        speed,
        embedded,
        scaling,
    )
