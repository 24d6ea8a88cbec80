"""Every query against every point."""

import math
from dataclasses import dataclass

import numpy as np

from .._loops import sums
from .._loops.simd import LANES
from .._support.devices import OWN_LOOPS
from .._types import Array
from . import _groups
from ._contract import Engine, EngineConfig, Problem, Sums

# With queries this close to their group's centre, float32 keeps a step within 1e-4 bandwidths.
_WIDTH = 64.0
# Where the log of the mean kernel value is below this, float32 squared distances are too inexact.
_FAR = -40.0
_BATCH_NANOSECONDS = 4e3  # the overhead of a small fit's batches, for each query
_GROUP_NANOSECONDS = 5e7  # the longest that one group of queries should take


@dataclass(frozen=True)
class Exact(EngineConfig):
    """Add up every pair, in time proportional to queries × points and in linear memory.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.Exact()).fit([[0], [1], [9]]).labels_
    array([0, 0, 1])
    """

    _name = "exact"
    _runs_on_torch = True

    def _cost(self, problem: Problem, queries: float, limit: float) -> float:
        # A fit makes dozens of calls to the engine, whose overhead dominates on small data.
        looks_like_a_fit = len(problem.points) > 32 and queries > 2 * len(problem.points)
        batches = min(queries, 1000) * _BATCH_NANOSECONDS if looks_like_a_fit else 0
        return len(problem.points) * queries * _groups.pair_cost(problem) + batches

    def _prepare(self, problem: Problem) -> Engine:
        if problem.device != OWN_LOOPS:
            from ._torch.exact import TorchExactEngine

            return TorchExactEngine(problem)
        return ExactEngine(problem)


class ExactEngine(Engine):
    def __init__(self, problem: Problem) -> None:
        weights, self._scale = _groups.unit_weights(problem)
        self._problem = problem
        self._points = _groups.by_column(problem.points, problem.threads)
        self._weights = _groups.padded(weights)

    def evaluate(self, queries: Array) -> Sums:
        """In float32 if that is enough, and again in float64 for queries too far for it."""
        dtype = _groups.precision(self._problem)
        result = self._sum(queries, dtype)
        far = ~(result.log_weight > math.log(self._problem.total) + _FAR)
        if dtype is np.float32 and far.any():
            result.amend(far, self._sum(queries[far], np.float64))
        return result

    def _sum(self, queries: Array, dtype: type) -> Sums:
        problem = self._problem

        def summation(work: sums.Workspace, rows: Array, groups: Array, *others: Array) -> None:
            *_, results = others
            profile = problem.kernel.profile
            sums.all_pairs(work, rows, groups, self._points, self._weights, profile, results)

        # Large groups share the cost of copying the points; small ones keep Ctrl-C prompt.
        vector_cost = LANES * len(problem.points) * _groups.pair_cost(problem)
        size = LANES * int(
            np.clip(min(_GROUP_NANOSECONDS / vector_cost, len(queries) / (8 * LANES)), 1, 32)
        )
        width = _WIDTH if dtype is np.float32 else 1e3
        results = _groups.sum_in_groups(
            problem, queries, size, width, dtype, summation, split_at_gaps=False
        )
        return _groups.as_sums(results, self._scale)
