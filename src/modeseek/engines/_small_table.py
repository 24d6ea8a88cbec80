"""Exact Gaussian sums over a small table, with the loop that the bandwidth sweep uses.

It prepares next to nothing, which spares a small fit its overhead and a first run much compiling.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._loops import window_climb
from .._support.arrays import static_n_features
from .._support.devices import OWN_LOOPS
from .._types import Array
from . import _groups
from ._contract import Engine, EngineConfig, Problem, Sums

# Up to these sizes a batch takes under a millisecond. A row costs as 4 more than its columns.
_SMALL_TABLE, _SMALL_BATCH = 6000, 2048
_LEAST_DENSITY = 1e-14  # Σ w·K / Σ w. Below it, the terms that float32 drops would matter.


@dataclass(eq=False)
class SmallTableEngine(Engine):
    """The engine of ``config`` is prepared only for a large batch, or for far queries."""

    problem: Problem
    config: EngineConfig
    refining: bool = False

    @staticmethod
    def suits(problem: Problem) -> bool:
        return (
            len(problem.points) * (problem.columns + 4) <= _SMALL_TABLE
            and problem.kernel.separable
            and problem.device == OWN_LOOPS
            and not problem.density_only
            and _groups.precision(problem) is np.float32
        )

    @cached_property
    def _table(self) -> Array:
        points, weights = self.problem.points, self.problem.weights
        shares = (np.ones(len(points)) if weights is None else weights) / self.problem.total
        return window_climb.padded_table(points, shares)

    @cached_property
    def _chosen(self) -> Engine:
        engine = self.config._prepare(self.problem)
        return engine.precise() if self.refining else engine

    def precise(self) -> Engine:
        return replace(self, refining=True)

    def evaluate(self, queries: Array) -> Sums:
        if len(queries) > _SMALL_BATCH:
            return self._chosen.evaluate(queries)
        # From so low a bound on the density, the loop leaves out no point that matters.
        means, density = queries.copy(), np.full(len(queries), 1e-6 * _LEAST_DENSITY)
        work, width = window_climb.window(self._table), static_n_features(queries)
        tree, bandwidth, radius, n_steps = None, 1.0, None, 1
        window_climb.climb(
            self._table, width, tree, bandwidth, radius, n_steps, work, means, density
        )
        far = density < _LEAST_DENSITY
        logs = np.log(density + far) + math.log(self.problem.total)
        result = Sums(means - queries, logs, logs.copy())
        if far.any():
            result.amend(far, self._chosen.evaluate(queries[far]))
        return result

    def steps(self, queries: Array) -> Array:
        is_large = len(queries) > _SMALL_BATCH
        return self._chosen.steps(queries) if is_large else self.evaluate(queries).steps
