"""Local expansions: one Taylor series answers for all the queries of a narrow, crowded node.

With u a query and y a point, both from the node's centre, K = exp(-u²/2)·exp(-y²/2)·exp(u·y). The
series of the last factor needs the points only through their moments, so each is visited once for
the whole node. The bounds are derived in ``docs/error-bounds.md``.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from . import sums
from .elementary import EXP2_FACTOR, exp2_over_factor
from .jit import helper, loop
from .simd import aligned, if_less, like, load, store, total, zeros
from .sums import BUFFER, PITCH, UNIT, Workspace
from .traversal import Points, WalkScratch, push_children
from .tree import Nodes

ORDER = 12  # even
WIDTH = 1.6  # bandwidths: the longest diagonal of a node
_LANES = 16
_CUT = 9.0  # Points farther from the centre are left out.
# Taylor's remainder over its first term, which is at most this while |u|·|y| ≤ WIDTH/2 · _CUT.
_REMAINDER = 1 / (1 - WIDTH / 2 * _CUT / (ORDER + 1)) / math.factorial(ORDER)
_ROUNDING = 512 * 2.0**-24
_DROPPED_SHARE = 1 / 600  # of the tolerance, that one node of points may take
# Entries of ``Series.errors``: Σ k·|y|^ORDER, the same times |y|, and a bound on all the terms.
_TAIL, _TAIL_MOMENT, _MAGNITUDE = range(3)


class Series(NamedTuple):
    exponents: Array  # [term, 3], with the last running fastest
    factors: Array  # [term]: one over the exponents' factorials
    moments: Array  # [term, lane]
    powers: Array  # [axis, exponent, slot], of the buffer's points; the first axis has k in it
    products: Array  # [slot]
    errors: Array  # [entry, lane]
    query_powers: Array  # [axis, exponent + 1], after a 0 that the derivatives use


@functools.cache
def _terms(columns: int) -> tuple[Array, Array]:
    """Fewer than three columns take the last axes."""
    ranges = [range(1)] * (3 - columns) + [range(ORDER + 1)] * columns
    exponents = [term for term in itertools.product(*ranges) if sum(term) <= ORDER]
    factors = [1 / math.prod(map(math.factorial, term)) for term in exponents]
    return np.array(exponents), np.array(factors)


def series(columns: int) -> Series:
    exponents, factors = _terms(columns)
    return Series(
        exponents,
        factors,
        aligned((len(factors), _LANES)),
        aligned((3, ORDER + 1, BUFFER), np.float32),
        aligned((BUFFER,), np.float32),
        aligned((3, _LANES)),
        np.zeros((3, ORDER + 2)),
    )


def fewest_queries(columns: int) -> int:
    """For which a series is cheaper than the pairs; timed in two and three columns."""
    return 32 + len(_terms(columns)[1]) // 6


@helper
def _add_buffer(work: Workspace, series: Series, filled: int) -> None:
    columns, powers = len(work.low), series.powers
    for slot in range(filled, BUFFER):
        work.weights[slot] = 0
    for p in range(0, BUFFER, _LANES):
        square = zero = zeros(powers, _LANES)
        for j in range(columns):
            y = load(work.points, j * PITCH + p, _LANES) * (1 / UNIT)
            square += y * y
        weight = if_less(square, _CUT**2, load(work.weights, p, _LANES), 0.0)
        near = if_less(square, _CUT**2, like(zero, 1 / UNIT), 0.0)
        square = if_less(square, _CUT**2, square, 0.0)
        root = exp2_over_factor(square * (-0.5 * UNIT**2)) * EXP2_FACTOR
        kernel, length = weight * root * root, square * (1 / 6) + 1.5  # at least |y|
        tail = kernel
        for _ in range(ORDER // 2):
            tail *= square
        for entry, more in enumerate((tail, tail * length, weight * root * (length + 1.0))):
            store(series.errors, entry * _LANES, load(series.errors, entry * _LANES, _LANES) + more)
        for axis in range(3):
            column = axis - (3 - columns)
            y = load(work.points, max(column, 0) * PITCH + p, _LANES) * near
            power = kernel if axis == 0 else zero + 1.0
            for exponent in range(ORDER + 1 if column >= 0 else 1):
                store(powers, (axis * (ORDER + 1) + exponent) * BUFFER + p, power)
                power *= y
    for term in range(len(series.factors)):
        a, b, c = series.exponents[term, 0], series.exponents[term, 1], series.exponents[term, 2]
        if c == 0:
            for p in range(0, BUFFER, _LANES):
                second = load(powers, (ORDER + 1 + b) * BUFFER + p, _LANES)
                store(series.products, p, load(powers, a * BUFFER + p, _LANES) * second)
        moment = zeros(powers, _LANES)
        for p in range(0, BUFFER, _LANES):
            third = load(powers, (2 * (ORDER + 1) + c) * BUFFER + p, _LANES)
            moment += load(series.products, p, _LANES) * third
        store(series.moments, term * _LANES, load(series.moments, term * _LANES, _LANES) + moment)


@helper
def _evaluate(
    work: Workspace,
    series: Series,
    query: Array,
    dropped_weight: float,
    dropped_moment: float,
    result: Array,
) -> None:
    """The coefficients and the errors' sums are in the first lanes."""
    columns, powers, square = len(query), series.query_powers, 0.0
    for axis in range(3):
        column = axis - (3 - columns)
        u = query[column] - sums.centre(work, column) if column >= 0 else 0.0
        square += u * u
        powers[axis, 1] = 1.0
        for exponent in range(1, ORDER + 1):
            powers[axis, exponent + 1] = powers[axis, exponent] * u
    value = along_a = along_b = along_c = 0.0
    for term in range(len(series.factors)):
        a, b, c = series.exponents[term, 0], series.exponents[term, 1], series.exponents[term, 2]
        x, y, z = powers[0, a + 1], powers[1, b + 1], powers[2, c + 1]
        coefficient = series.moments[term, 0]
        value += coefficient * x * y * z
        along_a += coefficient * a * powers[0, a] * y * z
        along_b += coefficient * b * x * powers[1, b] * z
        along_c += coefficient * c * x * y * powers[2, c]
    value = max(value, 1e-300)
    for axis, slope in enumerate((along_a, along_b, along_c)):
        if axis >= 3 - columns:
            result[axis - (3 - columns)] = slope / value - powers[axis, 2]
    radius, errors = math.sqrt(square), series.errors
    remainder = _REMAINDER * square ** (ORDER // 2)
    rounding = _ROUNDING * math.exp(square) * errors[_MAGNITUDE, 0]
    weight_error = remainder * errors[_TAIL, 0] + rounding
    moment_error = remainder * errors[_TAIL_MOMENT, 0] + rounding + radius * weight_error
    density = value * math.exp(-0.5 * square)
    result[sums.LOG_WEIGHT] = result[sums.LOG_DENSITY] = math.log(density)
    result[sums.WEIGHT_ERROR] = weight_error / value + dropped_weight / density
    result[sums.MOMENT_ERROR] = moment_error / value + dropped_moment / density
    result[sums.RADIUS] = radius


@loop
def expand(
    work: Workspace,
    scratch: WalkScratch,
    series: Series,
    queries: Array,
    groups: Array,
    boxes: Array,
    nodes: Nodes,
    points: Points,
    tolerance: float,
    results: Array,
) -> None:
    """As ``traversal.traverse``, for groups no wider than ``WIDTH``, in float32."""
    for g in range(len(groups)):
        for j in range(len(work.low)):
            work.low[j], work.high[j] = boxes[g, 0, j], boxes[g, 1, j]
        for term in range(len(series.factors)):
            store(series.moments, term * _LANES, zeros(series.moments, _LANES))
        for entry in range(len(series.errors)):
            store(series.errors, entry * _LANES, zeros(series.errors, _LANES))
        dropped_weight = points.mass[0] * math.exp(-0.5 * (_CUT - WIDTH / 2) ** 2)
        dropped_moment = dropped_weight * _CUT
        scratch.stack[0], scratch.distances[0, 0] = 0, 0.0
        depth, filled, allowed = 1, g * 0, 0.0
        while depth:
            depth -= 1
            node, near = scratch.stack[depth], scratch.distances[depth, 0]
            most = points.mass[node] * math.exp(-0.5 * near)
            pull = most * math.sqrt(max(1.0, near))
            if pull <= allowed:
                dropped_weight, dropped_moment = dropped_weight + most, dropped_moment + pull
            elif nodes.child[node]:
                push_children(work, nodes, scratch, depth, nodes.child[node])
                depth += 2
            else:
                start, size = nodes.ranges[node, 0], nodes.ranges[node, 1] - nodes.ranges[node, 0]
                while size:
                    count = min(size, BUFFER - filled)
                    sums.copy_points(work, filled, points.by_column, points.weights, start, count)
                    start, size, filled = start + count, size - count, filled + count
                    if filled == BUFFER:
                        _add_buffer(work, series, filled)
                        centre_density = total(load(series.moments, 0, _LANES))
                        filled, allowed = 0, _DROPPED_SHARE * tolerance * centre_density
        _add_buffer(work, series, filled)
        for term in range(len(series.factors)):
            moment = total(load(series.moments, term * _LANES, _LANES))
            series.moments[term, 0] = moment * series.factors[term]
        for entry in range(len(series.errors)):
            series.errors[entry, 0] = total(load(series.errors, entry * _LANES, _LANES))
        for q in range(groups[g, 0], groups[g, 1]):
            _evaluate(work, series, queries[q], dropped_weight, dropped_moment, results[q])
