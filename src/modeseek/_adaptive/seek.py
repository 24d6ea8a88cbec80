"""From distinct points to their clusters."""

from typing import NamedTuple

import numpy as np

from .._spatial.compact_points import Points
from .._support.progress import portion
from .._support.tallies import renumbered
from .._types import Array, Progress
from .clipping import unclipped
from .clumps import with_clumps
from .copies import TightGroups, find_tight_groups, isolated_piles
from .density import is_histogram
from .graph import N_NEIGHBORS, Graph, find_neighbours
from .modularity import by_modularity
from .params import AdaptiveParams
from .partition import Partition, with_islands
from .watershed import by_watershed

FEW_DIMENSIONS = 3  # Up to here, the density is reliable enough to show the clusters.
_LOOSEST_COPIES = 10  # Where nearly all points are in tight groups, looser ones are clusters...
_ROUNDING = 1e5  # ...and ones this tight are one point, written with different rounding.


class Found(NamedTuple):
    graph: Graph
    nodes: Array  # each point's; near copies share one
    partition: Partition


def seek_clusters(
    points: Points, weights: Array | None, params: AdaptiveParams, progress: Progress
) -> Found:
    """The points must be distinct, and in random order."""
    graph = find_neighbours(points, weights, params, portion(progress, 0, 0.6))
    groups = None if _is_a_few_piles(graph) else find_tight_groups(graph)
    if groups is None:
        return Found(graph, graph.nodes, cluster_graph(graph, params))
    # Tight groups are near copies if the data has clusters without them, and else its clusters.
    may_be_clusters = groups.are_the_rule and groups.tightness < _ROUNDING
    if may_be_clusters and (groups.tightness < _LOOSEST_COPIES or len(groups.sizes) <= N_NEIGHBORS):
        return _groups_as_clusters(graph, groups, params)
    merged, nodes = _without_copies(graph, groups.copies(), params)
    partition = cluster_graph(merged, params)
    if may_be_clusters and partition.clusters.max() == 0:
        return _groups_as_clusters(graph, groups, params)
    return Found(merged, nodes, partition)


def _without_copies(graph: Graph, originals: Array, params: AdaptiveParams) -> tuple[Graph, Array]:
    """The graph in which near copies have become weights, and each point's node in it."""
    if (originals == np.arange(len(graph))).all():
        return graph, graph.nodes
    of_points = graph.index.order[originals][graph.nodes]
    numbers = renumbered(of_points)
    weights = np.bincount(numbers, None if graph.weights is None else graph.weights[graph.nodes])
    points = graph.index.points[np.unique(of_points)]
    merged = find_neighbours(points, weights.astype(float), params)
    return merged, merged.nodes[numbers]


def _groups_as_clusters(graph: Graph, groups: TightGroups, params: AdaptiveParams) -> Found:
    islands = np.where(groups.sizes[groups.labels] > 1, groups.labels, -1)
    return Found(graph, graph.nodes, with_islands(_partition(graph, params), islands))


def cluster_graph(graph: Graph, params: AdaptiveParams) -> Partition:
    """A node can be a cluster by its weight: if it lies apart, or if the data is a few piles."""
    partition, piles = _partition(graph, params), isolated_piles(graph)
    if _is_a_few_piles(graph) or (_is_piles(graph) and partition.clusters.max() == 0):
        piles = np.arange(len(graph))
    if not len(piles):
        return partition
    islands = np.full(len(graph), -1)
    islands[piles] = np.arange(len(piles))
    return with_islands(partition, islands)


def _is_piles(graph: Graph) -> bool:
    """Whether a typical point has more copies than there are points."""
    weights = graph.weights
    return weights is not None and np.median(weights) >= len(graph) and not is_histogram(graph)


def _is_a_few_piles(graph: Graph) -> bool:
    return len(graph) <= N_NEIGHBORS and _is_piles(graph)


def has_many_dimensions(n_columns: int, dimension: float) -> bool:
    return n_columns > FEW_DIMENSIONS and dimension >= FEW_DIMENSIONS


def _partition(graph: Graph, params: AdaptiveParams) -> Partition:
    points = graph.index.points
    if has_many_dimensions(points.shape[1], graph.dimension) and not is_histogram(graph):
        return with_clumps(by_modularity(graph, params))
    restored = None
    if graph.has_values and isinstance(points, np.ndarray):
        restored = unclipped(points, graph.indices.shape[1])
    if restored is None:
        return with_clumps(by_watershed(graph))
    weights = None if graph.weights is None else graph.weights[graph.nodes]
    other = find_neighbours(restored, weights, params)
    return with_clumps(by_watershed(other)).reordered(other.nodes[graph.index.order])
