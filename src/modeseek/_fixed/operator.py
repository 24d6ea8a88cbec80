"""The mean-shift step at any point: an engine, plus the projection for spherical metrics."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._core.transform import Transform
from .._spatial.nearest import nearest
from .._support.arrays import lengths, with_length
from .._support.devices import OWN_LOOPS
from .._types import Array, State
from ..engines._choose import choose, config_from_state, config_to_state, small_table_engine
from ..engines._contract import Engine, EngineConfig, Problem, Sums
from .settings import Settings


@dataclass(frozen=True, eq=False)
class MeanShiftOperator:
    problem: Problem
    config: EngineConfig
    radius: float | None  # of the sphere that the points lie on, if any
    prepared: Engine | None = None  # Without one, the first query prepares the engine.

    @classmethod
    def build(
        cls, problem: Problem, algorithm: EngineConfig | None, queries: float, radius: float | None
    ) -> "MeanShiftOperator":
        """Choose the engine for about this many queries, and prepare it."""
        plan = choose(algorithm, problem, queries)
        return cls(problem, plan.config, radius, plan.prepare())

    @cached_property
    def engine(self) -> Engine:
        return self.prepared or self.config._prepare(self.problem)

    def ensure_prepared(self) -> Engine:
        """Prepare the engine now, so that threads do not race to do it."""
        return self.engine

    @cached_property
    def _precise_engine(self) -> Engine:
        return self.engine.precise()

    def sums(self, queries: Array, precise: bool = False) -> Sums:
        engine = self._precise_engine if precise else self.engine
        if self.radius is None:
            return engine.evaluate(queries)
        on_sphere = with_length(queries, self.radius)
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
        """Steps for climbing. A query outside the density's support steps to the nearest point."""
        if self.radius is None and math.isinf(self.problem.kernel.support):
            return (self._precise_engine if precise else self.engine).steps(queries)
        result = self.sums(queries, precise)
        if (outside := np.isneginf(result.log_weight)).any():
            points = self.problem.points
            result.steps[outside] = points[nearest(points, queries[outside])] - queries[outside]
        return result.steps

    def is_sparse(self, queries: Array, min_density: float) -> Array:
        """Whether Σ w·K is below ``min_density``. Close cases are recomputed accurately."""
        excess = self.sums(queries).log_weight - math.log(min_density)
        if len(close := np.flatnonzero(np.abs(excess) < 0.05 + 5 * self.problem.accuracy)):
            exact = replace(self.problem, accuracy=1e-7, density_only=True, device=OWN_LOOPS)
            operator = MeanShiftOperator.build(exact, None, len(close), self.radius)
            excess[close] = operator.sums(queries[close]).log_weight - math.log(min_density)
        return excess < -1e-6

    def to_state(self) -> State:
        return {
            "points": self.problem.points,
            "weights": self.problem.weights,
            "engine": config_to_state(self.config),
        }

    @classmethod
    def from_state(
        cls, state: State, transform: Transform, settings: Settings, density_only: bool = False
    ) -> "MeanShiftOperator":
        problem = settings.problem(transform, state["points"], state["weights"], density_only)
        config = config_from_state(state["engine"])
        engine = small_table_engine(settings.algorithm, config, problem)
        return cls(problem, config, transform.radius, engine)
