"""What the search for clusters gives, and the changes that are made to it afterwards."""

from typing import NamedTuple

import numpy as np

from .._support.tallies import best_of_each, renumbered
from .._types import Array
from .borders import absorb_small, group_graph
from .density import Density
from .graph import Graph


class Partition(NamedTuple):
    """Each array has an entry for each node, and labels are numbered from 0."""

    density: Density
    clusters: Array
    leaves: Array  # the finest level of the hierarchy; each lies within a cluster
    one_hump: Array  # whether a test found that any split of the node's cluster is chance
    by_dips: bool  # whether the density is reliable enough for its dips to count

    def reordered(self, order: Array) -> "Partition":
        """Node i of the result is node ``order[i]``."""
        old = self.density
        density = old._replace(
            indices=np.argsort(order).astype(np.int32)[old.indices[order]],
            links=old.links[order],
            weights=None if old.weights is None else old.weights[order],
            values=old.values[order],
            heights=old.heights[order],
        )
        labels = self.clusters[order], self.leaves[order], self.one_hump[order]
        return Partition(density, *labels, self.by_dips)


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


def with_islands(partition: Partition, islands: Array) -> Partition:
    """Cut each island off from all other nodes, which have the number -1.

    An island with too few nodes to fill their neighbour lists becomes one cluster.
    """
    density = partition.density
    is_small = (islands >= 0) & (np.bincount(islands + 1)[islands + 1] <= density.indices.shape[1])
    clusters = common_refinement(islands + 1, np.where(is_small, 0, partition.clusters))
    leaves = common_refinement(clusters, np.where(is_small, 0, partition.leaves))
    links = density.links * (islands[density.indices] == islands[:, None])
    return partition._replace(
        density=density._replace(links=links), clusters=clusters, leaves=leaves
    )


def without_small(partition: Partition, graph: Graph, least: float | None) -> Partition:
    """Join clusters, and then leaves, of less than this weight to a neighbour.

    By default a cluster needs two rows, and a leaf a quarter as many as there are neighbours.
    """
    density, leaves = partition.density, partition.leaves
    groups, borders = group_graph(density, leaves)
    sizes = np.bincount(leaves, graph.weights)
    if least is None:  # Weights may be fractions, so nodes count too.
        sizes = np.maximum(sizes, groups.n_nodes)
    clusters = parents(leaves, partition.clusters)
    places = graph.points(best_of_each(partition.clusters, density.heights))
    clusters = absorb_small(
        borders.merged(clusters), np.bincount(clusters, sizes), least or 2, places
    )[clusters]
    inside = borders.where(clusters[borders.first] == clusters[borders.second])
    joined = absorb_small(inside, sizes, least or density.indices.shape[1] / 4, None)
    if least is not None:  # A small leaf with no border in its cluster joins the largest there.
        joined_sizes = np.bincount(joined, sizes)[joined]
        largest = joined[best_of_each(clusters, joined_sizes)]
        joined = renumbered(np.where(joined_sizes < least, largest[clusters], joined))
    return partition._replace(
        clusters=clusters.astype(np.int32)[leaves], leaves=joined.astype(np.int32)[leaves]
    )
