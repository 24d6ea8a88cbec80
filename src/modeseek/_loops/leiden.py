"""The three steps of the Leiden algorithm (Traag, Waltman and van Eck, 2019), without its chance.

The graph is a symmetric CSR matrix with no diagonal. A node gains ``links - penalty · its volume ·
the community's volume`` by joining a community. ``tallies`` is zeros, one for each community, and
is left so; ``seen`` is room for their numbers.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .jit import inline, loop
from .simd import item

_ROUNDING = 1e-5  # Gains that differ by less, relative to the node's volume, are tied.


class Network(NamedTuple):
    edges: Array  # int64: where each node's links start, and where the last one's end
    targets: Array  # int32
    links: Array  # float32, all positive
    volumes: Array  # Σ links of each node, with those inside it


@inline
def _tally(
    network: Network, node: int, labels: Array, tallies: Array, seen: Array, count: int
) -> int:
    """Add a node's links to each community's tally, and return how many have been seen."""
    for e in range(network.edges[node], network.edges[node + 1]):
        label = np.uintp(item(labels, item(network.targets, e)))
        seen[np.uintp(count)] = label
        count += tallies[label] == 0
        tallies[label] += item(network.links, e)
    return count


@inline
def _stays_inside(network: Network, node: int, labels: Array, cost: float) -> bool:
    """Whether all of a node's links are in its own community, and outweigh this cost of it."""
    own, links = item(labels, node), np.float32(0)
    for e in range(network.edges[node], network.edges[node + 1]):
        if item(labels, item(network.targets, e)) != own:
            return False
        links += item(network.links, e)
    return bool(links > cost)


@loop
def move_nodes(
    network: Network,
    penalty: float,
    labels: Array,
    volumes: Array,
    tallies: Array,
    seen: Array,
    queue: Array,
    queued: Array,
) -> None:
    """Move nodes to their best community until none gains.

    ``volumes`` are the communities'. Its last ``len(labels)`` are empty ones, one for each node to
    leave to. At first every node is in the queue.
    """
    n_nodes = len(labels)
    head, waiting = 0, n_nodes
    while waiting:
        node = queue[head]
        head, waiting, queued[node] = (head + 1) % n_nodes, waiting - 1, False
        own, volume = labels[node], network.volumes[node]
        if _stays_inside(network, node, labels, penalty * volume * volumes[own]):
            continue  # This is far quicker than the tally.
        count = _tally(network, node, labels, tallies, seen, 0)
        volumes[own] -= volume
        best, best_gain = own, tallies[own] - penalty * volume * volumes[own]
        for s in range(count):
            gain = tallies[seen[s]] - penalty * volume * volumes[seen[s]]
            if gain > best_gain + _ROUNDING * volume:
                best, best_gain = seen[s], gain
            tallies[seen[s]] = 0
        alone = len(volumes) - n_nodes + node
        if best_gain < -_ROUNDING * volume and volumes[alone] < _ROUNDING * volume:
            best = alone
        volumes[best] += volume
        if best != own:
            labels[node] = best
            for e in range(network.edges[node], network.edges[node + 1]):
                other = network.targets[e]
                if not queued[other] and labels[other] != best:
                    queue[(head + waiting) % n_nodes], queued[other] = other, True
                    waiting += 1


@loop
def refine(
    network: Network,
    penalty: float,
    labels: Array,
    parts: Array,
    volumes: Array,
    tallies: Array,
    seen: Array,
) -> None:
    """Cut each community into connected parts. ``parts`` and ``volumes`` start as the nodes'."""
    for node in range(len(labels)):
        volume = network.volumes[node]
        if volumes[node] != volume:  # Others have joined it.
            continue
        count = _tally(network, node, parts, tallies, seen, 0)
        best, best_gain = node, 0.0
        for s in range(count):
            gain = tallies[seen[s]] - penalty * volume * volumes[seen[s]]
            if gain > best_gain + _ROUNDING * volume and labels[seen[s]] == labels[node]:
                best, best_gain = seen[s], gain
            tallies[seen[s]] = 0
        if best != node:
            parts[node] = best
            volumes[best] += volume


@loop
def aggregate(
    network: Network, parts: Array, by_part: Array, tallies: Array, seen: Array, merged: Network
) -> None:
    """Fill in the links between the parts. ``by_part`` has the nodes in the order of theirs."""
    at, written = 0, 0
    for part in range(len(merged.volumes)):
        count = 0
        while at < len(by_part) and parts[by_part[at]] == part:
            count = _tally(network, by_part[at], parts, tallies, seen, count)
            at += 1
        for s in range(count):
            if seen[s] != part:
                merged.targets[written], merged.links[written] = seen[s], tallies[seen[s]]
                written += 1
            tallies[seen[s]] = 0
        merged.edges[part + 1] = written
