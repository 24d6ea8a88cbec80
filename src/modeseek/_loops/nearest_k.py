"""The k nearest points of each query: through a kd-tree, or by products with blocks of points.

A query's best candidates are a sorted row of float64 keys, after a first entry of -1. A key is the
squared distance, with the point's number in place of its lowest 32 bits. So one vector comparison
sorts both, and an insertion needs no branch.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._types import Array
from .elementary import maximum, minimum
from .jit import inline, loop
from .neighbours import distances
from .products import multiply
from .simd import LANES, aligned, item, lane, load, negative_lanes, store, zeros
from .tree import Nodes, square_to_box

STEP = 8  # A row holds a multiple of this many keys.
BLOCK = 128  # points that are multiplied together
_SMALLEST = 1e-300  # keeps keys clear of the subnormal numbers


@inline
def insert(best: Array, query: int, square: float, point: int) -> None:
    bits = np.float64(max(square, _SMALLEST)).view(np.int64)
    key = np.int64(bits >> 32 << 32 | point).view(np.float64)
    start = query * best.shape[1]
    for at in range(start + best.shape[1] - 1 - STEP, start - 1, -STEP):
        # Each place takes its own key, the new one or that of the place before: the middle one.
        store(best, at + 1, minimum(load(best, at + 1, STEP), maximum(load(best, at, STEP), key)))


@loop
def search_tree(
    queries: Array,
    own: Array,
    k: int,
    nodes: Nodes,
    by_column: Array,
    stack: Array,
    stack_squares: Array,
    best: Array,
) -> None:
    """Leaves hold at most ``WIDE`` points. A query passes over the point ``own[query]``."""
    for q in range(len(queries)):
        stack[0], stack_squares[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node, square = stack[depth], stack_squares[depth]
            while square < best[q, k] and nodes.child[node]:
                left = nodes.child[node]
                to_left = square_to_box(nodes, left, queries, q)
                to_right = square_to_box(nodes, left + 1, queries, q)
                node, square = left + (to_right < to_left), min(to_left, to_right)
                stack[depth], stack_squares[depth] = 2 * left + 1 - node, max(to_left, to_right)
                depth += 1
            if square < best[q, k]:
                first, count = nodes.ranges[node, 0], nodes.ranges[node, 1] - nodes.ranges[node, 0]
                squares = distances(queries, q, by_column, first)
                closer = negative_lanes(squares - best[q, k]) & ((1 << count) - 1)
                while closer:
                    i = trailing_zeros(closer)
                    closer &= closer - 1
                    if first + i != own[q]:
                        insert(best, q, lane(squares, i), first + i)


class SearchWorkspace(NamedTuple):
    """All coordinates are relative to an origin in the cell, which saves float32's digits."""

    points: Array  # [point, column]
    point_norms: Array
    queries: Array  # [column, lane]
    query_norms: Array
    limits: Array  # [lane]: the squared distance that a point must beat
    products: Array  # [point, lane]


def workspace(columns: int, largest_cell: int) -> SearchWorkspace:
    shapes = (
        (largest_cell + 4, columns),
        (largest_cell,),
        (columns, LANES),
        (LANES,),
        (LANES,),
        (BLOCK, LANES),
    )
    return SearchWorkspace(*(aligned(shape, np.float32) for shape in shapes))


@inline
def _load_points(work: SearchWorkspace, points: Array, members: Array, origin: Array) -> None:
    columns = points.shape[1]
    for p in range(len(members)):
        squares, norm, source = zeros(points, STEP), np.float32(0), np.intp(members[p]) * columns
        for j in range(0, columns - STEP + 1, STEP):
            x = load(points, source + j, STEP) - load(origin, j, STEP)
            store(work.points, p * columns + j, x)
            squares += x * x
        for j in range(columns // STEP * STEP, columns):
            work.points[p, j] = item(points, source + j) - origin[j]
            norm += work.points[p, j] ** 2
        for i in range(STEP):
            norm += lane(squares, i)
        work.point_norms[p] = norm


@inline
def _load_queries(work: SearchWorkspace, queries: Array, rows: Array, origin: Array) -> None:
    columns = queries.shape[1]
    for i in range(len(rows)):
        for j in range(columns):
            work.queries[np.uintp(j), np.uintp(i)] = item(queries, rows[i] * columns + j)
    norms = zeros(work.queries, LANES)
    for j in range(columns):
        x = load(work.queries, j * LANES, LANES) - item(origin, j)
        store(work.queries, j * LANES, x * -2.0)
        norms += x * x
    store(work.query_norms, 0, norms)


@loop
def search_cells(
    queries: Array,
    own: Array,
    k: int,
    visitors: Array,
    visitor_edges: Array,
    points: Array,
    order: Array,
    edges: Array,
    origins: Array,
    work: SearchWorkspace,
    best: Array,
    mirror: bool,
) -> None:
    """Compare each cell's points, ``order[edges[c]:edges[c + 1]]``, with the queries that visit
    it, ``visitors[visitor_edges[c]:visitor_edges[c + 1]]``. Points are numbered by their place in
    ``order``.

    With ``mirror`` the queries are those points, and one from an earlier cell is also a candidate
    for the points that it visits.
    """
    columns = points.shape[1]
    for cell in range(len(origins)):
        first, size = edges[cell], edges[cell + 1] - edges[cell]
        if visitor_edges[cell] < visitor_edges[cell + 1]:
            _load_points(work, points, order[first : first + size], origins[cell])
        for start in range(visitor_edges[cell], visitor_edges[cell + 1], LANES):
            rows = visitors[start : min(start + LANES, visitor_edges[cell + 1])]
            _load_queries(work, queries, rows, origins[cell])
            for i in range(len(rows)):
                work.limits[i] = best[rows[i], k]
            for block in range(0, size, BLOCK):
                count = min(BLOCK, size - block)
                multiply(
                    work.products, count, work.points[block:], columns, 1, work.queries, columns
                )
                for p in range(count):
                    squares = load(work.products, p * LANES, LANES) + load(
                        work.query_norms, 0, LANES
                    )
                    squares += item(work.point_norms, block + p)
                    closer = negative_lanes(squares - load(work.limits, 0, LANES))
                    closer &= (1 << len(rows)) - 1
                    while closer:
                        i = trailing_zeros(closer)
                        closer &= closer - 1
                        if first + block + p != own[rows[i]]:
                            insert(best, rows[i], lane(squares, i), first + block + p)
                            work.limits[i] = best[rows[i], k]
                    if mirror:
                        point = first + block + p
                        closer = negative_lanes(squares - np.float32(best[point, k]))
                        closer &= (1 << max(min(len(rows), first - rows[0]), 0)) - 1
                        while closer:
                            i = trailing_zeros(closer)
                            closer &= closer - 1
                            insert(best, point, lane(squares, i), rows[i])


@loop
def add_by_cell(points: Array, cells: Array, sums: Array) -> None:
    for i in range(len(cells)):
        row = sums[cells[i]]
        for j in range(points.shape[1]):
            row[j] += points[i, j]
