"""Samples of one hump that resemble a set of points, after Helgeson, Vock and Bair (2021)."""

from collections.abc import Iterator

import numpy as np

from .._types import Array
from .projections import independent_components

_MOST_COMPONENTS = 10


def humps_like(points: Array) -> Iterator[Array]:
    """From a Gaussian copula with the points' rank correlations, and the unimodal distribution
    nearest to each column's."""
    from scipy.fft import dct
    from scipy.special import ndtri

    n_points, by_column = len(points), np.ascontiguousarray(points.T)
    order = np.argsort(by_column, axis=1)
    ordered = np.take_along_axis(by_column, order, axis=1)
    is_new = np.ones(by_column.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    ties = is_new.cumsum() - 1  # Equal values share the mean of their normal scores.
    normal = np.tile(ndtri((np.arange(n_points) + 0.5) / n_points), len(by_column))
    shared = (np.bincount(ties, normal) / np.bincount(ties))[ties].reshape(by_column.shape)
    scores, unimodal = np.empty(by_column.shape, np.float32), nearest_unimodal(ordered)
    np.put_along_axis(scores, order, shared, axis=1)
    rng, reference = np.random.default_rng(0), np.empty_like(by_column)
    while True:
        # A random rotation among the points keeps the covariance, and leaves them Gaussian.
        signs = rng.choice(np.array([-1, 1], np.float32), n_points)
        rotated = dct(scores * signs, axis=1, norm="ortho")
        np.put_along_axis(reference, np.argsort(rotated, axis=1), unimodal, axis=1)
        yield np.ascontiguousarray(reference.T[rng.permutation(n_points)])


def mixed_humps_like(points: Array) -> Iterator[Array]:
    """The same along the independent components, for columns that are sums of hidden ones."""
    centred = points - points.mean(axis=0)
    sources = independent_components(centred, min(_MOST_COMPONENTS, points.shape[1]))
    mixing, count = np.einsum("ni,nj->ij", sources, centred) / len(points), sources.shape[1]
    rest = centred - np.einsum("ni,ij->nj", sources, mixing)
    for sample in humps_like(np.hstack([sources, rest])):
        mixed = np.einsum("ni,ij->nj", sample[:, :count], mixing) + sample[:, count:]
        yield mixed.astype(points.dtype)


def nearest_unimodal(ordered: Array) -> Array:
    """Each row of sorted values, moved so that its spacings first fall and then rise."""
    from scipy.optimize import isotonic_regression

    spacings = np.diff(ordered.astype(float), axis=1)
    window = max(1, ordered.shape[1] // 8)
    modes = np.argmin(ordered[:, window:] - ordered[:, :-window], axis=1) + window // 2
    # One regression serves all rows: negated, falling spacings rise, and each row has its range.
    widest = np.maximum(spacings.max(axis=1, keepdims=True), 1e-300)
    units = np.where(np.arange(spacings.shape[1]) <= modes[:, None], -widest, widest)
    offsets = 2.0 * np.arange(len(ordered))[:, None]
    fitted = isotonic_regression((spacings / units + offsets).ravel()).x.reshape(spacings.shape)
    return np.hstack([ordered[:, :1], (fitted - offsets) * units]).cumsum(axis=1)
