"""A tree of round cells, each with its rows' weight, mean and spread."""

from typing import NamedTuple

import numpy as np

from .._loops import cell_tree as loops
from .._loops.cell_tree import FAN, FARTHEST, LEAF_BLOCKS, PADDING, Rows, SplitScratch, TreeLevel
from .._loops.simd import aligned
from .._support.arrays import weights_for_loop
from .._support.threads import chunks, run
from .._types import Array

_ROWS_PER_TASK = 1 << 14


class CellTree(NamedTuple):
    """The cells come in blocks of siblings, as [block, lane]. Block 0 divides all rows.

    A cell is divided by another block, or is a leaf with a few blocks of rows, or has one point.
    """

    means: Array  # [block, column, lane]
    masses: Array  # 0 in a lane that is not used
    spreads: Array  # the mean squared distance from the mean
    squared_radii: Array  # the largest
    sizes: Array  # in rows
    children: Array  # [block, lane, 2]: a block of cells and 0, or the first block of rows and
    # their number
    rows: Array  # [block, column, lane], with a last column of weights
    order: Array  # of the rows, in which each cell is a range


def build_cell_tree(points: Array, weights: Array | None, unit: float, threads: int) -> CellTree:
    """Of the points times ``unit``. The weights must suit float32."""
    weights = weights_for_loop(weights)
    levels, rows = _levels(points, weights, unit, threads)
    whole = TreeLevel(*map(np.concatenate, zip(*levels, strict=True)))
    means = aligned(whole.means.shape, np.float32)
    means[:] = whole.means
    ranges, is_branch, is_leaf = _kinds(whole)
    n_blocks = -(-np.diff(ranges[is_leaf])[:, 0] // FAN)
    firsts = np.cumsum(n_blocks) - n_blocks
    children = np.zeros_like(ranges)
    children[is_branch, 0] = np.arange(1, len(means))
    children[is_leaf] = np.column_stack([firsts, n_blocks])

    blocks = aligned((int(n_blocks.sum()), points.shape[1] + 1, FAN), np.float32)
    leaves = ranges[is_leaf]
    run(
        lambda some: loops.pack(rows, weights, leaves[some], firsts[some], blocks),
        chunks(len(leaves), _ROWS_PER_TASK // FAN),
        threads,
    )
    spreads = whole.scatters / np.where(whole.masses > 0, whole.masses, 1) * (is_branch | is_leaf)
    sizes = np.diff(whole.edges)
    return CellTree(
        means, whole.masses, spreads, whole.squared_radii, sizes, children, blocks, rows.order
    )


def _kinds(level: TreeLevel) -> tuple[Array, Array, Array]:
    """The cells' ranges of rows, which of them are divided further, and which are leaves."""
    ranges = np.stack([level.edges[:, :-1], level.edges[:, 1:]], axis=2)
    is_wide, is_small = level.squared_radii > 0, np.diff(level.edges) <= LEAF_BLOCKS * FAN
    return ranges, is_wide & ~is_small, is_wide & is_small


def _levels(
    points: Array, weights: Array, unit: float, threads: int
) -> tuple[list[TreeLevel], Rows]:
    count, columns = points.shape
    values = np.zeros((count, -(-columns // PADDING) * PADDING), np.float32)
    rows = Rows(values, np.arange(count, dtype=np.int32))
    run(
        lambda some: np.clip(unit * points[some], -FARTHEST, FARTHEST, out=values[some, :columns]),
        chunks(count, _ROWS_PER_TASK),
        threads,
    )
    spare, lanes = Rows(*map(np.empty_like, rows)), np.empty(count, np.uint8)
    levels, ranges = [], np.array([[0, count]], np.int32)
    while len(ranges):
        levels.append(_split(rows, weights, ranges, columns, lanes, spare, threads))
        ranges, is_branch, _ = _kinds(levels[-1])
        ranges = ranges[is_branch]
    return levels, rows


def _split(
    rows: Rows, weights: Array, ranges: Array, columns: int, lanes: Array, spare: Rows, threads: int
) -> TreeLevel:
    count = len(ranges)
    level = TreeLevel(
        np.empty((count, FAN + 1), np.int32),
        np.zeros((count, columns, FAN), np.float32),
        *np.zeros((3, count, FAN), np.float32),
    )

    def task(blocks: slice) -> None:
        centres, sums = aligned((columns, FAN), np.float32), np.empty((FAN, spare.values.shape[1]))
        scratch = SplitScratch(centres, sums, np.empty(FAN, np.intp))
        part = TreeLevel(*(array[blocks] for array in level))
        loops.split(rows, weights, ranges[blocks], lanes, scratch, spare, part)

    run(task, chunks(count, _ROWS_PER_TASK * count // int(np.diff(ranges).sum())), threads)
    return level
