"""An adaptive fit, stage by stage."""

from dataclasses import replace

import numpy as np

from .._spatial.neighbour_search import Neighbours
from .._stages.clustering import Clustering, Doubt
from .._stages.dataset import Dataset, labels_of_modes
from .._stages.mode_set import BACKGROUND, RememberedRows
from .._support.progress import silent
from .._support.tallies import best_of_each, tally
from .._types import Array, Progress
from . import units
from .density import log_bandwidths
from .graph import Graph
from .hierarchy import build_hierarchy
from .membership import typical_bandwidths
from .model import AdaptiveModel, Modes, Voters
from .params import AdaptiveParams
from .partition import Partition, without_small
from .rows import as_points, distinct_rows
from .seek import seek_clusters

_NO_STRUCTURE = Doubt(
    "clusters",
    "No structure was found: the rows split no more clearly than a single hump does by chance, so "
    "they are one cluster. To divide them anyway, give n_clusters.",
)


def fit_adaptive(
    data: Dataset, params: AdaptiveParams, progress: Progress = silent
) -> Clustering[AdaptiveModel]:
    distinct = distinct_rows(data, params.metric, params.threads)
    sample = np.asarray(data.rows[distinct.rows[: units.SAMPLE]], np.float64)
    transform, rescaled = units.choose_transform(sample, params.metric, params.rescale)
    points, keys = as_points(data.rows, distinct.rows, transform, params.threads)

    graph, point_nodes, partition = seek_clusters(points, distinct.weights, params, progress)
    has_structure = partition.clusters.max() > 0
    partition = without_small(partition, graph, params.min_cluster_size)
    progress(0.9)
    peaks = best_of_each(partition.leaves, partition.density.heights)
    hierarchy = build_hierarchy(partition, graph.points(peaks))

    n_clusters = params.n_clusters or hierarchy.n_chosen
    close = Neighbours(graph.indices[:, : graph.n_close], graph.distances[:, : graph.n_close])
    typical = typical_bandwidths(
        log_bandwidths(close.distances), partition, hierarchy.clusters(n_clusters), params.noise
    )
    modes = Modes(_local_means(graph, partition, peaks), partition.density.heights[peaks], peaks)
    nothing_yet = RememberedRows(keys[:0], point_nodes[:0])
    model = AdaptiveModel(
        transform,
        rescaled,
        _voters(graph, partition),
        nothing_yet,
        modes,
        hierarchy,
        n_clusters,
        typical,
        params.noise,
        params.n_jobs,
    )
    node_leaves, node_strengths = model.membership(close, partition.leaves)
    model = replace(model, remembered=RememberedRows(keys, node_leaves[point_nodes]))
    row_nodes = point_nodes[distinct.of_rows]
    row_leaves, strengths = node_leaves[row_nodes], node_strengths[row_nodes]
    if len(weightless := np.flatnonzero(distinct.of_rows < 0)):
        queries = transform.transform(np.asarray(data.rows[weightless], np.float64))
        voted, strengths[weightless] = model.query(queries)
        known = model.remembered.look_up(queries)
        row_leaves[weightless] = np.where(known == -1, voted, known)
    model = replace(model, modes=modes._replace(weights=_weights(data, row_leaves, len(peaks))))

    level = model.level(params.n_clusters)
    first_points = np.empty(len(graph), np.intp)
    first_points[point_nodes[::-1]] = np.arange(len(points))[::-1]
    details = {
        "cluster_stability_": hierarchy.stability[hierarchy.level(n_clusters)[level.peaks]],
        "exemplars_": distinct.rows[first_points[peaks[level.peaks]]],
        "probabilities_": strengths,
        "_row_modes": row_leaves,
    }
    found_nothing = not has_structure and params.n_clusters is None and len(graph) > 1
    progress(1.0)
    return Clustering(
        labels_of_modes(row_leaves, level.leaf_labels, params.threads),
        transform.inverse_transform(modes.positions[level.peaks]),
        level.sizes,
        level.peaks,
        model,
        details,
        level.doubts + ((_NO_STRUCTURE,) if found_nothing else ()),
    )


def _voters(graph: Graph, partition: Partition) -> Voters:
    alone = np.bincount(partition.clusters)[partition.clusters] == 1
    leaves, piles = partition.leaves[graph.nodes], graph.index.order[alone]
    return Voters(graph.index.points, leaves, piles, graph.n_close, graph.index)


def _local_means(graph: Graph, partition: Partition, peaks: Array) -> Array:
    """One mean-shift step from each peak, over its neighbours in the same cluster."""
    clusters, weights = partition.clusters, partition.density.weights
    sums, totals = np.zeros((len(peaks), graph.index.points.shape[1])), np.zeros(len(peaks))
    for nodes in peaks, *graph.indices[peaks].T:
        shares = (clusters[nodes] == clusters[peaks]) * (1.0 if weights is None else weights[nodes])
        sums += shares[:, None] * graph.points(nodes)
        totals += shares
    return sums / totals[:, None]


def _weights(data: Dataset, row_leaves: Array, n_leaves: int) -> Array:
    counted = row_leaves != BACKGROUND
    if data.weights is None:
        return tally(row_leaves[counted], None, n_leaves).astype(np.intp)
    return tally(row_leaves[counted], data.weights[counted], n_leaves)
