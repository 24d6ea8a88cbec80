"""Gaussian kernel sums over a tree of cells, one query at a time.

A cell counts as one Gaussian, with its variance added to the kernel's. It is opened, so that its
children count in its place, if it could add more than a given share of the query's density.
Lengths are in ``sums.UNIT``, in which the kernel is 2^-d², and logarithms are to base 2.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._types import Array
from .cell_tree import FAN, LEAF_BLOCKS
from .elementary import EXP2_FACTOR, exp2_over_factor, maximum
from .jit import inline, loop
from .simd import item, load, negative_lanes, put, square_root, store, total, zeros
from .sums import UNIT

NEVER = -1e30  # the log of a height or a risk of zero
CHUNK = 32  # blocks that are added up in float32


class CellMoments(NamedTuple):
    means: Array  # [block, column, lane]
    shapes: Array  # [block, field, lane], with the fields below
    children: Array  # as in ``CellTree``, and so are the rows
    rows: Array


# A cell's Gaussian. Then a wider one, which its true sum seldom exceeds, and which is scaled by its
# likely relative error. Then the distance of its farthest row.
LOG_HEIGHT, PRECISION, LOG_RISK, RISK_PRECISION, RADIUS = range(5)
N_FIELDS = 5


class OpeningRule(NamedTuple):
    share: float
    straggler: float  # the log of the risk from one row at a cell's edge
    farthest: float  # A query with a larger coordinate is left out.
    most_blocks: float  # of rows. A query that needs more gets a density of NaN.


class SumScratch(NamedTuple):
    query: Array
    blocks: Array  # of cells, that the query has met
    values: Array  # [met, lane]: of the cells' Gaussians
    log_risks: Array
    row_blocks: Array  # of the leaves that it has opened
    pulls: Array  # [CHUNK + 1, lane]


@inline
def _squares(table: Array, blocks: Array, first: int, count: int, query: Array, out: Array) -> None:
    """To the listed blocks, two at a time, so that the sums do not wait for each other."""
    size = table.shape[1] * FAN
    for i in range(0, count, 2):
        a, b = item(blocks, first + i) * size, item(blocks, first + min(i + 1, count - 1)) * size
        to_a = to_b = zeros(table, FAN)
        for j in range(len(query)):
            x = item(query, j)
            along_a, along_b = load(table, a + j * FAN, FAN) - x, load(table, b + j * FAN, FAN) - x
            to_a, to_b = to_a + along_a * along_a, to_b + along_b * along_b
        store(out, i * FAN, to_a)
        store(out, (i + 1) * FAN, to_b)


@inline
def _meet(cells: CellMoments, work: SumScratch, first: int, last: int, straggler: float) -> None:
    """Fill in the values and risks of these of the blocks met."""
    _squares(cells.means, work.blocks, first, last - first, work.query, work.values[first:])
    shapes = cells.shapes
    for i in range(first, last):
        at, squares = item(work.blocks, i) * N_FIELDS * FAN, load(work.values, i * FAN, FAN)
        logs = load(shapes, at + LOG_HEIGHT * FAN, FAN)
        values = exp2_over_factor(logs - load(shapes, at + PRECISION * FAN, FAN) * squares)
        store(work.values, i * FAN, values)
        log_risks = load(shapes, at + LOG_RISK * FAN, FAN)
        log_risks -= load(shapes, at + RISK_PRECISION * FAN, FAN) * squares
        gaps = maximum(square_root(squares) - load(shapes, at + RADIUS * FAN, FAN), 0.0)
        store(work.log_risks, i * FAN, maximum(log_risks, straggler - gaps * gaps))


@inline
def _open(cells: CellMoments, rule: OpeningRule, work: SumScratch) -> tuple[int, int, float]:
    """Until no cell is too risky. Return the blocks of cells and of rows that count, and the sum
    of the cells that stay closed."""
    n_met, n_done, n_rows, of_leaves, work.blocks[0] = 1, 0, 0, 0.0, 0
    while n_done < n_met and n_rows <= rule.most_blocks:
        _meet(cells, work, n_done, n_met, rule.straggler)
        n_done, closed = n_met, _sum(work.values, n_met)
        limit = math.log2(rule.share * EXP2_FACTOR * (closed + of_leaves) + 1e-30)
        for i in range(n_done):
            risky = negative_lanes(limit - load(work.log_risks, i * FAN, FAN))
            while risky:
                k = trailing_zeros(risky)
                risky &= risky - 1
                at = 2 * (item(work.blocks, i) * FAN + k)
                child, count = item(cells.children, at), item(cells.children, at + 1)
                # Both lists are written to, and one grows: a branch would be mispredicted.
                put(work.blocks, n_met, child)
                for step in range(LEAF_BLOCKS):
                    put(work.row_blocks, n_rows + step, child + step)
                n_met, n_rows = n_met + (count == 0), n_rows + count
                of_leaves += item(work.values, i * FAN + k) * (count > 0)
                put(work.values, i * FAN + k, 0)
                put(work.log_risks, i * FAN + k, NEVER)
    return n_met, n_rows, _sum(work.values, n_done)


@inline
def _sum(values: Array, count: int) -> float:
    sums = zeros(values, FAN)
    for i in range(count):
        sums += load(values, i * FAN, FAN)
    return total(sums)


@inline
def _add_moments(
    table: Array, blocks: Array, first: int, count: int, work: SumScratch, moments: Array
) -> None:
    columns, size = len(work.query), table.shape[1] * FAN
    for j in range(0, columns, 2):
        other = min(j + 1, columns - 1)
        x, y = item(work.query, j), item(work.query, other)
        along_x = along_y = zeros(table, FAN)
        for i in range(count):
            at, pulls = item(blocks, first + i) * size, load(work.pulls, i * FAN, FAN)
            along_x += pulls * (load(table, at + j * FAN, FAN) - x)
            along_y += pulls * (load(table, at + other * FAN, FAN) - y)
        put(moments, j, item(moments, j) + total(along_x))
        put(moments, other, item(moments, other) + (total(along_y) if other > j else 0.0))


@loop
def sum_over_cells(
    cells: CellMoments,
    rule: OpeningRule,
    work: SumScratch,
    queries: Array,
    moments: Array,
    densities: Array,
) -> None:
    """Fill zeros with Σ w·K·(x - q) and Σ w·K."""
    columns = queries.shape[1]
    for q in range(len(queries)):
        largest = 0.0
        for j in range(columns):
            work.query[j], largest = queries[q, j] * UNIT, max(largest, abs(queries[q, j]))
        if largest > rule.farthest:
            continue
        n_met, n_rows, density = _open(cells, rule, work)
        if n_rows > rule.most_blocks:
            densities[q] = math.nan
            continue
        for first in range(0, n_met, CHUNK):
            count = min(CHUNK, n_met - first)
            for i in range(count):
                at = (item(work.blocks, first + i) * N_FIELDS + PRECISION) * FAN
                values = load(work.values, (first + i) * FAN, FAN)
                store(work.pulls, i * FAN, values * load(cells.shapes, at, FAN))
            _add_moments(cells.means, work.blocks, first, count, work, moments[q])
        for first in range(0, n_rows, CHUNK):
            count = min(CHUNK, n_rows - first)
            _squares(cells.rows, work.row_blocks, first, count, work.query, work.pulls)
            for i in range(count):
                at = (item(work.row_blocks, first + i) * (columns + 1) + columns) * FAN
                kernels = exp2_over_factor(0.0 - load(work.pulls, i * FAN, FAN))
                store(work.pulls, i * FAN, kernels * load(cells.rows, at, FAN))
            density += np.float64(_sum(work.pulls, count))
            _add_moments(cells.rows, work.row_blocks, first, count, work, moments[q])
        densities[q] = density * EXP2_FACTOR
        for j in range(columns):
            moments[q, j] *= EXP2_FACTOR / UNIT
