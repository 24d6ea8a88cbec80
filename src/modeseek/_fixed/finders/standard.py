"""Standard (non-blurring) mean shift: every row climbs the same, fixed density."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._core.remembered import RememberedRows
from ..._core.transform import Transform
from ..._spatial.duplicates import collapse, has_many_copies
from ..._support.arrays import lengths
from ..._support.devices import OWN_LOOPS
from ..._support.tallies import tally, translate
from ..._types import Array, Progress, State
from ...engines._choose import choose
from ..climbing.all_rows import climb_rows, expected_steps
from ..climbing.basin_map import BasinMap
from ..climbing.climber import Climber
from ..climbing.found_modes import FoundModes
from ..climbing.refine import refine_modes
from ..mode_finder import ModeFinder
from ..mode_set import ModeAssigner, ModeSet
from ..operator import MeanShiftOperator
from ..parts.climb import FEWEST_ROWS, climb_in_parts
from ..settings import Settings


class StandardMeanShift(ModeFinder):
    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        settings, threads = self.settings, self.settings.threads
        row_points = None  # which distinct point each row is, if copies are collapsed
        if has_many_copies(points):
            points, weights, row_points = collapse(points, weights, threads)
        problem = replace(settings.problem(transform, points, weights), labels_all_points=True)
        plan = choose(settings.algorithm, problem, expected_steps(points))
        operator = MeanShiftOperator(problem, plan.config, transform.radius)
        in_parts = None
        if _parts_may_pay(operator, settings):
            in_parts = climb_in_parts(operator, settings, progress)
        if in_parts:
            found, point_modes, algorithm, n_iter = in_parts
            basins, remembered = BasinMap(), RememberedRows.of(points, point_modes)
            converged = found.converged[point_modes].all()
        else:
            operator, algorithm = replace(operator, prepared=plan.prepare()), plan.config._name
            found, point_modes, basins, start_keys, start_modes, n_iter = climb_rows(
                operator, settings, points, progress
            )
            remembered = RememberedRows(start_keys, start_modes)
            converged = found.converged[start_modes].all()
        modes = ModeSet(
            positions=found.positions,
            scores=found.log_density,
            weights=tally(point_modes, weights, len(found), threads),
            assigner=StandardAssigner(operator, settings, found, basins),
            remembered=remembered,
            algorithm=algorithm,
            n_iter=n_iter,
            converged=bool(converged),
        )
        if row_points is None:
            return modes, point_modes
        return modes, translate(row_points, point_modes, threads, out=row_points)


def _parts_may_pay(operator: MeanShiftOperator, settings: Settings) -> bool:
    """Whether to split into parts. The sparse lattice gains only on geographic data, where a map
    projection for each part saves it a dimension."""
    config, on_earth = operator.config, settings.metric.is_geographic and operator.radius
    return (
        settings.uses("independent_parts")
        and len(operator.problem.points) >= FEWEST_ROWS
        and bool(config._steps_are_expensive or on_earth)
        and config._allows_new_origin()
        and settings.device == OWN_LOOPS
    )


@dataclass(frozen=True, eq=False)
class StandardAssigner(ModeAssigner):
    operator: MeanShiftOperator
    settings: Settings
    found: FoundModes
    basins: BasinMap
    kind = "standard"

    def is_sparse(self, points: Array, min_density: float) -> Array:
        return self.operator.is_sparse(points, min_density)

    def log_density(self, points: Array) -> Array:
        return self.operator.sums(points).log_density

    def log_density_at_modes(self, modes: ModeSet, chosen: Array) -> Array:
        return modes.scores[chosen]

    def look_up(self, points: Array, remembered: RememberedRows) -> Array:
        return self.basins.look_up(points, otherwise=remembered.look_up)

    def assign(self, points: Array, modes: ModeSet) -> Array:
        in_parts = None
        is_large_batch = len(points) >= max(FEWEST_ROWS, len(self.operator.problem.points) / 20)
        if (
            is_large_batch
            and not self.basins.levels
            and _parts_may_pay(self.operator, self.settings)
        ):
            in_parts = climb_in_parts(self.operator, self.settings, new_points=points)
        if not in_parts:
            return self._assign_together(points, modes)
        point_modes = np.append(modes.nearest_reached(in_parts.found.positions), -1)[in_parts.modes]
        if (far := point_modes < 0).any():
            point_modes[far] = self._assign_together(points[far], modes)
        return point_modes

    def _assign_together(self, points: Array, modes: ModeSet) -> Array:
        climber = Climber(self.operator, self.settings, self.found)
        point_modes = climber.assign_modes(points, self.basins.for_paths)
        return modes.map_to_fitted_modes(climber.modes.positions)[point_modes]

    def end_points(self, points: Array) -> Array:
        climber = Climber(self.operator, self.settings)
        point_modes = climber.assign_modes(points)
        return climber.modes.positions[point_modes]

    def iter_steps(self, points: Array) -> Iterator[tuple[Array, Array]]:
        settings, at, moving = self.settings, points.copy(), np.arange(len(points))
        for _ in range(settings.max_iter):
            steps = self.operator.steps(at[moving], precise=True)
            at[moving] += settings.step_size * steps
            yield moving, at[moving]
            moving = moving[lengths(steps) > settings.stall_length(points)]
            if not len(moving):
                break
        stalled = np.setdiff1d(np.arange(len(points)), moving)
        if len(stalled) and settings.kernel.differentiable:
            refined = refine_modes(self.operator, at[stalled], settings.tol, settings.max_iter)
            yield stalled, refined.positions

    def to_state(self) -> State:
        return {
            "operator": self._operator_to_state(),
            "found": self.found.to_state(),
            "basins": self.basins.to_state(),
        }

    @classmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self:
        return cls(
            cls._operator_from_state(state["operator"], transform, settings),
            settings,
            FoundModes.from_state(state["found"]),
            BasinMap.from_state(state["basins"]),
        )

    def _operator_to_state(self) -> State:
        return self.operator.to_state()

    @staticmethod
    def _operator_from_state(
        state: State, transform: Transform, settings: Settings
    ) -> MeanShiftOperator:
        return MeanShiftOperator.from_state(state, transform, settings)
