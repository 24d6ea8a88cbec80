"""Rows of many columns, as points in a plane."""

import numpy as np

from .._adaptive import embedding
from .._adaptive.spaces.units import choose_transform
from .._metrics import EUCLIDEAN
from .._spatial.neighbour_search import Neighbours, build_index
from .._support.arrays import lengths, with_length
from .._support.statistics import principal_axes
from .._types import Array

_FEWEST_FOR_LAYOUT = 100  # rows
_READABLE = 0.9  # the share of a point's neighbours on the page that must have its colour
_AXES = ["first principal axis", "second principal axis"]


def in_the_plane(points: Array, labels: Array, modes: Array) -> tuple[Array, Array, list[str]]:
    """The places of the points, given in random order, and of the modes; and the axes' names."""
    if len(modes) and np.allclose(lengths(modes), 1, rtol=0, atol=1e-9):
        points, modes = _directions(points, labels, modes)
    axes, units = _principal_axes(points, labels)
    projected = points @ axes
    if points.shape[1] > 3 and len(points) >= _FEWEST_FOR_LAYOUT:
        agreement = _agreement(projected, labels)
        if agreement < _READABLE:
            places = _layout((points - points.mean(axis=0)) / units, projected)
            if _agreement(places, labels) > agreement:
                return places, middles(places, labels, len(modes)), ["layout 1", "layout 2"]
    if points.shape[1] > 3 and len(modes):  # A mode's shadow may fall on another cluster.
        return projected, middles(projected, labels, len(modes)), _AXES
    return projected, modes @ axes, _AXES


def _neighbours(points: Array, k: int) -> tuple[Array, Neighbours]:
    index = build_index(points / max(np.abs(points).max(), 1e-300))
    return index.order, index.query_own(k)


def _agreement(places: Array, labels: Array) -> float:
    order, neighbours = _neighbours(places, 5)
    return float(np.mean(labels[order][neighbours.indices] == labels[order, None]))


def _layout(points: Array, start: Array) -> Array:
    order, neighbours = _neighbours(points, min(20, int(len(points) ** 0.5)))
    places = np.empty_like(start)
    places[order] = embedding.lay_out(start[order] - start.mean(axis=0), neighbours.indices, 0, 1)
    return places


def middles(places: Array, labels: Array, n_clusters: int) -> Array:
    """For each cluster, the row nearest to its median, of those that lie among its own."""
    found = np.full((n_clusters, 2), np.nan)
    purity = np.ones(len(places))
    if len(places) > 10:
        order, neighbours = _neighbours(places, 10)
        purity[order] = (labels[order][neighbours.indices] == labels[order, None]).mean(axis=1)
    for label in np.intersect1d(labels, np.arange(min(n_clusters, 300))):
        own = np.flatnonzero(labels == label)
        inner = places[own[purity[own] >= np.median(purity[own])]]
        found[label] = inner[lengths(inner - np.median(places[own], axis=0)).argmin()]
    return found


def _principal_axes(points: Array, labels: Array) -> tuple[Array, Array]:
    """And the columns' units."""
    points = points[np.bincount(labels + 1)[labels + 1] >= min(5, np.bincount(labels + 1).max())]
    units = choose_transform(points[:2000], EUCLIDEAN, rescale=None)[0].scale
    centred = ((points - points.mean(axis=0)) / units).astype(np.float32)
    axes = principal_axes(centred, 2)
    return np.pad(axes, [(0, 0), (0, 2 - axes.shape[1])]) * (units.max() / units)[:, None], units


def _directions(points: Array, labels: Array, modes: Array) -> tuple[Array, Array]:
    """A cap of the sphere projects around its mean, which is shorter than its mode."""
    points, known = with_length(points, 1.0), (labels >= 0) & (labels < len(modes))
    cosines = np.einsum("nj,nj->n", points[known], modes[labels[known]])
    sums, counts = (np.bincount(labels[known], w, len(modes)) for w in (cosines, None))
    return points, modes * np.where(counts, sums / np.maximum(counts, 1), 1)[:, None]
