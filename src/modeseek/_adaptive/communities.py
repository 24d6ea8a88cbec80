"""Communities of a graph: partitions of high modularity, by the Louvain method."""

import numpy as np

from .._loops import louvain
from .._loops.louvain import Network
from .._support.tallies import renumbered
from .._types import Array
from .density import NodeDensity


def network_of(density: NodeDensity) -> Network:
    """Each node has the links to its own neighbours, and none from others."""
    n_nodes, k = density.indices.shape
    volumes = np.einsum("nk->n", density.links).astype(float)
    # A repeated row links to itself, which keeps it from joining a cluster that it lies far from.
    volumes += np.maximum(density.masses / np.median(density.masses) - 1, 0)
    edges = np.arange(n_nodes + 1, dtype=np.int64) * k
    return Network(edges, density.indices.ravel(), density.links.ravel(), volumes)


def moved(network: Network, labels: Array, resolution: float, first: Array | None = None) -> Array:
    """The labels after single nodes have moved for as long as that raises the modularity.

    ``first`` marks the nodes to look at. Others are then only looked at if a neighbour moves.
    """
    labels, n_nodes = labels.astype(np.int32), len(labels)
    volumes = np.bincount(labels, network.volumes, labels.max() + 1 + n_nodes)
    queued = np.ones(n_nodes, np.uint8) if first is None else first.astype(np.uint8)
    queue, waiting = np.empty(n_nodes, np.int32), np.flatnonzero(queued)
    queue[: len(waiting)] = waiting
    penalty = resolution / network.volumes.sum()
    room = np.zeros(len(volumes)), np.empty(len(volumes) + 1, np.int32)
    louvain.move_nodes(network, penalty, labels, volumes, *room, queue, queued, len(waiting))
    return renumbered(labels)


def merged(network: Network, parts: Array, values: Array) -> tuple[Network, Array]:
    """The network whose nodes are these parts. For each of its links, also the number of the old
    ones, and their sum of link times the value of the node that it leaves."""
    volumes = np.bincount(parts, network.volumes)
    n_parts = len(volumes)
    most, edges = min(len(network.targets), n_parts**2), np.zeros(n_parts + 1, np.int64)
    found = Network(edges, np.empty(most, np.int32), np.empty(most, np.float32), volumes)
    by_part = np.argsort(parts.astype(np.min_scalar_type(n_parts)), kind="stable")
    room, sums = (np.zeros(3 * n_parts), np.empty(n_parts + 1, np.int32)), np.empty(2 * most)
    louvain.aggregate(network, parts, by_part, values, *room, found, sums)
    for array in found.targets, found.links:
        array.resize(edges[-1], refcheck=False)
    return found, sums[: 2 * edges[-1]].reshape(-1, 2)


def improved(network: Network, labels: Array, resolution: float) -> Array:
    """Nodes move, then whole communities merge, and then nodes move again."""
    labels = moved(network, labels, resolution)
    coarse = merged(network, labels, network.volumes)[0]
    alone = np.arange(len(coarse.volumes), dtype=np.int32)
    joined = moved(coarse, alone, resolution)
    if joined.max() == alone[-1]:
        return labels
    return moved(network, improved(coarse, joined, resolution)[labels], resolution)
