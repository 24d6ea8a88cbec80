"""The two steps of the Louvain method (Blondel et al., 2008), with a queue of the nodes to visit.

The graph is a CSR matrix, which may be directed. A node gains ``links - penalty · its volume ·
the community's volume`` by joining a community. ``tallies`` is zeros, one for each community, and
is left so; ``seen`` is room for their numbers.
"""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .jit import loop
from .simd import item, put

_ROUNDING = 1e-5  # Gains that differ by less, relative to the node's volume, are tied.
_MOST_VISITS = 8  # for each node, on average. In a directed graph, moves can go round in circles.


class Network(NamedTuple):
    edges: Array  # int64: where each node's links start, and where the last one's end
    targets: Array  # int32
    links: Array  # float32, all positive
    volumes: Array  # Σ links of each node, with those inside it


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
    waiting: int,
) -> None:
    """Move nodes to their best community until none gains.

    ``volumes`` are the communities'. Its last ``len(labels)`` are empty ones, one for each node to
    leave to. At first, the ``queue`` has so many nodes ``waiting``.
    """
    n_nodes, head = len(labels), 0
    for _ in range(_MOST_VISITS * n_nodes):
        if not waiting:
            break
        node = item(queue, head)
        put(queued, node, False)
        head, waiting = head + 1 if head + 1 < n_nodes else 0, waiting - 1
        own, volume = item(labels, node), item(network.volumes, node)
        first, last = item(network.edges, node), item(network.edges, node + 1)
        count = 0
        for e in range(first, last):
            label = item(labels, item(network.targets, e))
            put(seen, count, label)
            count += item(tallies, label) == 0
            put(tallies, label, item(tallies, label) + item(network.links, e))
        put(volumes, own, item(volumes, own) - volume)
        best, best_gain = own, item(tallies, own) - penalty * volume * item(volumes, own)
        for s in range(count):
            label = item(seen, s)
            gain = item(tallies, label) - penalty * volume * item(volumes, label)
            if gain > best_gain + _ROUNDING * volume:
                best, best_gain = label, gain
            put(tallies, label, 0.0)
        alone = len(volumes) - n_nodes + node
        if best_gain < -_ROUNDING * volume and item(volumes, alone) < _ROUNDING * volume:
            best = np.int32(alone)
        put(volumes, best, item(volumes, best) + volume)
        if best != own:
            put(labels, node, best)
            for e in range(first, last):
                other = item(network.targets, e)
                if not item(queued, other) and item(labels, other) != best:
                    put(queue, (head + waiting) % n_nodes, other)
                    put(queued, other, True)
                    waiting += 1


@loop
def aggregate(
    network: Network,
    parts: Array,
    by_part: Array,
    values: Array,
    tallies: Array,
    seen: Array,
    merged: Network,
    sums: Array,
) -> None:
    """Fill in the links between the parts. ``by_part`` has the nodes in the order of theirs.

    For each new link, ``sums`` gets the number of the old ones, and Σ link · its node's value.
    ``tallies`` has three entries for each part.
    """
    at, written = 0, 0
    for part in range(len(merged.volumes)):
        count = 0
        while at < len(by_part) and item(parts, item(by_part, at)) == part:
            node = item(by_part, at)
            value = item(values, node)
            for e in range(item(network.edges, node), item(network.edges, node + 1)):
                other, link = item(parts, item(network.targets, e)), item(network.links, e)
                if other != part:
                    put(seen, count, other)
                    count += item(tallies, 3 * other) == 0
                    put(tallies, 3 * other, item(tallies, 3 * other) + 1)
                    put(tallies, 3 * other + 1, item(tallies, 3 * other + 1) + link * value)
                    put(tallies, 3 * other + 2, item(tallies, 3 * other + 2) + link)
            at += 1
        for s in range(count):
            other = item(seen, s)
            put(merged.targets, written, other)
            put(merged.links, written, item(tallies, 3 * other + 2))
            for j in range(3):
                if j < 2:
                    put(sums, 2 * written + j, item(tallies, 3 * other + j))
                put(tallies, 3 * other + j, 0.0)
            written += 1
        put(merged.edges, part + 1, written)
