"""The base class of an engine that adds up every pair in float32 where that is enough."""

import math
from abc import abstractmethod

import numpy as np

from .._types import Array
from . import _groups
from ._contract import Engine, Problem, Sums

# Where the mean kernel value is below e to this power, float32's squared distances lose digits.
_FAR = -40.0


class TwoPrecisions(Engine):
    """Sums in float32, done again in float64 for the queries that are too far for it."""

    _problem: Problem

    @abstractmethod
    def _sum(self, queries: Array, dtype: type) -> Sums: ...

    def evaluate(self, queries: Array) -> Sums:
        dtype = _groups.precision(self._problem)
        result = self._sum(queries, dtype)
        far = ~(result.log_weight > math.log(self._problem.total) + _FAR)
        if dtype is np.float32 and far.any():
            result.amend(far, self._sum(queries[far], np.float64))
        return result
