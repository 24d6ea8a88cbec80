"""Plain mean shift: every row climbs a density that stays as it is."""

import copy
from collections.abc import Iterator

import numpy as np

from .._support.cells import collapse, has_many_copies, partition, tally, translate
from .._types import Array, Progress
from ..engines._contract import lengths
from .basins import BasinMap
from .climb import Climber
from .field import Field
from .finish import finish
from .model import Model


class Ascent(Model):
    def _fit(self, points: Array, weights: Array | None, progress: Progress) -> tuple[Array, ...]:
        settings, copies = self.settings, None
        if has_many_copies(points):
            points, weights, copies = collapse(points, weights, settings.threads)
        problem = settings.problem(self.space, points, weights)
        # Each row takes a handful of steps, but on a map of the basins most take none.
        steps = 6 * min(len(points), 20_000 + len(points) // 10 if points.shape[1] <= 3 else np.inf)
        self.field = Field(problem, settings.algorithm, steps, self.space.radius)
        self.algorithm, self._basins = self.field.method._name, BasinMap()
        climber = Climber(self.field, settings)
        modes, rows = self._basins.draw(points, climber)
        left = points if len(rows) == len(points) else points.take(rows, axis=0)
        self._seen, ids, first = partition(left, threads=settings.threads)
        left = left if len(first) == len(left) else left.take(first, axis=0)
        skew = 0.0
        if self._basins.empty:
            masses = tally(ids, weights, len(first))
            skew = masses.max() / masses.mean()
        self._seen_ends = climber.settle(left, self._basins.lookup, progress, skew)
        modes[rows] = self._seen_ends.take(ids)
        self._modes, self.n_iter = climber.modes, climber.n_iter
        found = self._modes.found
        self.converged = bool(found.converged[self._seen_ends].all())
        modes = modes if copies is None else translate(copies, modes, settings.threads, out=copies)
        return found.positions, found.log_density, modes

    def _log_density(self, points: Array) -> Array:
        return self.field.sums(points).log_density

    def _centre_density(self, centres: Array, scores: Array) -> Array:
        return scores

    def _look_up(self, points: Array) -> Array:
        return self._basins.find(points, super()._look_up)

    def _ends_of(self, points: Array) -> Array:
        climber = Climber(self.field, self.settings, copy.deepcopy(self._modes))
        modes = climber.settle(points, self._basins.lookup)
        # A mode to which no fitted row climbed has no cluster of its own.
        table = np.full(len(climber.modes), -1, np.int32)
        table[self._used] = self._used
        if len(strays := np.unique(modes[table[modes] < 0])):
            table[strays] = self._nearest_end(climber.modes.found.positions[strays])
        return table[modes]

    def _shift(self, points: Array) -> Array:
        climber = Climber(self.field, self.settings)
        modes = climber.settle(points, None)
        return climber.modes.found.positions[modes]

    def _walk(self, points: Array) -> Iterator[tuple[Array, Array]]:
        settings, at, rows = self.settings, points.copy(), np.arange(len(points))
        for _ in range(settings.max_iter):
            steps = self.field.steps(at[rows], precise=True)
            at[rows] += settings.step_size * steps
            yield rows, at[rows]
            if not len(rows := rows[lengths(steps) > settings.tol]):
                break
        stalled = np.setdiff1d(np.arange(len(points)), rows)
        if len(stalled) and not settings.flat:
            yield (
                stalled,
                finish(self.field, at[stalled], settings.tol, settings.max_iter).positions,
            )
