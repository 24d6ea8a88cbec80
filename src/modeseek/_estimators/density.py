"""Kernel density estimation."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from .._core.dataset import Dataset
from .._core.findings import warn
from .._fixed.bandwidth.fit import resolve_bandwidth
from .._fixed.bandwidth.rules import wider_than_steps
from .._fixed.bounds import Bounds
from .._fixed.density import Density
from .._fixed.settings import Settings
from .._support import checks
from .._types import Array
from .base import all_or_nothing, validated
from .geo_frames import metric_in_use
from .stored import Stored

_FINEST = 1e-10  # rtol; float64 sums over many points are no better
_MOST_GRID_POINTS = 50_000_000


@dataclass(repr=False, eq=False)
class KernelDensity(Stored, DensityMixin, BaseEstimator):
    """A kernel density estimate, with a guaranteed relative error even far into the tails.

    Parameters
    ----------
    bandwidth : float, array-like or str, default="scott"
        One number, one for each column, or the kernel's covariance matrix. "scott" and "silverman"
        follow each column's standard deviation, and suit unimodal data. "isj", the improved
        Sheather–Jones rule, also resolves several. "cv" maximises the leave-one-out likelihood.
    bounds : sequence of (low, high), optional
        For each column, with None for an open end. The kernels are reflected there, so the density
        is zero outside and still integrates to 1.
    kernel : {"gaussian", "epanechnikov"}, default="gaussian"
    metric : {"euclidean", "cosine", "haversine"}, default="euclidean"
        With "cosine" the density is per unit of the unit sphere's area, and with "haversine" per
        square metre.
    algorithm : str or an object from ``modeseek.engines``, default="auto"
        "auto", "exact" and "dualtree" guarantee ``rtol``; the other engines do not.
    rtol : float, default=1e-3
        The allowed relative error of the density. Values below 1e-10 count as that.
    n_jobs : int, optional
        The number of threads; by default every core that the process may use.

    Attributes
    ----------
    bandwidth_ : float or ndarray
    algorithm_ : str

    See Also
    --------
    MeanShift : The modes of this density.
    DensitySketch : An estimate whose size does not grow with the data.

    Notes
    -----
    :doc:`/error-bounds` says how ``rtol`` is guaranteed.

    References
    ----------
    B. W. Silverman, *Density Estimation for Statistics and Data Analysis*, 1986.

    Z. Botev, J. Grotowski and D. Kroese, "Kernel density estimation via diffusion", 2010.

    Examples
    --------
    >>> from modeseek import KernelDensity
    >>> KernelDensity(1.0).fit([[0.0]]).score_samples([[0.0], [100.0]]).round(3)
    array([-9.190000e-01, -5.000919e+03])
    """

    _fitted: Density = field(init=False)
    _fitted_type = Density

    bandwidth: ArrayLike | str = "scott"
    _: KW_ONLY
    bounds: Any = None
    kernel: str = "gaussian"
    metric: str = "euclidean"
    algorithm: Any = "auto"
    rtol: float = 1e-3
    n_jobs: int | None = None

    @all_or_nothing
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Take in the points, with a weight for each if given."""
        rows = validated(self, X, reset=True)
        settings = Settings.checked(**vars(self) | {"metric": metric_in_use(self)})
        rtol = max(checks.positive("rtol", self.rtol, below=1, or_zero=True), _FINEST)
        data = Dataset(rows, checks.weight_ratio(checks.weights(sample_weight, len(rows))))
        if self.bounds is not None and settings.metric.is_spherical:
            raise ValueError(f"bounds need metric='euclidean', not {settings.metric.name!r}")
        bounds = None if self.bounds is None else Bounds.checked(self.bounds, rows)
        choice = resolve_bandwidth(self.bandwidth, data, settings, matrix=True)
        bandwidth = choice.bandwidth
        if isinstance(self.bandwidth, str) and not settings.metric.is_spherical:
            bandwidth = wider_than_steps(bandwidth, rows, settings.kernel)
        self._fitted = Density.of(data, bandwidth, replace(settings, accuracy=rtol), bounds)
        self.bandwidth_, self.algorithm_ = bandwidth, self._fitted.operator.config._name
        warn(choice.findings, stacklevel=4)
        return self

    def score_samples(self, X: ArrayLike) -> Array:
        """The log of the density at each row."""
        rows = validated(self, X, reset=False)
        return self._fitted.log_density(rows)

    def grid(self, shape: int | tuple[int, ...]) -> tuple[list[Array], Array]:
        """The density on an even grid, out to four bandwidths past the rows or to the bounds.

        From 10,000 rows, in up to three columns and with ``algorithm="auto"``, a Gaussian density
        is convolved on a lattice. Its error is then within ``rtol`` of the highest value.

        Parameters
        ----------
        shape : int or tuple of int
            The number of grid points along every column, or along each.

        Returns
        -------
        axes : list of ndarray
            Each column's values.
        density : ndarray
            ``density[i, j]`` is at ``(axes[0][i], axes[1][j])``. It is not the log.
        """
        check_is_fitted(self)
        if (metric := self._fitted.settings.metric).is_spherical and not metric.is_geographic:
            raise ValueError(f"there is no even grid of directions, for metric={metric.name!r}")
        columns = self.n_features_in_
        given: Any = shape if np.ndim(shape) else (shape,) * columns
        sides = tuple(checks.whole("shape", side, 2) for side in given)
        if len(sides) != columns or math.prod(sides) > _MOST_GRID_POINTS:
            raise ValueError(
                f"shape must have a number for each of the {columns} columns, and at most "
                f"{_MOST_GRID_POINTS:,} points in all; got {shape!r}"
            )
        axes = self._fitted.axes(sides)
        return axes, self._fitted.on_grid(axes)

    def contours(self, mass: float | Sequence[float] = (0.5, 0.95)) -> list[dict[str, Any]]:
        """The hot spots of two columns: the smallest regions that hold these shares of the density.

        Parameters
        ----------
        mass : float or sequence of float, default=(0.5, 0.95)
            Each between 0 and 1. A region holds its share to within about 0.005.

        Returns
        -------
        list of dict
            For each share a GeoJSON MultiPolygon, which ``shapely.geometry.shape`` reads, with its
            ``mass`` and the ``density`` at its edge. With "haversine" a position is longitude and
            latitude, and polygons are cut at the date line. Otherwise it follows the columns.

        Examples
        --------
        >>> from modeseek import KernelDensity
        >>> (half,) = KernelDensity(1.0).fit([[0, 0], [20, 0]]).contours(0.5)
        >>> half["type"], len(half["coordinates"])
        ('MultiPolygon', 2)
        """
        from .._fixed.contours import regions

        check_is_fitted(self)
        metric = self._fitted.settings.metric
        if self.n_features_in_ != 2 or (metric.is_spherical and not metric.is_geographic):
            raise ValueError("contours need two columns, with the metric euclidean or haversine")
        shares = np.array(
            [checks.positive("mass", own, below=1) for own in np.ravel(mass).tolist()]
        )
        if not len(shares):
            return []
        # Exchanging the columns mirrors a ring, so it is reversed too.
        order = -1 if metric.is_geographic and metric.latitude == 0 else 1
        return [
            {
                "type": "MultiPolygon",
                "coordinates": [
                    [ring[::order, ::order].tolist() for ring in own] for own in polygons
                ],
                "mass": float(share),
                "density": math.exp(level),
            }
            for share, (level, polygons) in zip(shares, regions(self._fitted, shares), strict=True)
        ]

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """The log-likelihood of the rows: the sum of ``score_samples``."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """Draw ``n_samples`` rows from the density."""
        check_is_fitted(self)
        count = checks.whole("n_samples", n_samples, 0)
        return self._fitted.sample(count, np.random.default_rng(checks.seed(random_state)))
