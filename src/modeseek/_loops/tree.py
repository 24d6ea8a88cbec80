"""A kd-tree in flat arrays."""

import math
from typing import NamedTuple

from .._types import Array
from .elementary import maximum, minimum
from .jit import helper, inline, loop
from .simd import item, load, store, total, zeros

_GAP = 1.5  # bandwidths of empty space that are worth a cut


class Nodes(NamedTuple):
    ranges: Array  # [node, 2]: its first row, and one past its last
    child: Array  # [node]: the left child, with the right one next to it; 0 for a leaf
    low: Array  # [node, column]: the bounding box
    high: Array


@inline
def _swap(rows: Array, order: Array, a: int, b: int) -> None:
    order[a], order[b] = order[b], order[a]
    for j in range(rows.shape[1]):
        rows[a, j], rows[b, j] = rows[b, j], rows[a, j]


@helper
def _partition(
    rows: Array, order: Array, first: int, last: int, keys: Array, axis: int, cut: float
) -> int:
    """Bring the rows whose key is below the cut to the front; return where the others start."""
    split = first
    for i in range(first, last):  # Always swapping is quicker than a branch that no one predicts.
        below = keys[i, axis] < cut
        _swap(rows, order, i, split)
        split += below
    return split


@helper
def _select(rows: Array, order: Array, first: int, last: int, axis: int, rank: int) -> None:
    """Bring the smallest rows along an axis to the places before ``rank``."""
    while first < rank < last:
        low = high = rows[first, axis]
        for i in range(first, last):
            low, high = min(low, rows[i, axis]), max(high, rows[i, axis])
        cut = low + (high - low) * (rank - first) / (last - first)
        split = _partition(rows, order, first, last, rows, axis, cut)
        if split == first:
            return
        first, last = (split, last) if split <= rank else (first, split)


@helper
def _fit_box(rows: Array, first: int, last: int, low: Array, high: Array) -> None:
    columns = rows.shape[1]
    for j in range(0, columns - 3, 4):
        least = most = load(rows, first * columns + j, 4)
        for i in range(first, last):
            x = load(rows, i * columns + j, 4)
            least, most = minimum(least, x), maximum(most, x)
        store(low, j, least)
        store(high, j, most)
    for j in range(columns // 4 * 4, columns):
        smallest = largest = rows[first, j]
        for i in range(first, last):
            value = item(rows, i * columns + j)
            smallest, largest = min(smallest, value), max(largest, value)
        low[j], high[j] = smallest, largest


@inline
def _square_distance(rows: Array, a: int, b: int) -> float:
    columns = rows.shape[1]
    squares, rest = zeros(rows, 4), 0.0
    for j in range(0, columns - 3, 4):
        offset = load(rows, a * columns + j, 4) - load(rows, b * columns + j, 4)
        squares += offset * offset
    for j in range(columns // 4 * 4, columns):
        rest += (rows[a, j] - rows[b, j]) ** 2
    return total(squares) + rest


@helper
def _find_gap(rows: Array, first: int, last: int, keys: Array, counts: Array) -> float:
    """Look for an empty slab across the line between two far rows; return its key, or NaN.

    In many columns a cut along an axis slices every cluster, and the slivers spoil their boxes.
    """
    stride, a, b, length = max(1, (last - first) // 32), first, first, 0.0
    for _ in range(2):
        a, length = b, 0.0
        for i in range(first, last, stride):
            square = _square_distance(rows, a, i)
            b, length = (i, square) if square > length else (b, length)
    if not _GAP**2 * 4 < length < 1e300:
        return math.nan
    bins = len(counts)
    for k in range(bins):
        counts[k] = 0
    sampled, stride = 0, max(1, (last - first) // 256)
    for i in range(first, last, stride):
        along = 0.5 + 0.5 * (_square_distance(rows, a, i) - _square_distance(rows, b, i)) / length
        counts[int(min(max(along * bins, 0), bins - 1))] += 1
        sampled += 1
    best, cut, below, run = 0, math.nan, 0, 0
    for k in range(bins):
        if counts[k] and run * min(below, sampled - below) > best:
            wide = (run / bins) ** 2 * length >= _GAP**2
            if wide and min(below, sampled - below) >= max(3, sampled // 40):
                best, cut = run * min(below, sampled - below), (2 * k - run) / bins - 1
        below, run = below + counts[k], 0 if counts[k] else run + 1
    for i in range(first, last if best else first):
        keys[i, 0] = (_square_distance(rows, a, i) - _square_distance(rows, b, i)) / length
    return cut


@loop
def grow(
    rows: Array,
    order: Array,
    nodes: Nodes,
    node: int,
    count: int,
    size: int,
    width: float,
    gaps: tuple[Array, Array] | None,
) -> tuple[int, int]:
    """Split nodes, from ``node`` on, until leaves have ``size`` rows and a diagonal of ``width``.

    Cuts go through the middle of the longest side, which sets clusters and outliers apart, or,
    given scratch space in ``gaps``, between clusters. It returns the next node and the number of
    nodes, early when the arrays are full or a fraction of a second has passed.
    """
    effort = 0
    while node < count and count + 2 <= len(nodes.child) and effort < 30_000_000:
        first, last = nodes.ranges[node, 0], nodes.ranges[node, 1]
        low, high = nodes.low[node], nodes.high[node]
        effort += (last - first) * len(low)
        _fit_box(rows, first, last, low, high)
        axis, diagonal, split = 0, 0.0, first
        for j in range(len(low)):
            diagonal += (high[j] - low[j]) ** 2
            if high[j] - low[j] > high[axis] - low[axis]:
                axis = j
        if gaps is not None:
            cut = _find_gap(rows, first, last, gaps[0], gaps[1])
            if not math.isnan(cut):
                split = _partition(rows, order, first, last, gaps[0], first * 0, cut)
        narrow = diagonal <= width * width
        if split == first and (last - first > size or not narrow):
            if (narrow and last - first <= 6 * size) or diagonal == 0:
                split = first + (last - first + size) // (2 * size) * size  # Full leaves.
                _select(rows, order, first, last, axis, split)
            else:
                cut = 0.5 * (low[axis] + high[axis])
                cut = cut if cut > low[axis] else high[axis]
                split = _partition(rows, order, first, last, rows, axis, cut)
        nodes.child[node] = count if split > first else 0
        if split > first:
            nodes.ranges[count, 0], nodes.ranges[count, 1] = first, split
            nodes.ranges[count + 1, 0], nodes.ranges[count + 1, 1] = split, last
            count += 2
        node += 1
    return node, count


@loop
def add_up(nodes: Nodes, values: Array, sums: Array) -> None:
    """Sum the rows of ``values`` over each node, into zeros."""
    for node in range(len(nodes.child) - 1, -1, -1):
        child = nodes.child[node]
        first, last = (
            (child, child + 2) if child else (nodes.ranges[node, 0], nodes.ranges[node, 1])
        )
        parts = sums if child else values
        for i in range(first, last):
            for j in range(values.shape[1]):
                sums[node, j] += parts[i, j]


@loop
def summarise(
    nodes: Nodes,
    chosen: Array,
    rows: Array,
    weights: Array,
    mass: Array,
    centroids: Array,
    variance: Array,
) -> None:
    """Fill zeros with these nodes' weight, centroid [column, node] and mean squared radius.

    Children must come before their parents.
    """
    for k in range(len(chosen)):
        node = chosen[k]
        child = nodes.child[node]
        first, last = (
            (child, child + 2) if child else (nodes.ranges[node, 0], nodes.ranges[node, 1])
        )
        parts = mass if child else weights
        for i in range(first, last):
            mass[node] += parts[i]
            variance[node] += parts[i] * variance[i] if child else 0.0
        for j in range(rows.shape[1]):
            corner, moment, squares = nodes.low[node, j], 0.0, 0.0
            for i in range(first, last):
                moment += parts[i] * ((centroids[j, i] if child else rows[i, j]) - corner)
            mean = centroids[j, node] = corner + moment / mass[node]
            for i in range(first, last):
                squares += parts[i] * ((centroids[j, i] if child else rows[i, j]) - mean) ** 2
            variance[node] += squares
        variance[node] /= mass[node]


@inline
def square_to_box(nodes: Nodes, node: int, queries: Array, query: int) -> float:
    square, columns = 0.0, queries.shape[1]
    for j in range(columns):
        x, at = item(queries, query * columns + j), node * columns + j
        square += max(item(nodes.low, at) - x, x - item(nodes.high, at), 0.0) ** 2
    return square


@inline
def box_distances(nodes: Nodes, node: int, low: Array, high: Array) -> tuple[float, float]:
    """The least and the greatest squared distance between a node and a box."""
    columns = len(low)
    nears = fars = zeros(low, 4)
    for j in range(0, columns - 3, 4):
        under = load(nodes.low, node * columns + j, 4) - load(high, j, 4)
        over = load(low, j, 4) - load(nodes.high, node * columns + j, 4)
        gap, span = maximum(maximum(under, over), 0.0), minimum(under, over)
        nears, fars = nears + gap * gap, fars + span * span
    near, far = total(nears), total(fars)
    for j in range(columns // 4 * 4, columns):
        below, above = nodes.low[node, j] - high[j], low[j] - nodes.high[node, j]
        near += max(below, above, 0.0) ** 2
        far += min(below, above) ** 2
    return near, far
