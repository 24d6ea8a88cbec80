"""Which cluster a point belongs to, how strongly, and whether it is only background."""

from typing import NamedTuple

import numpy as np

from ..._support.neighbour_search import Neighbours
from ..._types import Array
from .basins import PROFILE_POWER, each_task, log_bandwidths, voted

# A row is background if the log of its bandwidth exceeds its cluster's median by this many
# spreads. The spread is measured on the clusters' dense side, which background does not touch.
BACKGROUND_SPREADS = 3.0
_ONE_SPREAD = 0.1587  # the quantile one standard deviation below a normal's median
_BEYOND_WIDEST = 0.25  # spreads
_LEAST_SPREAD = 0.02


class Typical(NamedTuple):
    """For each leaf, the log bandwidths in its cluster."""

    median: Array
    limit: Array  # beyond which a point is background


def typical_bandwidths(logs: Array, leaves: Array, leaf_clusters: Array) -> Typical:
    """From each point's log bandwidth and leaf."""
    clusters = leaf_clusters[leaves]
    medians = _medians(logs, clusters)
    spread = max(-np.quantile(logs - medians[clusters], _ONE_SPREAD), _LEAST_SPREAD)
    # In many columns even the farthest query lies few spreads out, but beyond every fitted row.
    widest = np.full(len(medians), -np.inf)
    np.maximum.at(widest, clusters, logs)
    limits = np.minimum(medians + BACKGROUND_SPREADS * spread, widest + _BEYOND_WIDEST * spread)
    return Typical(medians[leaf_clusters], limits[leaf_clusters])


def _medians(values: Array, groups: Array) -> Array:
    """One sort serves all groups, as each is moved to a range of its own."""
    sizes, lowest = np.bincount(groups), values.min()
    offsets = np.arange(len(sizes)) * (np.ptp(values) + 1) - lowest
    return np.sort(values + offsets[groups])[np.cumsum(sizes) - (sizes + 1) // 2] - offsets


def _by_rank(k: int) -> Array:
    kernel = (1 - np.arange(k, dtype=np.float32) / k) ** np.float32(PROFILE_POWER)
    return kernel / kernel.sum()


def leaves_by_vote(neighbours: Neighbours, leaves: Array, leaf_clusters: Array) -> Array:
    """The leaf of each query's nearest neighbour in the cluster that its neighbours vote for."""
    indices, clusters = neighbours.indices, leaf_clusters.take(leaves)
    votes = np.tile(_by_rank(indices.shape[1]), (len(indices), 1))
    winners = voted(indices, votes, clusters[indices[:, 0]], clusters, 1)
    nearest = (clusters[indices] == winners[:, None]).argmax(axis=1)
    return leaves[indices[np.arange(len(indices)), nearest]]


def strengths(
    neighbours: Neighbours,
    own: Array,
    leaves: Array,
    leaf_clusters: Array,
    typical: Typical,
    threads: int,
) -> Array:
    """For points of the leaves ``own``: the share of their neighbours that are in their cluster,
    times the cluster's median bandwidth over theirs, if theirs is wider."""
    kernel, clusters = _by_rank(neighbours.indices.shape[1]), leaf_clusters.take(leaves)

    def of_rows(rows: slice) -> Array:
        alike = clusters.take(neighbours.indices[rows]) == leaf_clusters[own[rows], None]
        share = (kernel[0] + np.einsum("nk,k->n", alike, kernel)) / (kernel[0] + 1)  # with itself
        wider = log_bandwidths(neighbours.distances[rows]) - typical.median[own[rows]]
        return np.minimum(share, 1) * np.exp(-np.maximum(wider, 0))

    return np.concatenate(each_task(of_rows, len(own), threads))
