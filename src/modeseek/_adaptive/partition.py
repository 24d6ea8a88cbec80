"""The chosen clusters, and within them the leaves of the hierarchy."""

from typing import NamedTuple

import numpy as np

from .._support.tallies import best_of_each, renumbered
from .._types import Array
from .borders import Borders, Groups, absorb_small, components, unlinked
from .candidates.pool import Pool
from .cells import summed

_MOST_LEAVES = 5000  # or one for each cluster


class Partition(NamedTuple):
    leaves: Array  # of the nodes
    clusters: Array  # of the leaves
    peaks: Array  # each leaf's densest node
    groups: Groups  # of the leaves
    borders: Borders  # They join each cluster's leaves, and all the clusters.


def common_refinement(a: Array, b: Array) -> Array:
    """Labels that tell apart whatever ``a`` or ``b`` does."""
    pairs = a.astype(np.int64) * (int(b.max()) + 1) + b
    if pairs.max() < 8 * len(pairs):
        return renumbered(pairs)
    return np.unique(pairs, return_inverse=True)[1].astype(np.int32)


def parents(parts: Array, labels: Array) -> Array:
    """The label of each part, where parts lie within labels."""
    found = np.empty(parts.max() + 1, labels.dtype)
    found[parts] = labels
    return found


def into_leaves(pool: Pool, node_clusters: Array, least: float | None) -> Partition:
    """Leaves are the cells' parts in each cluster. Clusters, and then leaves, of less than this
    weight join a neighbour.

    By default a cluster needs two rows, and a leaf a quarter as many as there are neighbours.
    """
    graph, density = pool.graph, pool.density
    parts = common_refinement(node_clusters, pool.cells.labels)
    _, _, groups, borders, _ = summed(graph, density, pool.network, parts)
    sizes, clusters = np.bincount(parts, graph.weights), parents(parts, node_clusters)
    if least is None:  # Weights may be fractions, so nodes count too.
        sizes = np.maximum(sizes, np.bincount(parts))
    into = absorb_small(borders.merged(clusters), np.bincount(clusters, sizes), least or 2)
    clusters = into[clusters]

    borders = _with_whole_clusters(groups, borders, clusters)
    inside = borders.where(clusters[borders.first] == clusters[borders.second])
    usual = max(density.indices.shape[1] / 4, len(graph) / _MOST_LEAVES)
    joined = absorb_small(inside, sizes, least or usual)
    leaves = joined.astype(np.int32)[parts]
    peaks = best_of_each(leaves, density.heights)
    return Partition(
        leaves, parents(joined, clusters), peaks, groups.merged(joined), borders.merged(joined)
    )


def _with_whole_clusters(groups: Groups, borders: Borders, clusters: Array) -> Borders:
    """Where a cluster is in pieces, each gets a border with the heaviest."""
    inside = borders.where(clusters[borders.first] == clusters[borders.second])
    pieces = components(len(clusters), inside.first, inside.second)
    members, masses = best_of_each(pieces, groups.mass), np.bincount(pieces, groups.mass)
    heaviest = members[best_of_each(clusters[members], masses)]
    return borders.extended(unlinked(groups, members, heaviest[clusters[members]]))
