"""The default MeanShift against mlpack and scikit-learn, and its agreement with the exact one."""

import warnings
from functools import partial

import matplotlib.pyplot as plt
import mlpack
import numpy as np
from common import PICTURES, Data, blobs, duration, main, oracle, race, ratio, show, timed, warm
from samples import barely_apart, overlapping
from skimage import color, io
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

from modeseek import MeanShift, mean_shift_step


def exact_labels(x: np.ndarray, h: float, accuracy: float = 0.01) -> tuple[np.ndarray, np.ndarray]:
    """1,000 sampled rows, and their clusters by plain all-pairs steps run to convergence."""
    sample = np.random.default_rng(0).choice(len(x), 1000, replace=False)
    points, weights = np.unique(x, axis=0, return_counts=True)
    ends, moving = x[sample], np.arange(1000)
    options = {"sample_weight": weights, "algorithm": "exact", "accuracy": accuracy}
    while len(moving):
        means = mean_shift_step(ends[moving], points, h, **options).means
        lengths, ends[moving] = np.linalg.norm(means - ends[moving], axis=1), means
        moving = moving[lengths > 3e-5 * h]
    return sample, oracle.join(ends, h)


def fit(x: np.ndarray, h: float) -> MeanShift:
    return MeanShift(h, n_jobs=1).fit(x)


def ours(x: np.ndarray, h: float) -> tuple[float, MeanShift]:
    return warm(lambda: fit(x, h))


def by_mlpack(x: np.ndarray, radius: float) -> np.ndarray:
    return mlpack.mean_shift(input_=x, radius=radius, labels_only=True)["output"].ravel()


def by_sklearn(x: np.ndarray, radius: float, **options) -> tuple[float, np.ndarray]:
    return timed(lambda: cluster.MeanShift(bandwidth=radius, **options).fit(x).labels_, 0)


def table(data: Data) -> None:
    def row(name: str, x: np.ndarray, h: float, radius: float) -> list:
        sample, truth = exact_labels(x, h)
        (seconds, model), *peers = race(partial(fit, x, h), partial(by_mlpack, x, radius))
        if x.shape[1] > 3 and radius > 1:  # Bin seeding finds no seeds here, or takes minutes.
            peers.append(by_sklearn(x, radius, seeds=x[sample[:200]]))
        else:
            peers.append(by_sklearn(x, radius, bin_seeding=True))
        cells = [name, h, radius, duration(seconds)]
        cells.append(f"{adjusted_rand_score(truth, model.labels_[sample]):.4f}")
        for time, labels in peers:
            score = adjusted_rand_score(truth, labels[sample])
            cells.append(f"{duration(time)} (**{ratio(time / seconds)}**), {score:.3f}")
        return cells

    pixels = color.rgb2lab(io.imread(data.photos()[0])).reshape(-1, 3)
    cases = [
        ("a3, 7,500 × 2", data.scaled("a3")[0], 0.1, 0.21),
        ("birch1, 100,000 × 2", data.scaled("birch1")[0], 0.08, 0.2),
        ("blobs, 1,000,000 × 2", blobs(10**6, 2), 0.1, 0.25),
        ("blobs, 1,000,000 × 3", blobs(10**6, 3), 0.13, 0.35),
        ("Lab pixels, 154,401 × 3", pixels, 3.0, 8.0),
        ("blobs, 100,000 × 8", blobs(10**5, 8), 0.3, 0.8),
        ("blobs, 20,000 × 32", blobs(20_000, 32), 0.5, 2.0),
        ("cytometry, 100,000 × 7", data.cytometry(10**5), 0.5, 1.66),
        ("overlapping, 100,000 × 5", overlapping(10**5, 5), 0.8, 2.4),
        ("overlapping, 100,000 × 12", overlapping(10**5, 12), 1.2, 4.8),
    ]
    header = ["Data", "h", "r", "modeseek", "ARI", "mlpack, ARI", "scikit-learn, ARI"]
    show(header, (row(*case) for case in cases))


def chosen(data: Data) -> None:
    """The same data with all defaults: the time of choosing the bandwidth too."""
    sets = {
        "birch1": data.scaled("birch1")[0],
        "blobs, 1,000,000 × 2": blobs(10**6, 2),
        "Lab pixels": color.rgb2lab(io.imread(data.photos()[0])).reshape(-1, 3),
        "blobs, 100,000 × 8": blobs(10**5, 8),
        "cytometry": data.cytometry(10**5),
        "overlapping, 5 columns": overlapping(10**5, 5),
        "overlapping, 12 columns": overlapping(10**5, 12),
    }

    def row(name: str, x: np.ndarray) -> list:
        with warnings.catch_warnings(action="ignore"):
            seconds, model = warm(lambda: MeanShift(n_jobs=1).fit(x))
            given = ours(x, model.bandwidth_)[0]
        return [name, duration(seconds), ratio(seconds / given), len(model.cluster_sizes_)]

    show(
        ["Data", "MeanShift()", "Over the fit at its bandwidth", "Clusters"],
        (row(*item) for item in sets.items()),
    )


def agreement(data: Data) -> None:
    def row(name: str, h: float) -> list:
        x = data.scaled(name)[0]
        (seconds, model), (sample, truth) = ours(x, h), exact_labels(x, h)
        score = f"{adjusted_rand_score(truth, model.labels_[sample]):.4f}"
        return [name, h, model.algorithm_, len(model.cluster_centers_), duration(seconds), score]

    cases = [("skin", 0.1), ("skin", 0.2), ("flow_tcells", 0.3), ("flow_tcells", 0.5)]
    cases += [("lidar_autzen", 0.1), ("lidar_autzen", 0.2)]
    show(["Table", "h", "Engine", "Clusters", "Time", "ARI"], (row(*case) for case in cases))


def weak_modes(data: Data) -> None:
    """Clusters that barely keep their modes, where the short cuts are most at risk."""

    def score(seed: int) -> float:
        x = barely_apart((6000, 35_000)[seed // 4 % 2], (4, 5, 8, 12)[seed % 4], seed)
        sample, truth = exact_labels(x, 1.0)
        return adjusted_rand_score(truth, fit(x, 1.0).labels_[sample])

    scores = np.array([score(seed) for seed in range(1000, 1100)])
    cells = [len(scores), f"{scores.mean():.4f}", f"{scores.min():.3f}", (scores < 0.99).sum()]
    show(["Mixtures", "Mean ARI", "Worst", "Below 0.99"], [cells])


def photos(data: Data) -> None:
    """mlpack's time varies far more between photos than ours."""

    def row(path) -> list:
        x = color.rgb2lab(io.imread(path)).reshape(-1, 3)
        (seconds, _), (peer, _) = race(partial(fit, x, 3.0), partial(by_mlpack, x, 8.0), seconds=2)
        return [path.stem, duration(seconds), duration(peer), ratio(peer / seconds)]

    show(["Photo", "modeseek", "mlpack", "Ratio"], map(row, data.photos()[5::10]))


def chart(data: Data) -> None:
    sizes = [1000, 10_000, 100_000, 1_000_000, 10_000_000]
    lines = {
        "scikit-learn, bin seeding": [
            by_sklearn(blobs(n, 2), 0.25, bin_seeding=True) for n in sizes[:3]
        ],
        "mlpack": [timed(partial(by_mlpack, blobs(n, 2), 0.25)) for n in sizes[:4]],
        "modeseek": [ours(blobs(n, 2), 0.1) for n in sizes],
    }
    figure, ax = plt.subplots(figsize=(6, 3.8), layout="constrained")
    for name, results in lines.items():
        ax.loglog(sizes[: len(results)], [seconds for seconds, _ in results], "o-", label=name)
    ax.set(xlabel="Rows (20 blobs, 2 columns)", ylabel="Seconds, one thread")
    ax.grid(alpha=0.3)
    ax.legend()
    figure.savefig(PICTURES / "time-against-rows.png", dpi=110)


if __name__ == "__main__":
    main(table, chosen, agreement, weak_modes, photos, chart)
