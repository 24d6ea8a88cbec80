"""MeanShift where clusters overlap in more than three columns: its agreement, and how it grows."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from common import Data, duration, main, peak_memory, ratio, show, timed
from headline import exact_labels, fit
from samples import overlapping
from sklearn.metrics import adjusted_rand_score

from modeseek import MeanShift, engines, mean_shift_step
from modeseek.engines._contract import Problem

FLOAT64 = 1e-6  # an accuracy


def generated(data: Data) -> list[tuple[str, Callable[..., np.ndarray], float]]:
    """Names, functions of the number of rows and a seed, and bandwidths."""
    return [
        ("cytometry", data.cytometry, 0.5),
        ("overlapping, 5 columns", partial(overlapping, columns=5), 0.8),
        ("overlapping, 12 columns", partial(overlapping, columns=12), 1.2),
    ]


def score(x: np.ndarray, h: float, model: MeanShift) -> float:
    sample, truth = exact_labels(x, h, FLOAT64)
    return adjusted_rand_score(truth, model.labels_[sample])


def agreement(data: Data) -> None:
    def row(name: str, make: Callable[..., np.ndarray], h: float) -> list[str]:
        tables = (make(10**5, seed=seed) for seed in range(10, 15))
        scores = [score(x, h, fit(x, h)) for x in tables]
        return [name, f"{np.median(scores):.4f}", f"{min(scores):.4f}"]

    show(["Data", "Median ARI", "Worst"], (row(*case) for case in generated(data)))


def growth(data: Data) -> None:
    def row(name: str, make: Callable[..., np.ndarray], h: float) -> list[str]:
        few, many = make(10**5), make(10**6)
        many[:15] = 12 + 0.1 * many[:15]
        fit(many[:50_000], h)
        short, (long, model) = timed(partial(fit, few, h))[0], timed(partial(fit, many, h), 0)
        assert np.sum(model.labels_ == model.labels_[0]) == 15
        both = timed(partial(MeanShift(h, n_jobs=2).fit, many), 0)[0]
        memory = peak_memory(partial(fit, many, h)) / many.nbytes
        return [
            name,
            duration(short),
            duration(long),
            *map(ratio, (long / short, long / both, memory)),
        ]

    header = ["Data", "100,000 rows", "1,000,000", "Ratio", "Two threads", "Extra memory"]
    show(header, (row(*case) for case in generated(data)))


def real(data: Data) -> None:
    """The first columns of real sets, scaled together to a mean variance of 1."""

    def row(name: str, columns: int, h: float) -> list:
        x = np.load(data.folder / "labelled" / f"{name}.npz")["X"][:, :columns].astype(float)
        x /= np.sqrt(x.var(axis=0).mean())
        fit(x[:8000], h)
        seconds, model = timed(partial(fit, x, h), 0)
        cells = [model.algorithm_, len(model.cluster_sizes_), duration(seconds)]
        return [f"{name}, {len(x):,} × {x.shape[1]}", h, *cells, f"{score(x, h, model):.4f}"]

    cells = sorted((data.folder / "labelled/cells").glob("*.npz"), key=lambda p: -p.stat().st_size)
    cases = [(f"cells/{path.stem}", 30, 0.6) for path in cells[:3]]
    cases += [("mnist70k", 6, 0.4), ("mnist70k", 10, 0.55), ("mnist70k", 30, 1.2)]
    with warnings.catch_warnings(action="ignore"):
        show(["Set", "h", "Engine", "Clusters", "Time", "ARI"], (row(*case) for case in cases))


def summaries(data: Data) -> None:
    """Other ways to sum over fewer terms than there are rows, on 100,000 cells."""
    x = data.cytometry(10**5) / 0.5
    queries = x[:4000].copy()
    exact = mean_shift_step(queries, x, 1.0, algorithm="exact", accuracy=FLOAT64).means - queries

    def row(name: str, prepare: Callable) -> list[str]:
        try:
            prepare().steps(queries[:100])
        except ValueError as refusal:
            return [name, str(refusal), "", ""]
        preparing, engine = timed(prepare, 0)
        seconds, steps = timed(partial(engine.steps, queries), 0)
        error = np.sqrt(np.square(steps - exact).sum(axis=1).mean())
        return [name, duration(preparing), f"{1e6 * seconds / len(queries):.2g} µs", f"{error:.2g}"]

    def prepared(config, accuracy: float = 0.01) -> Callable:
        return partial(config._prepare, Problem(x, accuracy=accuracy))

    ways = {
        "All pairs": prepared(engines.Exact()),
        "Dual tree": prepared(engines.DualTree()),
        "Dual tree, accuracy 0.1": prepared(engines.DualTree(), 0.1),
        "Taylor expansions (IFGT), accuracy 0.1": prepared(engines.IFGT(), 0.1),
        "Random features, 5,000": prepared(engines.Fourier(n_components=5000)),
        "Summary": prepared(engines.Summary()),
        "Summary, its roughest": lambda: prepared(engines.Summary())().rougher()[0],
    }
    show(["Sums", "Preparing", "A step", "Its error"], (row(*way) for way in ways.items()))


if __name__ == "__main__":
    main(agreement, growth, real, summaries)
