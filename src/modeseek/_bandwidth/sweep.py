"""Cluster a sample at many bandwidths, and choose the most stable partition."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._stages.dataset import Dataset
from .._stages.finders import mean_shift_finder
from .._stages.fit import fit
from .._stages.settings import Settings
from .._stages.sphere import EARTH_RADIUS, on_sphere
from .._support import checks
from .._support.arrays import lengths
from .._support.duplicates import collapse, has_many_copies
from .._support.kernels import radial
from .._support.progress import silent
from .._types import Array, Progress
from .rules import deviations
from .stability import PER_OCTAVE, STRUCTURE, dust_limit, stabilities

# Rows to sweep: many where the lattice does the work, and fewer where every pair counts.
_SAMPLE, _SMALL_SAMPLE = 12_000, 3000
_MOST_OCTAVES = 50
_UNEQUAL = 2.0  # Columns whose spreads differ by more may be in different units...
_BENEFIT = 1.3  # ...but are rescaled only if that makes the clusters this much more stable.
_FEW_VALUES = 16


class Sweep(NamedTuple):
    bandwidths: Array  # ascending; one row each if the columns were rescaled
    n_clusters: Array
    stability: Array
    best: float | Array


def sweep(
    rows: Array, weights: Array | None, settings: Settings, progress: Progress = silent
) -> Sweep:
    # Any engine gives the same clusters, and the other options must not change the choice.
    settings = replace(
        Settings(settings.kernel, settings.metric, blurring=settings.blurring),
        n_jobs=settings.n_jobs,
        random_state=settings.random_state,
    )
    spherical = settings.metric != "euclidean"
    if spherical:
        on_sphere(rows, settings.metric)  # An error should name the row of the whole table.
    sample, masses = _sample(checks.finite("X", rows), weights, settings)
    places = on_sphere(sample, settings.metric) if spherical else sample
    inliers = _inliers(places)
    spread = deviations(places[inliers], masses[inliers])
    if not spread.any():
        return Sweep(np.ones(1), np.ones(1, np.intp), np.zeros(1), 1.0)
    varying = spread > 0 if not spherical else np.ones(len(spread), bool)
    if (
        not spherical
    ):  # Also for a column that only outliers change: they are no cluster's business.
        sample = places = np.ascontiguousarray(sample[:, varying])
    scalings = [np.full(places.shape[1], spread.max())]
    if not spherical and spread.max() > _UNEQUAL * spread[varying].min():
        scalings.append(spread[varying])

    results = []
    for k, scale in enumerate(scalings):
        top, dimensions = _extent((places[inliers] - places[inliers][0]) / scale, masses[inliers])
        top *= radial(settings.kernel).width_for_unit_variance(dimensions)
        lowest = 0.0 if spherical else _grain(sample / scale)
        unit = scale if k else scale[0] * (EARTH_RADIUS if settings.metric == "haversine" else 1)
        partitions = _partitions(sample, masses, top * unit, lowest / top, settings)
        widths = np.multiply.outer(top * 2 ** (-np.arange(len(partitions)) / PER_OCTAVE), unit)
        if k:
            widths, known = (
                np.repeat(widths.max(axis=1, keepdims=True), len(spread), axis=1),
                widths,
            )
            widths[:, varying] = known
        counts = np.array([labels.max() + 1 for labels in partitions])
        results.append((widths, counts, stabilities(partitions, masses, dimensions)))
        progress((k + 1) / len(scalings))

    if len(results) > 1 and results[1][2].max() > max(_BENEFIT * results[0][2].max(), STRUCTURE):
        results.reverse()
    widths, counts, scores = results[0]
    best = _best(counts, scores)
    if scores[best] < STRUCTURE:
        # One cluster; unless there are only a few values, each repeated, and they are the clusters.
        repeated = len(sample) <= _FEW_VALUES and masses.min() >= 2 and counts[-1] == len(sample)
        best = len(counts) - 1 if repeated else 0
    return Sweep(
        widths[::-1],
        counts[::-1],
        scores[::-1],
        widths[best] if widths.ndim > 1 else float(widths[best]),
    )


def _sample(rows: Array, weights: Array | None, settings: Settings) -> tuple[Array, Array]:
    """Distinct rows in a fixed order, with weights, so that repeats and weights are the same."""
    if weights is not None:
        rows, weights = rows[weights > 0], weights[weights > 0]
    quick = rows.shape[1] <= 3 and settings.kernel.separable and not settings.blurring
    size = _SAMPLE if quick else _SMALL_SAMPLE
    if len(rows) > size and has_many_copies(rows):
        rows, weights, _ = collapse(rows, weights, settings.threads)
    if len(rows) > size:
        chosen = np.random.default_rng(settings.random_state).choice(len(rows), size, replace=False)
        rows, weights = rows[chosen], None if weights is None else weights[chosen]
    rows, weights, _ = collapse(rows, weights)
    order = np.lexsort(rows.T[:8][::-1])
    return rows[order], weights[order]


def _inliers(points: Array) -> Array:
    """All but the rows that lie far beyond nineteen in twenty."""
    offsets = np.abs(points - np.quantile(points, 0.5, axis=0, method="lower"))
    usual = np.quantile(offsets, 0.95, axis=0, method="lower")
    inliers = ((offsets <= 10 * usual) | (usual == 0)).all(axis=1)
    return inliers if inliers.mean() >= 0.8 else np.ones(len(points), bool)


def _extent(points: Array, weights: Array) -> tuple[float, float]:
    """A bandwidth that makes one cluster of these points, and their effective dimension."""
    points = (points - np.average(points, axis=0, weights=weights)) * np.sqrt(
        weights / weights.sum()
    )[:, None]
    # Without BLAS, whose threads n_jobs does not govern.
    rows = points if len(points) >= points.shape[1] else np.ascontiguousarray(points.T)
    covariance = np.einsum("ni,nj->ij", rows, rows)
    vector = covariance[np.diagonal(covariance).argmax()]
    for _ in range(30):
        vector = np.einsum("ij,j->i", covariance, vector / lengths(vector))
    # In few dimensions the first principal axis decides, and in many the distance between points.
    variance = np.trace(covariance)
    return math.sqrt(max(1.7 * lengths(vector), 0.6 * variance)), variance**2 / np.square(
        covariance
    ).sum()


def _grain(points: Array) -> float:
    """The bandwidth below which a column of rounded values falls into stripes."""
    grain = 0.0
    for column in points.T:
        gaps = np.diff(np.unique(column))
        if len(gaps) >= 5 and np.median(gaps) <= 1.01 * gaps.min():
            grain = max(grain, 0.6 * gaps.min())
    return grain


def _partitions(
    rows: Array, weights: Array, top: float | Array, lowest: float, settings: Settings
) -> list[Array]:
    """Labels at bandwidths from ``top`` down, until the rows fall to dust."""

    def labels_at(level: int) -> Array:
        bandwidth = top * 2 ** (-level / PER_OCTAVE)
        return fit(Dataset(rows, weights), mean_shift_finder(bandwidth, settings)).labels

    def crumbled(labels: Array) -> bool:
        counts = np.bincount(labels)
        if len(rows) <= _FEW_VALUES:
            return len(counts) == len(rows)
        dust = counts[counts < dust_limit(len(rows))].sum()
        return bool(2 * dust > len(rows) or len(counts) > 20 + len(rows) / 8)

    last = PER_OCTAVE * min(_MOST_OCTAVES, -math.log2(lowest) if lowest else math.inf)
    partitions, same = [labels_at(0)], 0
    while not crumbled(partitions[-1]) and len(partitions) <= last:
        # Where nothing is changing, see whether a whole octave can be passed over.
        if same >= 2 and len(partitions) + PER_OCTAVE <= last:
            same = 0
            if np.array_equal(labels_at(len(partitions) + PER_OCTAVE - 1), partitions[-1]):
                partitions, same = partitions + partitions[-1:] * PER_OCTAVE, 2
                continue
        partitions.append(labels_at(len(partitions)))
        same = same + 1 if np.array_equal(partitions[-1], partitions[-2]) else 0
    if len(rows) <= _FEW_VALUES and crumbled(partitions[-1]):  # Well clear of each other.
        partitions += partitions[-1:] * PER_OCTAVE
    return partitions


def _best(counts: Array, scores: Array) -> int:
    """The middle of the most stable partition's range, where it has the least dust."""
    nearly = np.flatnonzero(scores >= 0.97 * scores.max())
    cleanest = nearly[counts[nearly] == counts[nearly].min()]
    return int(cleanest[(len(cleanest) - 1) // 2])
