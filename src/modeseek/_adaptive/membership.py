"""Which cluster a point belongs to, how strongly, and whether it is only background."""

from typing import NamedTuple

import numpy as np

from .._loops.graph import vote
from .._types import Array
from .borders import dips
from .graph import by_tasks
from .partition import Partition

# A row is background if the log of its bandwidth exceeds its cluster's median by this many
# spreads. The spread is measured on the clusters' dense side, which background does not touch.
BACKGROUND_SPREADS = 4.0
_ONE_SPREAD = 0.1587  # the quantile one standard deviation below a normal's median
_BEYOND_WIDEST = 0.25  # spreads
_LEAST_SPREAD = 0.02
_EVEN = 0.3  # The upper quartile of a background's log bandwidths is this near their median.


class Typical(NamedTuple):
    """For each leaf, the log bandwidths in its cluster."""

    median: Array
    limit: Array  # beyond which a point is background


def typical_bandwidths(
    logs: Array, partition: Partition, leaf_clusters: Array, dimension: float, noise: bool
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
        limits = np.minimum(limits, _gaussian_limits(logs, clusters, dimension))
        sparse, dense = _background_clusters(partition, leaf_clusters, medians, limits)
        starts = limits.copy()
        starts[sparse] = limits[dense]
        if _is_a_population(logs - starts[clusters]):
            limits[sparse] = -np.inf
        else:  # Skewed values just thin out, and only those beyond Tukey's fence lie apart.
            low, high = (_quantiles(logs, clusters, share) for share in (0.25, 0.75))
            limits = np.maximum(limits, high + 1.5 * (high - low))
    return Typical(medians[leaf_clusters], limits[leaf_clusters])


def _gaussian_limits(logs: Array, clusters: Array, dimension: float) -> Array:
    """The log bandwidth that one row in a hundred would exceed if each cluster were Gaussian.

    It is measured from the densest tenth, and so holds where background outnumbers the cluster.
    """
    from scipy.special import chdtri

    fall_in_log_density = (chdtri(dimension, 0.01) - chdtri(dimension, 0.9)) / 2
    return _quantiles(logs, clusters, 0.1) + fall_in_log_density / dimension


def _is_a_population(excess: Array) -> bool:
    """Whether the log bandwidths beyond the limit are alike, and gather away from it, as an even
    background's do. In a tail that only thins out, their median is below their quartiles' range."""
    if not (excess > 0).any():
        return False
    low, median, high = np.quantile(excess[excess > 0], [0.25, 0.5, 0.75])
    return bool(high - low < median and high - median < _EVEN)


def _background_clusters(
    partition: Partition, clusters: Array, medians: Array, limits: Array
) -> tuple[Array, Array]:
    """Clusters that would be background in a neighbour from which no dip parts them, and those."""
    groups, borders = partition.groups.merged(clusters), partition.borders.merged(clusters)
    borders = borders.where(dips(groups, borders) < 0)
    sparse, dense = np.r_[borders.first, borders.second], np.r_[borders.second, borders.first]
    is_thin = medians[sparse] > limits[dense]
    return sparse[is_thin], dense[is_thin]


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
        winners = np.empty(len(indices), clusters.dtype)
        tallies = np.zeros(clusters.max() + 1, "f4")
        vote(indices, self.votes(indices), clusters[indices[:, 0]], clusters, tallies, winners)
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
