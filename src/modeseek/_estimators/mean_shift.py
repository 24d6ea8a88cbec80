"""The main estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from numpy.typing import ArrayLike

from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._fixed.bandwidth.fit import fit_with_bandwidth
from .._fixed.finders import mean_shift_finder
from .._fixed.settings import Settings
from .._types import Array, Progress
from .base import DensityClusterer, validated
from .geo_frames import metric_in_use


@dataclass(repr=False, eq=False)
class MeanShift(DensityClusterer):
    """Mean-shift clustering: each row belongs to the mode of the density that it climbs to.

    Parameters
    ----------
    bandwidth : float, array-like or str, default="auto"
        The kernel's width: one number, one for each column, or a covariance matrix. "auto" takes
        the most stable clustering across scales. The other names are :class:`KernelDensity`'s.
    kernel : {"gaussian", "epanechnikov"}, default="gaussian"
        The bandwidth is the Gaussian's standard deviation, or the radius of the flat window whose
        steps climb the Epanechnikov density.
    metric : {"euclidean", "cosine", "haversine"}, default="euclidean"
        With "cosine" the bandwidth is in radians. With "haversine" rows are latitude and
        longitude in degrees, and the bandwidth is in metres.
    algorithm : str or an object from ``modeseek.engines``, default="auto"
        "exact", "dualtree", "summary", "lattice", "fourier", "ifgt" or "lsh". "auto" takes the
        quickest that meets ``accuracy``.
    accuracy : float, default=0.01
        The allowed error of one step, in bandwidths.
    blurring : bool, default=False
        Move the data too, so that the density changes with every step.
    step_size : float, default=1.0
        The share of the mean-shift step to take, below 2. Below 1 it is gradient mean shift.
    min_cluster_size : float, default=1
        Rows of clusters with fewer rows, or less weight, get the label -1. 1 keeps every cluster.
    min_density : float, default=0
        A row or a query gets the label -1 if Σ w·K there is below this, where K is 1 at distance
        0. It is like DBSCAN's ``min_samples``. Such rows do not count in a cluster's size.
    tol : float, default=1e-3
        A path has stalled when its step is shorter than this many bandwidths. It is then
        taken to its mode with Newton's method. The flat window always climbs to its fixed point.
    max_iter : int, default=1000
        The most steps for one row, before Newton's method takes over.
    n_jobs : int, optional
        The number of threads; by default every core that the process may use. It does not change
        the result.
    device : str or torch.device, default="cpu"
        "cuda", "cuda:1" or a ``torch.device`` runs the exact or the Fourier engine on PyTorch.
    random_state : int, Generator, RandomState or None, default=0
        The seed for samples of the rows, Fourier features and hashing.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Clusters are numbered from the largest down, ties by their coordinates.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's mode.
    cluster_sizes_ : ndarray of shape (n_clusters,)
        Each cluster's rows, or its weight if weights were given.
    cluster_log_density_ : ndarray of shape (n_clusters,)
        The log of the kernel density estimate at each centre.
    bandwidth_ : float or ndarray
        What was used. Passing it back gives the same labels.
    stability_ : float or None
        Of the automatic bandwidth's partition: below 0.35 it is noise, and above 1 it is clear.
        None if the bandwidth was not chosen by "auto".
    algorithm_ : str
        The engine that was used.
    n_iter_ : int
        The most steps that a path took.

    Warns
    -----
    BandwidthWarning
        If the result should not be trusted. It says why, and what to try.

    See Also
    --------
    AdaptiveMeanShift : For other shapes, unequal densities and many columns.
    bandwidth_sweep : The clusters at every bandwidth.
    KernelDensity : The density whose modes these are.
    modeseek.compat.MeanShift : scikit-learn's definition, with labels by the nearest centre.

    Notes
    -----
    A step takes a point q to Σ w·K(x - q)·x / Σ w·K(x - q), which is uphill on the kernel density
    estimate. Ends closer than 0.459 bandwidths are one cluster. Most rows never take a full climb;
    :doc:`/architecture` lists the short cuts.

    References
    ----------
    D. Comaniciu and P. Meer, "Mean shift: a robust approach toward feature space analysis", IEEE
    Transactions on Pattern Analysis and Machine Intelligence 24(5), 2002.

    Examples
    --------
    >>> from modeseek import MeanShift
    >>> model = MeanShift(bandwidth=1.0).fit([[0.0], [0.5], [1.0], [8.0], [9.0]])
    >>> model.labels_
    array([0, 0, 0, 1, 1])
    >>> model.cluster_centers_.round(3)
    array([[0.5],
           [8.5]])
    """

    bandwidth: ArrayLike | str = "auto"
    _: KW_ONLY
    kernel: str = "gaussian"
    metric: str = "euclidean"
    algorithm: Any = "auto"
    accuracy: float = 0.01
    blurring: bool = False
    step_size: float = 1.0
    min_cluster_size: float = 1
    min_density: float = 0
    tol: float = 1e-3
    max_iter: int = 1000
    n_jobs: int | None = None
    device: Any = "cpu"
    random_state: Any = 0
    verbose: bool = False

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        settings = Settings.checked(**vars(self) | {"metric": metric_in_use(self)})
        return fit_with_bandwidth(
            self.bandwidth, data, settings, mean_shift_finder, progress, matrix=True
        )

    def score_samples(self, X: ArrayLike) -> Array:
        """The log of the density whose modes the clusters are, at each row.

        It is that of ``KernelDensity(bandwidth_)``.
        """
        rows = validated(self, X, reset=False)
        return self._fitted.score_samples(rows)
