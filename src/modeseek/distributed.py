"""Mean shift on Dask arrays and data frames, which need not fit in any one machine's memory."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Self

import dask.array
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ._adaptive.model import AdaptiveModel
from ._adaptive.params import AdaptiveParams
from ._core.clustering import Clustering
from ._core.findings import warn
from ._dask import adaptive
from ._dask.assign import labeller, predict
from ._dask.fit import fit_partitions
from ._dask.partitions import Part, part_of
from ._estimators.base import all_or_nothing, publish
from ._estimators.stored import Stored
from ._fixed.predictor import Predictor
from ._fixed.settings import Settings
from ._metrics import metric_for
from ._support import checks
from ._support.progress import progress_bar
from ._types import Array, Progress, State

__all__ = ["AdaptiveMeanShift", "MeanShift"]
_PARTITIONED_ALIKE = "sample_weight must be a Dask collection that is partitioned as X is"


class _OnPartitions(Stored, ClusterMixin, BaseEstimator):
    @all_or_nothing
    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters. Any weights are a Dask collection that is partitioned as X is."""
        options = vars(self) | {"metric": metric_for(X, self.metric)}
        with progress_bar("Mean shift", checks.flag("verbose", self.verbose)) as progress:
            found = self._fit(_partitions(X, sample_weight), options, progress)
        self.n_features_in_, self._columns = X.shape[1], _names(X)
        is_array = hasattr(X, "chunks")
        labels = _array(found.labels, X) if is_array else self._frame_labels(found.predictor, X)
        publish(self, replace(found, labels=labels))
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Find the clusters, and return ``labels_``."""
        return self.fit(X, y, sample_weight).labels_


@dataclass(repr=False, eq=False)
class MeanShift(_OnPartitions):
    """:class:`modeseek.MeanShift` for Dask collections, on whichever scheduler is active.

    Parameters
    ----------
    bandwidth, kernel, metric, algorithm, accuracy, step_size, min_cluster_size, tol, max_iter, \
random_state, verbose
        See :class:`modeseek.MeanShift`.

    Attributes
    ----------
    labels_ : dask.array.Array or dask.dataframe.Series
        Lazy, and partitioned as the rows are. A series lines up with its frame, whatever the
        index. An array rests on a byte or two for each row that the workers keep, so it lasts as
        long as the cluster does.
    cluster_centers_, cluster_sizes_, cluster_log_density_, bandwidth_, stability_, \
algorithm_, n_iter_
        See :class:`modeseek.MeanShift`. ``algorithm_`` is "partitions" if there was no summary.

    Examples
    --------
    >>> import dask.array as da
    >>> from modeseek.distributed import MeanShift
    >>> X = da.from_array([[0.0], [0.5], [1.0], [8.0], [9.0]], chunks=2)
    >>> MeanShift(1.0).fit(X).labels_.compute()
    array([0, 0, 0, 1, 1])
    """

    _fitted: Predictor = field(init=False)
    _fitted_type = Predictor

    bandwidth: ArrayLike | str = "auto"
    _: KW_ONLY
    kernel: str = "gaussian"
    metric: str = "euclidean"
    algorithm: Any = "auto"
    accuracy: float = 0.01
    step_size: float = 1.0
    min_cluster_size: float = 1
    tol: float = 1e-3
    max_iter: int = 1000
    random_state: Any = 0
    verbose: bool = False

    def _fit(self, parts: list[Any], options: State, progress: Progress) -> Clustering:
        return fit_partitions(parts, self.bandwidth, Settings.checked(**options), progress)

    def _frame_labels(self, predictor: Predictor, X: Any) -> Any:
        return _column(X, labeller(predictor, None))

    def predict(self, X: Any) -> Any:
        """The cluster that each row climbs to, as a lazy collection like ``labels_``."""
        check_is_fitted(self)
        parts = _partitions_like_the_fit(self, X)
        if hasattr(X, "chunks"):
            return _array(predict(self._fitted, parts), X)
        return _column(X, labeller(self._fitted, parts))


@dataclass(repr=False, eq=False)
class AdaptiveMeanShift(_OnPartitions):
    """:class:`modeseek.AdaptiveMeanShift` for Dask collections, on whichever scheduler is active.

    It is fitted to a sample of up to 200,000 distinct rows, or 16 million values, which does not
    depend on the partitioning. A cluster needs about 20 rows in that sample. Every other row joins
    the cluster that its neighbours in the sample vote for.

    Parameters
    ----------
    n_neighbors, metric, n_clusters, min_cluster_size, noise, rescale, verbose
        See :class:`modeseek.AdaptiveMeanShift`. ``min_cluster_size`` counts the sample's rows.

    Attributes
    ----------
    labels_ : dask.array.Array or dask.dataframe.Series
        Lazy, and lined up with the rows.
    cluster_centers_, cluster_sizes_, cluster_stability_, levels_, scale_ : ndarray
        The sizes are those of all rows.

    Examples
    --------
    >>> import dask.array
    >>> from modeseek.distributed import AdaptiveMeanShift
    >>> X = dask.array.from_array([[0], [0.1], [0.2], [8], [8.1], [8.2]], chunks=2)
    >>> AdaptiveMeanShift().fit_predict(X).compute()
    array([0, 0, 0, 1, 1, 1])
    """

    _fitted: AdaptiveModel = field(init=False)
    _fitted_type = AdaptiveModel

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    metric: str = "euclidean"
    n_clusters: int | None = None
    min_cluster_size: float | str = "auto"
    noise: bool = False
    rescale: bool | str = "auto"
    verbose: bool = False

    def _fit(self, parts: list[Any], options: State, progress: Progress) -> Clustering:
        return adaptive.fit_partitions(
            parts, checks.taken(AdaptiveParams.checked, options), progress
        )

    def _frame_labels(self, predictor: AdaptiveModel, X: Any, n_clusters: int | None = None) -> Any:
        model = predictor.with_jobs(1)
        return _column(X, partial(adaptive.predict_part, model, n_clusters=n_clusters))

    def predict(self, X: Any, n_clusters: int | None = None) -> Any:
        """Each row's cluster, at any level, as a lazy collection like ``labels_``."""
        check_is_fitted(self)
        parts = _partitions_like_the_fit(self, X)
        level = None if n_clusters is None else checks.whole("n_clusters", n_clusters)
        warn(self._fitted.level(level).findings)
        if not hasattr(X, "chunks"):
            return self._frame_labels(self._fitted, X, level)
        model = adaptive.shared_model(self._fitted)
        return _array(
            [dask.delayed(adaptive.predict_part)(model, part, level) for part in parts], X
        )

    @property
    def levels_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.levels()

    @property
    def scale_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.space.scale(self.n_features_in_)


def _partitions_like_the_fit(model: MeanShift | AdaptiveMeanShift, X: Any) -> list[Any]:
    parts, names = _partitions(X, None), _names(X)
    if X.shape[1] != model.n_features_in_ or (names and model._columns and names != model._columns):
        raise ValueError(
            f"X must have the columns of the fit: {model._columns or model.n_features_in_}"
        )
    return parts


def _names(X: Any) -> list[Any]:
    return list(getattr(X, "columns", []))


def _blocks(collection: Any) -> list[Any]:
    return list(np.ravel(np.array(collection.to_delayed(), object)))


def _partitions(X: Any, weights: Any) -> list[Any]:
    if not dask.is_dask_collection(X) or getattr(X, "ndim", 0) != 2:
        raise ValueError("X must be a 2D Dask array or a Dask data frame")
    if hasattr(weights, "divisions") and not hasattr(X, "chunks"):
        if weights.npartitions != X.npartitions:
            raise ValueError(_PARTITIONED_ALIKE)
        # As one frame, or Dask might fuse the partitions of each in another way.
        both = X.map_partitions(
            _side_by_side,
            weights,
            meta=_side_by_side(X._meta, weights._meta),
            align_dataframes=False,
        )
        return [
            dask.delayed(_weighted_part)(f"partition {i}", block)
            for i, block in enumerate(_blocks(both))
        ]
    blocks = _blocks(X.rechunk({1: -1}) if hasattr(X, "chunks") else X)
    if weights is None:
        shares = [None] * len(blocks)
    else:
        if hasattr(X, "chunks") and not np.isnan(X.shape[0]) and np.shape(weights) == X.shape[:1]:
            weights = dask.array.asarray(weights).rechunk(X.chunks[:1])
        if not dask.is_dask_collection(weights) or len(shares := _blocks(weights)) != len(blocks):
            raise ValueError(_PARTITIONED_ALIKE)
    pairs = enumerate(zip(blocks, shares, strict=True))
    return [dask.delayed(part_of)(f"partition {i}", *pair) for i, pair in pairs]


def _side_by_side(frame: Any, weights: Any) -> Any:
    if len(weights) != len(frame):
        raise ValueError(_PARTITIONED_ALIKE)
    return frame.set_axis(range(frame.shape[1]), axis=1).assign(weight=weights.to_numpy())


def _weighted_part(name: str, frame: Any) -> Part:
    return part_of(name, frame.iloc[:, :-1], frame.iloc[:, -1])


def _series(labels: Any, frame: Any) -> Any:
    return frame[[]].assign(cluster=labels)["cluster"]


def _labelled(frame: Any, label: Any) -> Any:
    return _series(label(part_of("a partition", frame)), frame)


def _column(frame: Any, label: Any) -> Any:
    """Made from the frame itself, so Dask sets the two side by side and does not join by index."""
    meta = _series(np.empty(0, np.intp), frame._meta)
    return frame.map_partitions(_labelled, dask.delayed(label, traverse=False), meta=meta)


def _array(labels: list[Any], X: Any) -> Any:
    pairs = zip(labels, X.chunks[0], strict=True)
    return dask.array.concatenate(
        [dask.array.from_delayed(some, (n,), np.intp) for some, n in pairs]
    )
