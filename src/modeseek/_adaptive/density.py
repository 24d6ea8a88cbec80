"""Each node's bandwidth and density, and the weights of its links."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .graph import Graph

LINK_DECAY = 2.5  # A link's weight falls by about e to this power across a node's neighbours.
_WEAKEST = 25  # No link is weaker than e to minus this.
_HIGHEST_DIMENSION = 6  # Beyond it, the estimate of a density is mostly noise.
_HUB = 40  # A hub is one of the two nearest neighbours of more nodes than this.


class NodeDensity(NamedTuple):
    indices: Array  # [node, k]: its neighbours
    links: Array  # [node, k]: their weights, all positive
    masses: Array  # The roots of the weights, so that no repeated row outweighs its cluster.
    heights: Array  # the log density, averaged over the links


def log_bandwidths(distances: Array) -> Array:
    """A node's bandwidth is the root mean square of the distances to its neighbours."""
    squares = np.einsum("nk,nk->n", distances, distances).astype(float) / distances.shape[1]
    return 0.5 * np.log(np.maximum(squares, 1e-70))


def hub_factors(indices: Array) -> Array:
    """For each node, 1 or how far it is a hub: a row near to all, such as an empty document."""
    listings = np.bincount(indices[:, :2].ravel(), minlength=len(indices))
    return np.maximum(listings / _HUB, 1).astype(np.float32)


def estimate_density(graph: Graph) -> NodeDensity:
    # Of a handful of nodes, most must lie outside each other's kernels.
    k = min(graph.indices.shape[1], max(graph.n_close, len(graph) // 3))
    indices, distances = np.ascontiguousarray(graph.indices[:, :k]), graph.distances[:, :k]
    # The nearer half of the neighbours stays inside a small cluster.
    radii = np.exp(log_bandwidths(distances[:, : max(1, graph.n_close // 2)])).astype(np.float32)
    logs = -min(graph.dimension, _HIGHEST_DIMENSION) * log_bandwidths(distances[:, : graph.n_close])
    masses = np.ones(len(graph))
    if graph.weights is not None:
        logs += np.log(graph.weights)
        masses = np.sqrt(graph.weights) / np.sqrt(graph.weights).mean()
    # For each node, what its neighbours need of it: one look-up then fetches both.
    about = np.column_stack([1 / radii, logs - np.median(logs)]).astype(np.float32)
    appeal = (np.sqrt(masses) / hub_factors(indices)).astype(np.float32)
    is_even = (appeal == 1).all()
    links, heights = np.empty(indices.shape, np.float32), np.empty(len(graph))

    def fill(rows: slice) -> None:
        theirs = about.take(indices[rows], axis=0)
        kernel = _kernel(distances[rows], about[rows, :1], theirs[..., 0])
        total = about[rows, 1] + np.einsum("nk,nk->n", kernel, theirs[..., 1])
        heights[rows] = total / (1 + np.einsum("nk->n", kernel))
        if not is_even:
            kernel *= appeal.take(indices[rows]) * np.sqrt(masses[rows, None], dtype=np.float32)
        np.maximum(kernel, np.float32(1e-20), out=links[rows])

    graph.by_tasks(fill)
    return NodeDensity(indices, links, masses, heights)


def _kernel(distances: Array, own_inverse: Array, their_inverse: Array) -> Array:
    """The weaker of two kernels, from the inverse radii at the ends of each link.

    The Gaussian one shows gaps in few dimensions. In many, all neighbours are nearly equally far,
    so the other spans their range. That starts at the second nearest, as the first may be a hub.
    """
    with np.errstate(over="ignore"):
        gaussian = (distances * own_inverse) * (distances * their_inverse)
        gaussian -= 1
        gaussian *= np.float32(0.3)  # In a plane the farthest then comes to about 1.
    start = int(distances.shape[1] > 4)
    relative = distances - distances[:, start, None]
    # Differences of rounding must not fill the range where all neighbours tie.
    relative /= np.maximum(relative[:, -1:], 1e-3 * distances[:, -1:] + 1e-30)
    exponent = np.maximum(gaussian, relative, out=relative).clip(0, _WEAKEST / LINK_DECAY)
    exponent *= np.float32(-LINK_DECAY)
    return np.exp(exponent, out=exponent)
