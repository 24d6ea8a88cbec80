"""An adaptive fit: graph, candidates, judge, hierarchy, and the model that knows the rows."""

from dataclasses import replace
from typing import cast

import numpy as np

from .._core.clustering import Clustering
from .._core.dataset import BACKGROUND, Dataset, labels_of_modes
from .._core.findings import Finding, Severity
from .._core.remembered import RememberedRows
from .._spatial.neighbour_search import Neighbours
from .._support.progress import silent
from .._support.tallies import renumbered, tally
from .._types import Array, Progress
from .candidates.pool import propose
from .choice import DOUBTFUL, Choice, choose
from .density import log_bandwidths
from .graph import Graph
from .hierarchy import Hierarchy
from .membership import Voters, typical_bandwidths
from .model import AdaptiveModel, Modes
from .params import AdaptiveParams
from .partition import Partition, into_leaves
from .spaces import DenseRows, Precomputed, Space, SparseRows
from .spaces.base import Fitted
from .tree_building import build_hierarchy

WEAK_STRUCTURE = Finding(
    "The structure is weak: unimodal rows could split as clearly by chance, so these clusters may "
    "only slice a continuum.",
    Severity.CLUSTERS,
)
NO_STRUCTURE = Finding(
    "No structure was found: the rows split no more clearly than unimodal ones do by chance, so "
    "they are one cluster.",
    Severity.CLUSTERS,
    "n_clusters",
    "To divide them anyway, give `n_clusters`.",
)


def confidence(data: Dataset, params: AdaptiveParams) -> float:
    """The judge's in its choice, or 0 if the structure is weak. It compares two preparations."""
    found = DenseRows.fit(data.rows, data.weights, params, silent)
    choice = choose(propose(found.graph), found.are_tight)
    return choice.confidence if choice.one_hump <= DOUBTFUL else 0.0


def fit_adaptive(
    data: Dataset, params: AdaptiveParams, progress: Progress = silent, labels: Array | None = None
) -> Clustering[AdaptiveModel]:
    """Any ``labels`` take the place of the judge's choice, and the hierarchy is built on them."""
    kind: type[Space] = DenseRows if isinstance(data.rows, np.ndarray) else SparseRows
    found = (Precomputed if params.precomputed else kind).fit(
        data.rows, data.weights, params, progress
    )
    graph, pool = found.graph, propose(found.graph, with_candidates=labels is None)
    progress(0.8)
    if labels is None:
        choice = choose(pool, found.are_tight)
    else:
        choice = Choice(renumbered(labels[found.first_rows[graph.index.order]]), 0.0)
    partition = into_leaves(pool, choice.clusters, params.min_cluster_size)
    hierarchy = build_hierarchy(pool, choice, partition)
    progress(0.9)
    peaks, (members, shares) = partition.peaks, _around_peaks(graph, partition)
    positions = sum(
        share[:, None] * graph.points(nodes)
        for nodes, share in zip(members.T, shares.T, strict=True)
    )
    modes = Modes(np.asarray(positions), pool.density.heights[peaks], np.zeros(len(peaks)))
    del pool  # Its links are as large as the graph.
    model = _model(found, partition, hierarchy, modes, params)
    model, row_leaves, strengths = _with_rows(model, found, partition, data)

    level, order = model.level(params.n_clusters), graph.index.order
    findings = level.findings
    if params.n_clusters is None and len(graph) > 1 and choice.one_hump > DOUBTFUL:
        findings += (WEAK_STRUCTURE if choice.clusters.max() > 0 else NO_STRUCTURE,)
    chosen = model.modes.positions[level.peaks], order[members[level.peaks]], shares[level.peaks]
    progress(1.0)
    return Clustering(
        labels_of_modes(row_leaves, level.leaf_labels, params.threads),
        cast(Array, found.space.centers(*chosen)),
        level.sizes,
        level.peaks,
        model,
        findings,
        stability=model.stability(level),
        exemplars=found.first_rows[order[peaks[level.peaks]]],
        probabilities=strengths,
        row_leaves=row_leaves,
        row_points=found.row_points.astype(np.int32),
    )


def _around_peaks(graph: Graph, partition: Partition) -> tuple[Array, Array]:
    """The nodes and weights of one mean-shift step from each peak, within its cluster."""
    members = np.column_stack([partition.peaks, graph.indices[partition.peaks]])
    alike = partition.clusters[partition.leaves[members]] == partition.clusters[:, None]
    shares = alike * (1.0 if graph.weights is None else graph.weights[members])
    return members, shares / shares.sum(axis=1, keepdims=True)


def _close_neighbours(graph: Graph) -> Neighbours:
    return Neighbours(graph.indices[:, : graph.n_close], graph.distances[:, : graph.n_close])


def _model(
    found: Fitted, partition: Partition, hierarchy: Hierarchy, modes: Modes, params: AdaptiveParams
) -> AdaptiveModel:
    """Before it knows the rows."""
    graph, clusters = found.graph, partition.clusters[partition.leaves]
    n_clusters = params.n_clusters or hierarchy.n_chosen
    logs = log_bandwidths(_close_neighbours(graph).distances)
    is_alone = np.bincount(clusters)[clusters] == 1
    return AdaptiveModel(
        space=found.space,
        point_leaves=partition.leaves[graph.nodes],
        piles=graph.index.order[is_alone],
        n_neighbors=graph.n_close,
        remembered=RememberedRows(found.keys[:0], partition.leaves[:0]),
        modes=modes,
        hierarchy=hierarchy,
        n_clusters=n_clusters,
        typical=typical_bandwidths(
            logs, partition, hierarchy.clusters(n_clusters), graph.dimension, params.noise
        ),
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
