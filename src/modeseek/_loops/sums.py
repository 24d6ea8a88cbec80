"""Kernel sums between a group of queries and a stream of points.

Each lane of a vector is one query. Points are copied into a buffer, relative to the group's
centre, so that float32 holds only small numbers; each full buffer is summed and added to float64
totals. The precision of the arithmetic is that of the workspace.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .elementary import EXP2_FACTOR, exp2_over_factor, maximum, minimum
from .jit import helper, inline, loop
from .products import multiply, store_four
from .simd import (
    LANES,
    Vec,
    aligned,
    any_less,
    by_precision,
    if_less,
    item,
    load,
    nearest_integer,
    store,
    zeros,
)

BUFFER = 128
COPY = 16  # Points are copied this many at a time, so their arrays need as much padding.
PITCH = BUFFER + COPY  # Not a power of two, or the columns would share their cache sets.
# In these units the Gaussian kernel is 2^-d².
UNIT = math.sqrt(0.5 / math.log(2))
_NEAR = 4.0  # Once a query has met a point with d² this small, its totals need no new scale.
# A point on the edge of the flat window counts as inside it, however the scaling rounded.
WINDOW = 1 + 1e-11

# The kernels' profiles
GAUSSIAN, FLAT = range(2)
# Columns of the results, after the step's own.
LOG_WEIGHT, LOG_DENSITY, WEIGHT_ERROR, MOMENT_ERROR, RADIUS = range(-5, 0)
N_EXTRA_COLUMNS = 5
_NO_POINT_YET = 1e38  # the exponent of empty totals


class Workspace(NamedTuple):
    low: Array  # the group's bounding box
    high: Array
    queries: Array  # [vector, column, lane]
    points: Array  # [column, slot]
    weights: Array  # [slot]
    weighted: Array  # [column, slot]: w·x, in the plane
    kernel: Array  # [slot, lane]
    products: Array  # [column, lane]: one buffer's share of the moments
    moments: Array  # [vector, column, lane]: Σ w·K·x
    mass: Array  # [query]: Σ w·K
    squares: Array  # [query]: Σ w·K·d², for the flat window
    exponent: Array  # [query]: the sums are multiplied by 2^exponent, so that none underflows
    norms: Array  # [slot], and then [query]: squared distances from the centre
    max_square_for_products: float  # of a query's norm, for its distances to come from products


def workspace(columns: int, group_size: int, dtype: type, product_radius: float) -> Workspace:
    vectors = -(-group_size // LANES)
    padded = 2 + (columns + 1) // 4 * 4  # two columns, and the rest rounded up to fours
    return Workspace(
        np.empty(columns),
        np.empty(columns),
        aligned((vectors, columns, LANES), dtype),
        aligned((padded, PITCH), dtype),
        np.zeros(PITCH, dtype),
        aligned((2, PITCH), dtype),
        aligned((PITCH, LANES), dtype),
        aligned((padded, LANES), dtype),
        aligned((vectors, padded, LANES)),
        np.empty(vectors * LANES),
        np.empty(vectors * LANES),
        np.empty(vectors * LANES, dtype),
        aligned((PITCH + vectors * LANES,), dtype),
        (product_radius * UNIT) ** 2,
    )


@inline
def centre(work: Workspace, column: int) -> float:
    return 0.5 * (work.low[column] + work.high[column])


@helper
def begin(work: Workspace, queries: Array, first: int, count: int) -> None:
    """Take in a group of queries, and clear the totals."""
    columns = queries.shape[1]
    for j in range(columns):
        low = high = queries[first, j]
        for q in range(first, first + count):
            low, high = min(low, queries[q, j]), max(high, queries[q, j])
        work.low[j], work.high[j] = low, high
    zero = zeros(work.mass, LANES)
    for v in range(-(-count // LANES)):
        for i in range(LANES):
            q, norm = first + min(v * LANES + i, count - 1), 0.0
            for j in range(columns):
                work.queries[v, j, i] = (queries[q, j] - centre(work, j)) * UNIT
                norm += np.float64(work.queries[v, j, i]) ** 2
            work.norms[PITCH + v * LANES + i] = norm
        for j in range(work.moments.shape[1]):
            store(work.moments, (v * work.moments.shape[1] + j) * LANES, zero)
        store(work.mass, v * LANES, zero)
        store(work.squares, v * LANES, zero)
        store(work.exponent, v * LANES, zero + _NO_POINT_YET)


@inline
def copy_points(
    work: Workspace, slot: int, by_column: Array, weights: Array, first: int, count: int
) -> None:
    """Append points to the buffer, which must have room."""
    limit = by_precision(load(work.weights, 0, COPY), 1e15, 1e150)  # Squares stay finite.
    for j in range(by_column.shape[0]):
        middle, source = centre(work, j), j * by_column.shape[1] + first
        for i in range(0, count, COPY):
            x = (load(by_column, source + i, COPY) - middle) * UNIT
            store(work.points, j * PITCH + slot + i, maximum(minimum(x, limit), -limit))
    for i in range(0, count, COPY):
        store(work.weights, slot + i, load(weights, first + i, COPY))


@inline
def _accumulate(totals: Array, vector: int, rescale: Vec, more: Vec) -> None:
    store(totals, vector * LANES, load(totals, vector * LANES, LANES) * rescale + more)


@inline
def _add_in_plane(work: Workspace, v: int, filled: int) -> None:
    """The Gaussian sums of two columns in one pass, on the scale that the totals have."""
    x, y = load(work.queries, 2 * v * LANES, LANES), load(work.queries, (2 * v + 1) * LANES, LANES)
    exponent = load(work.exponent, v * LANES, LANES)
    mass = sum_x = sum_y = zeros(work.kernel, LANES)
    for p in range(filled):
        dx, dy = x - item(work.points, p), y - item(work.points, PITCH + p)
        k = exp2_over_factor(exponent - dx * dx - dy * dy)
        mass += k * item(work.weights, p)
        sum_x += k * item(work.weighted, p)
        sum_y += k * item(work.weighted, PITCH + p)
    _accumulate(work.mass, v, 1.0, mass * EXP2_FACTOR)
    _accumulate(work.moments, 2 * v, 1.0, sum_x * EXP2_FACTOR)
    _accumulate(work.moments, 2 * v + 1, 1.0, sum_y * EXP2_FACTOR)


@inline
def _by_differences(work: Workspace, v: int, filled: int) -> Vec:
    """Store the squared distances of one vector of queries, and return the least."""
    points, kernel, columns = work.points, work.kernel, work.queries.shape[1]
    nearest = load(work.exponent, v * LANES, LANES)
    for p in range(0, filled, 4):
        a = b = c = d = zeros(points, LANES)
        for j in range(columns):
            q, at = load(work.queries, (v * columns + j) * LANES, LANES), j * PITCH + p
            da, db = q - item(points, at), q - item(points, at + 1)
            dc, dd = q - item(points, at + 2), q - item(points, at + 3)
            a, b, c, d = a + da * da, b + db * db, c + dc * dc, d + dd * dd
        store_four(kernel, p, (a, b, c, d))
        nearest = minimum(nearest, minimum(minimum(a, b), minimum(c, d)))
    return nearest


@inline
def _by_products(work: Workspace, v: int, filled: int) -> Vec:
    """The same from |q|² + |p|² − 2 q·p: half the work, but q must be near the centre."""
    kernel, columns = work.kernel, work.queries.shape[1]
    multiply(kernel, filled, work.points, 1, PITCH, work.queries[v], columns)
    nearest = load(work.exponent, v * LANES, LANES)
    own = load(work.norms, PITCH + v * LANES, LANES)
    for p in range(filled):
        square = own + item(work.norms, p) - load(kernel, p * LANES, LANES) * 2.0
        store(kernel, p * LANES, square)
        nearest = minimum(nearest, square)
    return nearest


@helper
def flush(work: Workspace, filled: int, count: int, profile: int) -> None:
    """Add the first ``filled`` points of the buffer to the totals of ``count`` queries."""
    if filled == 0:
        return
    flat = profile == FLAT
    points, kernel = work.points, work.kernel
    columns, padded = work.queries.shape[1], points.shape[0]
    for j in range(columns):  # Distances go four at a time: fill up with the last point.
        for p in range(filled, filled + 3):
            points[j, p] = points[j, filled - 1]
    zero, two_columns = zeros(kernel, LANES), columns == 2 and not flat
    factor = 1.0 if flat else EXP2_FACTOR
    if two_columns:
        for p in range(0, filled, COPY):
            for at in p, PITCH + p:
                store(work.weighted, at, load(points, at, COPY) * load(work.weights, p, COPY))
    if work.max_square_for_products:
        for p in range(0, filled, COPY):
            norm = zero_float64 = zeros(work.mass, COPY)
            for j in range(columns):
                x = zero_float64 + load(points, j * PITCH + p, COPY)
                norm += x * x
            store(work.norms, p, norm)
    for v in range(-(-count // LANES)):
        before = load(work.exponent, v * LANES, LANES)
        if two_columns and not any_less(_NEAR - before, 0.0):
            _add_in_plane(work, v, filled)
            continue
        room = work.max_square_for_products - load(work.norms, PITCH + v * LANES, LANES)
        if work.max_square_for_products and not any_less(room, 0.0):
            nearest = _by_products(work, v, filled)
        else:
            nearest = _by_differences(work, v, filled)

        # Columns 0 and 1 are summed in the kernel's loop, and the others by a product below.
        mass = squares = sum_x = sum_y = zero
        if flat:
            exponent, rescale = zero, zero + 1.0
            for p in range(filled):
                square = load(kernel, p * LANES, LANES)
                k = if_less(square, WINDOW * UNIT**2, item(work.weights, p), 0.0)
                store(kernel, p * LANES, k)
                mass, squares = mass + k, squares + k * square
                sum_x, sum_y = sum_x + k * item(points, p), sum_y + k * item(points, PITCH + p)
            store(work.squares, v * LANES, load(work.squares, v * LANES, LANES) + squares)
        else:
            exponent = nearest_integer(nearest)
            rescale = if_less(
                exponent, before, exp2_over_factor(exponent - before) * EXP2_FACTOR, 1.0
            )
            for p in range(filled):
                k = exp2_over_factor(exponent - load(kernel, p * LANES, LANES)) * item(
                    work.weights, p
                )
                store(kernel, p * LANES, k)
                mass += k
                sum_x, sum_y = sum_x + k * item(points, p), sum_y + k * item(points, PITCH + p)
        store(work.exponent, v * LANES, exponent)
        _accumulate(work.mass, v, rescale, mass * factor)
        _accumulate(work.moments, v * padded, rescale, sum_x * factor)
        _accumulate(work.moments, v * padded + 1, rescale, sum_y * factor)
        multiply(work.products, columns - 2, points[2:], PITCH, 1, kernel, filled)
        for j in range(2, columns):
            more = load(work.products, (j - 2) * LANES, LANES) * factor
            _accumulate(work.moments, v * padded + j, rescale, more)


@inline
def log_weight(work: Workspace, query: int) -> float:
    """log Σ w·K so far."""
    return math.log(work.mass[query]) - work.exponent[query] * math.log(2)


@inline
def step(work: Workspace, query: int, column: int) -> float:
    """The step so far, along one column. With an empty window there is none."""
    v, i = query // LANES, query % LANES
    if work.mass[query] == 0:
        return 0.0
    return (work.moments[v, column, i] / work.mass[query] - work.queries[v, column, i]) / UNIT


@helper
def write_results(work: Workspace, first: int, count: int, profile: int, results: Array) -> None:
    """Write the group's steps and sums, and each query's distance from the centre."""
    for q in range(count):
        for j in range(len(work.low)):
            results[first + q, j] = step(work, q, j)
        results[first + q, RADIUS] = math.sqrt(work.norms[PITCH + q]) / UNIT
        density = results[first + q, LOG_WEIGHT] = log_weight(work, q)
        if profile == FLAT:
            density = math.log(max(work.mass[q] - work.squares[q] / UNIT**2, 0.0))
        results[first + q, LOG_DENSITY] = density


@loop
def all_pairs(
    work: Workspace,
    queries: Array,
    groups: Array,
    by_column: Array,
    weights: Array,
    profile: int,
    results: Array,
) -> None:
    """Sum over every point, for the queries in each range of ``groups``."""
    size = len(weights) - COPY
    for g in range(len(groups)):
        first, count = groups[g, 0], groups[g, 1] - groups[g, 0]
        begin(work, queries, first, count)
        for start in range(0, size, BUFFER):
            filled = min(BUFFER, size - start)
            copy_points(work, 0, by_column, weights, start, filled)
            flush(work, filled, count, profile)
        write_results(work, first, count, profile, results)
