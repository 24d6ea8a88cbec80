"""The estimator for Random Feature Mean Shift."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._fixed.bandwidth.fit import fit_with_bandwidth
from .._fixed.finders.random_features import RandomFeatureFinder, RFMSParams
from .._fixed.settings import Settings
from .._support.checks import taken
from .._types import Progress
from .base import DensityClusterer


@dataclass(repr=False, eq=False)
class RandomFeatureMeanShift(DensityClusterer):
    """Mean shift on a sketch of the density in random Fourier features, in linear time.

    This is Algorithm 1 of *Random Feature Mean-Shift*. Its clusters are approximate; for exact
    mean shift's, use :class:`MeanShift`, which is usually quicker too.

    Parameters
    ----------
    bandwidth : float, array-like of shape (n_features,) or str, default="auto"
        The paper's h; see :class:`MeanShift`.
    n_components : int, default=300
        The number of features, D.
    learning_rate : float or "auto", default="auto"
        η, in the data's units squared. "auto" is h² for the analytic gradient and
        h² / (n_features + 2) for the estimated one; a quarter of that for other kernels than the
        Gaussian.
    smoothing : float or "auto", default="auto"
        μ, the length of the probe that estimates the gradient. "auto" is h / 200, or 0.3 h for
        the Laplacian kernel, whose cusps need it even with the analytic gradient.
    max_iter : int, default=100
        The number of steps, T. All of them are taken.
    gradient : {"zeroth-order", "analytic"}, default="zeroth-order"
        The paper's two-point estimate, or the sketch's own gradient, which costs no more.
    sampler : {"halton", "sobol", "monte-carlo", "orthogonal"}, default="halton"
        How the frequencies are drawn.
    kernel : {"gaussian", "laplacian", "cauchy", "matern32", "matern52"}, default="gaussian"
        The Laplacian kernel is exp(-‖x‖₁), and the Cauchy kernel the product of 1 / (1 + xⱼ²).
    blurring : bool, default=False
        Sketch the moved points again after every step.
    safeguard : bool, default=True
        Divide by no less than the sketch's noise, and step no further than one bandwidth. Without
        it, as in the paper, points fly off where the sketch is near zero.
    min_cluster_size, n_jobs, random_state, verbose
        See :class:`MeanShift`.

    Attributes
    ----------
    shifted_points_ : ndarray of shape (n_samples, n_features)
        Where the rows ended.
    labels_, cluster_centers_, cluster_sizes_, cluster_log_density_, bandwidth_, algorithm_, n_iter_
        See :class:`MeanShift`. A centre is its cluster's densest end point.

    See Also
    --------
    DensitySketch : The sketch that it climbs.

    Notes
    -----
    The sketch's error does not shrink with the density, so it matters more where there are many
    clusters. :doc:`/papers` reproduces the paper's experiments.

    Examples
    --------
    >>> from modeseek import RandomFeatureMeanShift
    >>> RandomFeatureMeanShift(1.0).fit_predict([[0.0], [0.5], [1.0], [8.0], [9.0]])
    array([0, 0, 0, 1, 1])
    """

    bandwidth: ArrayLike | str = "auto"
    _: KW_ONLY
    n_components: int = 300
    learning_rate: float | str = "auto"
    smoothing: float | str = "auto"
    max_iter: int = 100
    gradient: str = "zeroth-order"
    sampler: str = "halton"
    kernel: str = "gaussian"
    blurring: bool = False
    safeguard: bool = True
    min_cluster_size: float = 1
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        params = taken(RFMSParams.checked, dict(vars(self)))
        make_finder = partial(RandomFeatureFinder, params=params)
        settings = Settings.checked(**vars(self) | {"kernel": "gaussian"})
        return fit_with_bandwidth(self.bandwidth, data, settings, make_finder, progress)
