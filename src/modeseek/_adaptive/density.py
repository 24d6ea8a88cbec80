"""Each node's bandwidth and density, and the weights of its links."""

from typing import NamedTuple

import numpy as np

from .._loops import graph as loops
from .._types import Array
from .graph import Graph

LINK_DECAY = 2.5  # A link's weight falls by about e to this power across a node's neighbours.
NO_LINK = 1e-6  # A weaker link spans several bandwidths of empty space.


class Density(NamedTuple):
    indices: Array  # [node, k]: its neighbours
    links: Array  # [node, k]: their weights, from 1 down
    weights: Array | None  # of the nodes, relative to a typical one's
    values: Array  # e to the heights, relative to the highest
    heights: Array  # the log density, averaged over the links: the landscape that nodes climb
    dimension: float
    threads: int


def log_bandwidths(distances: Array) -> Array:
    """A node's bandwidth is the root mean square of the distances to its neighbours."""
    squares = np.einsum("nk,nk->n", distances, distances).astype(float) / distances.shape[1]
    return 0.5 * np.log(np.maximum(squares, 1e-70))


def with_gaussian_links(graph: Graph) -> Density:
    """For few dimensions: a Gaussian kernel, scaled by the bandwidths at both ends of a link."""
    k = graph.n_close
    indices, distances = np.ascontiguousarray(graph.indices[:, :k]), graph.distances[:, :k]
    # The nearer half of the neighbours stays inside a small cluster. In a plane, their mean square
    # distance is about 0.3 of the farthest neighbour's.
    radii = np.exp(log_bandwidths(distances[:, : max(1, round(k / 2))])).astype(np.float32)
    links = np.empty(indices.shape, np.float32)

    def fill(rows: slice) -> None:
        with np.errstate(over="ignore"):
            squares = (distances[rows] / radii[rows, None]) * (
                distances[rows] / radii.take(indices[rows])
            )
        np.exp(-np.minimum(np.float32(0.3 * LINK_DECAY) * squares, 60), out=links[rows])

    graph.by_tasks(fill)
    return _estimate(graph, indices, distances, links)


def with_relative_links(graph: Graph) -> Density:
    """For many dimensions, where all of a node's neighbours are nearly equally far: the kernel
    spans the range from the nearest to the farthest."""
    # Of a handful of nodes, most must lie outside each other's kernels.
    k = min(graph.indices.shape[1], max(graph.n_close, len(graph) // 3))
    indices, links = np.ascontiguousarray(graph.indices[:, :k]), np.empty((len(graph), k), "f4")

    def fill(rows: slice) -> None:
        distances = graph.distances[rows, :k]
        beyond = distances - distances[:, :1]
        # Differences of rounding must not fill that range where all neighbours tie.
        span = np.maximum(beyond[:, -1:], 1e-3 * distances[:, -1:] + 1e-30)
        np.exp(np.float32(-LINK_DECAY) * beyond / span, out=links[rows])

    graph.by_tasks(fill)
    return _estimate(graph, indices, graph.distances[:, :k], links)


def _estimate(graph: Graph, indices: Array, distances: Array, links: Array) -> Density:
    def averaged(values: Array) -> Array:
        means = np.empty(len(values))
        graph.by_tasks(lambda r: loops.average(indices[r], links[r], values[r], values, means[r]))
        return means

    logs, weights = -graph.dimension * log_bandwidths(distances), None
    if graph.weights is not None and (smoothness := weight_smoothness(graph)) > 0:
        weights = (graph.weights / np.median(graph.weights)) ** smoothness
        logs += np.log(averaged(weights))
    heights = averaged(logs)
    values = np.exp(np.maximum(heights - heights.max(), -300))
    return Density(indices, links, weights, values, heights, graph.dimension, graph.threads)


def weight_smoothness(graph: Graph) -> float:
    """How far a node's log weight follows its neighbours', from 0 to 1: their correlation.

    The counts of a histogram do, and they are its density. Weights that do not would make a mode
    of each heavy node, so they are raised to this power.
    """
    assert graph.weights is not None
    logs, sample = np.log(graph.weights), graph.nodes[:20_000]
    own, around = logs[sample], logs[graph.indices[sample, : graph.n_close]].mean(axis=1)
    if min(own.std(), around.std()) < 1e-9:
        return 0.0
    covariance = np.mean((own - own.mean()) * (around - around.mean()))
    return float(np.clip(covariance / (own.std() * around.std()), 0, 1))


def is_histogram(graph: Graph) -> bool:
    """Whether the nodes are the cells of a grid, with counts that vary smoothly."""
    nearest = graph.distances[:, 0]
    return (
        graph.weights is not None
        and np.median(nearest) <= 1.01 * nearest.min()
        and weight_smoothness(graph) > 0.5
    )
