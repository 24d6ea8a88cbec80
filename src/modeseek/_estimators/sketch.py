"""A density in a fixed number of complex values."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._core.dataset import Dataset
from .._core.transform import Transform
from .._fixed.finders import random_features_encoded
from .._fixed.finders.random_features import RFMSParams, SketchAssigner
from .._fixed.settings import Settings
from .._kernels import GAUSSIAN
from .._metrics import EUCLIDEAN
from .._random_features import features
from .._random_features.sketch import Sketch
from .._random_features.spectra import SPECTRAL_KERNELS
from .._spatial.cell_index import fingerprints
from .._support import checks
from .._support.threads import thread_count
from .._types import Array, State
from .base import all_or_nothing, validated
from .stored import Stored


class _Sums(NamedTuple):
    features: Array  # Σ w·exp(iω·x) over the rows seen
    bandwidths: Array  # for each column
    log_integral: float  # of the kernel, in the data's units

    def to_state(self) -> State:
        return self._asdict()

    @classmethod
    def from_state(cls, state: State) -> "_Sums":
        return cls(**state)


@dataclass(repr=False, eq=False)
class DensitySketch(Stored, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A kernel density estimate as the sum of its points' random Fourier features.

    This is Φ of *Random Feature Mean-Shift*. Its size does not grow with the data, and sketches of
    parts add up to the sketch of the whole.

    Parameters
    ----------
    bandwidth : float or array-like of shape (n_features,)
    n_components : int, default=300
        The number of features, D. The error falls as 1/√D.
    kernel, sampler, random_state, n_jobs
        See :class:`RandomFeatureMeanShift`. Sketches to be merged need the same seed.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_components, n_features)
        ω, in radians per unit of the data.
    total_weight_ : float
        The number of rows seen, or their weight.

    See Also
    --------
    RandomFeatureMeanShift : Clustering on such a sketch.

    References
    ----------
    A. Rahimi and B. Recht, "Random features for large-scale kernel machines", NeurIPS 2007.

    Examples
    --------
    >>> from modeseek import DensitySketch
    >>> left = DensitySketch(1.0, n_components=2000).partial_fit([[0.0]])
    >>> right = DensitySketch(1.0, n_components=2000).partial_fit([[9.0]])
    >>> left.merge(right).density([[0.0], [9.0]]).round(2)
    array([0.2, 0.2])
    """

    _fitted: _Sums = field(init=False)
    _fitted_type = _Sums

    bandwidth: ArrayLike
    _: KW_ONLY
    n_components: int = 300
    kernel: str = "gaussian"
    sampler: str = "halton"
    random_state: Any = 0
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []  # The features are complex.
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "total_weight_", 0) > 0

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Sketch these rows, and forget any earlier ones."""
        return self._add(X, sample_weight, reset=True)

    def partial_fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows to the sketch."""
        return self._add(X, sample_weight, reset=not self.__sklearn_is_fitted__())

    @all_or_nothing
    def _add(self, X: ArrayLike, sample_weight: ArrayLike | None, reset: bool) -> Self:
        rows = checks.finite("X", validated(self, X, reset))
        weights = checks.weights(sample_weight, len(rows), allow_all_zero=not reset)
        threads = self._threads()
        if reset:
            columns = rows.shape[1]
            scale = np.full(columns, checks.bandwidths(self.bandwidth, columns))
            kernel = SPECTRAL_KERNELS[checks.choice("kernel", self.kernel, SPECTRAL_KERNELS)]
            unit = features.draw_frequencies(
                kernel,
                checks.choice("sampler", self.sampler, features.SAMPLERS),
                checks.whole("n_components", self.n_components, most=features.MOST),
                columns,
                checks.seed(self.random_state),
            )
            self.frequencies_, self.total_weight_ = unit / scale, 0.0
            log_integral = kernel.log_integral(columns) + float(np.log(scale).sum())
            self._fitted = _Sums(np.zeros(len(unit), complex), scale, log_integral)
        # float64, because sketches that are to be merged cannot each have an origin of their own.
        sums = features.encode(rows, weights, self.frequencies_, threads, np.float64)
        return self._add_sums(sums, float(len(rows) if weights is None else weights.sum()))

    def _add_sums(self, sums: Array, weight: float) -> Self:
        self._fitted = self._fitted._replace(features=self._fitted.features + sums)
        self.total_weight_ += weight
        return self

    def merge(self, other: "DensitySketch") -> Self:
        """Add another sketch's rows to this one, and return it."""
        if not isinstance(other, DensitySketch):
            raise TypeError(f"can only merge a DensitySketch, not {type(other).__name__}")
        if not other.__sklearn_is_fitted__():
            return self
        if not self.__sklearn_is_fitted__():
            self.fit(np.zeros((1, other.n_features_in_)))
            self._add_sums(-self._fitted.features, -self.total_weight_)
        if not np.array_equal(self.frequencies_, other.frequencies_):
            raise ValueError(
                "only sketches with the same bandwidth, n_components, kernel, sampler, "
                "random_state and number of columns can be merged"
            )
        return self._add_sums(other._fitted.features, other.total_weight_)

    def transform(self, X: ArrayLike) -> Array:
        """The feature map φ (equation 3): ``np.vdot`` of two rows' features estimates their kernel.

        Returns
        -------
        complex ndarray of shape (n_samples, n_components)
        """
        angles = np.einsum("nj,kj->nk", self._rows(X), self.frequencies_)
        return np.exp(1j * angles) / math.sqrt(len(self.frequencies_))

    def translate(self, encoded: ArrayLike, offsets: ArrayLike) -> Array:
        """φ(x + offset) from φ(x), without x (equations 13 and 14).

        Parameters
        ----------
        encoded : complex array-like of shape (n_samples, n_components)
        offsets : array-like of shape (n_samples, n_features) or (n_features,)
        """
        turns = self.transform(offsets if np.ndim(offsets) == 2 else np.atleast_2d(offsets))
        if np.shape(encoded)[-1:] != turns.shape[1:]:
            raise ValueError(f"encoded must have {turns.shape[1]} columns, one for each feature")
        return np.asarray(encoded) * turns * math.sqrt(turns.shape[1])

    def climb(
        self,
        encoded: ArrayLike,
        *,
        learning_rate: float | str = "auto",
        smoothing: float | str = "auto",
        max_iter: int = 100,
        gradient: str = "zeroth-order",
        blurring: bool = False,
        safeguard: bool = True,
        sample_weight: ArrayLike | None = None,
        seeds: ArrayLike | None = None,
    ) -> Array:
        """Run Random Feature Mean Shift on encodings, without their rows (equation 14).

        Parameters
        ----------
        encoded : complex array-like of shape (n_samples, n_components)
            From ``transform``.
        learning_rate, smoothing, max_iter, gradient, blurring, safeguard
            See :class:`RandomFeatureMeanShift`. With ``blurring``, the first step climbs this
            sketch, and each later one the sketch of the moved encodings.
        sample_weight : array-like of shape (n_samples,), optional
            For blurring.
        seeds : array-like of shape (n_samples,), optional
            Of each row's random probes; by default its number. With those from ``seeds``, the paths
            are ``RandomFeatureMeanShift``'s. The analytic gradient needs none.

        Returns
        -------
        complex ndarray of shape (n_samples, n_components)
            The encodings of the ends. Rows whose ``np.vdot`` is above 0.9 share a mode.
        """
        options = vars(self) | locals()
        check_is_fitted(self)
        params = checks.taken(
            RFMSParams.checked, options | {"n_components": len(self.frequencies_)}
        )
        settings = Settings.checked(**options | {"kernel": "gaussian"})
        phi = np.asarray(encoded, complex)
        if phi.ndim != 2 or phi.shape[1] != params.n_components or not np.isfinite(phi).all():
            raise ValueError(
                f"encoded must be rows of {params.n_components} finite values, from transform"
            )
        keys = (
            np.arange(len(phi), dtype=np.uint64) if seeds is None else np.asarray(seeds, np.uint64)
        )
        if keys.shape != (len(phi),):
            raise ValueError(f"seeds must have one value for each of the {len(phi)} rows")
        sums, bandwidths, _ = self._fitted
        total = self.total_weight_
        assigner = SketchAssigner(
            settings,
            params,
            bandwidths,
            self.frequencies_ * bandwidths,
            (sums / total,),
            total,
            min(1 / total, 1 / max(len(phi), 1)),
            np.float64,
        )
        return random_features_encoded.climb(
            phi, keys, checks.weights(sample_weight, len(phi)), assigner
        )

    def seeds(self, X: ArrayLike) -> Array:
        """For ``climb``: the hashes with which a ``RandomFeatureMeanShift`` fitted to these rows
        seeds their probes. An encoding lacks a row's exact bits, so take them beforehand."""
        data = Dataset(self._rows(X))
        transform = Transform.around(data, self._fitted.bandwidths, EUCLIDEAN, GAUSSIAN)
        return fingerprints(transform.transform(data.rows))

    def density(self, X: ArrayLike) -> Array:
        """Re ĝ at each row. Where the true density is below the error, it can be negative."""
        return self._evaluate(X)[0]

    def gradient(self, X: ArrayLike) -> Array:
        """The gradient of ``density``, of shape (n_samples, n_features)."""
        return self._evaluate(X)[1]

    def hessian(self, X: ArrayLike) -> Array:
        """The Hessian of ``density``, of shape (n_samples, n_features, n_features)."""
        rows = self._rows(X)
        return self._sketch().hessian(rows)

    def error_bound(self, delta: float = 0.05, *, diameter: float = 0.0) -> float:
        """How far ``density`` can be from the true estimate (Theorems 1 and 2).

        It is proven for ``sampler="monte-carlo"``; the other samplers usually do better.

        Parameters
        ----------
        delta : float, default=0.05
            The chance, over the frequencies, that the bound fails.
        diameter : float, default=0.0
            0 bounds the error at any one point. Otherwise the bound holds everywhere at once in
            any one region of this diameter, in the data's units; that needs the Gaussian kernel.
        """
        terms = self._bound_terms(delta, diameter)
        return self._sketch().error_bound(*terms)

    def components_needed(self, error: float, delta: float = 0.05, *, diameter: float = 0.0) -> int:
        """The least ``n_components`` whose ``error_bound`` is at most ``error``."""
        terms = self._bound_terms(delta, diameter)
        return self._sketch().features_needed(checks.positive("error", error), *terms)

    def _bound_terms(self, delta: float, diameter: float) -> tuple[float, float]:
        check_is_fitted(self)
        if diameter := checks.positive("diameter", diameter, or_zero=True):
            self._need_gaussian()
        return checks.positive("delta", delta, below=1), diameter

    def _need_gaussian(self) -> None:
        if self.kernel != "gaussian":
            raise ValueError(f"this bound is for the Gaussian kernel, not kernel={self.kernel!r}")

    def mode_radius(
        self, modes: ArrayLike, X: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Array:
        """How near to each true mode the sketch is sure to have one (Theorem 5).

        Parameters
        ----------
        modes : array-like of shape (n_modes, n_features)
            Such as ``MeanShift(bandwidth).fit(X).cluster_centers_``.
        X, sample_weight : array-like
            The rows that were sketched, against which the errors of the gradient and the Hessian
            are measured.

        Returns
        -------
        ndarray of shape (n_modes,)
            In the data's units; infinite where the theorem's conditions do not hold.
        """
        self._need_gaussian()
        at, rows = self._rows(modes), self._rows(X)
        weights = checks.weights(1.0 if sample_weight is None else sample_weight, len(rows))
        assert weights is not None
        return self._sketch().mode_radius(at, rows, weights, self._threads())

    def _evaluate(self, X: ArrayLike) -> tuple[Array, Array]:
        rows = self._rows(X)
        return self._sketch().density_and_gradient(rows, self._threads())

    def _sketch(self) -> Sketch:
        sums, bandwidths, log_integral = self._fitted
        return Sketch(self.frequencies_, sums / self.total_weight_, bandwidths, log_integral)

    def _rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return checks.finite("X", validated(self, X, reset=False))

    def _threads(self) -> int:
        return thread_count(checks.jobs(self.n_jobs))
