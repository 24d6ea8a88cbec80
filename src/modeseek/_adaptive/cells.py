"""Cells: small basins of the density. Candidates and features need only the sums over them."""

from typing import NamedTuple

import numpy as np

from .._loops.louvain import Network
from .._spatial.neighbour_search import build_index
from .._support.tallies import best_of_each, final_leaders, renumbered
from .._types import Array
from .borders import Borders, Groups, components, unlinked
from .communities import merged, moved
from .density import NodeDensity
from .graph import Graph

_FEW_NODES = 150  # Up to here, each node is a cell.
_LEAST_RESOLUTION, _NODES_PER_RESOLUTION = 32.0, 200
_WEAK_LINK = 0.1  # No node steps along a weaker one.


class Cells(NamedTuple):
    labels: Array  # of the nodes
    peaks: Array  # each cell's densest node
    groups: Groups
    borders: Borders  # They join all cells into one graph.
    network: Network  # symmetric


def finest_resolution(n_nodes: int) -> float:
    if n_nodes <= _FEW_NODES:  # Then even a single node, if it is heavy, may be a cluster.
        return 2.0 * max(n_nodes, _LEAST_RESOLUTION)
    return max(_LEAST_RESOLUTION, n_nodes / _NODES_PER_RESOLUTION)


def find_cells(graph: Graph, density: NodeDensity, network: Network) -> Cells:
    """Each node climbs to a mode. Single steps make ragged borders, which modularity mends."""
    labels = np.arange(len(graph), dtype=np.int32)
    if len(graph) > _FEW_NODES:
        labels = moved(network, small_basins(density), finest_resolution(len(graph)))
    return summed(graph, density, network, labels)


def small_basins(density: NodeDensity) -> Array:
    """Each node steps to the nearest of its closest neighbours that is denser, if any is. With more
    nodes it looks further, so that the basins grow too."""
    heights, steps = density.heights, np.arange(len(density.heights), dtype=np.int32)
    climbing = steps.copy()
    for rank in range(min(max(2, round(len(steps) ** (1 / 3) / 8)), density.indices.shape[1])):
        others, links = density.indices[climbing, rank], density.links[climbing, rank]
        is_linked = links > _WEAK_LINK * density.masses.take(climbing)
        rises = is_linked & (heights.take(others) > heights.take(climbing))
        steps[climbing[rises]], climbing = others[rises], climbing[~rises]
    return renumbered(final_leaders(steps))


def summed(graph: Graph, density: NodeDensity, network: Network, labels: Array) -> Cells:
    """The cells that these labels make. They are numbered from 0, with no gaps."""
    from scipy.sparse import coo_array

    heights, masses = density.heights, density.masses
    heights = np.maximum(heights - heights.max(), -100)
    values = np.exp(heights)
    sums = masses, masses * heights, masses * values, masses * values**2
    groups, peaks = Groups(*sums).merged(labels), best_of_each(labels, density.heights)

    (plain, of_links), n_cells = merged(network, labels, heights), len(peaks)
    sources = np.repeat(np.arange(n_cells), np.diff(plain.edges))
    # Both directions are added up first, with Σ link · height in place of the densities.
    counts, link_heights = of_links.T
    directed = Borders(sources, plain.targets, plain.links, counts, link_heights, link_heights)
    first, second, links, counts, link_heights, _ = directed.merged(np.arange(n_cells))

    ends = np.r_[first, second].astype(np.int32), np.r_[second, first].astype(np.int32)
    both = coo_array((np.tile(links / 2, 2).astype(np.float32), ends), (n_cells, n_cells)).tocsr()
    symmetric = Network(both.indptr.astype(np.int64), both.indices, both.data, plain.volumes)

    total = 2 * float(network.links.sum())  # A node's links, and those that lead to it.
    cut, on_border = links * len(labels) / total, np.exp(link_heights / links)
    n_links = counts / (2 * density.indices.shape[1])
    borders = Borders(first, second, cut, n_links, cut * on_border, cut * on_border**2)
    return Cells(labels, peaks, groups, _connected(graph, peaks, groups, borders), symmetric)


def _connected(graph: Graph, peaks: Array, groups: Groups, borders: Borders) -> Borders:
    """Parts that no link joins get a border with their nearest, as in Borůvka's algorithm."""
    parts = components(len(peaks), borders.first, borders.second)
    while parts.max() > 0:
        cells = best_of_each(parts, groups.mass)
        index = build_index(graph.points(peaks[cells]))
        first, second = index.order, index.order[index.query_own(1).indices[:, 0]]
        borders = borders.extended(unlinked(groups, cells[first], cells[second]))
        parts = components(len(cells), first, second)[parts]
    return borders
