"""Clusters in many dimensions, where distances differ too little to show dips in the density.

The basins are only the start. They are regrouped to maximise the graph's modularity, one resolution
is chosen, and the result is tested against chance.
"""

import numpy as np

from .._support.tallies import renumbered
from .._types import Array
from . import chance, choice
from .borders import components, group_graph
from .communities import at_resolutions
from .density import Density, with_relative_links
from .graph import Graph
from .params import AdaptiveParams
from .partition import Partition, common_refinement
from .watershed import BORDER_MARGIN, chance_cut


def by_modularity(graph: Graph, params: AdaptiveParams) -> Partition:
    density, resolutions = with_relative_links(graph), choice.resolutions(len(graph))
    partitions, levels = at_resolutions(density, resolutions)
    prior, sample = np.bincount(levels, choice.prior(resolutions)), graph.nodes[: choice.SAMPLE]
    level = choice.choose_level([of[sample] for of in partitions], prior, graph.points(sample))
    clusters, one_hump = _tested(graph, density, partitions[level], params)
    return Partition(density, clusters, common_refinement(clusters, partitions[0]), one_hump, False)


def _tested(
    graph: Graph, density: Density, clusters: Array, params: AdaptiveParams
) -> tuple[Array, Array]:
    """Make one cluster of each isolated region that is one hump. Also return the nodes of those."""
    regions = _isolated_regions(density, clusters)
    counts, shuffled = np.bincount(regions), regions[clusters[graph.nodes]]
    one_hump = np.zeros(len(counts), bool)
    for region in np.flatnonzero(counts > 1):
        # The sample must leave each cluster enough points to show.
        size = max(chance.SAMPLE, counts[region] * density.indices.shape[1])
        nodes = graph.nodes[shuffled == region]
        one_hump[region] = not (
            chance.has_clusters(graph.points(nodes[:size]), params)
            if graph.has_values
            else chance.graph_has_clusters(graph, nodes)
        )
    joined = np.where(one_hump[regions], regions, len(counts) + np.arange(len(regions)))
    return renumbered(joined)[clusters], one_hump[regions][clusters]


def _isolated_regions(density: Density, clusters: Array) -> Array:
    """Each cluster's region. Between two regions, the cut is far too small to be chance."""
    groups, borders = group_graph(density, clusters)
    regions = np.arange(len(groups.n_nodes))
    while True:
        smaller = np.minimum(groups.n_nodes[borders.first], groups.n_nodes[borders.second])
        touch = borders.cut > chance_cut(smaller, density.dimension) * np.exp(-3.5 * BORDER_MARGIN)
        if not touch.any():
            return regions
        into = components(len(groups.n_nodes), borders.first[touch], borders.second[touch])
        regions, groups, borders = into[regions], groups.merged(into), borders.merged(into)
