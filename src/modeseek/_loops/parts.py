"""Groups of rows that lie farther apart than the kernel reaches."""

import math
from typing import NamedTuple

from .._types import Array
from .elementary import maximum
from .jit import helper, inline, loop
from .neighbours import WIDE, distances
from .simd import any_less, if_less, item, lane, load, zeros
from .union_find import root

_EFFORT = 100_000_000  # multiplications after which a loop returns, for Ctrl-C
_MOST_STEPS = 200
_CONTRACTION = 0.9  # A part must be proven to contract this fast; 1 would do for a single mode.


class Balls(NamedTuple):
    centres: Array  # [ball, column]
    centres_by_column: Array
    radii: Array
    reaches: Array  # beyond its edge, in which its rows' kernels count
    edges: Array  # of each ball's range of ``rows_by_column``
    rows_by_column: Array


@inline
def _join(parents: Array, a: int, b: int) -> None:
    a, b = root(parents, a), root(parents, b)
    parents[max(a, b)] = min(a, b)


@loop
def join_pairs(first: Array, second: Array, parents: Array) -> None:
    """Join the sets of each pair, and then point every member at its set's least."""
    for i in range(len(first)):
        _join(parents, first[i], second[i])
    for i in range(len(parents)):
        parents[i] = root(parents, i)


@loop
def sort_by_id(ids: Array, next_place: Array, order: Array) -> None:
    """A counting sort. ``next_place`` is given where each id's range starts."""
    for i in range(len(ids)):
        order[next_place[ids[i]]] = i
        next_place[ids[i]] += 1


@inline
def _leader_within(points: Array, i: int, leaders: Array, count: int, square: float) -> int:
    for first in range(0, count, WIDE):
        room = zeros(leaders, WIDE) - square
        for j in range(points.shape[1]):
            offset = load(leaders, j * leaders.shape[1] + first, WIDE) - points[i, j]
            room += offset * offset
            if j % 8 == 7 and not any_less(room, 0.0):  # A few columns rule most leaders out.
                break
        if any_less(room, 0.0):
            for k in range(WIDE):
                if lane(room, k) < 0:
                    return first + k
    return -1


@loop
def cover(
    points: Array, start: int, radius: float, leaders: Array, count: int, ids: Array
) -> tuple[int, int]:
    """Give each point the first leader within the radius, or make it a leader.

    ``leaders`` is [column, leader], padded with far points. It returns the next point and the
    number of leaders, early if they fill the array.
    """
    effort = 0
    for i in range(start, len(points)):
        if effort > _EFFORT or count + WIDE >= leaders.shape[1]:
            return i, count
        effort += count
        ids[i] = _leader_within(points, i, leaders, count, radius * radius)
        if ids[i] < 0:
            for j in range(points.shape[1]):
                leaders[j, count] = points[i, j]
            ids[i] = count
            count += 1
    return len(points), count


@helper
def _extent(balls: Balls, ball: int, other: int, counting: Array) -> float:
    """How far a ball's rows reach towards another's centre, times the centres' distance."""
    table, last = balls.rows_by_column, balls.edges[ball + 1]
    most = zeros(table, WIDE)
    for first in range(balls.edges[ball], last, WIDE):
        along = zeros(table, WIDE)
        for j in range(len(table)):
            own = balls.centres[ball, j]
            offset = load(table, j * table.shape[1] + first, WIDE) - own
            along += offset * (balls.centres[other, j] - own)
        most = maximum(most, if_less(load(counting, 0, WIDE), last - first, along, 0.0))
    extent = 0.0
    for k in range(WIDE):
        extent = max(extent, lane(most, k))
    return extent


@loop
def link_balls(balls: Balls, start: int, counting: Array, parents: Array) -> int:
    """Join the balls that have no slab between them as wide as their reach. Return the next."""
    effort, count = 0, len(balls.centres)
    for a in range(start, count):
        if effort > _EFFORT:
            return a
        effort += a * balls.centres.shape[1]
        for first in range(0, a, WIDE):
            squares = distances(balls.centres, a, balls.centres_by_column, first)
            reach = maximum(load(balls.reaches, first, WIDE), balls.reaches[a])
            limit = reach + load(balls.radii, first, WIDE) + balls.radii[a]
            if not any_less(squares - limit * limit, 0.0):
                continue
            for b in range(first, min(first + WIDE, a)):
                apart = math.sqrt(lane(squares, b - first))
                room = apart - lane(reach, b - first)
                if room >= balls.radii[a] + balls.radii[b] or root(parents, a) == root(parents, b):
                    continue
                if room > 0:
                    effort += (balls.edges[a + 1] - balls.edges[a]) * balls.centres.shape[1]
                    room -= _extent(balls, a, b, counting) / apart
                if 0 < room < balls.radii[b]:
                    room -= _extent(balls, b, a, counting) / apart
                if room <= 0:
                    _join(parents, a, b)
    return count


@inline
def _square(points: Array, i: int, centres: Array, part: int) -> float:
    square = 0.0
    for j in range(points.shape[1]):
        square += (points[i, j] - centres[part, j]) ** 2
    return square


@loop
def measure(
    points: Array, weights: Array, edges: Array, centres: Array, radii: Array, masses: Array
) -> None:
    """Each range's centroid, the radius around it and its weight; ``centres`` must be zeros."""
    for part in range(len(centres)):
        first, last, mass, square = edges[part], edges[part + 1], 0.0, 0.0
        for i in range(first, last):
            weight = item(weights, i) if len(weights) else 1.0
            mass += weight
            for j in range(points.shape[1]):
                centres[part, j] += weight * (points[i, j] - points[first, j])
        for j in range(points.shape[1]):
            centres[part, j] = points[first, j] + (centres[part, j] / mass if mass else 0.0)
        for i in range(first, last):
            square = max(square, _square(points, i, centres, part))
        radii[part], masses[part] = math.sqrt(square), mass


@loop
def single_modes(
    points: Array,
    weights: Array,
    edges: Array,
    parts: Array,
    radii: Array,
    tol: float,
    step: Array,
    modes: Array,
    sums: Array,
) -> None:
    """Climb from the centroid, in ``modes``, of each part that is proven to have one mode.

    ``sums`` gets Σ w·K there, and 0 for the other parts. See ``docs/error-bounds.md``.
    """
    for part in parts:
        for n_steps in range(_MOST_STEPS):
            mass = tilted = length = 0.0
            for j in range(len(step)):
                step[j] = 0.0
            for i in range(edges[part], edges[part + 1]):
                square = _square(points, i, modes, part)
                kernel = (item(weights, i) if len(weights) else 1.0) * math.exp(-0.5 * square)
                mass += kernel
                for j in range(len(step)):
                    step[j] += kernel * (points[i, j] - modes[part, j])
                if n_steps == 0:
                    tilted += kernel * square * math.exp(radii[part] * math.sqrt(square))
            for j in range(len(step)):
                length += (step[j] / mass) ** 2
            length = math.sqrt(length)
            if not tilted * math.exp(radii[part] * length) < _CONTRACTION * mass:
                break
            for j in range(len(step)):
                modes[part, j] += step[j] / mass
            sums[part] = mass
            if length <= tol:
                break
