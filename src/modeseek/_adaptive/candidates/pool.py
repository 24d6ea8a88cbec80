"""All the candidates for a graph."""

from typing import NamedTuple

import numpy as np

from ..._loops.louvain import Network
from ..._types import Array
from ..cells import Cells, find_cells
from ..communities import network_of
from ..density import NodeDensity, estimate_density
from ..graph import Graph
from ..sample import Sample
from .base import Candidate, Family
from .contours import contours
from .graph_cuts import GraphCuts, MergeTree
from .mixtures import Mixtures


class Pool(NamedTuple):
    graph: Graph
    density: NodeDensity
    network: Network  # of the nodes
    cells: Cells
    sample: Sample
    tree: MergeTree  # by narrow borders
    candidates: list[Candidate]  # family by family, each from fine to coarse
    families: Array  # of the candidates


def propose(graph: Graph, with_candidates: bool = True) -> Pool:
    density = estimate_density(graph)
    network = network_of(density)
    cells, sample = find_cells(graph, density, network), Sample.of(graph)
    cuts = GraphCuts(network, cells, cells.labels[sample.nodes], graph.dimension)
    narrow, deep = cuts.trees()
    if not with_candidates:
        return Pool(graph, density, network, cells, sample, narrow, [], np.empty(0, int))
    mixtures = Mixtures(graph, sample, cells.peaks)
    communities, k_means = cuts.communities(), mixtures.k_means()
    families = {
        Family.COMMUNITIES: communities,
        Family.NARROW_BORDERS: cuts.cuts_of(narrow),
        Family.DEEP_BORDERS: cuts.cuts_of(deep),
        Family.POOLED: mixtures.rounded(communities),
        Family.K_MEANS: k_means,
        Family.OWN_COVARIANCES: mixtures.own_covariances(k_means),
        Family.FLAT_AXES: mixtures.along_flat_axes(),
        Family.CONTOURS: contours(cells, density.heights, sample.nodes),
    }
    kept = [(c, family) for family, members in families.items() for c in members if _is_split(c)]
    candidates, numbers = [c for c, _ in kept], np.array([i for _, i in kept], int)
    return Pool(graph, density, network, cells, sample, narrow, candidates, numbers)


def _is_split(candidate: Candidate) -> bool:
    return bool(np.ptp(candidate.of_cells))
