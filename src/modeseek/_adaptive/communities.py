"""Communities of the neighbour graph: the partitions of highest modularity, from fine to coarse."""

import numpy as np

from .._loops import leiden
from .._loops.leiden import Network
from .._support.tallies import renumbered
from .._support.threads import run
from .._types import Array
from .basins import find_basins
from .density import Density


def symmetric_network(indices: Array, links: Array) -> Network:
    """Each link counts for both of its ends."""
    from scipy.sparse import csr_array

    n_rows, k = indices.shape
    edges = np.arange(n_rows + 1, dtype=np.int32 if n_rows * k < 2**30 else np.int64) * k
    links = links * (indices != np.arange(n_rows)[:, None])
    directed = csr_array((links.ravel(), indices.ravel(), edges), (n_rows, n_rows))
    both = directed + directed.T  # The sum leaves out links of weight 0.
    volumes = np.maximum(both.sum(axis=1, dtype=float), 1e-30)
    del directed, links  # The copies below give back the room that the sum did not use.
    return Network(
        both.indptr.astype(np.int64), both.indices.astype(np.int32), both.data.copy(), volumes
    )


def _room(n_labels: int) -> tuple[Array, Array]:
    return np.zeros(n_labels), np.empty(n_labels + 1, np.int32)


def moved(network: Network, labels: Array, resolution: float) -> Array:
    """The labels after single nodes have moved for as long as that raises the modularity."""
    labels, n_nodes = labels.astype(np.int32), len(labels)
    volumes = np.bincount(labels, network.volumes, labels.max() + 1 + n_nodes)
    queue, queued = np.arange(n_nodes, dtype=np.int32), np.ones(n_nodes, bool)
    penalty = resolution / network.volumes.sum()
    leiden.move_nodes(network, penalty, labels, volumes, *_room(len(volumes)), queue, queued)
    return renumbered(labels)


def merged(network: Network, parts: Array) -> Network:
    """The network whose nodes are these parts."""
    volumes = np.bincount(parts, network.volumes)
    most = min(len(network.targets), len(volumes) ** 2)
    edges = np.zeros(len(volumes) + 1, np.int64)
    room = Network(edges, np.empty(most, np.int32), np.empty(most, np.float32), volumes)
    by_part = np.argsort(parts.astype(np.min_scalar_type(len(volumes))), kind="stable")
    leiden.aggregate(network, parts, by_part, *_room(len(volumes)), room)
    for array in room.targets, room.links:
        array.resize(edges[-1], refcheck=False)
    return room


def improved(network: Network, labels: Array, resolution: float) -> Array:
    """One pass of the Leiden algorithm: nodes move, and then ever larger parts of communities."""
    labels = moved(network, labels, resolution)
    parts, penalty = np.arange(len(labels), dtype=np.int32), resolution / network.volumes.sum()
    leiden.refine(network, penalty, labels, parts, network.volumes.copy(), *_room(len(labels)))
    parts = renumbered(parts)
    if parts.max() + 1 == len(parts):
        return parts
    part_labels = np.empty(parts.max() + 1, np.int32)
    part_labels[parts] = labels
    return improved(merged(network, parts), part_labels, resolution)[parts]


def network_of(density: Density) -> Network:
    links, weights = density.links, density.weights
    if weights is not None:
        links = (links * np.sqrt(weights[:, None] * weights[density.indices])).astype(np.float32)
    return symmetric_network(density.indices, links)


def _first_merge(network: Network) -> float:
    """The resolution below which two nodes gain by merging."""
    volumes = network.volumes
    products = np.repeat(volumes, np.diff(network.edges)) * volumes[network.targets]
    return float((network.links / products).max(initial=0) * volumes.sum())


def at_resolutions(density: Density, resolutions: Array) -> tuple[list[Array], Array]:
    """The distinct partitions at these falling resolutions, and which of them each one gives."""
    network = network_of(density)
    pieces = improved(network, find_basins(density, reach=2), resolutions[0])
    # Whole pieces find the coarser partitions quickly, and then single nodes mend their borders.
    coarse, of_pieces, levels = merged(network, pieces), [np.arange(pieces.max() + 1)], [0]
    first_merge = _first_merge(coarse)
    for resolution in resolutions[1:]:
        if resolution < first_merge:
            labels = improved(coarse, of_pieces[-1], resolution)
            if labels.max() < of_pieces[-1].max():
                of_pieces.append(labels)
                first_merge = _first_merge(merged(coarse, labels))
        levels.append(len(of_pieces) - 1)
    highest = resolutions[np.unique(levels, return_index=True)[1]]
    partitions = run(
        lambda level: moved(network, of_pieces[level][pieces], highest[level]),
        range(len(of_pieces)),
        density.threads,
    )
    return partitions, np.array(levels)
