"""Which cluster a point belongs to, how strongly, and whether it is only background."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .basins import voted
from .borders import dips, group_graph
from .graph import by_tasks
from .partition import Partition

# A row is background if the log of its bandwidth exceeds its cluster's median by this many
# spreads. The spread is measured on the clusters' dense side, which background does not touch.
BACKGROUND_SPREADS = 4.0
_ONE_SPREAD = 0.1587  # the quantile one standard deviation below a normal's median
_BEYOND_WIDEST = 0.25  # spreads
_LEAST_SPREAD = 0.02


class Typical(NamedTuple):
    """For each leaf, the log bandwidths in its cluster."""

    median: Array
    limit: Array  # beyond which a point is background


def typical_bandwidths(
    logs: Array, partition: Partition, leaf_clusters: Array, noise: bool
) -> Typical:
    """From each node's log bandwidth."""
    clusters = leaf_clusters[partition.leaves]
    medians = _quantiles(logs, clusters, 0.5)
    spread = max(-np.quantile(logs - medians[clusters], _ONE_SPREAD), _LEAST_SPREAD)
    # In many columns even the farthest query lies few spreads out, but beyond every fitted row.
    widest = np.full(len(medians), -np.inf)
    np.maximum.at(widest, clusters, logs)
    limits = np.minimum(medians + BACKGROUND_SPREADS * spread, widest + _BEYOND_WIDEST * spread)
    if noise:
        limits = np.minimum(limits, _gaussian_limits(logs, clusters, partition.density.dimension))
        limits[_are_background(partition, clusters, medians, limits)] = -np.inf
    return Typical(medians[leaf_clusters], limits[leaf_clusters])


def _gaussian_limits(logs: Array, clusters: Array, dimension: float) -> Array:
    """The log bandwidth that one row in a hundred would exceed if each cluster were Gaussian.

    It is measured from the densest tenth, and so holds where background outnumbers the cluster.
    """
    from scipy.special import chdtri

    fall_in_log_density = (chdtri(dimension, 0.01) - chdtri(dimension, 0.9)) / 2
    return _quantiles(logs, clusters, 0.1) + fall_in_log_density / dimension


def _are_background(partition: Partition, clusters: Array, medians: Array, limits: Array) -> Array:
    """The clusters that would be background in a neighbour, and that no dip parts from it."""
    groups, borders = group_graph(partition.density, clusters)
    borders = borders.where(dips(groups, borders) < 0)
    sparse, dense = np.r_[borders.first, borders.second], np.r_[borders.second, borders.first]
    return sparse[medians[sparse] > limits[dense]]


def _quantiles(values: Array, groups: Array, share: float) -> Array:
    """One sort serves all groups, as each is moved to a range of its own."""
    sizes, lowest = np.bincount(groups), values.min()
    offsets = np.arange(len(sizes)) * (np.ptp(values) + 1) - lowest
    places = np.cumsum(sizes) - sizes + (share * sizes).astype(int)
    return np.sort(values + offsets[groups])[places] - offsets


def by_rank(k: int) -> Array:
    """The vote of each of k neighbours. They sum to 1."""
    kernel = (1 - np.arange(k, dtype=np.float32) / k) ** np.float32(3)
    return kernel / kernel.sum()


class Voters(NamedTuple):
    """For each fitted point, in the numbering of the neighbours that are given with them."""

    leaves: Array
    weights: Array  # A point that is a cluster by its weight votes for many.

    def votes(self, indices: Array) -> Array:
        return by_rank(indices.shape[1]) * self.weights.take(indices)

    def leaves_by_vote(self, indices: Array, leaf_clusters: Array) -> Array:
        """The leaf of each query's nearest neighbour in the cluster that wins the vote."""
        clusters = leaf_clusters.take(self.leaves)
        winners = voted(indices, self.votes(indices), clusters[indices[:, 0]], clusters, 1)
        nearest = (clusters[indices] == winners[:, None]).argmax(axis=1)
        return self.leaves[indices[np.arange(len(indices)), nearest]]

    def agreement(self, indices: Array, own: Array, leaf_clusters: Array, threads: int) -> Array:
        """For points of the leaves ``own``: their cluster's share of the votes, theirs too."""
        clusters, own_vote = leaf_clusters.take(self.leaves), by_rank(indices.shape[1])[0]

        def shares(rows: slice) -> Array:
            votes = self.votes(indices[rows])
            alike = clusters.take(indices[rows]) == leaf_clusters[own[rows], None]
            for_own, total = np.einsum("nk,nk->n", alike, votes), np.einsum("nk->n", votes)
            return np.minimum((own_vote + for_own) / (own_vote + total), 1)

        return np.concatenate(by_tasks(shares, len(own), threads))
