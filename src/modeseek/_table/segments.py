"""Round segments, for rows whose density does not have as many modes as the user asked for."""

import numpy as np

from .._support.arrays import product
from .._types import Array
from .discrete import Columns, gaps_beside_ties, tame_limits

_STARTS, _STEPS = 30, 25
_LEAST_VARIANCE = 0.01  # within a segment, as a share of the column's


def segments(sample: Array, rows: Array, columns: Columns, n_segments: int) -> Array:
    """The labels of ``rows``, by k-means on the sample. With flags, latent classes follow."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    is_flag = columns.flag_blurs > 0
    limits = tame_limits(sample, is_flag)
    sample, rows = sample.clip(*limits), rows.clip(*limits)
    n_segments = min(n_segments, len(np.unique(sample, axis=0)))
    with threadpool_limits(1):  # Sums in another order would give other segments.
        means = KMeans(n_segments, n_init=_STARTS, random_state=0).fit(sample)
        if not is_flag.any():
            return means.predict(rows)
        slopes, offsets = _latent_classes(sample, means.labels_, columns)
    labels = (product(rows, slopes) + offsets).argmax(axis=1)
    return labels if len(np.unique(labels)) == n_segments else means.predict(rows)


def _latent_classes(sample: Array, labels: Array, columns: Columns) -> tuple[Array, Array]:
    """The linear scores of a mixture, by EM from these labels.

    Within a class the columns are independent: flags are Bernoulli, and measurements normal with
    one variance for all classes.
    """
    is_flag, low = columns.flag_blurs > 0, sample.min(axis=0)
    spans = np.where(np.ptp(sample, axis=0), np.ptp(sample, axis=0), 1)
    values = (sample - low) / spans
    of_rounding = [np.mean(np.square(gaps_beside_ties(column))) / 12 for column in values.T]
    floors = of_rounding + _LEAST_VARIANCE * values.var(axis=0) + 1e-12
    overall, squares = values.mean(axis=0), np.square(values).mean(axis=0)
    shares = np.eye(labels.max() + 1)[labels]
    for _ in range(_STEPS):
        sizes, sums = shares.sum(axis=0)[:, None] + 1e-9, shares.T @ values
        means, chances = sums / sizes, ((sums + overall) / (sizes + 1)).clip(1e-6, 1 - 1e-6)
        variances = squares - (sizes * np.square(means)).sum(axis=0) / len(values) + floors
        slopes = np.where(is_flag, np.log(chances / (1 - chances)), means / variances)
        terms = np.where(is_flag, np.log1p(-chances), -np.square(means) / (2 * variances))
        slopes, offsets = (
            (slopes * columns.weights).T,
            terms @ columns.weights + np.log(sizes[:, 0]),
        )
        scores = values @ slopes + offsets
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    return slopes / spans[:, None], offsets - (low / spans) @ slopes
