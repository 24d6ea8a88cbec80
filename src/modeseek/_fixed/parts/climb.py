"""Mean shift on independent parts, in batches that each get their own engine."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._loops import parts as loops
from ..._metrics.earth import widest_flat_map
from ..._support.arrays import weights_for_loop, without_zero_weights
from ..._support.progress import portion, silent
from ..._support.threads import chunks, run
from ..._types import Array, Progress
from ...engines._contract import Problem
from ..climbing.all_rows import climb_rows, expected_steps
from ..climbing.found_modes import FoundModes
from ..climbing.refine import RefinedModes
from ..operator import MeanShiftOperator
from ..settings import Settings
from .find import Parts, find_parts, reach
from .placement import Layout

FEWEST_ROWS = 5000
# These affect only the speed.
_LARGE_PART, _BATCH_ROWS = 1 << 13, 1 << 15
_BATCH_PARTS, _CHEAP_BATCH_PARTS = 128, 1024
_MORE_STEPS = 4  # times the usual estimate, since small parts gain little from a basin map
_WIDEST_SINGLE_MODE = 2.5  # bandwidths; the single-mode proof almost never succeeds beyond this
_FAR = 3.0  # bandwidths; a new point farther from the data may be pulled by other parts too


class Climbed(NamedTuple):
    found: FoundModes  # in the problem's own coordinates
    modes: Array  # each start's, or -1 for a new point that is far from the data
    algorithm: str
    n_iter: int


def climb_in_parts(
    operator: MeanShiftOperator,
    settings: Settings,
    progress: Progress = silent,
    new_points: Array | None = None,
) -> Climbed | None:
    """Climb from ``new_points``, or by default from the data. None if it does not split into
    parts."""
    problem = operator.problem
    points, weights = problem.points, problem.weights
    if new_points is not None:
        weights = np.ones(len(points)) if weights is None else weights
        points = np.concatenate([points, new_points])
        weights = np.append(weights, np.zeros(len(new_points)))
    if (parts := find_parts(problem, points, weights)) is None:
        return None
    work = _Work(parts, problem, settings, operator.radius, new_points is not None)
    single, results = work.single_modes()
    large, small = work.batches(np.flatnonzero(~single & (parts.masses > 0)))
    done = 0.0
    for batch in large:  # These use the threads themselves.
        share = work.sizes[batch].sum() / len(points)
        results.append(work.climb(batch, portion(progress, done, done + share)))
        done += share
    results += run(work.climb, small, problem.threads, portion(progress, done, 1))

    modes, count = np.full(len(points), -1, np.int32), 0
    engines: Counter[str] = Counter()
    for rows, climbed in results:
        modes[parts.order[rows]] = np.where(climbed.modes < 0, -1, climbed.modes + count)
        count += len(climbed.found)
        engines[climbed.algorithm] += len(rows)
    return Climbed(
        FoundModes.together([climbed.found for _, climbed in results]),
        modes if new_points is None else modes[len(problem.points) :],
        engines.most_common(1)[0][0],
        max(climbed.n_iter for _, climbed in results),
    )


@dataclass(frozen=True, eq=False)
class _Work:
    """Climbs batches of parts. Each result comes with its rows' indices into ``parts.points``."""

    parts: Parts
    problem: Problem
    settings: Settings
    radius: float | None
    only_weightless: bool  # climb only from the rows of weight 0, which are the new points

    @property
    def sizes(self) -> Array:
        return np.diff(self.parts.edges)

    def _rows(self, batch: Array) -> Array:
        starts = self.parts.edges[batch]
        sizes = self.parts.edges[batch + 1] - starts
        return np.arange(sizes.sum()) + (starts - (np.cumsum(sizes) - sizes)).repeat(sizes)

    def single_modes(self) -> tuple[Array, list[tuple[Array, Climbed]]]:
        """Which parts are proven to have one mode, and their result."""
        parts, problem = self.parts, self.problem
        modes, sums = parts.centres.copy(), np.zeros(len(parts.centres))
        if not problem.kernel.separable or self.radius is not None or self.settings.algorithm:
            return sums > 0, []
        candidates = np.flatnonzero((parts.radii < _WIDEST_SINGLE_MODE) & (parts.masses > 0))
        tol = min(self.settings.tol / 10, 1e-4)

        def climb(some: slice) -> None:
            loops.single_modes(
                parts.points,
                weights_for_loop(parts.weights),
                parts.edges,
                candidates[some],
                parts.radii,
                tol,
                np.empty(problem.columns),
                modes,
                sums,
            )

        per_task = _BATCH_ROWS * len(sums) // len(parts.points)
        run(climb, chunks(len(candidates), per_task), problem.threads)
        single = np.flatnonzero(sums)
        ones = np.ones(len(single))  # A contraction of 1 claims no room around the mode.
        refined = RefinedModes(modes[single], np.log(sums[single]), ones, ones > 0)
        row_modes = np.arange(len(single), dtype=np.int32).repeat(self.sizes[single])
        found = FoundModes.none(problem.columns).with_more(refined)
        return sums > 0, [(self._rows(single), Climbed(found, row_modes, "exact", 1))]

    def _fit_flat_maps(self, parts: Array) -> Array:
        if self.radius is None or not self.settings.metric.is_geographic:
            return np.zeros(len(parts), bool)
        distortion = self.problem.kernel.map_distortion * self.problem.accuracy
        return self.parts.radii[parts] / self.radius < widest_flat_map(distortion, 1 / self.radius)

    def batches(self, parts: Array) -> tuple[list[Array], list[Array]]:
        """The batches that hold one large part each, and those that hold several small ones."""
        is_large = self.sizes[parts] > _LARGE_PART
        small, flat = parts[~is_large], self._fit_flat_maps(parts[~is_large])
        large = [parts[[i]] for i in np.flatnonzero(is_large)]
        return large, [*self._filled(small[flat]), *self._filled(small[~flat])]

    def _filled(self, parts: Array) -> Iterator[Array]:
        most = _CHEAP_BATCH_PARTS if self.problem.columns <= 3 else _BATCH_PARTS
        # A part of a row or two costs next to nothing, and should not end a batch.
        sizes = self.sizes[parts]
        load = np.cumsum(np.maximum(sizes / _BATCH_ROWS, (sizes > 4) / most))
        batches = np.split(parts, np.flatnonzero(np.diff(np.ceil(load - 1e-9))) + 1)
        return (batch for batch in batches if len(batch))

    def climb(self, batch: Array, progress: Progress = silent) -> tuple[Array, Climbed]:
        parts, rows, radius = self.parts, self._rows(batch), self.radius
        points = parts.points.take(rows, axis=0)
        weights = None if parts.weights is None else parts.weights[rows]
        layout = None
        if radius is None or self._fit_flat_maps(batch).all():
            gap = 2 * float(reach(self.problem, self.problem.total))
            layout = Layout.of(parts.centres[batch], parts.radii[batch], gap, radius)
            points, radius = layout.place(points, parts.edges[batch + 1] - parts.edges[batch]), None
        counted, counted_weights = without_zero_weights(points, weights)
        problem = replace(self.problem, points=counted, weights=counted_weights)
        algorithm = self.settings.algorithm
        n_steps = _MORE_STEPS * expected_steps(points)
        operator = MeanShiftOperator.build(problem, algorithm, n_steps, radius)
        if self.only_weightless:
            assert weights is not None and counted_weights is not None
            rows, points = rows[weights == 0], points[weights == 0]
            if len(rows):
                least = math.log(counted_weights.min()) - _FAR**2 / 2
                near = operator.sums(points).log_weight > least
                rows, points = rows[near], points[near]
        result = climb_rows(operator, self.settings, points, progress)
        found = result.found
        if layout:
            found = replace(found, positions=layout.restore(found.positions))
        return rows, Climbed(found, result.modes, operator.config._name, result.n_iter)
