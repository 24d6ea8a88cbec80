"""The distinct rows of a table, in a random order that does not depend on the table's own."""

from typing import NamedTuple

import numpy as np

from ..._support import checks
from ..._support.cell_index import fingerprints
from ..._support.neighbour_search import MOST_TREE_COLUMNS
from ..._support.tallies import tally
from ..._support.threads import chunks, run
from ..._types import Array
from ..dataset import Dataset
from ..transform import Transform

FARTHEST = 1e15  # in spreads of the data; squared distances stay finite in float32


class DistinctRows(NamedTuple):
    rows: Array  # the number of each one's first row, in the order of their hashes
    weights: Array | None
    of_rows: Array  # which of them each row is; -1 for a row of weight 0


def batches(n_rows: int, columns: int) -> list[slice]:
    """Small enough that a float64 copy of one costs no memory to speak of."""
    return chunks(n_rows, (1 << 18) // columns)


def distinct_rows(data: Dataset, threads: int) -> DistinctRows:
    def hashes(some: slice) -> Array:
        rows = np.require(data.rows[some], np.float64, "W")
        if not np.isfinite(rows).all():
            checks.finite("X", data.rows)  # Its message counts from the first row.
        return fingerprints(rows)

    keys = np.concatenate(run(hashes, batches(*data.rows.shape), threads))
    counted = np.arange(len(keys)) if data.weights is None else np.flatnonzero(data.weights)
    by_key = counted[np.argsort(keys[counted])]
    is_new = np.append(True, np.diff(keys[by_key]) != 0)
    of_rows = np.full(len(keys), -1, np.int32)
    of_rows[by_key] = np.cumsum(is_new, dtype=np.int32) - 1
    first = np.minimum.reduceat(by_key, np.flatnonzero(is_new))
    given = None if data.weights is None else data.weights[counted]
    weights = tally(of_rows[counted], given, len(first))
    return DistinctRows(first, None if (weights == 1).all() else weights, of_rows)


def transformed(
    rows: Array, chosen: Array, transform: Transform, threads: int
) -> tuple[Array, Array]:
    """Some rows as points, in float32 if they have many columns, and each point's hash."""
    columns = len(transform.scale)
    points = np.empty((len(chosen), columns), np.float32 if columns > MOST_TREE_COLUMNS else float)

    def fill(some: slice) -> Array:
        exact = transform.transform(np.asarray(rows.take(chosen[some], axis=0), np.float64))
        points[some] = np.clip(exact, -FARTHEST, FARTHEST)
        return fingerprints(exact)

    return points, np.concatenate(run(fill, batches(len(chosen), columns), threads))
