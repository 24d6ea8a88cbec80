"""Clusters in few dimensions: basins of the density, merged wherever their border may be chance."""

from functools import partial

import numpy as np

from .._support.tallies import best_of_each
from .._types import Array
from .basins import find_basins, tidied
from .borders import Borders, Groups, absorb_small, dips, group_graph
from .density import with_gaussian_links
from .graph import Graph
from .linkage import agglomerate, dip_bonus
from .partition import Partition

BORDER_MARGIN = 0.85  # A real border's cut is smaller than a chance one by e to this power.
_LEAST_CUT = 0.13  # about one link


def by_watershed(graph: Graph) -> Partition:
    density, k = with_gaussian_links(graph), graph.n_close
    basins = tidied(density, find_basins(density, reach=max(2, round(k * 2 / 3))))
    groups, borders = group_graph(density, basins)
    places = graph.points(best_of_each(basins, density.heights))
    leaves = absorb_small(borders, groups.n_nodes, max(2, round(k / 2)), places).astype(np.int32)
    groups = groups.merged(leaves)
    groups = groups._replace(inner_cut=chance_cut(groups.n_nodes, density.dimension))
    clusters = _merged_by_chance(groups, borders.merged(leaves)).astype(np.int32)
    one_hump = np.ones(len(graph), bool)
    return Partition(density, clusters[leaves][basins], leaves[basins], one_hump, by_dips=True)


def _merged_by_chance(groups: Groups, borders: Borders) -> Array:
    """Each leaf's cluster.

    A border that has kept two groups apart grows with them, so it is tested again at its full
    length. The more borders have failed for each that stands, the likelier it is that those stand
    by chance too, and so the margin widens, as in a test of the false discovery rate.
    """
    clusters = np.arange(len(groups.n_nodes))
    while True:
        test = partial(is_real, leaves_per_cluster=len(clusters) / len(groups.n_nodes))
        labels, groups, borders, merges = agglomerate(groups, borders, True, test)
        if not len(merges.kept):
            return clusters
        clusters, borders = labels[clusters], borders._replace(kept_apart=0 * borders.kept_apart)


def chance_cut(n_nodes: Array, dimension: float) -> Array:
    """About the cut through the middle of a round hump of so many nodes."""
    return 0.4 * n_nodes ** (1 - 1 / dimension)


def is_real(groups: Groups, borders: Borders, leaves_per_cluster: float) -> Array:
    """Whether each border is far narrower than a cut through either side, or has a deep dip."""
    narrower = np.minimum(groups.inner_cut[borders.first], groups.inner_cut[borders.second])
    expected = np.maximum(narrower, borders.usual_cut)
    # Cuts smaller than this differ only by chance, unless their links span a wide gap or a dip.
    closeness = np.minimum(25 * borders.cut / borders.usual_cut, 1)
    least = _LEAST_CUT * closeness * np.exp(np.minimum(-dips(groups, borders), 1.5))
    narrowing = np.maximum(np.log((expected + least) / (borders.cut + least)), 0)
    # The narrower a shape is, the more its cuts vary by chance.
    margin = BORDER_MARGIN * (1 + 0.85 * np.log(leaves_per_cluster) / np.sqrt(expected))
    return np.hypot(narrowing, dip_bonus(groups, borders)) > margin
