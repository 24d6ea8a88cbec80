"""Blurring mean shift: the points themselves move, and the density with them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..._core.remembered import RememberedRows
from ..._core.transform import Transform
from ..._spatial.duplicates import collapse, merge_cells
from ..._support.arrays import lengths
from ..._support.tallies import tally
from ..._types import Array, Progress, State
from ..mode_finder import ModeFinder
from ..mode_set import ModeAssigner, ModeSet
from ..operator import MeanShiftOperator
from ..settings import Settings


class _Round(NamedTuple):
    operator: MeanShiftOperator  # of the density that the points moved on
    precise: bool
    points: Array  # after the step, with those that have met merged
    weights: Array
    became: Array  # for each point of the previous round, its index in ``points``
    longest_step: float


def _rounds(operator: MeanShiftOperator, settings: Settings) -> Iterator[_Round]:
    points, weights = operator.problem.points, operator.problem.weights
    cells_per_bandwidth = settings.kernel.blurring_resolution / settings.accuracy
    longest_step = np.inf
    for _ in range(settings.max_iter):
        # The last steps are shorter than the error that an engine is allowed.
        precise = longest_step < 10 * settings.accuracy
        steps = operator.steps(points, precise)
        longest_step = float(lengths(steps).max())
        moved = points + settings.step_size * steps
        points, weights, became = merge_cells(moved, weights, cells_per_bandwidth)
        yield _Round(operator, precise, points, weights, became, longest_step)
        if longest_step <= settings.stall_length(points):
            return
        problem = replace(operator.problem, points=points, weights=weights)
        operator = MeanShiftOperator.build(
            problem, settings.algorithm, len(points), operator.radius
        )


class BlurringMeanShift(ModeFinder):
    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        settings = self.settings
        points, weights, row_points = collapse(points, weights, settings.threads)
        problem = settings.problem(transform, points, weights)
        operator = MeanShiftOperator.build(
            problem, settings.algorithm, len(points), transform.radius
        )

        # Point i now has the index ``recent[earlier[i]]``. ``earlier`` is long, so it is updated
        # only when the number of points has halved.
        earlier, recent, n_iter = np.arange(len(points)), np.arange(len(points)), 0
        for last in _rounds(operator, settings):
            n_iter += 1
            recent = last.became[recent]
            if 2 * len(last.points) < len(recent):
                earlier, recent = recent[earlier], np.arange(len(last.points))
            progress(1 - np.log(len(last.points)) / np.log(len(points) + 1))
        point_modes = recent[earlier].astype(np.int32)

        modes = ModeSet(
            positions=last.points,
            scores=last.weights,
            weights=tally(point_modes, weights, len(last.points)),
            assigner=BlurringAssigner(operator, settings),
            remembered=RememberedRows.of(points, point_modes),
            algorithm=operator.config._name,
            n_iter=n_iter,
            converged=last.longest_step <= settings.stall_length(last.points),
        )
        return modes, point_modes[row_points]


@dataclass(frozen=True, eq=False)
class BlurringAssigner(ModeAssigner):
    operator: MeanShiftOperator  # of the first round
    settings: Settings
    kind = "blurring"

    def is_sparse(self, points: Array, min_density: float) -> Array:
        return self.operator.is_sparse(points, min_density)

    def log_density(self, points: Array) -> Array:
        return self.operator.sums(points, precise=True).log_density

    def iter_steps(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """The later densities are not kept, so the fit is run again and the points move with it."""
        everyone = np.arange(len(points))
        for current in _rounds(self.operator, self.settings):
            steps = current.operator.steps(points, current.precise)
            points = points + self.settings.step_size * steps
            yield everyone, points

    def to_state(self) -> State:
        return {"operator": self.operator.to_state()}

    @classmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self:
        return cls(MeanShiftOperator.from_state(state["operator"], transform, settings), settings)
