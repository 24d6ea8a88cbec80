"""Connected regions, and merging them on the region adjacency graph."""

import math
from typing import NamedTuple

import numpy as np

from .._loops import regions
from .._loops.pixels import ABSENT
from .._loops.regions import RegionGraph
from .._support.tallies import translate
from .._types import Array
from .filtering import Filtered, Window
from .picture import Picture
from .stretch import Stretch

# Fitted together with ``regions.costs``.
JOIN = 0.17  # Neighbours whose modes are within this many bandwidths start as one region.
_UNIT = np.float32(0.875)  # of the features, per bandwidth
_LIMIT = 6.7
_USUAL_PIXELS = 154_401
_NEVER = np.array([-np.inf])
_NO_COLOURS = np.empty((0, 1), np.float32)


def pieces(kinds: Array, colours: Array = _NO_COLOURS, distance: float = 0.0) -> tuple[Array, int]:
    """Label connected components, and count them. Neighbours are connected if they have the same
    kind, or if their kinds' colours are within ``distance``."""
    labels = np.empty(kinds.shape, np.int32)
    count = regions.connect(kinds.ravel(), kinds.shape, colours, distance**2, labels.ravel())
    return labels, count


def _slots(borders: int) -> Array:
    return np.full(1 << (2 * borders + 1).bit_length(), -1, np.int32)


def graph_of(labels: Array, count: int, features: Array, strength: Array) -> RegionGraph:
    """The region adjacency graph. ``features`` holds planes; ``strength`` is one plane, or
    empty."""
    room, borders = 3 * count + 8, -1  # A planar graph has fewer; that of a volume may have more.
    while borders < 0:
        graph = RegionGraph(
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


class MergeRule(NamedTuple):
    weights: Array  # of the graph's features
    shape: tuple[int, ...]  # of the whole image
    limits: Array  # increasing thresholds on the cost of a merge, applied in turn
    least: float  # pixels; in the last round, smaller regions are merged at any cost

    @classmethod
    def for_modes(
        cls, stretch: Stretch, shape: tuple[int, ...], strength: float, least: float
    ) -> "MergeRule":
        limits = _LIMIT + math.log(strength) - 0.45 * np.arange(20, -1, -1) if strength else _NEVER
        return cls(np.append(_band_weights(stretch), 1.25), shape, limits, least)

    @classmethod
    def for_specks(cls, bands: int, shape: tuple[int, ...], least: float) -> "MergeRule":
        return cls(np.ones(bands + 1), shape, _NEVER, least)


def contracted(graph: RegionGraph, parents: Array) -> tuple[RegionGraph, Array]:
    """Merge each region into its parent, in place. Return the graph and the regions' new
    indices."""
    numbers = np.empty(len(parents), np.int32)
    count, borders = regions.contract(graph, parents, numbers, _slots(len(graph.ends)))
    return RegionGraph(*(a[:count] for a in graph[:3]), *(a[:borders] for a in graph[3:])), numbers


def merge(
    graph: RegionGraph, rule: MergeRule, cut: Array | None = None, enough: int = 0
) -> tuple[RegionGraph, Array]:
    """Merge regions until the rule stops or ``enough`` remain. Return the graph and new indices.

    Rounds of many cheapest merges at once replace a priority queue. The regions in ``cut`` continue
    beyond the tile, so for now they may only absorb smaller ones.
    """
    numbers, n_pixels = np.arange(len(graph.sizes), dtype=np.int32), math.prod(rule.shape)
    # Region sizes are scaled up in a small image, by a factor of at most 16.
    size_unit = math.log(np.clip(_USUAL_PIXELS / n_pixels, 1, 16))
    girth = 2 / 3 if rule.shape[0] > 1 else 1 / 2
    whole = graph.sizes.sum() if cut is None else float(n_pixels)
    cost = np.empty(0)
    for k, limit in enumerate(rule.limits, 1):
        is_last = k == len(rule.limits)
        while len(graph.sizes) > enough:
            too_small = graph.sizes < (rule.least if is_last else 0)
            if len(cost) != len(graph.ends):  # Every merge takes a border away.
                cost = np.empty(len(graph.ends))
                regions.costs(graph, rule.weights, size_unit, girth, whole, cost)
            if cut is not None:
                too_small[numbers[cut]] = False
                cost[_must_wait(graph, numbers[cut])] = np.inf
            best, parents = np.empty((2, len(graph.sizes)), np.int32)
            if not (merges := regions.absorb(graph, cost, limit, too_small, best, parents)):
                break
            graph, new = contracted(graph, parents)
            translate(numbers, new, out=numbers)
            if not is_last and merges < 0.1 * len(graph.sizes):
                break
    return graph, numbers


def _must_wait(graph: RegionGraph, cut: Array) -> Array:
    """A mask of the borders whose smaller region, or both regions, continue beyond the tile."""
    is_cut = np.zeros(len(graph.sizes), bool)
    is_cut[cut] = True
    (a, b), sizes = graph.ends.T, graph.sizes
    return (is_cut[a] & (is_cut[b] | (sizes[a] < sizes[b]))) | (is_cut[b] & (sizes[b] < sizes[a]))


def in_order_of_appearance(numbers: Array) -> Array:
    """A ``translate`` table that renumbers regions by first appearance. -1 stays -1."""
    first = np.unique(numbers, return_index=True)[1]
    return np.append(np.argsort(np.argsort(first))[numbers], -1).astype(np.int32)


class Pieces(NamedTuple):
    """The regions that merging starts from."""

    labels: Array
    graph: RegionGraph
    edges: Array  # each pixel's edge strength; empty if it is uniform

    def merged(self, rule: MergeRule) -> Array:
        """Merge the regions, and relabel ``labels`` in place."""
        table, flat = in_order_of_appearance(merge(self.graph, rule)[1]), self.labels.ravel()
        return translate(flat, table, out=flat).reshape(self.labels.shape)


def pieces_of_kinds(kinds: Array, planes: Array) -> Pieces:
    (labels, count), no_edges = pieces(kinds), np.empty(0, np.float32)
    graph = graph_of(labels, count, planes, no_edges)
    # A feature of zeros stands for the texture.
    sums, squares = (np.column_stack([values, np.zeros(count)]) for values in graph[1:3])
    return Pieces(labels, graph._replace(sums=sums, squares=squares), no_edges)


def without_specks(kinds: Array, planes: Array, least: float) -> Array:
    """Connected regions of equal ``kinds``, with those under ``least`` pixels merged into a
    neighbour."""
    return pieces_of_kinds(kinds, planes).merged(
        MergeRule.for_specks(len(planes), kinds.shape, least)
    )


def _band_weights(stretch: Stretch) -> Array:
    """Lightness gets less weight, since shadows and shading change it within one object."""
    return np.array([0.33, 1, 1]) if stretch.lab else np.full(len(stretch.low), 0.6)


def _gradient(planes: Array, weights: Array) -> Array:
    """The gradient's magnitude per pixel. It ignores the spacing, as an edge is a step on any
    axis."""
    squares = np.zeros(planes.shape[1:], np.float32)
    for plane, weight in zip(planes, weights, strict=True):
        for axis in np.flatnonzero(np.array(plane.shape) > 1):
            squares += np.float32(weight) * np.gradient(plane, axis=axis) ** 2
    return np.sqrt(squares)


def pieces_of_modes(
    filtered: Filtered, stretch: Stretch, spacing: tuple[float, ...], core: Window | None = None
) -> Pieces:
    """The initial regions and their graph, from the filter's modes; only within ``core``, if
    given."""
    from scipy.ndimage import gaussian_filter

    inner = (..., *(core or ()))
    planes, owners = filtered.planes * _UNIT, filtered.owners
    smooth = np.moveaxis(filtered.modes[owners], -1, 0) * _UNIT
    absent = filtered.planes[0] == ABSENT
    if core:
        np.copyto(smooth, planes, where=owners < 0)
    if absent.any():
        usual = 0 if absent.all() else planes[:, ~absent].mean(axis=1, keepdims=True)
        planes[:, absent] = smooth[:, absent] = usual
    weights = _band_weights(stretch)
    sigmas = [(side > 1) / size for side, size in zip(owners.shape, spacing, strict=True)]
    edges = _gradient(gaussian_filter(smooth, [0, *sigmas], truncate=2.5), weights)
    features = np.concatenate([planes, _gradient(planes, weights)[None]])
    owners, features, edges = (np.ascontiguousarray(a[inner]) for a in (owners, features, edges))
    labels, count = pieces(owners, filtered.modes, JOIN)
    return Pieces(labels, graph_of(labels, count, features, edges), edges)


def least_after_blocks(least: float, per_block: float, strength: float) -> float:
    """The minimum region size after upsampling, which leaves specks smaller than a block."""
    return max(least, per_block if strength else 0)


def merged_regions(picture: Picture, filtered: Filtered, strength: float, least: float) -> Array:
    """Each pixel's region at full resolution, numbered from 0, or -1 if it is masked."""
    shape = filtered.owners.shape
    per_block = picture.planes[0].size / math.prod(shape)
    rule = MergeRule.for_modes(picture.stretch, shape, strength, least / per_block)
    labels = pieces_of_modes(filtered, picture.stretch, picture.spacing).merged(rule)
    if filtered.chosen is None:
        return labels
    chosen = filtered.chosen.ravel()
    kinds = translate(chosen, np.append(labels, np.int32(-1)), out=chosen)
    least = least_after_blocks(least, per_block, strength)
    return without_specks(kinds.reshape(filtered.chosen.shape), picture.planes, least)
