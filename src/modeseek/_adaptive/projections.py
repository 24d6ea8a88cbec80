"""Coordinates from points or from a graph. They avoid BLAS, which ignores ``n_jobs``."""

import numpy as np

from .._support.statistics import principal_axes
from .._types import Array
from .density import hub_factors

_LANDMARKS, _COORDINATES = 128, 32


def principal_components(points: Array, count: int) -> Array:
    """Along the first rows' axes."""
    sample = _without_extremes(points[:1000].astype(np.float64))
    mean = sample.mean(axis=0)
    sample -= mean
    axes = principal_axes((sample / (np.abs(sample).max() or 1)).astype(np.float32), count)
    projected = np.einsum("nj,jc->nc", points, axes.astype(points.dtype))
    return _without_extremes(projected - np.einsum("j,jc->c", mean, axes))


def _without_extremes(points: Array) -> Array:
    """Held within the range of all but the outer hundredths, widened by that range again."""
    low, high = np.quantile(points[:1000], [0.01, 0.99], axis=0, method="nearest")
    return np.clip(points, low - (high - low), high + (high - low))


def geodesic_coordinates(indices: Array, distances: Array) -> Array:
    """By landmark Isomap (de Silva and Tenenbaum, 2002). The first points are the landmarks.

    A path's length stands for the square of a distance, as in many dimensions distances level off
    while paths keep growing.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    n_points, k = indices.shape
    lengths = distances / (float(distances.mean(dtype=float)) or 1) + 1e-9
    lengths = (lengths * hub_factors(indices)[indices]).ravel()  # A hub is no short cut.
    graph = csr_array((lengths, indices.ravel(), np.arange(n_points + 1) * k), (n_points,) * 2)
    squares = dijkstra(graph, directed=False, indices=np.arange(min(_LANDMARKS, n_points)))
    is_linked = np.isfinite(squares)
    squares[~is_linked] = 2 * squares.max(initial=0, where=is_linked) or 1
    between = squares[:, : len(squares)]
    means = between.mean(axis=1)
    variances, axes = np.linalg.eigh(-0.5 * (between - means - means[:, None] + means.mean()))
    kept = np.flatnonzero(variances > 1e-9 * variances[-1])[-_COORDINATES:]
    squares -= means[:, None]
    found = np.einsum("ln,lc->nc", squares, -0.5 * axes[:, kept] / np.sqrt(variances[kept]))
    return np.pad(found.astype(np.float32, order="C"), [(0, 0), (0, _COORDINATES - len(kept))])
