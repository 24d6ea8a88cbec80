"""The public face of the bandwidth sweep."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .._core.dataset import Dataset
from .._fixed.bandwidth.fit import resolve_bandwidth
from .._fixed.bandwidth.sweep import sweep
from .._fixed.finders import mean_shift_finder
from .._fixed.fit import fit
from .._fixed.settings import Settings
from .._metrics import metric_for
from .._storage import version0
from .._support import checks
from .._support.progress import progress_bar
from .._types import Array


@dataclass(frozen=True, eq=False)
class BandwidthSweep:
    """What :func:`bandwidth_sweep` returns.

    Attributes
    ----------
    bandwidths : ndarray of shape (n_bandwidths,) or (n_bandwidths, n_features)
        Ascending, five to an octave. There is one for each column if their units differ.
    n_clusters : ndarray of shape (n_bandwidths,)
        In the sample, by following its modes from the narrowest bandwidth up.
    stability : ndarray of shape (n_bandwidths,)
        Higher is better. Below 0.35 a partition is taken for noise.
    best : float or ndarray of shape (n_features,)
        One of ``bandwidths``.
    """

    bandwidths: Array
    n_clusters: Array
    stability: Array
    best: float | Array
    _labels: Callable[[Any], Array] = field(repr=False)

    def labels(self, bandwidth: ArrayLike | None = None) -> Array:
        """Every row's cluster at any bandwidth; by default at the best."""
        return self._labels(self.best if bandwidth is None else bandwidth)


def _labels(rows: Array, weights: Array | None, options: Any, bandwidth: Any) -> Array:
    """Pickled sweeps refer to this function, with their ``Settings`` as a state."""
    data, settings = Dataset(rows, weights), Settings.from_state(version0.settings_state(options))
    widths = resolve_bandwidth(bandwidth, data, settings, matrix=True).bandwidth
    return fit(data, mean_shift_finder(widths, settings)).labels


def bandwidth_sweep(
    X: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    kernel: str = "gaussian",
    metric: str = "euclidean",
    n_jobs: int | None = None,
    random_state: Any = 0,
    verbose: bool = False,
) -> BandwidthSweep:
    """Cluster at many bandwidths, and find the partition that lasts longest.

    This is what ``bandwidth="auto"`` does. A large table is swept on a sample of its rows.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    sample_weight : array-like of shape (n_samples,), optional
    kernel, metric, n_jobs, random_state, verbose
        See :class:`MeanShift`.

    Returns
    -------
    BandwidthSweep

    Examples
    --------
    >>> from modeseek import bandwidth_sweep
    >>> result = bandwidth_sweep([[0], [0.1], [0.2], [8], [8.1], [8.2]])
    >>> result.labels(result.best)
    array([0, 0, 0, 1, 1, 1])
    """
    settings = Settings.checked(
        kernel=kernel, metric=metric_for(X, metric), n_jobs=n_jobs, random_state=random_state
    )
    rows = checks.table("X", X).copy()
    weights = checks.weights(sample_weight, len(rows))
    with progress_bar("Sweep", checks.flag("verbose", verbose)) as progress:
        result = sweep(rows, weights, settings, progress)
    return BandwidthSweep(*result[:4], partial(_labels, rows, weights, settings.to_state()))
