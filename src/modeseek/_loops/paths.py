"""Bookkeeping for many paths that climb together."""

from typing import NamedTuple

from .jit import Array, inline, loop
from .simd import if_less, lane, load, total

# Outcomes of a path, other than the number of its mode.
MOVING, STALLED, FOLLOWS = -1, -2, -3
BALLS = 16  # tested at a time


class Paths(NamedTuple):
    """Those still moving are kept at the front of the first three arrays."""

    positions: Array
    last_steps: Array
    names: Array  # which path each is
    outcomes: Array  # by name, as are the rest
    ends: Array
    leaders: Array  # the path that it has joined, or itself


@inline
def root(parents: Array, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@loop
def move(paths: Paths, steps: Array, step_size: float, tol: float, smooth: bool) -> None:
    """Take one step, and mark the paths that have stalled.

    With a smooth kernel mean shift never turns by more than a right angle, so a path that does has
    come down to the engine's error, and would go on oscillating.
    """
    for i in range(len(steps)):
        length = turn = 0.0
        for j in range(steps.shape[1]):
            step = steps[i, j]
            length += step * step
            turn += step * paths.last_steps[i, j]
            paths.last_steps[i, j] = step
            paths.positions[i, j] += step_size * step
        if length <= tol * tol or (smooth and turn < 0):
            paths.outcomes[paths.names[i]] = STALLED


@loop
def retire(paths: Paths, live: int, modes: Array, cells: Array, owners: Array) -> int:
    """Take out the paths that stalled, reached a known basin or met another's trail.

    ``modes`` is each one's known mode, or -1, and ``cells`` its cell of the trail, whose first
    visitor is in ``owners``. Either may be empty. It returns how many are still moving.
    """
    kept = 0
    for i in range(live):
        name = paths.names[i]
        if len(modes) and modes[i] >= 0:
            paths.outcomes[name] = modes[i]
        elif len(cells):
            leader = root(paths.leaders, owners[cells[i]])
            if leader != name:
                paths.leaders[name], paths.outcomes[name] = leader, FOLLOWS
        if paths.outcomes[name] == MOVING:
            paths.names[kept] = name
            for j in range(paths.positions.shape[1]):
                paths.positions[kept, j] = paths.positions[i, j]
                paths.last_steps[kept, j] = paths.last_steps[i, j]
            kept += 1
        else:
            for j in range(paths.positions.shape[1]):
                paths.ends[name, j] = paths.positions[i, j]
    return kept


@loop
def capture(positions: Array, centres: Array, radii: Array, names: Array, found: Array) -> None:
    """The name of a ball that holds each position, or -1.

    ``centres`` is [column, ball]. The balls are padded with radius 0 to a multiple of ``BALLS``.
    """
    for i in range(len(positions)):
        found[i] = -1
        for ball in range(0, len(radii), BALLS):
            radius = load(radii, ball, BALLS)
            room = radius * radius
            for j in range(positions.shape[1]):
                offset = load(centres, j * len(radii) + ball, BALLS) - positions[i, j]
                room -= offset * offset
            if total(if_less(0.0, room, 1.0, 0.0)):
                for k in range(BALLS):
                    found[i] = names[ball + k] if lane(room, k) > 0 else found[i]
                break
