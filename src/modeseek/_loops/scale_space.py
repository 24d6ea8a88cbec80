"""Whole Gaussian climbs, one path at a time, for following modes from one bandwidth to the next.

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
from .simd import aligned, any_less, item, like, load, store, total, zeros
from .sums import UNIT
from .tree import Nodes, square_to_box

_LEFT_OUT = 0.01  # All points out of reach add up to less than this share of the density.
_MARGIN = 1.0  # bandwidths that a path may move before the points are copied again
_STALL = 1e-4  # bandwidths. Along a ridge, a path moves hardly faster.
_LONGEST_JUMP = 0.25  # bandwidths
_STRAIGHT = 0.99  # the least cosine between two steps that allows one
_MOST_STEPS = 300
_FAR = 1e15  # Squares stay finite in float32.


class Points(NamedTuple):
    """In a tree's order, with ``WIDE`` more for padding."""

    nodes: Nodes
    by_column: Array
    shares: Array  # of the total weight


class Window(NamedTuple):
    origin: Array
    points: Array  # [column, slot]
    shares: Array
    position: Array  # of the path
    moments: Array  # [column, lane]
    steps: Array  # [2, column]: this one and the last
    stack: Array


def window(points: Points) -> Window:
    columns, slots = points.by_column.shape
    return Window(
        np.empty(columns),
        np.empty((columns, slots), np.float32),
        np.empty(slots, np.float32),
        np.empty(columns, np.float32),
        aligned((columns, WIDE), np.float32),
        np.empty((2, columns)),
        np.empty(len(points.nodes.child) + 1, np.intp),
    )


@inline
def _copy_nearby(
    points: Points, paths: Array, path: int, bandwidth: float, density: float, work: Window
) -> int:
    """Fill the window around a path whose density is at least this. Return the count."""
    nodes, (columns, slots) = points.nodes, points.by_column.shape
    reach = math.sqrt(-2 * math.log(_LEFT_OUT * density)) + _MARGIN
    for j in range(columns):
        work.origin[j] = paths[path, j]
    count, depth, work.stack[0] = 0, 1, 0
    while depth:
        depth -= 1
        node = item(work.stack, depth)
        if square_to_box(nodes, node, paths, path) > (reach * bandwidth) ** 2:
            continue
        child = item(nodes.child, node)
        if child:
            work.stack[depth], work.stack[depth + 1] = child, child + 1
            depth += 2
            continue
        last = item(nodes.ranges, 2 * node + 1)
        for first in range(item(nodes.ranges, 2 * node), last, WIDE):
            squares = zeros(work.points, WIDE)
            for j in range(columns):
                exact = load(points.by_column, j * slots + first, WIDE) - item(work.origin, j)
                offsets = like(squares, maximum(minimum(exact * (UNIT / bandwidth), _FAR), -_FAR))
                store(work.points, j * slots + count, offsets)
                squares += offsets * offsets
            if any_less(squares, (reach * UNIT) ** 2):
                store(work.shares, count, load(points.shares, first, WIDE))
                count += min(last - first, WIDE)
    store(work.shares, count, zeros(work.shares, WIDE))
    for j in range(columns):
        store(work.points, j * slots + count, zeros(work.points, WIDE))
    return count


@inline
def _step(work: Window, count: int) -> float:
    """Put the step from ``work.position``, in bandwidths, into ``work.steps``. Return Σ w·K."""
    (columns, slots), mass = work.points.shape, zeros(work.points, WIDE)
    for j in range(columns):
        store(work.moments, j * WIDE, mass)
    for first in range(0, count, WIDE):
        exponent = zeros(work.points, WIDE)
        for j in range(columns):
            offsets = load(work.points, j * slots + first, WIDE) - item(work.position, j)
            exponent -= offsets * offsets
        kernel = exp2_over_factor(exponent) * load(work.shares, first, WIDE)
        mass += kernel
        for j in range(columns):
            more = kernel * load(work.points, j * slots + first, WIDE)
            store(work.moments, j * WIDE, load(work.moments, j * WIDE, WIDE) + more)
    weight = total(mass)
    for j in range(columns):
        mean = total(load(work.moments, j * WIDE, WIDE)) / weight
        work.steps[0, j] = (mean - work.position[j]) / UNIT
    return weight * EXP2_FACTOR


@inline
def _along_sphere(paths: Array, path: int, bandwidth: float, radius: float, steps: Array) -> None:
    """Change the step to one that ends on the sphere."""
    square = 0.0
    for j in range(paths.shape[1]):
        square += (paths[path, j] + bandwidth * steps[0, j]) ** 2
    stretch = radius / math.sqrt(square) if square > (1e-6 * radius) ** 2 else 1.0
    for j in range(paths.shape[1]):
        steps[0, j] = steps[0, j] * stretch + paths[path, j] * ((stretch - 1) / bandwidth)


@loop
def climb(
    points: Points, bandwidth: float, radius: float, work: Window, paths: Array, density: Array
) -> None:
    """Move each row of ``paths`` to its mode. ``radius`` is the points' sphere's, or 0.

    ``density`` is Σ w·K / Σ w. It comes as a lower bound at each start, and ends as the mode's.
    """
    columns = paths.shape[1]
    for path in range(len(paths)):
        count, moved = 0, math.inf
        for j in range(columns):
            work.steps[1, j] = 0.0
        for _ in range(_MOST_STEPS):
            if moved > _MARGIN**2:
                count = _copy_nearby(points, paths, path, bandwidth, density[path], work)
            for j in range(columns):
                work.position[j] = (paths[path, j] - work.origin[j]) * (UNIT / bandwidth)
            density[path] = _step(work, count)
            if radius:
                _along_sphere(paths, path, bandwidth, radius, work.steps)
            square = last = turn = moved = 0.0
            for j in range(columns):
                step, before = work.steps[0, j], work.steps[1, j]
                square, last, turn = square + step**2, last + before**2, turn + step * before
            factor = 1.0
            if turn > 0 and turn**2 > _STRAIGHT**2 * square * last:  # Sum the geometric series.
                most = _LONGEST_JUMP / math.sqrt(square)
                factor = max(last / max(last - turn, last / most), 1.0)
            for j in range(columns):
                work.steps[1, j] = work.steps[0, j] if factor == 1 else 0.0
                paths[path, j] += factor * bandwidth * work.steps[0, j]
                moved += ((paths[path, j] - work.origin[j]) / bandwidth) ** 2
            if square <= _STALL**2:
                break
