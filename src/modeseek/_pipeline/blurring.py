"""Blurring mean shift: the points themselves move, and the density with them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._support.cells import collapse, merge_cells
from .._types import Array, Progress
from ..engines._contract import lengths
from .field import Field
from .model import Model


class Round(NamedTuple):
    field: Field  # what the points moved on
    precise: bool
    points: Array  # where they are now
    weights: Array
    merged: Array  # which of them each earlier point became
    longest: float


class Blurring(Model):
    def _fit(self, points: Array, weights: Array | None, progress: Progress) -> tuple[Array, ...]:
        settings = self.settings
        points, weights, ids = collapse(points, weights, settings.threads)
        problem = settings.problem(self.space, points, weights)
        self.field = Field(problem, settings.algorithm, len(points), self.space.radius)
        self.algorithm, ends, pending = self.field.method._name, np.arange(len(points)), None
        for self.n_iter, now in enumerate(self._rounds(), 1):  # noqa: B020
            # The long array is brought up to date only when the short one has shrunk by half.
            pending = now.merged if pending is None else now.merged[pending]
            if 2 * len(now.points) < len(pending):
                ends, pending = pending[ends], None
            progress(1 - np.log(len(now.points)) / np.log(len(points) + 1))
        self.converged = now.longest <= settings.tol
        self._seen.add(points)
        self._seen_ends = (ends if pending is None else pending[ends]).astype(np.int32)
        return now.points, now.weights, self._seen_ends[ids]

    def _rounds(self) -> Iterator[Round]:
        settings, field, longest = self.settings, self.field, np.inf
        points, weights = field.problem.points, field.problem.weights
        assert weights is not None
        for _ in range(settings.max_iter):
            # The last steps are shorter than the error that an engine is allowed.
            precise = longest < 10 * settings.accuracy
            steps = field.steps(points, precise)
            longest = float(lengths(steps).max())
            moved = points + settings.step_size * steps
            scale = (1000 if settings.flat else 2) / settings.accuracy
            points, weights, merged = merge_cells(moved, weights, scale)
            yield Round(field, precise, points, weights, merged, longest)
            if longest <= settings.tol:
                return
            problem = replace(field.problem, points=points, weights=weights)
            field = Field(problem, settings.algorithm, len(points), field.radius)

    def _log_density(self, points: Array) -> Array:
        return self.field.sums(points, precise=True).log_density

    def _walk(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """Other points ride along while the fit is run again; its densities are not kept."""
        rows = np.arange(len(points))
        for now in self._rounds():
            points = points + self.settings.step_size * now.field.steps(points, now.precise)
            yield rows, points
