"""Whole Gaussian climbs, one path at a time, for the bandwidth sweep and for small tables.

The points within reach of a path are copied once, in float32 and relative to it, and serve for
all its steps until it has moved away.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .elementary import EXP2_FACTOR, exp2_over_factor, maximum, minimum
from .jit import inline, loop
from .neighbours import WIDE
from .simd import aligned, any_less, item, like, load, on_stack, put, store, total, zeros
from .sums import UNIT
from .tree import Nodes, square_to_box

_LEFT_OUT = 0.01  # All points out of reach add up to less than this share of the density.
_MARGIN = 1.0  # bandwidths that a path may move before the points are copied again
_STALL = 1e-4  # bandwidths. Along a ridge, a path moves hardly faster.
_LONGEST_JUMP = 0.25  # bandwidths
_STRAIGHT = 0.99  # the least cosine between two steps that allows one
_LANES_OF_3_COLUMNS = 2 * 3 * WIDE
_FAR = 1e15  # Squares stay finite in float32.


class FlatWindow(NamedTuple):
    points: Array  # [column, slot], and in one more row their shares of the weight
    lanes: Array  # [column, lane]: Σ w·K·x; and below them, the path's position in every lane
    state: Array  # [3, column]: the window's origin, this step and the last


def padded_table(points: Array, shares: Array) -> Array:
    """The points by column, and in a last row their shares of the weight."""
    table = np.zeros((points.shape[1] + 1, len(points) + 2 * WIDE))
    table[:-1, : len(points)], table[-1, : len(points)] = points.T, shares
    return table


def window(table: Array) -> FlatWindow:
    columns = len(table) - 1
    lanes = aligned((2 * columns, WIDE), np.float32)
    return FlatWindow(np.empty(table.shape, np.float32), lanes, np.zeros((3, columns)))


@inline
def _copy_range(
    table: Array,
    columns: int,
    span: tuple[int, int],
    scale: float,
    reach: float,
    work: FlatWindow,
    count: int,
) -> int:
    """Append these points to the window, but no vector that is all out of reach."""
    (first, last), slots = span, table.shape[1]
    for start in range(first, last, WIDE):
        squares = zeros(work.points, WIDE)
        for j in range(columns):
            exact = (load(table, j * slots + start, WIDE) - item(work.state, j)) * scale
            offsets = maximum(minimum(like(squares, exact), _FAR), -_FAR)
            store(work.points, j * slots + count, offsets)
            squares += offsets * offsets
        if any_less(squares, reach * reach * UNIT**2):
            store(work.points, columns * slots + count, load(table, columns * slots + start, WIDE))
            count += min(last - start, WIDE)
    return count


@inline
def _copy_from_tree(
    table: Array,
    columns: int,
    tree: tuple[Nodes, Array],
    scale: float,
    reach: float,
    work: FlatWindow,
) -> int:
    nodes, stack = tree
    count, depth, stack[0] = len(table) * 0, 1, 0
    while depth:
        depth -= 1
        node = item(stack, depth)
        if square_to_box(nodes, node, work.state, count * 0) > (reach * UNIT / scale) ** 2:
            continue
        child = item(nodes.child, node)
        if child:
            stack[depth], stack[depth + 1] = child, child + 1
            depth += 2
        else:
            span = item(nodes.ranges, 2 * node), item(nodes.ranges, 2 * node + 1)
            count = _copy_range(table, columns, span, scale, reach, work, count)
    return count


@inline
def _along_sphere(paths: Array, path: int, bandwidth: float, radius: float, step: Array) -> None:
    """Change the step to one that ends on the sphere."""
    square = 0.0
    for j in range(paths.shape[1]):
        square += (paths[path, j] + bandwidth * step[j]) ** 2
    stretch = radius / math.sqrt(square) if square > (1e-6 * radius) ** 2 else 1.0
    for j in range(paths.shape[1]):
        step[j] = step[j] * stretch + paths[path, j] * ((stretch - 1) / bandwidth)


@inline
def _step(points: Array, columns: int, count: int, lanes: Array) -> float:
    """Add up the moments in ``lanes``, and return Σ w·K in the same scale."""
    slots, mass = points.shape[1], zeros(points, WIDE)
    for first in range(0, count, WIDE):
        exponent = zeros(points, WIDE)
        for j in range(columns):
            position = load(lanes, (columns + j) * WIDE, WIDE)
            offsets = load(points, j * slots + first, WIDE) - position
            exponent -= offsets * offsets
        kernel = exp2_over_factor(exponent) * load(points, columns * slots + first, WIDE)
        mass += kernel
        for j in range(columns):
            more = kernel * load(points, j * slots + first, WIDE)
            store(lanes, j * WIDE, load(lanes, j * WIDE, WIDE) + more)
    return total(mass)


@loop
def climb(
    table: Array,
    static_n_features: tuple[int, ...],
    tree: tuple[Nodes, Array] | None,
    bandwidth: float,
    radius: float | None,
    n_steps: int,
    work: FlatWindow,
    paths: Array,
    density: Array,
) -> None:
    """Move each row of ``paths`` to its mode, or by ``n_steps`` steps.

    ``table`` is laid out like the window's points, and padded. ``tree`` is their nodes with room
    for a stack, and ``radius`` is their sphere's. ``density`` is Σ w·K / Σ w. It comes as a lower
    bound at each start, and ends as that before the last step.
    """
    (points, lanes, state), columns, scale = work, paths.shape[1], UNIT / bandwidth
    if len(static_n_features) <= 3:
        lanes, columns = on_stack(lanes, _LANES_OF_3_COLUMNS), len(static_n_features)
    zero, origin, step, last_step = zeros(points, WIDE), state[0], state[1], state[2]
    for path in range(len(paths)):
        count, moved, last = path * 0, math.inf, 0.0
        for _ in range(n_steps):
            if moved > _MARGIN * _MARGIN:
                reach = math.sqrt(-2 * math.log(_LEFT_OUT * item(density, path))) + _MARGIN
                for j in range(columns):
                    put(origin, j, item(paths, path * columns + j))
                if tree is None:
                    span = path * 0, table.shape[1] - 2 * WIDE
                    count = _copy_range(table, columns, span, scale, reach, work, path * 0)
                else:
                    count = _copy_from_tree(table, columns, tree, scale, reach, work)
                for j in range(columns + 1):
                    store(points, j * points.shape[1] + count, zero)
            for j in range(columns):
                position = (item(paths, path * columns + j) - item(origin, j)) * scale
                store(lanes, j * WIDE, zero)
                store(lanes, (columns + j) * WIDE, zero + position)
            mass = _step(points, columns, count, lanes)
            put(density, path, mass * EXP2_FACTOR)
            for j in range(columns):
                mean = total(load(lanes, j * WIDE, WIDE)) / mass
                put(step, j, (mean - item(lanes, (columns + j) * WIDE)) / UNIT)
            if radius is not None:
                _along_sphere(paths, path, bandwidth, radius, step)
            square = turn = moved = 0.0
            for j in range(columns):
                square += item(step, j) * item(step, j)
                turn += item(step, j) * item(last_step, j)
            factor, is_straight = 1.0, last > 0 and turn > _STRAIGHT * math.sqrt(square * last)
            if is_straight:  # Sum the geometric series.
                most = _LONGEST_JUMP / math.sqrt(square)
                factor = max(last / max(last - turn, last / most), 1.0)
            last = square if factor == 1 else 0.0
            for j in range(columns):
                position = item(paths, path * columns + j) + factor * bandwidth * item(step, j)
                put(paths, path * columns + j, position)
                put(last_step, j, item(step, j))
                offset = (position - item(origin, j)) / bandwidth
                moved += offset * offset
            if square <= _STALL * _STALL:
                break
