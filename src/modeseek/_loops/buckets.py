"""Sums over the points that share a bucket, or a neighbouring grid cell, with a query."""

import math

from .._types import Array
from .jit import inline, loop


@inline
def _first_above(values: Array, first: int, last: int, limit: float) -> int:
    while first < last:
        middle = (first + last) // 2
        first, last = (first, middle) if values[middle] > limit else (middle + 1, last)
    return first


@loop
def hashed_sums(
    queries: Array,
    points: Array,
    weights: Array,
    members: Array,
    ranges: Array,
    seen: Array,
    sums: Array,
) -> None:
    """Add Σ w·K·(x - q), and last Σ w·K, over the union of each query's buckets.

    ``members`` is [table, place] and ``ranges`` [query, table, 2]. ``seen`` starts as -1.
    """
    for q in range(len(queries)):
        for table in range(len(members)):
            for i in members[table, ranges[q, table, 0] : ranges[q, table, 1]]:
                if seen[i] == q:
                    continue
                seen[i], square = q, 0.0
                for j in range(points.shape[1]):
                    square += (points[i, j] - queries[q, j]) ** 2
                if square < 100:
                    k = weights[i] * math.exp(-0.5 * square)
                    sums[q, -1] += k
                    for j in range(points.shape[1]):
                        sums[q, j] += k * (points[i, j] - queries[q, j])


@loop
def adjacent_sums(wanted: Array, cells: Array, values: Array, stack: Array, sums: Array) -> None:
    """Add up ``values`` over the occupied cells that touch each wanted one.

    ``cells`` is [column, cell], sorted by the first column, then the second, and so on; the range
    that matches is narrowed a column at a time, so the 3ᵈ neighbours are never listed.
    """
    for q in range(len(wanted)):
        depth = 1
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, 0, len(values)
        while depth:
            depth -= 1
            column, first, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if column == len(cells):
                for j in range(values.shape[1]):
                    sums[q, j] += values[first, j]
                continue
            below = wanted[q, column] - max(1.5, 1e-15 * abs(wanted[q, column]))
            first = _first_above(cells[column], first, last, below)
            while first < last and cells[column, first] <= wanted[q, column] + 1:
                stop = _first_above(cells[column], first, last, cells[column, first])
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = column + 1, first, stop
                depth, first = depth + 1, stop
