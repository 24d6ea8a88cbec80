"""What the estimators share."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from .._pipeline.model import Clusters, Model
from .._support import checks
from .._support.progress import progress_bar
from .._types import Array


def validated(estimator: BaseEstimator, X: ArrayLike, reset: bool) -> Array:
    """NaN and infinity are found later, in the pass that scales the rows."""
    if not reset:
        check_is_fitted(estimator)
    if np.ma.is_masked(X):
        raise ValueError("X has masked values")
    return checks.table("X", validate_data(estimator, X, reset=reset, ensure_all_finite=False))


def publish(estimator: Any, model: Model, clusters: Clusters, bandwidth: float | Array) -> None:
    """Set a clusterer's fitted attributes."""
    estimator.labels_, estimator.cluster_centers_ = clusters.labels, clusters.centers
    estimator.cluster_sizes_, estimator.cluster_log_density_ = clusters.sizes, clusters.log_density
    estimator.bandwidth_, estimator.algorithm_, estimator.n_iter_ = (
        bandwidth,
        model.algorithm,
        model.n_iter,
    )
    if not model.converged:
        warnings.warn(
            f"Some rows were still moving after max_iter={model.settings.max_iter} steps, so "
            "there may be too many clusters. Raise max_iter.",
            ConvergenceWarning,
            stacklevel=3,
        )


class Clusterer(ClusterMixin, BaseEstimator):
    verbose: bool

    def _make_model(self, rows: Array, weights: Array | None) -> tuple[Model, float | Array]:
        """The model to fit, and its bandwidth."""
        raise NotImplementedError

    def _describe(self, rows: Array) -> None:
        """Set any further attributes, after a fit."""

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 is the same as a repeated row. A row with weight 0 is only labelled.

        Returns
        -------
        self
        """
        rows = validated(self, X, reset=True)
        weights = checks.weights(sample_weight, len(rows))
        model, bandwidth = self._make_model(rows, weights)
        with progress_bar("Mean shift", checks.flag("verbose", self.verbose)) as progress:
            clusters = model.fit(rows, weights, progress)
        self._model = model
        publish(self, model, clusters, bandwidth)
        self._describe(rows)
        return self

    def fit_predict(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Find the clusters, and return ``labels_``."""
        return self.fit(X, y, sample_weight).labels_

    def predict(self, X: ArrayLike) -> Array:
        """The cluster that each row climbs to, which need not have the nearest centre.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
            For the rows that were fitted, ``labels_``.
        """
        rows = validated(self, X, reset=False)
        return self._model.predict(rows)

    def shift(self, X: ArrayLike) -> Array:
        """Where each row's climb ends.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        rows = validated(self, X, reset=False)
        return self._model.shift(rows)

    def trajectories(self, X: ArrayLike) -> list[Array]:
        """Every step of each row's climb.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        list of ndarray of shape (n_steps + 1, n_features)
            One path for each row, from the row to its end.
        """
        rows = validated(self, X, reset=False)
        return self._model.trajectories(rows)
