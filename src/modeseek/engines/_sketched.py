"""Steps on a sketch in random Fourier features, with exact ones where the sketch is only noise."""

from .._random_features import features
from .._support.arrays import lengths
from .._types import Array
from ._approximate import ApproximateEngine
from ._contract import Problem

_SIGNAL = 4.0  # The sketch is used where it is this many standard deviations above its noise...
_LONGEST_STEP = 2.0  # ...and its step is at most this long, as true steps at such a density are.


class FourierEngine(ApproximateEngine):
    def __init__(self, problem: Problem, frequencies: Array) -> None:
        super().__init__(problem)
        self._dtype = features.precision(problem.points)
        self._waves = features.waves(
            frequencies, self._encode(frequencies) / problem.total, self._dtype
        )
        self._reach = features.REACH[self._dtype]

    def _encode(self, frequencies: Array) -> Array:
        problem = self._problem
        return features.encode(
            problem.points, problem.weights, frequencies, problem.threads, self._dtype
        )

    def _sketch(self, queries: Array) -> tuple[Array, Array]:
        return features.evaluate(queries, self._waves, self._problem.threads)

    def _estimate(self, queries: Array) -> tuple[Array, Array, Array]:
        values, gradients = self._sketch(queries)
        noisy = values < _SIGNAL * features.noise(self._waves)
        noisy |= (lengths(gradients) > _LONGEST_STEP * values) | (lengths(queries) > self._reach)
        return gradients * self._problem.total, values * self._problem.total, noisy
