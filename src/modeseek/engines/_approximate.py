"""The base class of an engine that knows where its own answer is no good."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from .._types import Array
from ._contract import Engine, Problem, Sums
from ._dualtree import DualTreeEngine


class ApproximateEngine(Engine):
    """A reference engine answers the doubtful queries, and finishes the modes."""

    _reference: Callable[[Problem], Engine] = DualTreeEngine

    def __init__(self, problem: Problem) -> None:
        self._problem, self._sure = problem, type(self)._reference(problem)

    @abstractmethod
    def _estimate(self, queries: Array) -> tuple[Array, Array, Array]:
        """Σ w·K·(x - q), Σ w·K, and which queries are doubtful."""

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
