"""One step of mean shift."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.dataset import Dataset
from .._core.transform import Transform
from .._fixed.bandwidth.fit import resolve_bandwidth
from .._fixed.operator import MeanShiftOperator
from .._fixed.settings import Settings
from .._support import checks
from .._support.arrays import lengths
from .._types import Array


class Step(NamedTuple):
    """What :func:`mean_shift_step` returns.

    Attributes
    ----------
    means : ndarray of shape (n_queries, n_features)
        A query whose flat window is empty stays where it is.
    log_density : ndarray of shape (n_queries,)
        The log of the kernel density estimate at each query.
    error_bound : ndarray of shape (n_queries,) or None
        How far each mean can be from the true one, in bandwidths. Only "dualtree" proves one.
    """

    means: Array
    log_density: Array
    error_bound: Array | None


def mean_shift_step(
    queries: ArrayLike,
    points: ArrayLike,
    bandwidth: ArrayLike | str,
    *,
    sample_weight: ArrayLike | None = None,
    algorithm: Any = "auto",
    accuracy: float = 0.01,
    kernel: str = "gaussian",
    metric: str = "euclidean",
    n_jobs: int | None = None,
    device: Any = "cpu",
    random_state: Any = 0,
) -> Step:
    """The kernel-weighted mean of the points around each query.

    Parameters
    ----------
    queries : array-like of shape (n_queries, n_features)
    points : array-like of shape (n_points, n_features)
    bandwidth, algorithm, accuracy, kernel, metric, n_jobs, device, random_state
        See :class:`MeanShift`.
    sample_weight : array-like of shape (n_points,), optional

    Returns
    -------
    Step

    Examples
    --------
    >>> from modeseek import mean_shift_step
    >>> mean_shift_step([[0.0]], [[0.0], [1.0]], bandwidth=1.0).means.round(4)
    array([[0.3775]])
    """
    settings = Settings.checked(**locals())
    rows, starts = checks.table("points", points), checks.table("queries", queries)
    if starts.shape[1] != rows.shape[1]:
        raise ValueError(f"queries have {starts.shape[1]} columns, but points have {rows.shape[1]}")
    data = Dataset(rows, checks.weight_ratio(checks.weights(sample_weight, len(rows))))
    widths = resolve_bandwidth(bandwidth, data, settings).bandwidth
    transform = Transform.around(data, widths, settings.metric, settings.kernel)
    scaled = transform.transform(rows, settings.threads, "points")
    at = scaled if starts is rows else transform.transform(starts, settings.threads, "queries")
    problem = settings.problem(transform, scaled, data.weights)
    operator = MeanShiftOperator.build(problem, settings.algorithm, len(at), transform.radius)
    result = operator.sums(at)
    if transform.radius is None:
        means = result.steps * transform.scale
        means += starts
    else:
        means = transform.inverse_transform(at + result.steps)
    bound = result.error_bound
    if bound is not None:  # Writing the means down rounds them once more.
        bound = bound + lengths(means / transform.extent) * np.finfo(float).eps / 2
    normaliser = math.log(problem.total) + transform.log_integral(settings.kernel)
    return Step(means, result.log_density - normaliser, bound)
