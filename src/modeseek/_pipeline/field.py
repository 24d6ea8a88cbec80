"""The mean-shift step at any place: an engine, and the geometry around it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._support.neighbours import nearest
from .._types import Array
from ..engines._choose import choose
from ..engines._contract import Engine, Method, Problem, Sums, lengths
from .geometry import project


class Field:
    def __init__(
        self, problem: Problem, algorithm: Method | None, queries: float, radius: float | None
    ) -> None:
        """``queries`` is how many are expected, and ``radius`` that of the sphere, if any."""
        self.problem, self.radius = problem, radius
        self.method = choose(algorithm, problem, queries)

    @cached_property
    def _engine(self) -> Engine:
        return self.method._prepare(self.problem)

    @cached_property
    def _precise(self) -> Engine:
        return self._engine.precise()

    def prepare(self) -> Engine:
        """Otherwise the first query does it, which had better not be one of several threads'."""
        return self._engine

    def sums(self, queries: Array, precise: bool = False) -> Sums:
        engine = self._precise if precise else self._engine
        if self.radius is None:
            return engine.evaluate(queries)
        on_sphere = project(queries, self.radius)
        result = engine.evaluate(on_sphere)
        means = on_sphere + result.steps
        length = lengths(means)
        balanced = length < 1e-6 * self.radius  # The mean has no direction.
        means[balanced], length[balanced] = on_sphere[balanced], self.radius
        stretch = self.radius / length
        bound = None if result.error_bound is None else result.error_bound * stretch
        if bound is not None:  # Projection stretches most at the inner end of the error.
            bound = bound / np.maximum(1 - bound / self.radius, 1e-3)
        return result._replace(steps=means * stretch[:, None] - queries, error_bound=bound)

    def steps(self, queries: Array, precise: bool = False) -> Array:
        """Steps for climbing: from an empty flat window, the way leads to the nearest point."""
        if self.radius is None and not self.problem.flat:
            return (self._precise if precise else self._engine).steps(queries)
        result = self.sums(queries, precise)
        if self.problem.flat and (empty := np.isneginf(result.log_weight)).any():
            points = self.problem.points
            result.steps[empty] = points[nearest(points, queries[empty])] - queries[empty]
        return result.steps

    def __getstate__(self) -> dict[str, Any]:
        return {"problem": self.problem, "radius": self.radius, "method": self.method}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Engines are prepared again when needed, on copies: a pickle may be mapped read-only.
        old = state["problem"]
        weights = None if old.weights is None else np.array(old.weights)
        self.__dict__.update(
            state, problem=replace(old, points=np.array(old.points), weights=weights)
        )
