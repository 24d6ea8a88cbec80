"""From distinct points to a tree of their modes: neighbours, layout, basins, linkage."""

import math
from typing import NamedTuple

import numpy as np

from ..._support.devices import OWN_LOOPS
from ..._support.neighbour_search import MOST_TREE_COLUMNS, NeighbourIndex, Neighbours, build_index
from ..._support.progress import portion
from ..._support.tallies import best_of_each
from ..._types import Array, Progress
from ..settings import Settings
from . import basins, layout, linkage
from .hierarchy import Hierarchy, build_hierarchy

# docs/adaptive.md says how these were set.
N_NEIGHBORS = 20  # or the root of the number of rows, if that is less
N_NEIGHBORS_ON_A_LINE = 100  # In one column a border is so small that it needs more to be sure of.
# Up to this intrinsic dimension the density shows the clusters, and a layout would only tear them.
MOST_DIMENSIONS_WITHOUT_LAYOUT = 3


class ModeTree(NamedTuple):
    """Whatever is given for each point is in the order of the index."""

    search: NeighbourIndex
    neighbours: Neighbours
    leaves: Array  # each point's
    peaks: Array  # each leaf's densest point
    log_density: Array  # at the peaks
    hierarchy: Hierarchy


def seek_modes(
    points: Array,
    weights: Array | None,
    n_neighbors: int | None,
    min_cluster_size: float | None,
    settings: Settings,
    progress: Progress,
) -> ModeTree:
    """The points must be distinct, and in random order. None is "auto"."""
    threads, root = settings.threads, int(math.sqrt(len(points)))
    usual = N_NEIGHBORS if points.shape[1] > 1 else N_NEIGHBORS_ON_A_LINE
    k = min(n_neighbors, len(points) - 1) if n_neighbors else min(usual, root)
    index = build_index(points, threads)
    if len(points) == 1:
        zero, alone = (
            np.zeros(1, np.int32),
            Neighbours(np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32)),
        )
        hierarchy = Hierarchy(np.empty((0, 2), int), np.zeros(1), np.zeros(1), 1, 0.0)
        return ModeTree(index, alone, zero, zero, np.zeros(1), hierarchy)
    weights = None if weights is None else weights[index.order]
    few_columns = points.shape[1] <= MOST_DIMENSIONS_WITHOUT_LAYOUT
    neighbours = _neighbours(index, k, settings, portion(progress, 0, 0.7 if few_columns else 0.35))
    dimension = basins.intrinsic_dimension(neighbours.distances)
    if few_columns or dimension <= MOST_DIMENSIONS_WITHOUT_LAYOUT:
        found = _tree_of(points, index.order, neighbours, weights, min_cluster_size, threads)
        return ModeTree(index, neighbours, *found)

    start = layout.principal_components(points)[index.order]
    places = layout.lay_out(
        start, neighbours.indices, settings.random_state, threads,
        portion(progress, 0.35, 0.8),
    )  # fmt: skip

    in_layout = build_index(places, threads)
    near_in_layout = in_layout.query_own(k, threads, portion(progress, 0.8, 0.9))
    order = in_layout.order
    reordered = None if weights is None else weights[order]
    in_order, *_, hierarchy = _tree_of(
        places, order, near_in_layout, reordered, min_cluster_size, threads
    )
    leaves = np.empty_like(in_order)
    leaves[order] = in_order
    # A layout evens the density out, so the peaks are sought where the rows really lie.
    heights = -dimension * basins.log_bandwidths(neighbours.distances)
    heights += 0 if weights is None else np.log(weights)
    for _ in range(basins.SMOOTHING_ROUNDS):
        heights = (heights + sum(heights.take(column) for column in neighbours.indices.T) / k) / 2
    peaks = best_of_each(leaves, heights)
    return ModeTree(index, neighbours, leaves, peaks, heights[peaks], hierarchy)


def _neighbours(
    index: NeighbourIndex, k: int, settings: Settings, progress: Progress
) -> Neighbours:
    """In few columns a tree does so little work that no device gains on it."""
    if settings.device == OWN_LOOPS or index.points.shape[1] <= MOST_TREE_COLUMNS:
        return index.query_own(k, settings.threads, progress)
    from ...engines._torch.neighbours import nearest_others

    return nearest_others(index.points[index.order], k, settings.device, progress)


def _tree_of(
    places: Array,
    order: Array,
    neighbours: Neighbours,
    weights: Array | None,
    min_cluster_size: float | None,
    threads: int,
) -> tuple[Array, Array, Array, Hierarchy]:
    """For the points ``places[order]``: their leaves, the peaks, their densities, and the tree."""
    relative = None if weights is None else weights / np.median(weights)
    graph = basins.build_graph(neighbours, relative, places.shape[1], threads)
    point_basins, heights = basins.find_basins(graph, threads)
    density = np.exp(np.maximum(graph.log_density - graph.log_density.max(), -600))
    borders = basins.find_borders(graph, point_basins, density, threads)

    shares = np.ones(len(order)) if relative is None else relative
    sums = None, shares, shares * density
    groups = linkage.Groups(*(np.bincount(point_basins, values).astype(float) for values in sums))
    sizes = np.bincount(point_basins, weights)
    if min_cluster_size is None:  # Weights may be fractions, so distinct rows count too.
        sizes, min_cluster_size = np.maximum(sizes, groups.n_rows), max(2, graph.links.shape[1] / 2)
    peak_places = places[order[best_of_each(point_basins, heights)]]
    basin_leaves, borders = linkage.absorb_small(borders, sizes, min_cluster_size, peak_places)

    leaves, groups = basin_leaves.astype(np.int32)[point_basins], groups.merged(basin_leaves)
    peaks = best_of_each(leaves, heights)
    hierarchy = build_hierarchy(groups, linkage.link(groups, borders, places[order[peaks]]))
    return leaves, peaks, heights[peaks], hierarchy
