"""Connected regions of a pixel grid, and merging on their graph."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .hashing import mix
from .jit import inline, loop
from .union_find import root


class RegionGraph(NamedTuple):
    sizes: Array  # [region]
    sums: Array  # [region, feature]
    squares: Array  # [region, feature]
    ends: Array  # [border, 2]: the regions on either side
    borders: Array  # [border, 2]: its length, and its summed strength


@inline
def _alike(kinds: Array, colours: Array, limit: float, a: int, b: int) -> bool:
    if kinds[b] < 0 or kinds[a] == kinds[b] or not len(colours):
        return kinds[a] == kinds[b]
    square = 0.0
    for c in range(colours.shape[1]):
        square += (colours[kinds[a], c] - colours[kinds[b], c]) ** 2
    return square < limit


@loop
def connect(
    kinds: Array, shape: tuple[int, int, int], colours: Array, limit: float, labels: Array
) -> int:
    """Number from 0 the face-connected pieces of a flattened image, and return how many.

    Neighbours belong together if they are of one kind, or if their kinds' ``colours`` have a
    squared distance below ``limit``. Pixels of kind -1 get -1.
    """
    pixel = 0
    for z in range(shape[0]):
        for y in range(shape[1]):
            for x in range(shape[2]):
                labels[pixel] = own = pixel
                for stride in (x > 0) * 1, (y > 0) * shape[2], (z > 0) * shape[1] * shape[2]:
                    if (
                        stride
                        and kinds[pixel] >= 0
                        and _alike(kinds, colours, limit, pixel, pixel - stride)
                    ):
                        other = root(labels, pixel - stride)
                        labels[max(own, other)] = own = min(own, other)
                pixel += 1
    count = 0
    for pixel in range(len(labels)):  # A parent comes before its children.
        if kinds[pixel] < 0:
            labels[pixel] = -1
        elif labels[pixel] == pixel:
            labels[pixel], count = count, count + 1
        else:
            labels[pixel] = labels[labels[pixel]]
    return count


@loop
def describe(labels: Array, features: Array, graph: RegionGraph) -> None:
    """Add up each region's pixels and their features [feature, pixel]."""
    for pixel in range(len(labels)):
        region = labels[pixel]
        if region >= 0:
            graph.sizes[region] += 1
            for f in range(len(features)):
                x = np.float64(features[f, pixel])
                graph.sums[region, f] += x
                graph.squares[region, f] += x * x


@inline
def _add_border(
    graph: RegionGraph, slots: Array, count: int, a: int, b: int, length: float, strength: float
) -> int:
    a, b = min(a, b), max(a, b)
    mask = np.uint64(len(slots) - 1)
    slot = mix(np.uint64(a) << np.uint64(32) | np.uint64(b)) & mask
    while slots[slot] >= 0 and (graph.ends[slots[slot], 0] != a or graph.ends[slots[slot], 1] != b):
        slot = (slot + np.uint64(1)) & mask
    if slots[slot] < 0:
        slots[slot], graph.ends[count, 0], graph.ends[count, 1] = count, a, b
        graph.borders[count, 0], graph.borders[count, 1] = length, strength
        return count + 1
    graph.borders[slots[slot], 0] += length
    graph.borders[slots[slot], 1] += strength
    return count


@loop
def find_borders(
    labels: Array, shape: tuple[int, int, int], strength: Array, slots: Array, graph: RegionGraph
) -> int:
    """Fill in the borders, and return how many, or -1 if there is no room. ``slots`` is all -1."""
    pixel = count = 0
    for z in range(shape[0]):
        for y in range(shape[1]):
            for x in range(shape[2]):
                for stride in (x > 0) * 1, (y > 0) * shape[2], (z > 0) * shape[1] * shape[2]:
                    a, b = labels[pixel], labels[pixel - stride]
                    if a != b and a >= 0 and b >= 0:
                        if count == len(graph.ends):
                            return -1
                        here = (
                            0.5 * (strength[pixel] + strength[pixel - stride])
                            if len(strength)
                            else 1.0
                        )
                        count = _add_border(graph, slots, count, a, b, 1.0, here)
                pixel += 1
    return count


@loop
def costs(
    graph: RegionGraph, weights: Array, size_unit: float, girth: float, whole: float, out: Array
) -> None:
    """The log of how much it would cost to merge across each border.

    It grows with the difference in mean (measured against the regions' own variance, so that
    texture is forgiven) and in variance, with the size of the smaller region, with the
    border's strength, and with the pair's share of the ``whole``, lest a dull image become one
    region. It falls where the border is long for the size, whose ``girth``-th power is a
    border's usual length, and where both sides are textured; the last feature is texture. The
    constants were fitted to every second image of the Berkeley validation set.
    """
    for e in range(len(graph.ends)):
        a, b = graph.ends[e, 0], graph.ends[e, 1]
        size_a, size_b, unlike = graph.sizes[a], graph.sizes[b], 0.03
        for f in range(len(weights)):
            mean_a, mean_b = graph.sums[a, f] / size_a, graph.sums[b, f] / size_b
            variance_a = weights[f] * max(graph.squares[a, f] / size_a - mean_a**2, 0.0) + 0.065
            variance_b = weights[f] * max(graph.squares[b, f] / size_b - mean_b**2, 0.0) + 0.065
            pooled = 1 / (variance_a + variance_b)
            unlike += weights[f] * (mean_a - mean_b) ** 2 * (pooled + 0.15)
            unlike += 3.2 * ((variance_a - variance_b) * pooled) ** 2
        size, length = math.log(size_a * size_b / (size_a + size_b)), graph.borders[e, 0]
        strength = graph.borders[e, 1] / length + 0.045
        texture = min(graph.sums[a, -1] / size_a, graph.sums[b, -1] / size_b) + 0.35
        out[e] = math.log(unlike * strength / math.sqrt(texture)) + 0.8 * (size + size_unit)
        out[e] += 2 * (size_a + size_b) / whole - 0.67 * (math.log(length) - girth * size)


@loop
def absorb(
    graph: RegionGraph, cost: Array, limit: float, too_small: Array, best: Array, parents: Array
) -> int:
    """Merge each region into its best neighbour, if that is larger and cheaper than ``limit``.

    One that is ``too_small`` goes at any finite price. One that absorbs others stays, so
    that no chain merges on stale costs. It returns the number of merges.
    """
    for region in range(len(best)):
        best[region], parents[region] = -1, region
    for e in range(len(cost)):
        for region in graph.ends[e, 0], graph.ends[e, 1]:
            if best[region] < 0 or cost[e] < cost[best[region]]:
                best[region] = e
    merges = 0
    for mutual in True, False:
        for region in range(len(best)):
            e = best[region]
            if e < 0 or not cost[e] < (math.inf if too_small[region] else limit):
                continue
            other = graph.ends[e, 0] + graph.ends[e, 1] - region
            willing = best[other] == e or (
                not mutual and (graph.sizes[other] >= graph.sizes[region] or too_small[region])
            )
            if willing and parents[other] == other:
                parents[region], best[region], best[other] = other, -1, -1
                merges += 1
    return merges


@loop
def contract(graph: RegionGraph, parents: Array, numbers: Array, slots: Array) -> tuple[int, int]:
    """Carry out the merges in place. Fill in ``numbers``; count the regions and borders."""
    for region in range(len(parents)):
        if parents[region] != region:
            graph.sizes[parents[region]] += graph.sizes[region]
            for f in range(graph.sums.shape[1]):
                graph.sums[parents[region], f] += graph.sums[region, f]
                graph.squares[parents[region], f] += graph.squares[region, f]
    regions = count = 0
    for region in range(len(parents)):
        if parents[region] == region:
            numbers[region], graph.sizes[regions] = regions, graph.sizes[region]
            for f in range(graph.sums.shape[1]):
                graph.sums[regions, f], graph.squares[regions, f] = (
                    graph.sums[region, f],
                    graph.squares[region, f],
                )
            regions += 1
    for region in range(len(parents)):
        numbers[region] = numbers[parents[region]]
    for e in range(len(graph.ends)):
        a, b = numbers[graph.ends[e, 0]], numbers[graph.ends[e, 1]]
        if a != b:
            count = _add_border(graph, slots, count, a, b, graph.borders[e, 0], graph.borders[e, 1])
    return regions, count
