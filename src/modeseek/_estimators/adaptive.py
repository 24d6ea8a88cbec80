"""Mean shift whose bandwidth follows each row's neighbours."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from .._adaptive.fit import fit_adaptive
from .._adaptive.model import AdaptiveModel
from .._adaptive.params import AdaptiveParams
from .._stages.clustering import Clustering
from .._stages.dataset import Dataset, labels_of_modes
from .._support import checks
from .._types import Array, Progress
from .base import Clusterer, warn


class AdaptiveMeanShift(Clusterer):
    """Mean-shift clustering for any shape, density and number of columns, with nothing to tune.

    Each row's bandwidth follows its neighbours, and rows climb to the modes of that density. The
    modes are grouped into clusters, which are tested against chance, and form a hierarchy.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        The rows within each row's kernel, up to 1,000. "auto" is about 20. More give smoother and
        fewer modes.
    metric : {"euclidean", "cosine", "haversine"}, default="euclidean"
        Use "cosine" for embeddings. With "haversine" rows are latitude and longitude in degrees.
    n_clusters : int, optional
        Cut the hierarchy into this many clusters, instead of choosing them.
    min_cluster_size : float or "auto", default="auto"
        A mode with fewer rows, or less weight, joins a neighbour.
    noise : bool, default=False
        Give the label -1 to rows, and to queries, that lie far more thinly than their cluster.
    rescale : bool or "auto", default="auto"
        Divide each column by its spread. "auto" does so if the columns seem to be in different
        units, and never magnifies one that has ten values or fewer.
    n_jobs : int, optional
        The number of threads; by default every core that the process may use. It does not change
        the result.
    device : str or torch.device, default="cpu"
        "cuda", "cuda:1" or a ``torch.device`` finds the fitted rows' neighbours on PyTorch, in
        more than four columns. They are then exact.
    random_state : int, Generator, RandomState or None, default=0
        It does not change the clusters.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters are numbered from the largest down.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's mode: the mean of the rows around its densest.
    cluster_sizes_ : ndarray of shape (n_clusters,)
        Each cluster's rows, or its weight if weights were given.
    cluster_stability_ : ndarray of shape (n_clusters,)
        From 0, for a cluster no more distinct than chance would make it, to 1.
    exemplars_ : ndarray of shape (n_clusters,)
        The number of each cluster's densest row.
    probabilities_ : ndarray of shape (n_samples,)
        Each row's strength of membership, from 0 to 1. It is low on a border and on the fringe.
    scale_ : ndarray of shape (n_features,)
        Each column's divisor. All are 1 unless the columns were rescaled.

    Warns
    -----
    ClusterWarning
        If no structure is found, and all rows are put in one cluster.

    See Also
    --------
    MeanShift : One bandwidth for all rows, for round clusters of a known scale.
    modeseek.plot.hierarchy : A picture of the hierarchy.

    Notes
    -----
    :doc:`/adaptive` describes the method, and how its constants were set. The result does not
    depend on the order of the rows, or on a unit or an origin that all columns share.

    References
    ----------
    B. Georgescu, I. Shimshoni and P. Meer, "Mean shift based clustering in high dimensions", 2003.

    T. Bonald, B. Charpentier, A. Galland and A. Hollocou, "Hierarchical graph clustering using
    node pair sampling", 2018.

    V. Traag, L. Waltman and N. J. van Eck, "From Louvain to Leiden", 2019.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from modeseek import AdaptiveMeanShift
    >>> X, _ = make_circles((600, 400), noise=0.04, factor=0.4, random_state=0)
    >>> AdaptiveMeanShift().fit(X).cluster_sizes_
    array([600, 400])
    """

    _keeps_float32 = True
    _fitted: AdaptiveModel
    _fitted_type = AdaptiveModel
    _row_modes: Array

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        metric: str = "euclidean",
        n_clusters: int | None = None,
        min_cluster_size: float | str = "auto",
        noise: bool = False,
        rescale: bool | str = "auto",
        n_jobs: int | None = None,
        device: Any = "cpu",
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.noise = noise
        self.rescale = rescale
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        params = AdaptiveParams.checked(
            n_neighbors=self.n_neighbors,
            metric=self.metric,
            n_clusters=self.n_clusters,
            min_cluster_size=self.min_cluster_size,
            noise=self.noise,
            rescale=self.rescale,
            n_jobs=self.n_jobs,
            device=self.device,
            random_state=self.random_state,
        )
        return fit_adaptive(data, params, progress)

    @property
    def scale_(self) -> Array:
        check_is_fitted(self)
        return self._fitted.scale

    def cut(self, n_clusters: int) -> Array:
        """The fitted rows' labels at another level of the hierarchy, without a refit.

        The levels nest, and ``labels_`` is one of them. Noise stays -1.

        Parameters
        ----------
        n_clusters : int
            If the hierarchy has fewer modes, each is a cluster, with a warning.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        check_is_fitted(self)
        level = self._fitted.level(checks.whole("n_clusters", n_clusters))
        warn(level.doubts)
        return labels_of_modes(self._row_modes, level.leaf_labels)
