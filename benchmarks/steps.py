"""One step of the exact and dual-tree engines, and kernel density estimation."""

import math
from functools import partial

import numba
import numpy as np
from common import PAPER, Data, blobs, duration, main, oracle, race, ratio, show, timed, warm
from skimage import color, io
from sklearn import neighbors
from sklearn.metrics import adjusted_rand_score

from modeseek import KernelDensity, MeanShift, mean_shift_step


def numpy_step(points: np.ndarray, block: tuple[int, int]) -> np.ndarray:
    """A blocked float32 sum: two matrix products and an exponential, in place."""
    x = points.astype(np.float32)
    half, one = -0.5 * (x * x).sum(axis=1, keepdims=True), np.ones((len(x), 1), np.float32)
    left, right, values = np.hstack([x, half, one]), np.hstack([x, one, half]), np.hstack([x, one])
    sums = np.zeros_like(values)
    for q in range(0, len(x), block[0]):
        for p in range(0, len(x), block[1]):
            kernel = left[q : q + block[0]] @ right[p : p + block[1]].T
            sums[q : q + block[0]] += np.exp(kernel, out=kernel) @ values[p : p + block[1]]
    return sums[:, :-1] / sums[:, -1:]


def exact(data: Data) -> None:
    def row(columns: int) -> list:
        x = np.random.default_rng(0).normal(size=(16_000, columns)) * 3 / math.sqrt(columns)
        ours = partial(mean_shift_step, x, x, 1.0, algorithm="exact")
        peers = (
            partial(numpy_step, x, block) for block in [(256, 512), (512, 2048), (256, 16_000)]
        )
        (one, step), (two, _), *others = race(
            partial(ours, n_jobs=1), partial(ours, n_jobs=2), *peers, seconds=8 + columns / 6
        )
        peer = min(seconds for seconds, _ in others)
        error = np.linalg.norm(step.means[:500] - x[:500] - oracle.step(x[:500], x)[0], axis=1)
        speed = f"{len(x) ** 2 / one / 1e9:.2f}"
        return [columns, speed, ratio(peer / one), ratio(one / two), f"{error.max():.0e}"]

    header = ["Columns", "G pairs/s", "Against NumPy", "Two threads", "Worst error"]
    show(header, map(row, (2, 8, 32, 128)))


@numba.njit
def double_loop(queries: np.ndarray, points: np.ndarray, bandwidth: float) -> np.ndarray:
    means, factor = np.empty_like(queries), -0.5 / bandwidth**2
    for q in range(len(queries)):
        mass = x = y = z = 0.0
        for p in points:
            square = (p[0] - queries[q, 0]) ** 2 + (p[1] - queries[q, 1]) ** 2
            k = math.exp(factor * (square + (p[2] - queries[q, 2]) ** 2))
            mass, x, y, z = mass + k, x + k * p[0], y + k * p[1], z + k * p[2]
        means[q, 0], means[q, 1], means[q, 2] = x / mass, y / mass, z / mass
    return means


def luv_cube(path) -> np.ndarray:
    pixels = color.rgb2luv(io.imread(path)).reshape(-1, 3)
    return (pixels - pixels.min(axis=0)) / np.ptp(pixels, axis=0)


def poster_rows(data: Data) -> list[list]:
    """The poster's experiment. The last row holds the geometric means."""
    rows, ratios = [], []
    for path in data.photos()[::17]:
        x = luv_cube(path)
        distinct, counts = np.unique(x, axis=0, return_counts=True)

        def step(at: np.ndarray, h: float, algorithm: str, weights=None):
            return mean_shift_step(at, at, h, sample_weight=weights, algorithm=algorithm, n_jobs=1)

        # Neither all-pairs time depends on the bandwidth.
        pairs = timed(lambda x=x: step(x, 0.0102, "exact"), 0)[0]
        collapsed = warm(lambda x=distinct, w=counts: step(x, 0.0102, "exact", w), 0)[0]
        for h in 0.0065, 0.0102, 0.0166:
            tree, result = warm(lambda x=x, h=h: step(x, h, "dualtree"), 0.5)
            loop, truth = warm(lambda x=x, h=h: double_loop(x[::1000], x, h), 0)
            loop *= len(x) / len(truth)
            error = np.linalg.norm(result.means[::1000] - truth, axis=1).max() / h
            ratios.append([loop / tree, pairs / tree, pairs / collapsed])
            errors = f"{error:.0e}", f"{result.error_bound.max():.0e}"
            rows.append([path.stem, h, duration(tree), *map(ratio, ratios[-1]), *errors])
    means = np.exp(np.log(ratios).mean(axis=0))
    return [*rows, ["Geometric mean", "", "", *map(ratio, means), "", ""]]


POSTER_HEADER = [
    "Image",
    "h",
    "Dual tree",
    "Against a scalar loop",
    "Against all pairs",
    "From duplicates alone",
    "Worst error",
    "Worst bound",
]


def poster(data: Data) -> None:
    show(POSTER_HEADER, poster_rows(data))


def labels(data: Data) -> None:
    def row(name: str) -> list:
        x, h = data.scaled(name)[0], PAPER[name].bandwidth
        model = MeanShift(h, algorithm="dualtree").fit(x)
        score = adjusted_rand_score(oracle.cluster(x, h), model.labels_)
        return [name, len(model.cluster_centers_), model.n_iter_, f"{score:.4f}"]

    show(["Table", "Clusters", "Most steps", "ARI against the oracle"], map(row, PAPER))


def density(data: Data) -> None:
    x = data.scaled("birch1")[0]
    ours, logs = warm(lambda: KernelDensity(0.08, rtol=1e-3, n_jobs=1).fit(x).score_samples(x))
    peer, theirs = timed(
        lambda: neighbors.KernelDensity(bandwidth=0.08, rtol=1e-3).fit(x).score_samples(x), 0
    )
    truth = oracle.step(x[::200], x, 0.08)[1] - np.log(len(x) * 2 * np.pi * 0.08**2)
    errors = [f"{np.abs(np.expm1(values[::200] - truth)).max():.0e}" for values in (logs, theirs)]
    row = [duration(ours), duration(peer), ratio(peer / ours), *errors]
    show(["modeseek", "scikit-learn", "Ratio", "Our worst error", "Its worst error"], [row])


def grid(data: Data) -> None:
    from KDEpy import FFTKDE

    x, picked = blobs(10**6, 2), slice(None, None, 331)
    (ours, (axes, values)), (peer, (places, theirs)) = race(
        lambda: KernelDensity(0.05, n_jobs=1).fit(x).grid((256, 256)),
        lambda: FFTKDE(bw=0.05).fit(x).evaluate((256, 256)),
    )

    def error(at: np.ndarray, found: np.ndarray) -> str:
        truth = np.exp(oracle.step(at[picked], x, 0.05)[1]) / (len(x) * 2 * np.pi * 0.05**2)
        return f"{np.abs(found[picked] - truth).max() / truth.max():.0e}"

    own_places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    errors = error(own_places, values.ravel()), error(places, theirs)
    header = ["modeseek", "KDEpy", "Ratio", "Our worst error, over the peak", "Its"]
    show(header, [[duration(ours), duration(peer), ratio(peer / ours), *errors]])


def million(data: Data) -> None:
    x = blobs(10**6, 3)
    step = partial(mean_shift_step, bandwidth=0.13, algorithm="dualtree", n_jobs=1)
    step(x[:50_000], x[:50_000])
    step(x[:100], x[:50_000], accuracy=1e-6)
    seconds, result = timed(partial(step, x, x), 0)
    errors = np.linalg.norm(result.means[:200] - x[:200] - oracle.step(x[:200], x, 0.13)[0], axis=1)
    row = [duration(seconds), f"{errors.max() / 0.13:.0e}", f"{result.error_bound.max():.0e}"]
    show(["1,000,000 × 3", "Worst error", "Worst bound"], [row])


def unprunable(data: Data) -> None:
    def row(columns: int, h: float, accuracy: float) -> list:
        x = np.random.default_rng(0).normal(size=(15_000, columns))
        step = partial(mean_shift_step, x, x, h, accuracy=accuracy, n_jobs=1)
        (tree, _), (pairs, _) = race(*(partial(step, algorithm=a) for a in ("dualtree", "exact")))
        return [columns, h, accuracy, ratio(tree / pairs)]

    cases = [(2, 5.0, 1e-6), (2, 1.0, 1e-6), (3, 100.0, 1e-9), (8, 3.0, 1e-4)]
    cases += [(64, 4.0, 0.01), (64, 1.0, 0.01)]
    show(["Columns", "h", "accuracy", "Cost against exact"], (row(*case) for case in cases))


if __name__ == "__main__":
    main(exact, poster, labels, density, grid, million, unprunable)
