"""The choice of a resolution: the partition that those at the other resolutions favour."""

import numpy as np

from .._loops import nearest_k
from .._support.neighbour_search import build_index
from .._support.tallies import renumbered
from .._types import Array

# The prior on a partition's resolution is log-normal.
USUAL_RESOLUTION = 1.0
RESOLUTION_SPREAD = 1.7
SILHOUETTE_WEIGHT = 5.5  # against the log of that prior
SAMPLE = 1000  # nodes
_TIE = 0.02  # Partitions whose agreements differ by less differ in a few rows.


def resolutions(n_nodes: int) -> Array:
    """From fine to coarse. Above a tenth of the number of nodes, they would leave nodes alone."""
    every = 2 ** np.r_[7:1:-0.75, 1:-7:-0.25]  # Between coarse partitions, each merge matters.
    return every[every <= max(n_nodes / 10, 2)]


def prior(resolutions: Array) -> Array:
    """The weight of the range of resolutions around each."""
    logs = np.log(resolutions / USUAL_RESOLUTION)
    return np.exp(-0.5 * (logs / RESOLUTION_SPREAD) ** 2) * -np.gradient(logs)


def choose_level(partitions: list[Array], prior: Array, points: Array) -> int:
    """Of these partitions of the points, that with the highest weighted mean agreement with all.

    A partition's weight grows with its silhouette, and with its prior. Whether there is only one cluster is for the test against chance to say.
    """
    partitions = [renumbered(labels) for labels in partitions]
    split = np.flatnonzero([labels.max() > 0 for labels in partitions])
    if not len(split):
        return 0
    candidates = [partitions[level] for level in split]
    silhouettes = np.array([silhouette(points, labels) for labels in candidates])
    # Where all silhouettes are low, as in very many dimensions, smaller differences tell.
    logs = np.log(prior[split]) + SILHOUETTE_WEIGHT * silhouettes / np.sqrt(
        max(silhouettes.max(), 0.01)
    )
    weights = np.exp(logs - logs.max())
    support = (agreements(candidates) * weights).sum(axis=1) / weights.sum()
    return int(split[np.where(support >= support.max() - _TIE, silhouettes, -np.inf).argmax()])


def silhouette(points: Array, labels: Array) -> float:
    """The mean silhouette by squared distances, which the clusters' means and variances give."""
    sizes = np.bincount(labels)
    means = np.zeros((len(sizes), points.shape[1]))
    nearest_k.add_by_cell(points, labels, means)
    means = (means / sizes[:, None]).astype(points.dtype)
    offsets = points - means[labels]
    to_own_mean = np.einsum("nj,nj->n", offsets, offsets).astype(float)
    variances = np.bincount(labels, to_own_mean) / sizes
    own = (to_own_mean + variances[labels]) * (sizes / np.maximum(sizes - 1, 1))[labels]
    # With its spread as one more coordinate, a mean is as far away as its cluster's points are.
    index = build_index(np.column_stack([means, np.sqrt(variances)]))
    nearest, distances = index.query(np.pad(points, [(0, 0), (0, 1)]), 2)
    is_own = index.order[nearest[:, 0]] == labels
    other = np.where(is_own, distances[:, 1], distances[:, 0]).astype(float) ** 2
    scores = (other - own) / np.maximum(np.maximum(other, own), 1e-300)
    return float(np.mean(scores * (sizes[labels] > 1)))


def agreements(partitions: list[Array]) -> Array:
    """The adjusted Rand index of every two partitions."""

    def pairs_together(labels: Array) -> float:
        counts = np.unique(labels, return_counts=True)[1]
        return float((counts * (counts - 1)).sum())

    together, n_rows = [pairs_together(labels) for labels in partitions], len(partitions[0])
    found = np.ones((len(partitions), len(partitions)))
    for i, j in zip(*np.triu_indices(len(partitions), 1), strict=True):
        both = pairs_together(partitions[i].astype(np.int64) * n_rows + partitions[j])
        by_chance = together[i] * together[j] / (n_rows * (n_rows - 1))
        if (most := (together[i] + together[j]) / 2) > by_chance:
            found[i, j] = found[j, i] = (both - by_chance) / (most - by_chance)
    return found
