"""All defaults, on raw columns: the quality of the automatic bandwidth, and its cost."""

import warnings

import numpy as np
from common import PAPER, Data, blobs, duration, main, race, ratio, show
from mixtures import mixture
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

from modeseek import MeanShift, bandwidth_sweep, compat

LABELLED = [*PAPER, "d31", "r15", "aggregation", "hepta", "wine"]
HEADER = ["modeseek", "scikit-learn's MeanShift", "HDBSCAN"]


def scores(x: np.ndarray, truth: np.ndarray) -> list[float]:
    with warnings.catch_warnings(action="ignore"):
        # The drop-in gives scikit-learn's labels, in a hundredth of the time.
        models = MeanShift(), compat.MeanShift(), cluster.HDBSCAN()
        return [adjusted_rand_score(truth, model.fit_predict(x)) for model in models]


def tables(data: Data) -> None:
    results = {name: scores(*data.raw(name)) for name in LABELLED}
    results["**Mean**"] = np.mean(list(results.values()), axis=0)
    show(["Table", *HEADER], ([name, *(f"{s:.3f}" for s in row)] for name, row in results.items()))


def generated(data: Data) -> None:
    """On seeds that played no part in setting the rule's constants."""
    results = np.array([scores(*mixture(seed)) for seed in range(1000, 1060)])
    rows = [("Mean", results.mean(axis=0)), ("Share above 0.9", (results > 0.9).mean(axis=0))]
    show(["60 mixtures", *HEADER], ([name, *(f"{s:.3f}" for s in row)] for name, row in rows))
    touching = np.mean(
        [scores(*mixture(seed, touching=True)) for seed in range(1000, 1060)], axis=0
    )
    print("| Small and touching |", " | ".join(f"{s:.3f}" for s in touching), "|")
    rng = np.random.default_rng(1000)
    shapes = [
        (rows, columns) for rows in (50, 300, 3000) for columns in (1, 2, 3, 10) for _ in range(10)
    ]
    single = sum(MeanShift().fit_predict(rng.normal(size=shape)).max() == 0 for shape in shapes)
    print(f"\n{single} of {len(shapes)} samples of a single Gaussian come back as one cluster.")


def cost(data: Data) -> None:
    x = blobs(10**6, 2)
    best = bandwidth_sweep(x).best
    (choosing, _), (fitting, _) = race(
        lambda: bandwidth_sweep(x, n_jobs=1), lambda: MeanShift(best, n_jobs=1).fit(x)
    )
    show(
        ["Choosing", "One fit", "Ratio"],
        [[duration(choosing), duration(fitting), ratio(choosing / fitting)]],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(tables, generated, cost)
