"""Building a tree of round cells by k-means, one level at a time, in float32.

A block holds the ``FAN`` children of one cell, each in a lane of a vector.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from .._types import Array
from .jit import helper, inline, loop
from .simd import Vec, item, least, load, negative_lanes, put, store, total, zeros

FAN = 16
LEAF_BLOCKS = 6  # the most that the rows of one leaf fill
PADDING = 8  # Rows are padded with zeros to a multiple of this many columns.
FARTHEST = 1e15  # Coordinates are clipped to this, so that squares stay finite.
_UNUSED = 4e15  # the coordinates of a centre that no row should join
_ROWS_PER_LEAF = 44  # on average; with fewer, opening the leaves costs more than it saves
_TRAINING_ROWS, _ROUNDS = 256, 2


class Rows(NamedTuple):
    values: Array
    order: Array  # where each came from


class TreeLevel(NamedTuple):
    """For each block of a level, its children."""

    edges: Array  # [block, FAN + 1]: their ranges of rows
    means: Array  # [block, column, lane]
    masses: Array  # [block, lane]
    scatters: Array  # the weighted sum of squared distances from the mean
    squared_radii: Array


class SplitScratch(NamedTuple):
    centres: Array  # [column, lane]
    sums: Array  # [lane, padded column], float64
    counts: Array  # [lane]


@inline
def squares_to(block: Array, start: int, point: Array, at: int, columns: int) -> Vec:
    """From a point to the ``FAN`` that a block holds by column. Both indices are flat."""
    squares = zeros(block, FAN)
    for j in range(columns):
        offset = load(block, start + j * FAN, FAN) - item(point, at + j)
        squares += offset * offset
    return squares


@inline
def lowest_lane(values: Vec) -> int:
    return trailing_zeros(~negative_lanes(least(values) - values))


@inline
def _nearest(scratch: SplitScratch, rows: Array, i: int) -> int:
    centres = scratch.centres
    return lowest_lane(squares_to(centres, 0, rows, i * rows.shape[1], len(centres)))


@helper
def _train(scratch: SplitScratch, rows: Array, first: int, last: int, count: int) -> None:
    """Lloyd's algorithm for ``count`` centres, on a sample."""
    centres, sums, counts = scratch
    size, width = last - first, rows.shape[1]
    for k in range(FAN):
        seed = first + (2 * min(k, count - 1) + 1) * size // (2 * count)
        for j in range(len(centres)):
            centres[j, k] = rows[seed, j] if k < count else _UNUSED
    for _ in range(_ROUNDS):
        for k in range(FAN):
            counts[k] = 0
        for at in range(0, FAN * width, PADDING):
            store(sums, at, zeros(sums, PADDING))
        for i in range(first, last, 1 + size // _TRAINING_ROWS):
            k = _nearest(scratch, rows, i)
            put(counts, k, item(counts, k) + 1)
            for j in range(0, width, PADDING):
                at = k * width + j
                store(sums, at, load(sums, at, PADDING) + load(rows, i * width + j, PADDING))
        for k in range(count):
            for j in range(len(centres) if counts[k] else 0):
                centres[j, k] = sums[k, j] / counts[k]


@helper
def _assign(scratch: SplitScratch, rows: Array, first: int, last: int, lanes: Array) -> None:
    """Give each row a lane, and count them."""
    size, counts, is_divided = last - first, scratch.counts, False
    _train(scratch, rows, first, last, min(FAN, -(-size // _ROWS_PER_LEAF)))
    for i in range(first, last):
        put(lanes, i, _nearest(scratch, rows, i))
        is_divided |= item(lanes, i) != item(lanes, first)
    for i in range(0 if is_divided else size):  # The sample was too alike to divide them.
        put(lanes, first + i, i * FAN // size)
    for k in range(FAN):
        counts[k] = 0
    for i in range(first, last):
        put(counts, item(lanes, i), item(counts, item(lanes, i)) + 1)


@helper
def _measure(rows: Rows, weights: Array, level: TreeLevel, block: int, k: int, sums: Array) -> None:
    values, width = rows.values, rows.values.shape[1]
    first, last, mass = level.edges[block, k], level.edges[block, k + 1], 0.0
    for j in range(0, width, PADDING):
        moment, mass = zeros(sums, PADDING), 0.0
        for i in range(first, last):
            weight = item(weights, item(rows.order, i)) if len(weights) else 1.0
            moment += (zeros(sums, PADDING) + load(values, i * width + j, PADDING)) * weight
            mass += weight
        store(sums, j, moment / mass)
    scatter = largest = 0.0
    for i in range(first, last if last > first + 1 else first):
        squares = zeros(values, PADDING)
        for j in range(0, width, PADDING):
            offset = load(values, i * width + j, PADDING) - load(sums, j, PADDING)
            squares += offset * offset
        square = np.float64(total(squares))
        scatter += square * (item(weights, item(rows.order, i)) if len(weights) else 1.0)
        largest = max(largest, square)
    for j in range(level.means.shape[1]):
        put(level.means, (block * level.means.shape[1] + j) * FAN + k, item(sums, j))
    level.masses[block, k], level.scatters[block, k] = mass, scatter
    level.squared_radii[block, k] = largest


@loop
def split(
    rows: Rows,
    weights: Array,
    ranges: Array,
    lanes: Array,
    scratch: SplitScratch,
    spare: Rows,
    level: TreeLevel,
) -> None:
    """Divide each range of rows into the children of a block, and fill the level's zeros.

    The rows are sorted by child. ``lanes`` and ``spare`` are scratch for each row.
    """
    width, places = rows.values.shape[1], scratch.counts
    for block in range(len(ranges)):
        first, last = ranges[block, 0], ranges[block, 1]
        _assign(scratch, rows.values, first, last, lanes)
        level.edges[block, 0] = first
        for k in range(FAN):
            level.edges[block, k + 1] = level.edges[block, k] + places[k]
            places[k] = level.edges[block, k]
        for i in range(first, last):
            place = item(places, item(lanes, i))
            put(places, item(lanes, i), place + 1)
            put(spare.order, place, item(rows.order, i))
            for j in range(0, width, PADDING):
                row = load(rows.values, i * width + j, PADDING)
                store(spare.values, place * width + j, row)
        for i in range(first, last):
            put(rows.order, i, item(spare.order, i))
        for at in range(first * width, last * width, PADDING):
            store(rows.values, at, load(spare.values, at, PADDING))
        for k in range(FAN):
            if level.edges[block, k] < level.edges[block, k + 1]:
                _measure(rows, weights, level, block, k, scratch.sums)


@loop
def pack(rows: Rows, weights: Array, ranges: Array, firsts: Array, blocks: Array) -> None:
    """Copy each range of rows into the blocks from its first on, with a last column of weights."""
    width, columns = rows.values.shape[1], blocks.shape[1] - 1
    for leaf in range(len(ranges)):
        for k in range(ranges[leaf, 1] - ranges[leaf, 0]):
            i, at = ranges[leaf, 0] + k, (firsts[leaf] + k // FAN) * (columns + 1) * FAN + k % FAN
            for j in range(columns):
                put(blocks, at + j * FAN, item(rows.values, i * width + j))
            weight = item(weights, item(rows.order, i)) if len(weights) else 1.0
            put(blocks, at + columns * FAN, weight)
