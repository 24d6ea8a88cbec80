"""The choice of a resolution: the partition that those at the other resolutions favour."""

import numpy as np

from .._loops import nearest_k
from .._spatial.neighbour_search import InvertedFile
from .._support.tallies import renumbered
from .._types import Array

# The prior on a partition's log resolution is a Cauchy distribution.
USUAL_RESOLUTION = 0.8
RESOLUTION_SPREAD = 1.2
SILHOUETTE_WEIGHT = 12.0  # against the log of that prior
SAMPLE = 1500  # nodes
_TIE = 0.01  # Partitions whose agreements differ by less differ in a few rows.


def resolutions(n_nodes: int) -> Array:
    """From fine to coarse. Above a tenth of the number of nodes, they would leave nodes alone."""
    every = 2 ** np.r_[7:1:-0.75, 1:-7:-0.25]  # Between coarse partitions, each merge matters.
    return every[every <= max(n_nodes / 10, 2)]


def prior(resolutions: Array) -> Array:
    """The weight of the range of resolutions around each."""
    logs = np.log(resolutions / USUAL_RESOLUTION)
    return -np.gradient(logs) / (1 + (logs / RESOLUTION_SPREAD) ** 2)


def choose_level(partitions: list[Array], prior: Array, points: Array) -> int:
    """Of these partitions of the points, that with the highest weighted mean agreement with all.

    A partition's weight grows with its silhouette, and with its prior. Whether there is only one
    cluster is for the test against chance to say.
    """
    partitions = [renumbered(labels) for labels in partitions]
    split = np.flatnonzero([labels.max() > 0 for labels in partitions])
    if not len(split):
        return 0
    candidates = [partitions[level] for level in split]
    silhouettes = silhouettes_of(points, candidates)
    # Where all silhouettes are low, as in very many dimensions, smaller differences tell.
    logs = np.log(prior[split]) + SILHOUETTE_WEIGHT * silhouettes / np.sqrt(
        max(silhouettes.max(), 0.01)
    )
    weights = np.exp(logs - logs.max())
    agreement = agreements(candidates)
    support = (agreement * weights).sum(axis=1) / weights.sum()
    best = support.argmax()
    # Of nearly equal partitions, the clearest is best: it parts a few clusters that chance joined.
    is_finer = np.arange(len(split)) < best
    alike = (support >= support[best] - _TIE) | (is_finer & (agreement[best] >= 1 - 10 * _TIE))
    return int(split[np.where(alike, silhouettes, -np.inf).argmax()])


def silhouettes_of(points: Array, partitions: list[Array]) -> Array:
    """The mean silhouette by squared distances, which the clusters' means and variances give."""
    padded = np.pad(points.astype(np.float32), [(0, 0), (0, 1)])
    return np.array([_silhouette(padded, labels) for labels in partitions])


def _silhouette(points: Array, labels: Array) -> float:
    """The points' last coordinate is 0."""
    sizes = np.bincount(labels)
    means = np.zeros((len(sizes), points.shape[1]), points.dtype)
    nearest_k.add_by_cell(points, labels, means)
    means /= sizes[:, None].astype(points.dtype)
    to_own_mean = np.empty(len(points))
    nearest_k.squares_to_cell(points, labels, means, to_own_mean)
    variances = np.bincount(labels, to_own_mean) / sizes
    own = (to_own_mean + variances[labels]) * (sizes / np.maximum(sizes - 1, 1))[labels]
    # With its spread as that coordinate, a mean is as far away as its cluster's points are.
    means[:, -1] = np.sqrt(variances)
    index = InvertedFile(means, len(means), 1)
    nearest, distances = index.query(points, 2)
    is_own = index.order[nearest[:, 0]] == labels
    other = np.where(is_own, distances[:, 1], distances[:, 0]).astype(float) ** 2
    scores = (other - own) / np.maximum(np.maximum(other, own), 1e-300)
    return float(np.mean(scores * (sizes[labels] > 1)))


def agreements(partitions: list[Array]) -> Array:
    """The adjusted Rand index of every two partitions."""

    def pairs_together(labels: Array) -> float:
        few_values = labels.max() < 16 * len(labels)
        counts = np.bincount(labels) if few_values else np.unique(labels, return_counts=True)[1]
        return float(counts @ counts - len(labels))

    together, n_rows = [pairs_together(labels) for labels in partitions], len(partitions[0])
    counts = [labels.max() + np.int64(1) for labels in partitions]
    found = np.ones((len(partitions), len(partitions)))
    for i, j in zip(*np.triu_indices(len(partitions), 1), strict=True):
        both = pairs_together(partitions[i] * counts[j] + partitions[j])
        by_chance = together[i] * together[j] / (n_rows * (n_rows - 1))
        if (most := (together[i] + together[j]) / 2) > by_chance:
            found[i, j] = found[j, i] = (both - by_chance) / (most - by_chance)
    return found
