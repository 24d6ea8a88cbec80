"""Regions, and merging them on the graph of which touches which."""

import math

import numpy as np

from .._loops import regions
from .._loops.regions import Graph
from .._support.tallies import translate
from .._types import Array
from .filtering import Filtered
from .picture import Picture

# Fitted together with ``regions.costs``.
_JOIN = 0.17  # Neighbours whose modes are this many bandwidths apart start as one region.
_UNIT = np.float32(0.875)  # of the features, per bandwidth
_LIMIT = 6.7
_USUAL_PIXELS = 154_401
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
            np.zeros((count, len(features))),
            np.zeros((count, len(features))),
            np.empty((room, 2), np.int32),
            np.empty((room, 2)),
        )
        borders = regions.find_borders(
            labels.ravel(), labels.shape, strength.ravel(), _slots(room), graph
        )
        room *= 3
    regions.describe(labels.ravel(), features.reshape(len(features), -1), graph)
    return graph._replace(ends=graph.ends[:borders], borders=graph.borders[:borders])


def _merge(
    graph: Graph, weights: Array, shape: tuple[int, ...], limits: Array, least: float
) -> Array:
    """Merge under each limit in turn, and at last what is too small. Return the regions' numbers.

    Rounds of many cheapest merges at once stand in for a priority queue.
    """
    numbers = np.arange(len(graph.sizes), dtype=np.int32)
    # In a small image a region counts for more, up to a point.
    size_unit = math.log(np.clip(_USUAL_PIXELS / math.prod(shape), 1, 16))
    girth, whole = 2 / 3 if shape[0] > 1 else 1 / 2, graph.sizes.sum()
    for k, limit in enumerate(limits, 1):
        while True:
            cost, (best, parents, new) = (
                np.empty(len(graph.ends)),
                np.empty((3, len(graph.sizes)), np.int32),
            )
            regions.costs(graph, weights, size_unit, girth, whole, cost)
            merges = regions.absorb(
                graph, cost, limit, float(least) if k == len(limits) else 0.0, best, parents
            )
            if not merges:
                break
            count, borders = regions.contract(graph, parents, new, _slots(len(cost)))
            graph = Graph(*(a[:count] for a in graph[:3]), *(a[:borders] for a in graph[3:]))
            translate(numbers, new, out=numbers)
            if k < len(limits) and merges < 0.1 * count:
                break
    return numbers


def _renumbered(labels: Array, numbers: Array) -> Array:
    """In place, and in the order in which the regions first appear."""
    first = np.unique(numbers, return_index=True)[1]
    table = np.append(np.argsort(np.argsort(first))[numbers], -1).astype(np.int32)
    return translate(labels.ravel(), table, out=labels.ravel()).reshape(labels.shape)


def without_specks(kinds: Array, planes: Array, least: float) -> Array:
    """Connected regions of one kind, where those under ``least`` pixels have joined a neighbour."""
    labels, count = pieces(kinds)
    graph = graph_of(labels, count, planes, np.empty(0, np.float32))
    # A feature of zeros stands for the texture.
    sums, squares = (np.column_stack([values, np.zeros(count)]) for values in graph[1:3])
    weights, never = np.ones(len(planes) + 1), np.array([-np.inf])
    return _renumbered(
        labels,
        _merge(graph._replace(sums=sums, squares=squares), weights, labels.shape, never, least),
    )


def _gradient(planes: Array, weights: Array) -> Array:
    squares = np.zeros(planes.shape[1:], np.float32)
    for plane, weight in zip(planes, weights, strict=True):
        for axis in np.flatnonzero(np.array(plane.shape) > 1):
            squares += np.float32(weight) * np.gradient(plane, axis=axis) ** 2
    return np.sqrt(squares)


def merged_regions(picture: Picture, filtered: Filtered, strength: float, least: float) -> Array:
    """Regions from 0, or -1, for the picture's own pixels."""
    from scipy.ndimage import gaussian_filter

    labels, count = pieces(filtered.owners, filtered.modes, _JOIN)
    planes, smooth = (
        filtered.planes * _UNIT,
        np.moveaxis(filtered.modes[filtered.owners], -1, 0) * _UNIT,
    )
    if (absent := labels < 0).any():
        planes[:, absent] = smooth[:, absent] = planes[:, ~absent].mean(axis=1, keepdims=True)
    # Shadows and shading change the lightness within one object.
    weights = np.array([0.33, 1, 1]) if picture.lab else np.full(len(planes), 0.6)
    sigmas = [float(side > 1) for side in smooth.shape[1:]]
    edges = _gradient(gaussian_filter(smooth, [0, *sigmas], truncate=2.5), weights)
    graph = graph_of(
        labels, count, np.concatenate([planes, _gradient(planes, weights)[None]]), edges
    )
    limits = (
        _LIMIT + math.log(strength) - 0.45 * np.arange(20, -1, -1)
        if strength
        else np.array([-np.inf])
    )
    per_block = picture.planes[0].size / labels.size
    labels = _renumbered(
        labels, _merge(graph, np.append(weights, 1.25), labels.shape, limits, least / per_block)
    )
    if filtered.chosen is None:
        return labels
    chosen = filtered.chosen.ravel()
    kinds = translate(chosen, np.append(labels, np.int32(-1)), out=chosen).reshape(
        filtered.chosen.shape
    )
    return without_specks(kinds, picture.planes, max(least, per_block if strength else 0))
