"""Mergeable summaries of a partition: a sample of its rows, or its means in small cells."""

from typing import NamedTuple

import numpy as np

from .._core.transform import Transform
from .._spatial.cell_index import fingerprints
from .._spatial.duplicates import CellMeans, collapse, merge_cells
from .._support import checks
from .._types import Array
from .partitions import Part

SAMPLE = 12_000  # distinct rows
MOST_CELLS = 3_000_000


class RowSample(NamedTuple):
    """The distinct rows with the lowest hashes, which are the same however rows are partitioned."""

    rows: Array
    weights: Array
    total: float  # the weight of all rows


def sample_of(part: Part) -> RowSample:
    rows, weights = part.counted(checks.finite(part.name, part.rows))
    rows, weights, _ = collapse(rows, weights)
    return add_samples([RowSample(rows, weights, weights.sum())])


def add_samples(samples: list[RowSample]) -> RowSample:
    rows, weights, totals = zip(*samples, strict=True)
    all_rows, all_weights = np.concatenate(rows), np.concatenate(weights)
    if len(samples) > 1:
        all_rows, all_weights, _ = collapse(all_rows, all_weights)
    keys = fingerprints(all_rows)
    lowest = np.argpartition(keys, SAMPLE)[:SAMPLE] if len(keys) > SAMPLE else np.arange(len(keys))
    lowest = lowest[np.argsort(keys[lowest])]
    return RowSample(all_rows[lowest], all_weights[lowest], sum(totals))


class CellSummary(NamedTuple):
    """The mean and the weight of the points in each small cell."""

    points: Array
    weights: Array
    rows: int
    scale: float


def cell_scale(accuracy: float) -> float:
    """Cells per bandwidth. A cell of side c hides a variance of up to c²/4, which moves a step by
    about as much."""
    return 1 / (2 * accuracy**0.5)


def summary_of(part: Part, transform: Transform, scale: float) -> CellSummary | None:
    cells, rows = CellMeans(scale, len(transform.scale)), 0
    for some, points in transform.stream(part.rows, part.name):
        rows += len(cells.add(*part.counted(points, some)))
        if cells.index.count > MOST_CELLS:
            return None
    return CellSummary(*cells.result(), rows, scale)


def add_summaries(summaries: list[CellSummary | None]) -> CellSummary | None:
    """None once there are too many cells."""
    whole = summaries[0]
    for more in summaries[1:]:
        if whole is None or more is None:
            return None
        points, weights = (np.concatenate(pair) for pair in zip(whole[:2], more[:2], strict=True))
        means, totals, _ = merge_cells(points, weights, whole.scale)
        whole = CellSummary(means, totals, whole.rows + more.rows, whole.scale)
        whole = whole if len(means) <= MOST_CELLS else None
    return whole
