"""The test of whether points in many dimensions are more than one hump.

The reference is a sample of one hump that resembles them: a Gaussian copula with their rank
correlations, and each column's nearest unimodal distribution (after Helgeson, Vock and Bair, 2021).
The points have clusters if their neighbour graph is clearly easier to cut than the reference's.
"""

from collections.abc import Iterator

import numpy as np

from .._types import Array
from .basins import find_basins
from .communities import improved, merged, network_of
from .density import with_relative_links
from .graph import find_neighbours
from .layout import principal_components
from .params import AdaptiveParams

SAMPLE = 3000  # points
HUMP_MARGIN = 0.065  # of the log of the reference's 1 - Q over the points'
TEST_RESOLUTION = 0.35
_REFERENCES = 4  # in a close case; their mean is steadier than one of them


def has_clusters(points: Array, params: AdaptiveParams) -> bool:
    """The points must be in random order."""
    # Two clusters make all columns correlated, and then the reference is long and easy to cut too.
    # But the halves of no hump are more compact than a uniform one's, which leave a quarter.
    if _two_means_index(points) < 0.25 - 1 / np.sqrt(len(points)):
        return True
    references, own = humps_like(points), _shortfall(points, params)
    ratios = [np.log(_shortfall(next(references), params) / own)]
    if 0 < ratios[0] < 2 * HUMP_MARGIN:
        ratios += [np.log(_shortfall(other, params) / own) for other in references]
    return bool(np.mean(ratios) > HUMP_MARGIN)


def _two_means_index(points: Array) -> float:
    """The share of the variance along the principal axis that the best cut in two leaves."""
    along = np.sort(principal_components(points, 1)[:, 0].astype(float))
    along -= along.mean()
    n_points, total = len(along), np.square(along).sum()
    left = np.arange(1, n_points)
    between = along.cumsum()[:-1] ** 2 * n_points / (left * (n_points - left))
    outliers = n_points // 20
    return float(1 - between[outliers : len(between) - outliers].max() / (total or 1))


def _shortfall(points: Array, params: AdaptiveParams) -> float:
    """1 - Q: the share of the links that are cut, plus the penalty for large clusters."""
    density = with_relative_links(find_neighbours(points, None, params))
    network, labels = network_of(density), find_basins(density, reach=2)
    for _ in range(2):
        labels = improved(network, labels, TEST_RESOLUTION)
    between, total = merged(network, labels), network.volumes.sum()
    penalty = TEST_RESOLUTION * np.square(between.volumes / total).sum()
    return float(between.links.sum(dtype=float) / total + penalty)


def humps_like(points: Array) -> Iterator[Array]:
    """Samples of the reference."""
    from scipy.fft import dct
    from scipy.special import ndtri

    n_points, by_column = len(points), np.ascontiguousarray(points.T)
    order = np.argsort(by_column, axis=1)
    ordered = np.take_along_axis(by_column, order, axis=1)
    scores = np.empty(by_column.shape, np.float32)
    normal = ndtri((np.arange(n_points) + 0.5) / n_points)
    for column, (values, places) in enumerate(zip(ordered, order, strict=True)):
        ties = np.cumsum(np.append(0, values[1:] != values[:-1]))
        scores[column, places] = (np.bincount(ties, normal) / np.bincount(ties))[ties]
    unimodal = np.array([nearest_unimodal(values) for values in ordered])
    rng, reference = np.random.default_rng(0), np.empty_like(by_column)
    for _ in range(_REFERENCES):
        # A random rotation among the points keeps the covariance, and leaves them Gaussian.
        signs = rng.choice(np.array([-1, 1], np.float32), n_points)
        rotated = dct(scores * signs, axis=1, norm="ortho")
        np.put_along_axis(reference, np.argsort(rotated, axis=1), unimodal, axis=1)
        yield np.ascontiguousarray(reference.T[rng.permutation(n_points)])


def nearest_unimodal(values: Array) -> Array:
    """Sorted values, moved so that their spacings first fall and then rise."""
    from scipy.optimize import isotonic_regression

    spacings = np.diff(values.astype(float))
    window = max(1, len(values) // 8)
    mode = int(np.argmin(values[window:] - values[:-window])) + window // 2
    falling = isotonic_regression(spacings[: mode + 1], increasing=False).x
    rising = isotonic_regression(spacings[mode + 1 :]).x if mode + 1 < len(spacings) else []
    return values[0] + np.concatenate([[0], falling, rising]).cumsum()
