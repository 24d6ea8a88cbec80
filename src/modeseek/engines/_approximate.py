"""The base class of engines that detect their unreliable answers and fall back on another."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from .._types import Array
from ._contract import Engine, Problem, Sums
from ._dualtree import DualTreeEngine


class ApproximateEngine(Engine):
    """A reference engine recomputes the unreliable queries, and refines the modes."""

    _reference: Callable[[Problem], Engine] = DualTreeEngine

    def __init__(self, problem: Problem) -> None:
        self._problem, self._sure = problem, type(self)._reference(problem)

    @abstractmethod
    def _estimate(self, queries: Array) -> tuple[Array, Array, Array]:
        """Σ w·K·(x - q), Σ w·K, and a mask of the queries for which they are unreliable."""

    def precise(self) -> Engine:
        return self._sure.precise()

    def evaluate(self, queries: Array) -> Sums:
        moments, weight, doubtful = self._estimate(queries)
        weight = np.where(doubtful, 1, weight)
        logs = np.log(weight)
        result = Sums(np.ascontiguousarray(moments / weight[:, None]), logs, logs)
        if doubtful.any():
            result.amend(doubtful, self._sure.evaluate(queries[doubtful]))
        return result
