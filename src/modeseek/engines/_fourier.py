"""Steps on a sketch of the density in random Fourier features."""

from dataclasses import dataclass

from .._random_features import features, spectra
from .._support import checks
from .._support.devices import OWN_LOOPS
from ._contract import Engine, EngineConfig, Problem, gaussian_only
from ._sketched import FourierEngine


@dataclass(frozen=True)
class Fourier(EngineConfig):
    """Take steps on a sketch in random Fourier features, and exact ones where it is only noise.

    Its error is set by ``n_components``, not by ``accuracy``. Modes are refined on exact sums.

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
    _runs_on_torch = True

    def _refusal(self, problem: Problem) -> str | None:
        return gaussian_only(problem)

    def _prepare(self, problem: Problem) -> Engine:
        count = checks.whole("n_components", self.n_components, most=features.MOST)
        sampler = checks.choice("sampler", self.sampler, features.SAMPLERS)
        frequencies = features.draw_frequencies(
            spectra.GAUSSIAN, sampler, count, problem.columns, problem.seed
        )
        if problem.device != OWN_LOOPS:
            from ._torch.fourier import TorchFourierEngine

            return TorchFourierEngine(problem, frequencies)
        return FourierEngine(problem, frequencies)
