"""The distinct rows of a table, in an order that no change of units, origin or order alters."""

from typing import NamedTuple

import numpy as np

from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._loops.cell_tree import FARTHEST
from ..._metrics import Metric
from ..._spatial.cell_index import fingerprints
from ..._spatial.compact_points import Points
from ..._spatial.neighbour_search import MOST_TREE_COLUMNS
from ..._support import checks
from ..._support.arrays import lengths
from ..._support.devices import OWN_LOOPS
from ..._support.tallies import tally
from ..._support.threads import chunks, run
from ..._types import Array
from ..params import AdaptiveParams
from . import compaction


class DistinctRows(NamedTuple):
    rows: Array  # the number of each one's first row
    weights: Array | None
    of_rows: Array  # which of them each row is; -1 for a row of weight 0


def _batches(n_rows: int, columns: int) -> list[slice]:
    """Small enough that a float64 copy of one stays in the cache."""
    return chunks(n_rows, (1 << 17) // columns)


def distinct_rows(data: Dataset, metric: Metric, threads: int) -> DistinctRows:
    """Their order is as good as random, so the first ones are a sample."""

    def hashes(some: slice) -> Array:
        rows = np.require(data.rows[some], np.float64, "W")
        if not np.isfinite(rows).all():
            checks.finite("X", data.rows)  # Its message counts from the first row.
        return fingerprints(rows)

    keys = np.concatenate(run(hashes, _batches(*data.rows.shape), threads))
    counted = np.arange(len(keys)) if data.weights is None else np.flatnonzero(data.weights)
    by_key = counted[np.argsort(keys[counted])]
    is_new = np.append(True, np.diff(keys[by_key]) != 0)
    first = np.minimum.reduceat(by_key, np.flatnonzero(is_new))

    order = _invariant_order(data.rows, first, metric, threads)
    numbers = np.empty(len(first), np.int32)
    numbers[order] = np.arange(len(first), dtype=np.int32)
    of_rows = np.full(len(keys), -1, np.int32)
    of_rows[by_key] = numbers[np.cumsum(is_new) - 1]
    given = None if data.weights is None else data.weights[counted]
    weights = tally(of_rows[counted], given, len(first))
    return DistinctRows(first[order], None if (weights == 1).all() else weights, of_rows)


def _invariant_order(rows: Array, chosen: Array, metric: Metric, threads: int) -> Array:
    """A fixed shuffle of the rows' ranks by distance from their mean.

    The order of their hashes would be random too, but the last bit of a value would change it.
    """
    batches = _batches(len(chosen), rows.shape[1])

    def places(some: slice) -> Array:
        taken = np.asarray(rows.take(chosen[some], axis=0), np.float64)
        if metric.is_spherical and not metric.is_geographic:  # Only its direction counts.
            taken /= np.sqrt(np.maximum(np.einsum("nj,nj->n", taken, taken), 1e-300))[:, None]
        return taken

    def mean_of(some: slice) -> Array:
        return np.einsum("nj->j", places(some) / len(chosen))

    def distances(some: slice) -> Array:
        return lengths(places(some) - mean)

    mean = np.sum(run(mean_of, batches, threads), axis=0)
    by_distance = np.argsort(np.concatenate(run(distances, batches, threads)))
    return by_distance[np.random.default_rng(0).permutation(len(chosen))]


def as_points(
    rows: Array, chosen: Array, transform: Transform, params: AdaptiveParams
) -> tuple[Points, Array]:
    """Some rows as points, in as few bits as serve, and each point's hash."""
    n_points, columns, threads = len(chosen), len(transform.scale), params.threads
    points: Points | None = None
    is_large = n_points >= compaction.FEWEST_POINTS and columns >= compaction.FEWEST_COLUMNS
    if is_large and params.device == OWN_LOOPS:
        first = chosen[: compaction.SAMPLE]
        sample = np.empty((len(first), columns), np.float32)
        _fill(sample, rows, first, transform, threads)
        points = compaction.empty_compact_points(sample, n_points, threads)
    if points is None:
        points = np.empty((n_points, columns), np.float32 if columns > MOST_TREE_COLUMNS else float)
    return points, _fill(points, rows, chosen, transform, threads)


def _fill(points: Points, rows: Array, chosen: Array, transform: Transform, threads: int) -> Array:
    """Return the points' hashes."""

    def fill(some: slice) -> Array:
        exact = transform.transform(np.asarray(rows.take(chosen[some], axis=0), np.float64))
        points[some] = np.clip(exact, -FARTHEST, FARTHEST)
        return fingerprints(exact)

    try:
        return np.concatenate(run(fill, _batches(*points.shape), threads))
    except ValueError:
        if transform.metric.is_spherical:  # Its message counts from the first row.
            transform.metric.embed(np.asarray(rows, np.float64))
        raise
