"""Exact neighbour queries, one query at a time, in float64 and in the caller's units."""

import math

from .._types import Array
from .elementary import maximum, minimum
from .jit import inline, loop
from .simd import Vec, any_less, if_less, lane, load, store, total, zeros
from .tree import Nodes, box_distances

WIDE = 16  # Tables by column are padded with far points to a multiple of this, and this many more.
FAR = 1e150


@inline
def distances(queries: Array, q: int, by_column: Array, first: int) -> Vec:
    """The squared distances from a query to ``WIDE`` points."""
    result = zeros(by_column, WIDE)
    for j in range(queries.shape[1]):
        offset = load(by_column, j * by_column.shape[1] + first, WIDE) - queries[q, j]
        result += offset * offset
    return result


@loop
def nearest(queries: Array, by_column: Array, count: int, counting: Array, found: Array) -> None:
    """The first of the nearest of ``count`` points. ``counting`` is 0, 1, ... up to ``WIDE``."""
    for q in range(len(queries)):
        least, where = distances(queries, q, by_column, count * 0), load(counting, 0, WIDE)
        for first in range(WIDE, count, WIDE):
            square = distances(queries, q, by_column, first)
            where = if_less(square, least, load(counting, 0, WIDE) + first, where)
            least = minimum(square, least)
        best = lane(least, 0)
        for k in range(1, WIDE):
            best = min(best, lane(least, k))
        where = if_less(best, least, math.inf, where)
        index = lane(where, 0)
        for k in range(1, WIDE):
            index = min(index, lane(where, k))
        found[q] = index


@loop
def window_sums(
    queries: Array,
    radius: float,
    nodes: Nodes,
    node_sums: Array,
    by_column: Array,
    counting: Array,
    stack: Array,
    partial: Array,
    sums: Array,
) -> None:
    """Add to ``sums`` the points within the radius of each query and, last, their number.

    ``partial`` is zeros: [column + 1, WIDE].
    """
    columns, limit = queries.shape[1], radius * radius
    for q in range(len(queries)):
        depth, stack[0], count = 1, 0, zeros(partial, WIDE)
        while depth:
            depth -= 1
            node = stack[depth]
            near, far = box_distances(nodes, node, queries[q], queries[q])
            if near > limit:
                continue
            if far <= limit:
                for j in range(columns + 1):
                    sums[q, j] += node_sums[node, j]
            elif nodes.child[node]:
                stack[depth], stack[depth + 1] = nodes.child[node], nodes.child[node] + 1
                depth += 2
            else:
                last = nodes.ranges[node, 1]
                for first in range(nodes.ranges[node, 0], last, WIDE):
                    inside = if_less(load(counting, 0, WIDE), last - first, 1.0, 0.0)
                    inside = if_less(limit, distances(queries, q, by_column, first), 0.0, inside)
                    count += inside
                    for j in range(columns):
                        x = load(by_column, j * by_column.shape[1] + first, WIDE)
                        store(partial, j * WIDE, load(partial, j * WIDE, WIDE) + inside * x)
        sums[q, columns] += total(count)
        for j in range(columns):
            sums[q, j] += total(load(partial, j * WIDE, WIDE))
            store(partial, j * WIDE, zeros(partial, WIDE))


@inline
def _select(values: Array, length: int, rank: int, guess: float) -> float:
    """The value with ``rank`` others before it. Each pass counts, and closes in on real values."""
    low, high, before, through = -math.inf, math.inf, 0.0, float(length)
    pivot, passes = guess, 0
    while low < high:
        counts, under = zeros(values, WIDE), zeros(values, WIDE) - math.inf
        over = zeros(values, WIDE) + math.inf
        for i in range(0, length, WIDE):
            x = load(values, i, WIDE)
            counts += if_less(x, pivot, 1.0, 0.0)
            under = maximum(under, if_less(x, pivot, x, -math.inf))
            over = minimum(over, if_less(x, pivot, math.inf, x))
        count, below, above = total(counts), lane(under, 0), lane(over, 0)
        for k in range(1, WIDE):
            below, above = max(below, lane(under, k)), min(above, lane(over, k))
        if count == rank or count == rank + 1:
            return above if count == rank else below
        if count < rank:
            low, before = above, count
        else:
            high, through = below, count
        passes += 1
        if math.isinf(low) or math.isinf(high):  # Stride out until the answer is bracketed.
            stride = 1 + 0.002 * 4.0**passes
            pivot = low * stride + 1e-300 if math.isinf(high) else high / stride
        else:
            share = (rank + 0.5 - before) / (through - before) if passes % 4 else 0.5
            pivot = low + (high - low) * share
            pivot = pivot if pivot > low else high
    return low


@loop
def ranked_distances(queries: Array, by_column: Array, rank: int, kept: Array, out: Array) -> None:
    """Each query's distance to the point that has ``rank`` nearer ones.

    That distance changes no faster than the query moves, so with queries in a tree's order only a
    thin shell of points needs a look.
    """
    for q in range(len(queries)):
        low, high, guess = -1.0, math.inf, 1.0
        if q:
            moved = 0.0
            for j in range(queries.shape[1]):
                moved += (queries[q, j] - queries[q - 1, j]) ** 2
            moved, guess = math.sqrt(moved) + 1e-9 * out[q - 1] + 1e-150, out[q - 1] ** 2
            low, high = max(out[q - 1] - moved, 0.0) ** 2, (out[q - 1] + moved) ** 2
        length, inner = 0, zeros(kept, WIDE)
        for first in range(0, by_column.shape[1] - WIDE, WIDE):
            square = distances(queries, q, by_column, first)
            inner += if_less(square, low, 1.0, 0.0)
            square = if_less(square, low, math.inf, square)
            store(kept, length, square)
            length += WIDE * any_less(square, high)
        out[q] = math.sqrt(_select(kept, length, rank - int(total(inner)), guess))
