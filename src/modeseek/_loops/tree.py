"""A kd-tree in flat arrays."""

from typing import NamedTuple

from .jit import Array, helper, inline, loop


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
def _partition(rows: Array, order: Array, first: int, last: int, axis: int, cut: float) -> int:
    """Bring the rows below the cut to the front, and return where the others start."""
    split = first
    for i in range(first, last):  # Always swapping is quicker than a branch that no one predicts.
        below = rows[i, axis] < cut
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
        split = _partition(rows, order, first, last, axis, cut)
        if split == first:
            return
        first, last = (split, last) if split <= rank else (first, split)


@loop
def grow(
    rows: Array, order: Array, nodes: Nodes, node: int, count: int, size: int, width: float
) -> tuple[int, int]:
    """Split nodes, from ``node`` on, until leaves have ``size`` rows and a diagonal of ``width``.

    Cuts go through the middle of the longest side, which sets clusters and outliers apart. It
    returns the next node and the number of nodes, early when the arrays are full or a fraction of
    a second has passed.
    """
    effort = 0
    while node < count and count + 2 <= len(nodes.child) and effort < 30_000_000:
        first, last = nodes.ranges[node, 0], nodes.ranges[node, 1]
        low, high = nodes.low[node], nodes.high[node]
        effort += (last - first) * len(low)
        for j in range(len(low)):
            low[j] = high[j] = rows[first, j]
        if len(low) > 4:
            for i in range(first, last):
                for j in range(len(low)):
                    low[j], high[j] = min(low[j], rows[i, j]), max(high[j], rows[i, j])
        axis, diagonal = 0, 0.0
        for j in range(len(low)):
            if len(low) <= 4:  # A few columns go faster one at a time, in registers.
                least = most = low[j]
                for i in range(first, last):
                    least, most = min(least, rows[i, j]), max(most, rows[i, j])
                low[j], high[j] = least, most
            diagonal += (high[j] - low[j]) ** 2
            if high[j] - low[j] > high[axis] - low[axis]:
                axis = j
        nodes.child[node] = 0
        narrow = diagonal <= width * width
        if last - first > size or not narrow:
            if (narrow and last - first <= 6 * size) or diagonal == 0:
                split = first + (last - first + size) // (2 * size) * size  # Full leaves.
                _select(rows, order, first, last, axis, split)
            else:
                cut = 0.5 * (low[axis] + high[axis])
                cut = cut if cut > low[axis] else high[axis]
                split = _partition(rows, order, first, last, axis, cut)
            nodes.child[node] = count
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
        first, last = (child, child + 2) if child else (nodes.ranges[node, 0], nodes.ranges[node, 1])
        parts = sums if child else values
        for i in range(first, last):
            for j in range(values.shape[1]):
                sums[node, j] += parts[i, j]


@loop
def summarise(
    nodes: Nodes, rows: Array, weights: Array, mass: Array, centroids: Array, variance: Array
) -> None:
    """Fill zeros with each node's weight, centroid [column, node] and mean squared radius."""
    for node in range(len(nodes.child) - 1, -1, -1):
        child = nodes.child[node]
        first, last = (child, child + 2) if child else (nodes.ranges[node, 0], nodes.ranges[node, 1])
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
def box_distances(nodes: Nodes, node: int, low: Array, high: Array) -> tuple[float, float]:
    """The least and the greatest squared distance between a node and a box."""
    near = far = 0.0
    for j in range(len(low)):
        below, above = nodes.low[node, j] - high[j], low[j] - nodes.high[node, j]
        near += max(below, above, 0.0) ** 2
        far += min(below, above) ** 2
    return near, far
