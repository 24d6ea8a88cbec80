"""Bookkeeping for many paths that climb together."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .hashing import probe, row_key
from .jit import loop
from .simd import item, put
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


class StepRule(NamedTuple):
    """How paths move and stop."""

    step_size: float
    tol: float
    differentiable: bool
    extrapolate: bool
    share_from: int  # the first step after which paths that meet go on as one


class Visits(NamedTuple):
    """Grid cells with a number each. Their side is ``1 / scale``."""

    scale: float
    keys: Array
    numbers: Array


def start(positions: Array) -> Paths:
    ids = np.arange(len(positions), dtype=np.int32)
    outcomes = np.full(len(positions), MOVING, np.int32)
    last_steps, ends = np.zeros_like(positions), np.empty_like(positions)
    return Paths(positions.copy(), last_steps, ids, outcomes, ends, leaders=ids.copy())


@loop
def advance(
    paths: Paths,
    steps: Array,
    static_n_features: tuple[int, ...],
    n_taken: int,
    rule: StepRule,
    voted: Array,
    basin_slots: Array,
    basins: Visits,
    visited: Visits,
) -> int:
    """Take one step, and take out the paths that stop. Return how many still move.

    A path stops when it stalls; when ``voted``, unless that is empty, gives it a mode; when it
    enters a cell of ``basins`` that has a mode; or when it enters one that another has ``visited``.

    With a differentiable kernel mean shift never turns by more than a right angle, so a path that
    does has come down to the engine's error, and has stalled.

    With extrapolation, a path that creeps in a straight line takes several steps in one, though
    not past the sum of their geometric series. A plain step in between damps what that excites.
    """
    positions, last_steps, ids, outcomes, ends, leaders = paths
    columns = len(static_n_features) if len(static_n_features) <= 3 else steps.shape[1]
    # Short passes, as in ``lattice.interpolate``.
    extrapolate = rule.extrapolate and n_taken % 2 == 1
    for i in range(len(steps)):
        square = last = turn = 0.0
        for at in range(i * columns, (i + 1) * columns):
            step, before = item(steps, at), item(last_steps, at)
            square, last, turn = square + step * step, last + before * before, turn + step * before
        factor = rule.step_size
        if extrapolate and square < _LONGEST * _LONGEST:
            series = last / max(last - turn, last / _MOST_STEPS)
            many = max(min(series, _LONGEST / math.sqrt(square)), 1.0)
            straight = (turn > 0) & (turn * turn > _STRAIGHT * _STRAIGHT * square * last)
            factor *= many if straight else 1.0
        for at in range(i * columns, (i + 1) * columns):
            put(positions, at, item(positions, at) + factor * item(steps, at))
            # What follows extrapolation may turn back, and is no guide to the next one.
            put(last_steps, at, item(steps, at) if factor == rule.step_size else 0.0)
        stalled = (square <= rule.tol * rule.tol) | (rule.differentiable & (turn < 0))
        put(outcomes, item(ids, i), STALLED if stalled else MOVING)

    if len(basins.numbers) or len(voted):
        for i in range(len(steps)):
            mode = item(voted, i) if len(voted) else -1
            if len(basins.numbers):
                key = row_key(positions, i, static_n_features, basins.scale)
                cell = item(basin_slots, probe(basin_slots, basins.keys, key))
                mode = max(mode, basins.numbers[cell])
            outcome = item(outcomes, item(ids, i))
            put(outcomes, item(ids, i), mode if mode >= 0 else outcome)

    if n_taken >= rule.share_from:
        for i in range(len(steps)):
            path, key = item(ids, i), row_key(positions, i, static_n_features, visited.scale)
            slot = key & np.uint64(len(visited.keys) - 1)
            if item(visited.keys, slot) != key:
                put(visited.keys, slot, key)
                put(visited.numbers, slot, path)
            elif item(outcomes, path) < 0:
                leader = root(leaders, item(visited.numbers, slot))
                if leader != path:
                    put(leaders, path, leader)
                    put(outcomes, path, FOLLOWS)

    kept = 0
    for i in range(len(steps)):
        path = item(ids, i)
        put(ids, kept, path)
        for j in range(columns):
            put(ends, path * columns + j, item(positions, i * columns + j))
            put(positions, kept * columns + j, item(positions, i * columns + j))
            put(last_steps, kept * columns + j, item(last_steps, i * columns + j))
        kept += item(outcomes, path) == MOVING
    return kept
