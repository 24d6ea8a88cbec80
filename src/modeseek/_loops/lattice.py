"""Spread points onto tiles of a lattice, convolve them, and interpolate.

A tile has ``CELLS`` cells and ``NODES`` nodes along each axis. It overlaps its neighbours, so the
six nodes per axis that a point touches always lie in the point's own tile. A row of nodes is
one vector, and one cache line.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from .._types import Array
from .hashing import probe, row_key
from .jit import inline, loop
from .simd import (
    Vec,
    aligned,
    if_less,
    item,
    lane,
    like,
    load,
    on_stack,
    prefetch,
    put,
    store,
    total,
    zeros,
)

TAPS = 6
NODES = 16
CELLS = NODES - TAPS + 1
_NEAR = 8  # nodes that interpolation reads at once: the taps, and two more that count for nothing
_AHEAD = 16  # points; they are read in sorted order, which the processor cannot foresee
_BLOCK = 32  # queries that are located before any is interpolated
_BLOCK_COORDINATES = 3 * _BLOCK
RUN = 64  # points added up in float32 before they go into float64


def _spline() -> Array:
    """The quintic B-spline's weight at each tap, as polynomials: [power, tap].

    Zeros on both sides let a row of nodes be read with the taps at any cell.
    """
    table = np.zeros((TAPS, 2 * NODES))
    for tap in range(TAPS):
        for k in range(TAPS - tap):
            piece = Polynomial([TAPS - 1 - tap - k, 1]) ** (TAPS - 1)
            table[:, NODES + tap] += (-1) ** k * math.comb(TAPS, k) * piece.coef
    spline = aligned(table.shape, np.float32)
    spline[...] = table / math.factorial(TAPS - 1)
    return spline


SPLINE = _spline()


@inline
def _cell(x: float) -> tuple[int, float]:
    """The cell within its tile of a coordinate in tiles, and the position within that cell."""
    within = (x - np.floor(x)) * CELLS
    cell = min(int(within), CELLS - 1)
    return cell, within - cell


@inline
def _taps(spline: Array, first: int, fraction: float) -> Vec:
    """The taps' weights, in the lanes of a row of nodes from ``first`` on."""
    at = NODES - first
    weights = load(spline, 2 * NODES * (TAPS - 1) + at, NODES)
    x = like(weights, fraction)
    for power in range(TAPS - 2, -1, -1):
        weights = weights * x + load(spline, 2 * NODES * power + at, NODES)
    return weights


@inline
def _add(tile: Array, at: int, row: Vec) -> None:
    store(tile, at, load(tile, at, NODES) + row)


@loop
def sort_by_row(
    points: Array,
    static_n_features: tuple[int, ...],
    tiles: Array,
    scale: float,
    ends: Array,
    order: Array,
) -> None:
    """A counting sort by tile, and then by cell along every axis but the last.

    ``tiles`` is overwritten with the keys.
    """
    columns = len(static_n_features)
    for key in range(len(ends)):
        ends[key] = 0
    for i in range(len(tiles)):
        key = int(tiles[i])
        for j in range(columns - 1):
            key = key * CELLS + _cell(item(points, i * columns + j) * scale)[0]
        tiles[i] = key
    for i in range(len(tiles)):
        ends[np.uint64(tiles[i] + 1)] += 1
    for key in range(1, len(ends)):
        ends[key] += ends[key - 1]
    for i in range(len(tiles)):
        place = ends[np.uint64(tiles[i])]
        order[np.uint64(place)], ends[np.uint64(tiles[i])] = i, place + 1


@loop
def spread(
    points: Array,
    static_n_features: tuple[int, ...],
    weights: Array,
    order: Array,
    ends: Array,
    keys: tuple[int, int],
    scale: float,
    spline: Array,
    taps: Array,
    masses: Array,
) -> None:
    """Add each point's weight, or 1 if ``weights`` is empty, to the nodes around it.

    After ``sort_by_row`` points come in runs that touch the same rows of nodes, whose sums stay in
    registers. It takes the points in this range of keys. ``taps`` is [RUN, column, node].
    """
    columns, done = len(static_n_features), ends[keys[0] - 1] if keys[0] else 0
    for key in range(keys[0], keys[1]):
        while done < ends[key]:
            count = min(ends[key] - done, RUN)
            for k in range(count):
                i = item(order, done + k)
                prefetch(points, item(order, min(done + k + _AHEAD, len(points) - 1)) * columns)
                for j in range(columns):
                    cell, fraction = _cell(item(points, i * columns + j) * scale)
                    row = _taps(spline, cell if j == columns - 1 else 0, fraction)
                    if j == 0 and len(weights):
                        row *= item(weights, i)
                    store(taps, (k * columns + j) * NODES, row)
            done, at = done + count, key * NODES
            if columns > 1:
                at = (key // CELLS * NODES + key % CELLS) * NODES
            if columns > 2:
                at = (
                    (key // CELLS**2 * NODES + key // CELLS % CELLS) * NODES + key % CELLS
                ) * NODES
            for layer in range(TAPS if columns > 2 else 1):
                a = b = c = d = e = f = zeros(taps, NODES)
                for k in range(count):
                    last = (k * columns + columns - 1) * NODES
                    row, middle = load(taps, last, NODES), last - NODES
                    if columns > 2:
                        row *= item(taps, middle - NODES + layer)
                    if columns == 1:
                        a += row
                        continue
                    a, b = a + row * item(taps, middle), b + row * item(taps, middle + 1)
                    c, d = c + row * item(taps, middle + 2), d + row * item(taps, middle + 3)
                    e, f = e + row * item(taps, middle + 4), f + row * item(taps, middle + 5)
                _add(masses, at, a)
                if columns > 1:
                    _add(masses, at + NODES, b)
                    _add(masses, at + 2 * NODES, c)
                    _add(masses, at + 3 * NODES, d)
                    _add(masses, at + 4 * NODES, e)
                    _add(masses, at + 5 * NODES, f)
                at += NODES**2


@inline
def _pass(source: Array, matrix: Array, rows: Array, target: Array) -> None:
    """Convolve a tile along its first axis, which becomes the last, and add it to ``target``.

    ``rows`` is the range of the matrix's rows that are not zero.
    """
    rest = len(source) // NODES
    if rest == 1:
        for i in range(rows[0], rows[1]):
            _add(target, 0, load(matrix, i * NODES, NODES) * item(source, i))
        return
    for r in range(0, rest, 4):
        a = b = c = d = zeros(target, NODES)
        for i in range(rows[0], rows[1]):
            kernel, at = load(matrix, i * NODES, NODES), i * rest + r
            a, b = a + kernel * item(source, at), b + kernel * item(source, at + 1)
            c, d = c + kernel * item(source, at + 2), d + kernel * item(source, at + 3)
        _add(target, r * NODES, a)
        _add(target, (r + 1) * NODES, b)
        _add(target, (r + 2) * NODES, c)
        _add(target, (r + 3) * NODES, d)


@loop
def convolve(
    masses: Array, neighbours: Array, matrices: Array, bands: Array, partial: Array, fields: Array
) -> None:
    """Add to each tile of ``fields`` what its neighbours contribute.

    ``neighbours`` is [tile, offset], with the first axis's offset running fastest and -1 for none;
    ``matrices`` is [offset along one axis, source node, target node]. ``partial`` holds one tile of
    zeros for every axis but the last, where neighbours are added up before the next pass.
    """
    span, axes = len(matrices), len(partial) + 1
    for tile in range(len(neighbours)):
        pending = 0  # One bit per partial tile that holds something.
        for offset in range(neighbours.shape[1]):
            source, position = neighbours[tile, offset], offset
            for axis in range(axes):
                if source >= 0 if axis == 0 else pending & (1 << axis):
                    values = masses[source] if axis == 0 else partial[axis - 1]
                    target = fields[tile] if axis == axes - 1 else partial[axis]
                    _pass(values, matrices[position % span], bands[position % span], target)
                    pending = (pending | 2 << axis) & ~(1 << axis)
                    for i in range(0, len(values) if axis else 0, NODES):
                        store(values, i, zeros(values, NODES))
                if position % span < span - 1:
                    break
                position //= span


@inline
def _near_taps(spline: Array, fraction: float) -> tuple[Vec, Vec]:
    """The taps' weights and their derivatives."""
    weights = load(spline, 2 * NODES * (TAPS - 1) + NODES, _NEAR)
    t, slopes = like(weights, fraction), weights
    weights = weights * t + load(spline, 2 * NODES * (TAPS - 2) + NODES, _NEAR)
    for power in range(TAPS - 3, -1, -1):
        slopes = slopes * t + weights
        weights = weights * t + load(spline, 2 * NODES * power + NODES, _NEAR)
    return weights, slopes


@inline
def _plane(fields: Array, at: int, weights: Vec, slopes: Vec) -> tuple[Vec, Vec, Vec]:
    value = slope = bulk = like(weights, 0.0)
    for b in range(TAPS):
        row = load(fields, at + b * NODES, _NEAR)
        value, slope = value + row * lane(weights, b), slope + row * lane(slopes, b)
        bulk += row
    return value, slope, bulk


class Limits(NamedTuple):
    """Where the lattice can be trusted."""

    least_density: float
    # The most that the nodes around a query may add up to, over its density. They tower over it in
    # the kernel's tail.
    steepest: float
    beyond_tails: float  # a density that the tails of all points together could not give


class Field(NamedTuple):
    """The convolved tiles."""

    slots: Array  # the hash table of the tiles
    keys: Array
    scale: float
    spline: Array
    tiles: Array  # [tile, node], with a spare tile at the end
    limits: Limits


@inline
def _node_sums(
    field: Field, at: int, fractions: Array, first: int, columns: int
) -> tuple[float, float, float, float, float]:
    """From the nodes from ``at`` on: f, their plain sum, and ∇f from the last axis backwards."""
    spline, tiles = field.spline, field.tiles
    last, last_slopes = _near_taps(spline, item(fractions, first + columns - 1))
    along_middle = along_outer = like(last, 0.0)
    if columns == 1:
        value = bulk = load(tiles, at, _NEAR)
    else:
        middle, slopes = _near_taps(spline, item(fractions, first + columns - 2))
        if columns == 2:
            value, along_middle, bulk = _plane(tiles, at, middle, slopes)
        else:
            outer, outer_slopes = _near_taps(spline, item(fractions, first))
            value = bulk = along_outer
            for a in range(TAPS):
                level, slope, more = _plane(tiles, at + a * NODES**2, middle, slopes)
                bulk += more
                value += level * lane(outer, a)
                along_middle += slope * lane(outer, a)
                along_outer += level * lane(outer_slopes, a)
    leading = load(spline, 2 * NODES * (TAPS - 1) + NODES, _NEAR)  # 0 beyond the taps
    return (
        total(value * last),
        total(if_less(0.0, leading * leading, bulk, 0.0)),
        total(value * last_slopes),
        total(along_middle * last),
        total(along_outer * last),
    )


@loop
def interpolate(
    queries: Array, static_n_features: tuple[int, ...], field: Field, steps: Array, density: Array
) -> int:
    """Fill in ∇f/f and f. Return how many queries lie beyond the limits; their density is 0.

    A block goes through three short passes, since the processor overlaps their iterations far
    better than those of one long pass.
    """
    slots, keys, scale, spline, tiles, limits = field
    columns, doubtful = len(static_n_features), 0
    found, corners = on_stack(slots, _BLOCK), on_stack(slots, _BLOCK)
    fractions, around = on_stack(spline, _BLOCK_COORDINATES), on_stack(spline, _BLOCK)
    for first in range(0, len(queries), _BLOCK):
        count = min(len(queries) - first, _BLOCK)
        for k in range(count):
            key, corner = row_key(queries, first + k, static_n_features, scale), 0
            put(found, k, item(slots, probe(slots, keys, key)))
            for j in range(columns):
                cell, fraction = _cell(item(queries, (first + k) * columns + j) * scale)
                put(fractions, k * columns + j, fraction)
                corner = corner * NODES + cell
            put(corners, k, corner)
        for k in range(count):
            at = max(item(found, k), 0) * tiles.shape[1] + item(corners, k)
            sums = _node_sums(field, at, fractions, k * columns, columns)
            put(density, first + k, sums[0])
            put(around, k, sums[1])
            for j in range(columns):
                put(steps, (first + k + 1) * columns - 1 - j, sums[2 + j])
        for k in range(count):
            f = item(density, first + k)
            factor = scale * CELLS / f
            for at in range((first + k) * columns, (first + k + 1) * columns):
                put(steps, at, item(steps, at) * factor)
            in_tail = (item(around, k) > limits.steepest * f) & (f < limits.beyond_tails)
            sound = (item(found, k) >= 0) & (f >= limits.least_density) & ~in_tail
            put(density, first + k, f if sound else 0.0)
            doubtful += not sound
    return doubtful
