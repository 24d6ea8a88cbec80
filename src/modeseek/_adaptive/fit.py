"""An adaptive fit, stage by stage. ``seek.py`` has the stages from neighbours to clusters."""

from dataclasses import replace
from typing import cast

import numpy as np

from .._spatial.neighbour_search import Neighbours
from .._stages.clustering import Clustering, Doubt
from .._stages.dataset import Dataset, labels_of_modes
from .._stages.mode_set import BACKGROUND, RememberedRows
from .._support.progress import silent
from .._support.tallies import best_of_each, tally
from .._types import Array, Progress
from .density import log_bandwidths
from .graph import Graph
from .hierarchy import build_hierarchy
from .membership import Voters, typical_bandwidths
from .model import AdaptiveModel, Modes
from .params import AdaptiveParams
from .partition import Partition, without_small
from .spaces import DenseRows, Precomputed, Space, SparseRows
from .spaces.base import Fitted

_NO_STRUCTURE = Doubt(
    "clusters",
    "No structure was found: the rows split no more clearly than a single hump does by chance, so "
    "they are one cluster. To divide them anyway, give n_clusters.",
)


def fit_adaptive(
    data: Dataset, params: AdaptiveParams, progress: Progress = silent
) -> Clustering[AdaptiveModel]:
    kind: type[Space] = DenseRows if isinstance(data.rows, np.ndarray) else SparseRows
    found = (Precomputed if params.precomputed else kind).fit(
        data.rows, data.weights, params, progress
    )
    graph, has_structure = found.graph, found.partition.clusters.max() > 0
    partition = without_small(found.partition, graph, params.min_cluster_size)
    progress(0.9)
    peaks = best_of_each(partition.leaves, partition.density.heights)
    members, shares = _around_peaks(graph, partition, peaks)
    positions = sum(
        share[:, None] * graph.points(nodes)
        for nodes, share in zip(members.T, shares.T, strict=True)
    )
    model = _model(found, partition, peaks, np.asarray(positions), params)
    model, row_leaves, strengths = _with_rows(model, found, partition, data)

    level, order = model.level(params.n_clusters), graph.index.order
    details = {
        "cluster_stability_": model.stability(level),
        "exemplars_": found.first_rows[order[peaks[level.peaks]]],
        "probabilities_": strengths,
        "_row_modes": row_leaves,
        "_row_points": found.row_points.astype(np.int32),
    }
    found_nothing = not has_structure and params.n_clusters is None and len(graph) > 1
    chosen = model.modes.positions[level.peaks], order[members[level.peaks]], shares[level.peaks]
    progress(1.0)
    return Clustering(
        labels_of_modes(row_leaves, level.leaf_labels, params.threads),
        cast(Array, found.space.centers(*chosen)),
        level.sizes,
        level.peaks,
        model,
        details,
        level.doubts + ((_NO_STRUCTURE,) if found_nothing else ()),
    )


def _around_peaks(graph: Graph, partition: Partition, peaks: Array) -> tuple[Array, Array]:
    """The nodes and weights of one mean-shift step from each peak, within its cluster."""
    members, weights = np.column_stack([peaks, graph.indices[peaks]]), partition.density.weights
    alike = partition.clusters[members] == partition.clusters[peaks, None]
    shares = alike * (1.0 if weights is None else weights[members])
    return members, shares / shares.sum(axis=1, keepdims=True)


def _close_neighbours(graph: Graph) -> Neighbours:
    return Neighbours(graph.indices[:, : graph.n_close], graph.distances[:, : graph.n_close])


def _model(
    found: Fitted, partition: Partition, peaks: Array, positions: Array, params: AdaptiveParams
) -> AdaptiveModel:
    """Before it knows the rows."""
    graph = found.graph
    hierarchy = build_hierarchy(partition, graph.points(peaks))
    n_clusters = params.n_clusters or hierarchy.n_chosen
    logs = log_bandwidths(_close_neighbours(graph).distances)
    is_alone = np.bincount(partition.clusters)[partition.clusters] == 1
    return AdaptiveModel(
        space=found.space,
        point_leaves=partition.leaves[graph.nodes],
        piles=graph.index.order[is_alone],
        n_neighbors=graph.n_close,
        remembered=RememberedRows(found.keys[:0], partition.leaves[:0]),
        modes=Modes(positions, partition.density.heights[peaks], np.zeros(len(peaks))),
        hierarchy=hierarchy,
        n_clusters=n_clusters,
        typical=typical_bandwidths(logs, partition, hierarchy.clusters(n_clusters), params.noise),
        noise=params.noise,
        n_jobs=params.n_jobs,
    )


def _with_rows(
    model: AdaptiveModel, found: Fitted, partition: Partition, data: Dataset
) -> tuple[AdaptiveModel, Array, Array]:
    """The model that knows the rows, each row's leaf, and its strength of membership."""
    graph, clusters = found.graph, model.hierarchy.clusters(model.n_clusters)
    voters = Voters(partition.leaves, model.voters.weights[graph.index.order])
    of_nodes = model.membership(_close_neighbours(graph), partition.leaves, voters, clusters)
    leaves, strengths = (values[graph.nodes] for values in of_nodes)
    model = replace(model, remembered=RememberedRows(found.keys, leaves[found.key_points]))

    has_point = found.row_points >= 0
    leaves = np.where(has_point, leaves[found.row_points], np.int32(BACKGROUND))
    strengths = np.where(has_point, strengths[found.row_points], 0)
    if data.weights is not None and len(weightless := np.flatnonzero(data.weights == 0)):
        leaves[weightless] = model.leaves(data.rows[weightless])
        strengths[weightless] = model.query(data.rows[weightless])[1]

    counted, n_leaves = leaves != BACKGROUND, model.hierarchy.n_leaves
    weights = tally(
        leaves[counted], None if data.weights is None else data.weights[counted], n_leaves
    )
    weights = weights.astype(np.intp) if data.weights is None else weights
    return replace(model, modes=model.modes._replace(weights=weights)), leaves, strengths
