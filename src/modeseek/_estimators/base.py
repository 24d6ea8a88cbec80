"""What the estimators share."""

import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._core.findings import warn
from .._fixed.predictor import Predictor
from .._support import checks
from .._support.devices import on_host
from .._support.progress import progress_bar
from .._types import Array, Progress
from .geo_frames import plain_rows
from .stored import Stored

Method = TypeVar("Method", bound=Callable[..., Any])


def all_or_nothing(fit_method: Method) -> Method:
    """If the fit fails, the estimator is as it was, and not a mixture of two models."""

    @functools.wraps(fit_method)
    def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
        before = dict(vars(self))
        try:
            return fit_method(self, *arguments, **options)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


def validated(
    estimator: BaseEstimator, X: ArrayLike, reset: bool, keep_float32: bool = False
) -> Array:
    """NaN and infinity are found later, in the pass that scales the rows."""
    if not reset:
        check_is_fitted(estimator)
    if np.ma.is_masked(X):
        raise ValueError("X has masked values")
    X = plain_rows(estimator, on_host(X), reset)
    values = validate_data(estimator, X, reset=reset, ensure_all_finite=False)
    if keep_float32 and values.dtype == np.float32:
        return np.require(values, requirements=["C", "A", "E"])
    return checks.table("X", values)


def publish(estimator: Any, clustering: Clustering) -> None:
    """Set a clusterer's fitted attributes."""
    vars(estimator).pop("cluster_centers_", None)  # A graph has none.
    vars(estimator).update(clustering.attributes(), _fitted=clustering.predictor)
    warn(clustering.findings, stacklevel=5)


class Clusterer(Stored, ClusterMixin, BaseEstimator):
    verbose: bool
    _fitted: Any
    _fitted_type: ClassVar[Any] = Predictor

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        raise NotImplementedError

    def _validated(self, X: ArrayLike, reset: bool) -> Array:
        return validated(self, X, reset)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 is the same as a repeated row. A row with weight 0 is only labelled.
        """
        rows = self._validated(X, reset=True)
        data = Dataset(rows, checks.weights(sample_weight, rows.shape[0]))
        with progress_bar("Mean shift", checks.flag("verbose", self.verbose)) as progress:
            clustering = self._cluster(data, progress)
        publish(self, clustering)
        return self

    def fit_predict(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Find the clusters, and return ``labels_``."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: ArrayLike) -> Array:
        """The cluster that each row climbs to, which need not have the nearest centre.

        For the rows that were fitted, that is ``labels_``.
        """
        rows = validated(self, X, reset=False)
        return self._fitted.predict(rows)


class DensityClusterer(Clusterer):
    """One whose rows climb a kernel density estimate."""

    _fitted: Predictor

    def shift(self, X: ArrayLike) -> Array:
        """Where each row's climb ends, in the shape of X."""
        rows = validated(self, X, reset=False)
        return self._fitted.shift(rows)

    def trajectories(self, X: ArrayLike) -> list[Array]:
        """Every step of each row's climb.

        A list with one array for each row, of shape (n_steps + 1, n_features).
        """
        rows = validated(self, X, reset=False)
        return self._fitted.trajectories(rows)
