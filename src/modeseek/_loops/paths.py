"""Bookkeeping for many paths that climb together."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .jit import loop
from .neighbours import WIDE, distances
from .simd import any_less, if_less, lane, load, store
from .union_find import root

# Outcomes of a path, other than the number of its mode.
MOVING, STALLED, FOLLOWS = -1, -2, -3
_MOST_STEPS = 5.0  # that extrapolation takes at once; more would be unstable
_LONGEST = 0.1  # bandwidths that it may cover
_STRAIGHT = 0.995  # the least cosine between two steps that allows it


class Paths(NamedTuple):
    """Those still moving are kept at the front of the first three arrays."""

    positions: Array
    last_steps: Array
    ids: Array  # which path each is
    outcomes: Array  # by id, as are the rest
    ends: Array
    leaders: Array  # the path that it has joined, or itself


def start(positions: Array) -> Paths:
    ids = np.arange(len(positions), dtype=np.int32)
    outcomes = np.full(len(positions), MOVING, np.int32)
    last_steps, ends = np.zeros_like(positions), np.empty_like(positions)
    return Paths(positions.copy(), last_steps, ids, outcomes, ends, leaders=ids.copy())


@loop
def move(
    paths: Paths,
    steps: Array,
    step_size: float,
    tol: float,
    differentiable: bool,
    extrapolate: bool,
) -> None:
    """Take one step, and mark the paths that have stalled.

    With a differentiable kernel mean shift never turns by more than a right angle, so a path that
    does has come down to the engine's error, and would go on oscillating.

    With ``extrapolate``, a path that creeps in a straight line takes several steps in one, though
    not past the sum of their geometric series. A plain step in between damps what that excites.
    """
    for i in range(len(steps)):
        square = last = turn = 0.0
        for j in range(steps.shape[1]):
            step, before = steps[i, j], paths.last_steps[i, j]
            square, last, turn = square + step * step, last + before * before, turn + step * before
        factor = step_size
        if extrapolate:
            series = last / max(last - turn, last / _MOST_STEPS)
            many = max(min(series, _LONGEST / math.sqrt(square)), 1.0)
            factor *= many if turn * turn > _STRAIGHT**2 * square * last and turn > 0 else 1.0
        for j in range(steps.shape[1]):
            # What follows extrapolation may turn back, and is no guide to the next one.
            paths.last_steps[i, j] = steps[i, j] if factor == step_size else 0.0
            paths.positions[i, j] += factor * steps[i, j]
        if square <= tol * tol or (differentiable and turn < 0):
            paths.outcomes[paths.ids[i]] = STALLED


@loop
def retire(paths: Paths, n_moving: int, modes: Array, cells: Array, first_visitors: Array) -> int:
    """Take out the paths that stalled, reached a known basin or came where another had been.

    ``modes`` is each one's known mode, or -1, and ``cells`` its visited cell, whose first
    visitor is in ``first_visitors``. Either may be empty. It returns how many are still moving.
    """
    kept = 0
    for i in range(n_moving):
        path = paths.ids[i]
        if len(modes) and modes[i] >= 0:
            paths.outcomes[path] = modes[i]
        elif len(cells):
            leader = root(paths.leaders, first_visitors[cells[i]])
            if leader != path:
                paths.leaders[path], paths.outcomes[path] = leader, FOLLOWS
        if paths.outcomes[path] == MOVING:
            paths.ids[kept] = path
            for j in range(paths.positions.shape[1]):
                paths.positions[kept, j] = paths.positions[i, j]
                paths.last_steps[kept, j] = paths.last_steps[i, j]
            kept += 1
        else:
            for j in range(paths.positions.shape[1]):
                paths.ends[path, j] = paths.positions[i, j]
    return kept


@loop
def survey(
    positions: Array,
    groups: Array,
    centres: Array,
    wanted: Array,
    counts: Array,
    squares: Array,
    nearest: Array,
) -> None:
    """For each centre, count the positions in its group and add up their squared distances, and
    find the least squared distance of any other."""
    for i in range(len(positions)):
        for first in range(0, len(wanted), WIDE):
            square = distances(positions, i, centres, first)
            apart = load(wanted, first, WIDE) - groups[i]
            own = if_less(apart * apart, 0.5, 1.0, 0.0)
            store(counts, first, load(counts, first, WIDE) + own)
            store(squares, first, load(squares, first, WIDE) + own * square)
            least = load(nearest, first, WIDE)
            store(nearest, first, if_less(own, 0.5, if_less(square, least, square, least), least))


@loop
def capture(positions: Array, centres: Array, radii: Array, modes: Array, found: Array) -> None:
    """The mode of a ball that holds each position, or -1.

    ``centres`` is [column, ball]. The balls are padded with radius 0 to a multiple of ``WIDE``.
    """
    for i in range(len(positions)):
        found[i] = -1
        for ball in range(0, len(radii), WIDE):
            radius = load(radii, ball, WIDE)
            room = radius * radius - distances(positions, i, centres, ball)
            if any_less(0.0 - room, 0.0):
                for k in range(WIDE):
                    found[i] = modes[ball + k] if lane(room, k) > 0 else found[i]
                break
