"""The estimator for MeanShift++."""

from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._fixed.bandwidth.fit import fit_with_bandwidth
from .._fixed.finders import GridMeanShift
from .._fixed.settings import Settings
from .._types import Progress
from .base import DensityClusterer


@dataclass(repr=False, eq=False)
class MeanShiftPP(DensityClusterer):
    """MeanShift++ (Jang and Jiang, 2021), a baseline that blurs on a grid.

    Every point moves to the mean of the points in its own and the adjacent cells, until none
    moves. The grid has a corner at the origin, and the clusters depend on that.

    Parameters
    ----------
    bandwidth : float, array-like of shape (n_features,) or str, default="auto"
        The side of a cell. A name gives what it would for :class:`MeanShift`.
    min_cluster_size, max_iter, n_jobs, verbose
        See :class:`MeanShift`, which also describes the attributes.

    See Also
    --------
    MeanShift : Exact mean shift, whose clusters do not depend on a grid.

    References
    ----------
    J. Jang and H. Jiang, "MeanShift++: extremely fast mode-seeking with applications to
    segmentation and object tracking", CVPR 2021.

    Examples
    --------
    >>> from modeseek import MeanShiftPP
    >>> MeanShiftPP(1.0).fit_predict([[0.0], [0.5], [1.0], [8.0], [9.0]])
    array([0, 0, 0, 1, 1])
    """

    bandwidth: ArrayLike | str = "auto"
    _: KW_ONLY
    min_cluster_size: float = 1
    max_iter: int = 1000
    n_jobs: int | None = None
    verbose: bool = False

    def _cluster(self, data: Dataset, progress: Progress) -> Clustering:
        settings = Settings.checked(**vars(self))
        return fit_with_bandwidth(self.bandwidth, data, settings, GridMeanShift, progress)
