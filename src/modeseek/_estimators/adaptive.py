"""Mean shift whose bandwidth follows each row's neighbours."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.spatial.distance import squareform
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._adaptive.embedding import placed_rows
from .._adaptive.fit import fit_adaptive
from .._adaptive.model import AdaptiveModel
from .._adaptive.params import AdaptiveParams
from .._adaptive.spaces import DenseRows, Precomputed
from .._core.clustering import Clustering
from .._core.dataset import Dataset, labels_of_modes
from .._core.findings import warn
from .._support import checks
from .._types import Array, Progress
from .base import Clusterer, validated
from .geo_frames import metric_in_use, plain_rows


@dataclass(repr=False, eq=False)
class AdaptiveMeanShift(Clusterer):
    """Mean-shift clustering for any shape, density and number of columns, with nothing to tune.

    Each row's bandwidth follows its neighbours, and rows climb to the modes of that density. Their
    basins, the graph's communities and mixtures are candidate clusterings, among which a small
    trained model chooses. The clusters are one level of a hierarchy.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        The rows within each row's kernel, up to 1,000. "auto" is about 20. More give smoother and
        fewer modes.
    metric : {"euclidean", "cosine", "haversine", "precomputed"}, default="euclidean"
        Use "cosine" for embeddings and TF-IDF. With "haversine" rows are latitude and longitude in
        degrees. With the first two, X may be sparse. With "precomputed" it holds distances: a
        sparse graph of neighbours, or a full matrix. In ``fit`` it is square, or one triangle, and
        later it has a column for each fitted row. A row with no neighbour gets -1.
    n_clusters : int, optional
        Cut the hierarchy into this many clusters, instead of choosing them.
    min_cluster_size : float or "auto", default="auto"
        A mode with fewer rows, or less weight, joins a neighbour.
    noise : bool, default=False
        Give the label -1 to rows, and to queries, that lie far more thinly than their cluster.
    rescale : bool or "auto", default="auto"
        Divide each column by its spread. "auto" does so if the columns seem to be in different
        units, but magnifies one of ten values or fewer only if it correlates with another.
    n_jobs : int, optional
        The number of threads; by default every core that the process may use. It does not change
        the result.
    device : str or torch.device, default="cpu"
        "cuda", "cuda:1" or a ``torch.device`` finds the fitted rows' neighbours on PyTorch, in
        more than four columns. They are then exact.
    random_state : int, Generator, RandomState or None, default=0
        The seed of ``embed``. It does not change the clusters.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters are numbered from the largest down.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's mode: the mean of the rows around its densest. They are sparse for sparse
        rows, and a graph has none.
    cluster_sizes_ : ndarray of shape (n_clusters,)
        Each cluster's rows, or its weight if weights were given.
    cluster_stability_ : ndarray of shape (n_clusters,)
        From 0, for a cluster no more distinct than chance would make it, to 1.
    exemplars_ : ndarray of shape (n_clusters,)
        The number of each cluster's densest row.
    probabilities_ : ndarray of shape (n_samples,)
        Each row's strength of membership, from 0 to 1. It is low on a border and on the fringe.
    levels_ : ndarray of int
        Up to six numbers of clusters that are worth a look, from coarse to fine, the judge's
        choice among them. Each is valid for ``cut``.
    linkage_ : ndarray of shape (n_modes - 1, 4)
        The hierarchy of the modes, for SciPy's ``dendrogram`` and ``fcluster``.
    leaf_labels_ : ndarray of shape (n_samples,)
        Each row's leaf in ``linkage_``, or -1.
    scale_ : ndarray of shape (n_features,)
        Each column's divisor. All are 1 unless the columns were rescaled.

    Warns
    -----
    ClusterWarning
        If no structure is found, and all rows are put in one cluster; or if the clusters are weak.

    See Also
    --------
    MeanShift : One bandwidth for all rows, for round clusters of a known scale.
    modeseek.plot.hierarchy : A picture of the hierarchy.

    Notes
    -----
    :doc:`/adaptive-method` describes the method. The result does not
    depend on the order of the rows, or on a unit or an origin that all columns share.

    References
    ----------
    B. Georgescu, I. Shimshoni and P. Meer, "Mean shift based clustering in high dimensions", 2003.

    T. Bonald, B. Charpentier, A. Galland and A. Hollocou, "Hierarchical graph clustering using
    node pair sampling", 2018.

    V. Blondel, J.-L. Guillaume, R. Lambiotte and E. Lefebvre, "Fast unfolding of communities in
    large networks", 2008.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from modeseek import AdaptiveMeanShift
    >>> X, _ = make_circles((600, 400), noise=0.04, factor=0.4, random_state=0)
    >>> AdaptiveMeanShift().fit(X).cluster_sizes_
    array([600, 400])
    """

    _fitted: AdaptiveModel = field(init=False)
    _fitted_type = AdaptiveModel
    _row_modes: Array = field(init=False)  # each fitted row's leaf
    _row_points: Array = field(init=False)

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    metric: str = "euclidean"
    n_clusters: int | None = None
    min_cluster_size: float | str = "auto"
    noise: bool = False
    rescale: bool | str = "auto"
    n_jobs: int | None = None
    device: Any = "cpu"
    random_state: Any = 0
    verbose: bool = False

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        params = checks.taken(AdaptiveParams.checked, vars(self) | {"metric": metric_in_use(self)})
        return fit_adaptive(data, params, progress)

    @property
    def scale_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.space.scale(self.n_features_in_)

    @property
    def levels_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.levels()

    @property
    def linkage_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.hierarchy.linkage()

    @property
    def leaf_labels_(self) -> Array:
        check_is_fitted(self)
        return np.maximum(self._row_modes, -1).astype(np.intp)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._takes_distances
        return tags

    @property
    def _takes_distances(self) -> bool:
        return isinstance(self.metric, str) and self.metric == "precomputed"

    def _validated(self, X: ArrayLike, reset: bool) -> Array:
        if not reset:
            check_is_fitted(self)
            space, shape = self._fitted.space, getattr(X, "shape", None) or np.shape(X)
            if isinstance(space, Precomputed) and shape[1:] != (self.n_features_in_,):
                raise ValueError(
                    f"with metric='precomputed', X must have a column for each of the "
                    f"{self.n_features_in_} fitted rows; got the shape {shape}"
                )
            if issparse(X) and isinstance(space, DenseRows):
                X = cast(Any, X).toarray()  # They are as wide as the dense rows that were fitted.
        if reset and self._takes_distances and not issparse(X) and np.ndim(X) == 1:
            X = squareform(np.asarray(X, float))  # the upper triangle, as SciPy's pdist gives it
        if not issparse(X):
            return validated(self, X, reset, keep_float32=True)
        X = plain_rows(self, X, reset)
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def _level(self, n_clusters: int | None) -> int | None:
        if n_clusters is None:
            return None
        warn(self._fitted.level(checks.whole("n_clusters", n_clusters)).findings, stacklevel=4)
        return int(n_clusters)

    def predict(self, X: ArrayLike, n_clusters: int | None = None) -> Array:
        """The cluster that each row's neighbours vote for.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        n_clusters : int, optional
            Another level of the hierarchy, numbered as by ``cut``.

        Returns
        -------
        ndarray of shape (n_samples,)
            For the rows that were fitted, ``labels_``. A graph's rows are not known again, so one
            on a border may be voted into the next cluster.
        """
        rows = self._validated(X, reset=False)
        return self._fitted.predict(rows, self._level(n_clusters))

    def predict_proba(self, X: ArrayLike, n_clusters: int | None = None) -> Array:
        """Each row's share in each cluster.

        It is the cluster's share of the neighbours' votes. For dense rows in many dimensions, that
        is averaged with a share in proportion to d⁻ᵖ, where d is the mean squared distance to the
        cluster's rows, so that rows with unanimous neighbours are ranked too.

        Parameters
        ----------
        X, n_clusters
            As for ``predict``.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Each row sums to 1, and is largest at its predicted cluster. One with no neighbour has
            equal shares. They do not tell an outlier from a member, as ``probabilities_`` does.
        """
        rows = self._validated(X, reset=False)
        return self._fitted.shares(rows, self._level(n_clusters))

    def embed(self) -> Array:
        """Two coordinates for each fitted row, for a picture: a layout of the neighbour graph.

        Only nearness means something in it. Rows that are not in the graph, having no weight or no
        neighbour, stand in a line below it.

        Returns
        -------
        ndarray of shape (n_samples, 2)
        """
        check_is_fitted(self)
        if not hasattr(self, "_row_points"):
            raise ValueError("this model is from a release without embed; fit it again")
        return placed_rows(self._fitted.embed(checks.seed(self.random_state)), self._row_points)

    def cut(self, n_clusters: int) -> Array:
        """The fitted rows' labels at another level of the hierarchy, without a refit.

        The levels nest, and ``labels_`` is one of them. Noise stays -1.

        Parameters
        ----------
        n_clusters : int
            If the hierarchy has fewer modes, each is a cluster, with a warning.
        """
        check_is_fitted(self)
        level = self._fitted.level(checks.whole("n_clusters", n_clusters))
        warn(level.findings)
        return labels_of_modes(self._row_modes, level.leaf_labels)
