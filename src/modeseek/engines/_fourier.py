"""Steps on a sketch of the density in random Fourier features."""

from dataclasses import dataclass

from .._support import checks, features
from .._types import Array
from ._approximate import ApproximateEngine
from ._contract import Engine, Method, Problem, gaussian_only, lengths

_SIGNAL = 4.0  # The sketch is believed where it stands this many deviations above its noise...
_LONGEST_STEP = 2.0  # ...and where its step is no longer than this, as at any such density.


@dataclass(frozen=True)
class Fourier(Method):
    """Take steps on a sketch in random Fourier features, and exact ones where it is only noise.

    Its error is set by ``n_components``, not by ``accuracy``. Modes are finished exactly.

    Parameters
    ----------
    n_components : int, default=2000
        The number of features.
    sampler : {"halton", "sobol", "monte-carlo", "orthogonal"}, default="halton"
        How the frequencies are drawn.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.Fourier(500)).fit([[0], [1], [9]]).labels_
    array([0, 0, 1])
    """

    n_components: int = 2000
    sampler: str = "halton"
    _name = "fourier"
    _devices = ("cpu", "cuda")

    def _refusal(self, problem: Problem) -> str | None:
        return gaussian_only(problem)

    def _prepare(self, problem: Problem) -> Engine:
        count = checks.whole("n_components", self.n_components, most=features.MOST)
        sampler = checks.choice("sampler", self.sampler, features.SAMPLERS)
        frequencies = features.draw_frequencies(
            "gaussian", sampler, count, problem.columns, problem.seed
        )
        if problem.device == "cuda":
            from ._cuda import CudaFourierEngine

            return CudaFourierEngine(problem, frequencies)
        return FourierEngine(problem, frequencies)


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
