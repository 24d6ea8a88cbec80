"""Standard mean shift: every row climbs a density that stays as it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._support.arrays import lengths
from ..._support.cell_index import group_by_cell
from ..._support.duplicates import collapse, has_many_copies
from ..._support.tallies import tally, translate
from ..._types import Array, Progress, State
from ..climbing import cell_corners
from ..climbing.cell_corners import BasinMap, build_basin_map
from ..climbing.climber import Climber
from ..climbing.found_modes import FoundModes
from ..climbing.refine import refine_modes
from ..mode_finder import FixedBandwidthFinder
from ..mode_set import DensityAssigner, ModeSet, RememberedRows
from ..operator import MeanShiftOperator
from ..settings import Settings
from ..transform import Transform


class StandardMeanShift(FixedBandwidthFinder):
    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        settings, threads = self.settings, self.settings.threads
        row_points = None  # which distinct point each row is, if copies are collapsed
        if has_many_copies(points):
            points, weights, row_points = collapse(points, weights, threads)
        problem = settings.problem(transform, points, weights)
        operator = MeanShiftOperator.build(
            problem, settings.algorithm, _expected_steps(points), transform.radius
        )
        climber = Climber(operator, settings)

        # The map of the basins assigns most points in few columns, and none in many.
        basins, point_modes, unassigned = build_basin_map(points, climber)
        starts = _take(points, unassigned)
        start_index, start_ids, first = group_by_cell(starts, threads=threads)
        weight_ratio = None
        if not basins.levels:  # Then every point climbs, which lets capture balls grow.
            start_weights = tally(start_ids, weights, len(first))
            weight_ratio = start_weights.max() / start_weights.mean()
        start_modes = climber.assign_modes(
            _take(starts, first), basins.path_lookup, progress, weight_ratio
        )
        point_modes[unassigned] = start_modes.take(start_ids)

        found = climber.modes
        modes = ModeSet(
            positions=found.positions,
            scores=found.log_density,
            weights=tally(point_modes, weights, len(found), threads),
            assigner=StandardAssigner(operator, settings, found, basins),
            remembered=RememberedRows(start_index, start_modes),
            algorithm=operator.config._name,
            n_iter=climber.n_iter,
            converged=bool(found.converged[start_modes].all()),
        )
        if row_points is None:
            return modes, point_modes
        return modes, translate(row_points, point_modes, threads, out=row_points)


def _take(points: Array, ascending_rows: Array) -> Array:
    """Without a copy, if the rows are all of them."""
    return points if len(ascending_rows) == len(points) else points.take(ascending_rows, axis=0)


def _expected_steps(points: Array) -> float:
    """Each row takes a handful, but with a map of the basins most take none."""
    rows, columns = points.shape
    climbing = min(rows, 20_000 + rows // 10) if columns <= cell_corners.MOST_COLUMNS else rows
    return 6 * climbing


@dataclass(frozen=True, eq=False)
class StandardAssigner(DensityAssigner):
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
        climber = Climber(self.operator, self.settings, self.found)
        point_modes = climber.assign_modes(points, self.basins.path_lookup)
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
