"""Stepping one batch of paths until each has stopped."""

from typing import NamedTuple

import numpy as np

from ..._loops import lattice_climb, paths
from ..._support.arrays import static_n_features
from ..._types import Array, Progress
from ..operator import MeanShiftOperator
from ..settings import Settings
from . import shared_paths
from .basin_map import MapLevel
from .votes import MOST_VOTERS, WAYPOINT_STEPS, VotingPaths

_NONE = np.empty(0, np.int32)
_NO_BASINS = _NONE, paths.Visits(0.0, np.empty(0, np.uint64), _NONE)
# With a cheap engine the first steps are not shared: a look-up costs as much as a step, and seldom
# succeeds.
_UNSHARED_CHEAP_STEPS = 10
_VISITS_PER_PATH = 16  # if every step is shared
_PLAIN_MAX_ITER = 100  # no extrapolation at or below this ``max_iter``
_NEVER = np.iinfo(np.int64).max
_STEPS_PER_CALL = 64  # of a compiled climb, for Ctrl-C


class Batch(NamedTuple):
    paths: paths.Paths
    n_moving: int  # paths that had not stopped at ``max_iter``
    n_steps: int
    waypoints: list[
        Array
    ]  # of the first paths, as ``VotingPaths`` takes them, if there were voters


def advance_paths(
    operator: MeanShiftOperator,
    settings: Settings,
    starts: Array,
    known: MapLevel | None,
    voters: VotingPaths | None,
    progress: Progress,
) -> Batch:
    """A path stops early in a ``known`` cell or by a vote. This is thread-safe."""
    state, width, count = paths.start(starts), static_n_features(starts), len(starts)
    rule = _rule(operator, settings, starts)
    visited = shared_paths.no_visits(
        shared_paths.cells_per_bandwidth(settings, starts.shape[1]),
        count if rule.share_from else _VISITS_PER_PATH * count,
    )
    basins = _NO_BASINS
    if known:
        slots, keys = known.cells.table
        basins = slots, paths.Visits(known.cells.scale, keys, known.modes)

    n_moving, n_taken, waypoints = count, 0, []
    while n_moving and n_taken < settings.max_iter:
        taken_before = n_taken
        if operator.radius is None and (field := operator.engine.field()):
            scratch = np.empty_like(starts[:n_moving]), np.empty(n_moving)
            most = min(n_taken + _STEPS_PER_CALL, settings.max_iter)
            n_moving, n_taken = lattice_climb.climb(
                field, state, *scratch, width, n_taken, most, rule, *basins, visited
            )
        if n_taken == taken_before:  # There is no lattice, or a path has left it.
            positions = state.positions[:n_moving]
            steps = np.ascontiguousarray(operator.steps(positions))
            voted, n_taken = _NONE, n_taken + 1
            if voters:
                voted = voters.modes(n_taken, positions + rule.step_size * steps, settings.threads)
            n_moving = paths.advance(
                state, steps, width, taken_before, rule, voted, *basins, visited
            )
            if voters and (n_taken in WAYPOINT_STEPS or not n_moving):
                waypoints.append(state.ends[:MOST_VOTERS].copy())
        progress(1 - n_moving / count)
    return Batch(state, n_moving, n_taken, waypoints)


def _rule(operator: MeanShiftOperator, settings: Settings, starts: Array) -> paths.StepRule:
    share_from = 0 if operator.config._steps_are_expensive else _UNSHARED_CHEAP_STEPS
    return paths.StepRule(
        step_size=float(settings.step_size),
        tol=float(settings.stall_length(starts)),
        differentiable=settings.kernel.differentiable,
        extrapolate=settings.uses("extrapolation")
        and settings.step_size <= 1
        and settings.max_iter > _PLAIN_MAX_ITER,
        share_from=share_from if settings.uses("shared_paths") else _NEVER,
    )
