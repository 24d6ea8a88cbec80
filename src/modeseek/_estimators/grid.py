"""The estimator for MeanShift++."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._bandwidth.resolve import resolve_bandwidth
from .._pipeline.blurring import Blurring
from .._pipeline.model import Model
from .._pipeline.settings import Settings
from .._pipeline.space import Space
from .._types import Array
from ..engines._grid import Grid
from .base import Clusterer


class MeanShiftPP(Clusterer):
    """MeanShift++ (Jang and Jiang, 2021), a baseline that blurs on a grid.

    Every point moves to the mean of the points in its own and the adjacent cells, until none
    moves. The grid has a corner at the origin, and the clusters depend on that.

    Parameters
    ----------
    bandwidth : float, array-like of shape (n_features,) or str, default="auto"
        The side of a cell. A name gives what it would for :class:`MeanShift`.
    min_cluster_size, tol, max_iter, n_jobs, verbose
        See :class:`MeanShift`, which also describes the attributes.

    Examples
    --------
    >>> from modeseek import MeanShiftPP
    >>> MeanShiftPP(1.0).fit_predict([[0.0], [0.5], [1.0], [8.0], [9.0]])
    array([0, 0, 0, 1, 1])
    """

    def __init__(
        self,
        bandwidth: ArrayLike | str = "auto",
        *,
        min_cluster_size: float = 1,
        tol: float = 1e-3,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.bandwidth = bandwidth
        self.min_cluster_size = min_cluster_size
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _make_model(self, rows: Array, weights: Array | None) -> tuple[Model, float | Array]:
        settings = Settings.checked(**vars(self))
        bandwidth = resolve_bandwidth(self.bandwidth, rows, weights, settings)
        space = Space("euclidean", np.zeros(rows.shape[1]), np.full(rows.shape[1], bandwidth), None)
        return Blurring(space, replace(settings, kernel="cells", algorithm=Grid())), bandwidth
