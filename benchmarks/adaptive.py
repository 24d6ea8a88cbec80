"""AdaptiveMeanShift against HDBSCAN, PLSCAN, EVoC and UMAP with HDBSCAN: quality, speed, memory.

The section ``quality`` is the table of every labelled set. Peers run with their defaults.
"""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"  # The peers read it when they are imported.

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from common import Data, duration, main, peak_memory, ratio, show, timed
from defaults import LABELLED
from mixtures import mixture
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

from modeseek import AdaptiveMeanShift
from modeseek._stages.adaptive import basins, hierarchy, layout, linkage, seek, units

GROUPS = ["shapes", "columns", "cells", "text", "tables"]


class Set(NamedTuple):
    group: str
    name: str
    half: str  # "A" set the constants; the sets of a group take turns, in alphabetical order
    x: np.ndarray
    truth: np.ndarray

    def score(self, labels: np.ndarray, rows=slice(None)) -> float:
        known = self.truth[rows] >= 0
        return adjusted_rand_score(self.truth[rows][known], labels[known])

    def model(self, **options) -> AdaptiveMeanShift:
        metric = "cosine" if self.group == "text" else "euclidean"
        return AdaptiveMeanShift(metric=metric, n_jobs=1, **options)


def stored(path, group: str, half: str) -> Set:
    with np.load(path) as file:
        # The embeddings have unit length, so the peers' Euclidean distance ranks as cosine does.
        return Set(group, path.stem, half, file["X"].astype(np.float32), file["y"].astype(int))


def sets(data: Data) -> Iterator[Set]:
    for group in GROUPS[:-1]:
        for i, path in enumerate(sorted((data.folder / "labelled" / group).glob("*.npz"))):
            yield stored(path, group, "AB"[i % 2])
    for i, name in enumerate(sorted(LABELLED)):
        x, truth = data.raw(name)
        yield Set("tables", name, "AB"[i % 2], x, np.unique(truth, return_inverse=True)[1])


def by_hdbscan(x: np.ndarray, **options) -> np.ndarray:
    import hdbscan

    return hdbscan.HDBSCAN(core_dist_n_jobs=1, **options).fit_predict(x)


def by_plscan(x: np.ndarray) -> np.ndarray:
    from fast_plscan import PLSCAN

    return PLSCAN(num_threads=1).fit_predict(x)


def by_evoc(x: np.ndarray) -> np.ndarray:
    from evoc import EVoC

    return EVoC().fit_predict(x.astype(np.float32))


def by_umap(x: np.ndarray) -> np.ndarray:
    from umap import UMAP

    return by_hdbscan(UMAP(n_components=5, random_state=0).fit_transform(x), min_cluster_size=10)


# Each with the groups that it is meant for.
PEERS: dict[str, tuple[Callable, list[str]]] = {
    "HDBSCAN": (by_hdbscan, GROUPS),
    "PLSCAN": (by_plscan, GROUPS),
    "EVoC": (by_evoc, ["columns", "text"]),
    "UMAP, HDBSCAN": (by_umap, ["columns", "cells", "text"]),
}


def without_noise(x: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A peer's noise rows take the cluster of the nearest row that has one."""
    labels, noise = np.array(labels), labels < 0
    if noise.any() and not noise.all():
        labels[noise] = KNeighborsClassifier(1).fit(x[~noise], labels[~noise]).predict(x[noise])
    return labels


def quality(data: Data) -> None:
    every, scores = list(sets(data)), {}
    first = next(s.x for s in every if s.name == "satimage")[:4200]
    for method in AdaptiveMeanShift().fit, by_evoc, by_umap:
        method(first)  # They compile.

    def row(s: Set) -> list[str]:
        cells = [f"{s.group}/{s.name}", s.half]
        for name, (method, groups) in {"ours": (s.model().fit_predict, GROUPS), **PEERS}.items():
            if s.group in groups:
                seconds, labels = timed(partial(method, s.x), 0)
                scores[s.name, name] = s.score(without_noise(s.x, labels))
                cells.append(f"{scores[s.name, name]:.2f}, {duration(seconds)}")
            else:
                cells.append("")
        return cells

    def mean(group: str, name: str, halves: str = "AB") -> str:
        some = [scores.get((s.name, name)) for s in every if s.group == group and s.half in halves]
        return "" if None in some else f"{np.mean(some):.3f}"

    show(["Set", "Half", "modeseek", *PEERS], map(row, every))
    print()
    show(
        ["Group", "modeseek", "Half A", "Half B", *PEERS],
        (
            [g, *(mean(g, "ours", h) for h in ("AB", "A", "B")), *(mean(g, p) for p in PEERS)]
            for g in GROUPS
        ),
    )


def speed(data: Data) -> None:
    digits = stored(data.folder / "labelled" / "mnist70k.npz", "columns", "B")
    blobs = Set("", "1,000,000 × 2 blobs", "", *make_blobs(10**6, 2, centers=20, random_state=0))
    texts = [s for s in sets(data) if s.group == "text"]

    def row(s: Set, peer: str) -> list[str]:
        cells, times = [s.name, peer], []
        for method in s.model().fit_predict, PEERS[peer][0]:
            method(s.x[:5000])
            seconds, labels = timed(partial(method, s.x))
            times.append(seconds)
            cells += [duration(seconds), f"{s.score(without_noise(s.x, labels)):.3f}"]
        return [*cells, ratio(times[1] / times[0])]

    cases = [*((s, "EVoC") for s in [*texts, digits]), (blobs, "PLSCAN")]
    header = ["Set", "Peer", "modeseek", "ARI", "Its time", "Its ARI", "Ratio"]
    show(header, (row(*case) for case in cases))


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
    """Fit four fifths and predict the rest; and count noise as a class."""
    scores: dict[str, list] = {group: [] for group in GROUPS}
    for s in sets(data):
        held = np.random.default_rng(0).permutation(len(s.x)) < len(s.x) // 5
        model = s.model().fit(s.x[~held])
        scores[s.group].append(
            [s.score(model.labels_, ~held), s.score(model.predict(s.x[held]), held)]
        )
    means = ([group, *np.mean(pairs, axis=0).round(3)] for group, pairs in scores.items())
    show(["Group", "Fitted rows", "New rows"], means)
    print()

    def row(s: Set) -> list[str]:
        results = (
            s.model(noise=True).fit_predict(s.x),
            by_hdbscan(s.x),
            by_hdbscan(s.x, min_cluster_size=15),
        )
        return [s.name, *(f"{adjusted_rand_score(s.truth, labels):.2f}" for labels in results)]

    noisy = (s for s in sets(data) if s.group == "shapes" and (s.truth < 0).any())
    show(["With noise as a class", "noise=True", "HDBSCAN", "HDBSCAN(15)"], map(row, noisy))


def generated(data: Data) -> None:
    """On seeds that played no part in setting the constants."""
    rng, model = np.random.default_rng(1000), AdaptiveMeanShift()
    shapes = zip(
        np.geomspace(50, 5000, 100), rng.permutation(np.geomspace(1, 50, 100)), strict=True
    )
    single = sum(
        model.fit_predict(rng.normal(size=(round(n), round(d)))).max() == 0 for n, d in shapes
    )
    print(f"{single} of 100 samples of one Gaussian come back as one cluster.")
    scores = [
        adjusted_rand_score(y, model.fit_predict(x)) for x, y in map(mixture, range(1000, 1060))
    ]
    print(f"60 mixtures score a mean ARI of {np.mean(scores):.3f}.")


def constants(data: Data) -> None:
    """How each group's mean moves when a constant is made a third smaller, and a third larger."""
    every = list(sets(data))

    def means(**options) -> np.ndarray:
        scores = np.array([s.score(s.model(**options).fit_predict(s.x)) for s in every])
        return np.array([scores[[s.group == group for s in every]].mean() for group in GROUPS])

    def row(module, name: str) -> list[str]:
        value, changes = getattr(module, name), []
        for factor in 2 / 3, 4 / 3:
            setattr(
                module, name, round(value * factor) if isinstance(value, int) else value * factor
            )
            changes.append(means() - usual)
        setattr(module, name, value)
        title = f"{module.__name__.rpartition('.')[2]}.{name} = {value}"
        return [title, *(f"{a:+.2f}, {b:+.2f}" for a, b in zip(*changes, strict=True))]

    usual = means()
    seeds = (means(random_state=seed) - usual for seed in (1, 2))
    by_seed = ["Two other seeds", *(f"{a:+.2f}, {b:+.2f}" for a, b in zip(*seeds, strict=True))]
    tuned = {
        seek: "N_NEIGHBORS MOST_DIMENSIONS_WITHOUT_LAYOUT",
        layout: "N_STEPS REPULSION SOFTNESS RANK_DECAY",
        basins: "PROFILE_POWER ONE_WAY SMOOTHING_ROUNDS CLIMB_REACH VOTING_ROUNDS",
        linkage: "DIP_WEIGHT LEAST_CUT",
        hierarchy: "DIP_WEIGHT DIP_PRIOR BASIN_CUT CHANCE_LIFE SMALL_CHANCE_LIFE FULL_LIFE "
        "CHANCE_STABILITY SMALL_CHANCE_SCORE",
        units: "UNEQUAL BENEFIT",
    }
    rows = (row(module, name) for module, names in tuned.items() for name in names.split())
    show(["Constant", *GROUPS], (r for part in ([by_seed], rows) for r in part))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(quality, speed, scaling, new_rows, generated, constants)
