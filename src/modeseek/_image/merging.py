"""Regions, and merging them on the graph of which touches which."""


import numpy as np

from .._loops import regions
from .._loops.jit import Array
from .._loops.regions import Graph
from .._support.cells import translate

_NO_COLOURS = np.empty((0, 1), np.float32)


def pieces(kinds: Array, colours: Array = _NO_COLOURS, distance: float = 0.0) -> tuple[Array, int]:
    """The connected pieces of one kind, or of kinds this near in colour, and their number."""
    labels = np.empty(kinds.shape, np.int32)
    count = regions.connect(kinds.ravel(), kinds.shape, colours, distance**2, labels.ravel())
    return labels, count


def _slots(borders: int) -> Array:
    return np.full(1 << (2 * borders + 1).bit_length(), -1, np.int32)


def graph_of(labels: Array, count: int, features: Array, strength: Array) -> Graph:
    """``features`` is planes, and ``strength`` one plane, or empty."""
    room, borders = 3 * count + 8, -1  # A planar graph has fewer; that of a volume may have more.
    while borders < 0:
        graph = Graph(
            np.zeros(count),
            *np.zeros((2, count, len(features))),
            np.empty((room, 2), np.int32),
            np.empty((room, 2)),
        )
        borders = regions.find_borders(labels.ravel(), labels.shape, strength.ravel(), _slots(room), graph)
        room *= 3
    regions.describe(labels.ravel(), features.reshape(len(features), -1), graph)
    return graph._replace(ends=graph.ends[:borders], borders=graph.borders[:borders])


def merge(graph: Graph, weights: Array, P: Array, limits: Array, least: float) -> Array:
    numbers = np.arange(len(graph.sizes), dtype=np.int32)
    for k, limit in enumerate(limits):
        last = k == len(limits) - 1
        while True:
            cost, (best, parents, new) = np.empty(len(graph.ends)), np.empty((3, len(graph.sizes)), np.int32)
            regions.costs(graph, weights, P, cost)
            merges = regions.absorb(graph, cost, limit, least if last else 0.0, best, parents)
            if not merges:
                break
            count, borders = regions.contract(graph, parents, new, _slots(len(cost)))
            graph = Graph(*(a[:count] for a in graph[:3]), *(a[:borders] for a in graph[3:]))
            translate(numbers, new, out=numbers)
            if not last and merges < 0.1 * count:
                break
    return numbers
