"""Spread points onto tiles of a lattice, convolve them, and interpolate.

A tile has ``CELLS`` cells and ``NODES`` nodes along each axis. It overlaps its neighbours, so the
six nodes per axis that a point touches always lie in the point's own tile. Arrays of tiles need
two values of padding, as those six are read eight at a time.
"""

import math

import numpy as np
from numpy.polynomial import Polynomial

from .jit import Array, inline, loop
from .simd import Vec, item, lane, like, load, store, total

TAPS = 6
NODES = 16
CELLS = NODES - TAPS + 1


def _spline() -> Array:
    """The quintic B-spline's weight at each tap, as polynomials: [power, tap]."""
    table = np.zeros((TAPS, 8))
    for tap in range(TAPS):
        for k in range(TAPS - tap):
            piece = Polynomial([TAPS - 1 - tap - k, 1]) ** (TAPS - 1)
            table[:, tap] += (-1) ** k * math.comb(TAPS, k) * piece.coef
    return table / math.factorial(TAPS - 1)


SPLINE = _spline()


@inline
def _locate(x: float, scale: float, spline: Array) -> tuple[int, Vec, Vec]:
    """A coordinate's cell within its tile, and the taps' weights with their derivatives."""
    x *= scale
    within = (x - np.floor(x)) * CELLS
    cell = min(int(within), CELLS - 1)
    weights = load(spline, 8 * (TAPS - 1), 8)
    fraction, slopes = like(weights, within - cell), like(weights, 0.0)
    for power in range(TAPS - 2, -1, -1):
        slopes = slopes * fraction + weights
        weights = weights * fraction + load(spline, 8 * power, 8)
    return cell, weights, slopes


@inline
def _add(masses: Array, at: int, weights: Vec) -> None:
    store(masses, at, load(masses, at, 8) + weights)


@loop
def spread(
    points: Array,
    width: tuple[int, ...],
    weights: Array,
    tiles: Array,
    scale: float,
    spline: Array,
    masses: Array,
) -> None:
    """Add each point's weight, or 1 if ``weights`` is empty, to the nodes around it."""
    columns = len(width)
    for i in range(len(points)):
        cell, last, _ = _locate(item(points, (i + 1) * columns - 1), scale, spline)
        at = tiles[i] * NODES**columns + cell
        if len(weights):
            last *= weights[i]
        if columns == 1:
            _add(masses, at, last)
            continue
        cell, middle, _ = _locate(item(points, (i + 1) * columns - 2), scale, spline)
        at += cell * NODES
        if columns == 2:
            for b in range(TAPS):
                _add(masses, at + b * NODES, last * lane(middle, b))
            continue
        cell, outer, _ = _locate(item(points, i * columns), scale, spline)
        for a in range(TAPS):
            plane = last * lane(outer, a)
            for b in range(TAPS):
                _add(masses, at + ((cell + a) * NODES + b) * NODES, plane * lane(middle, b))


@inline
def _pass(source: Array, matrix: Array, target: Array) -> None:
    """Convolve a tile along its first axis, which becomes the last, and add it to ``target``."""
    rest = len(source) // NODES
    for r in range(rest):
        even = load(target, r * NODES, NODES)
        odd = like(even, 0.0)
        for i in range(0, NODES, 2):
            even += load(matrix, i * NODES, NODES) * item(source, i * rest + r)
            odd += load(matrix, (i + 1) * NODES, NODES) * item(source, (i + 1) * rest + r)
        store(target, r * NODES, even + odd)


@loop
def convolve(
    masses: Array, neighbours: Array, matrices: Array, partial: Array, fields: Array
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
                    _pass(values, matrices[position % span], target)
                    pending = (pending | 2 << axis) & ~(1 << axis)
                    for i in range(len(values) if axis else 0):
                        values[i] = 0
                if position % span < span - 1:
                    break
                position //= span


@inline
def _plane(fields: Array, at: int, weights: Vec, slopes: Vec) -> tuple[Vec, Vec]:
    value = slope = like(weights, 0.0)
    for b in range(TAPS):
        row = load(fields, at + b * NODES, 8)
        value, slope = value + row * lane(weights, b), slope + row * lane(slopes, b)
    return value, slope


@loop
def interpolate(
    queries: Array,
    width: tuple[int, ...],
    tiles: Array,
    scale: float,
    spline: Array,
    fields: Array,
    limits: tuple[float, float],
    steps: Array,
    density: Array,
) -> int:
    """Fill in ∇f/f and f. Return how many queries lie beyond ``limits``; their density is 0.

    The limits are the least density and the longest step that the lattice gets right.
    """
    columns, doubtful = len(width), 0
    for i in range(len(queries)):
        cell, last, last_slopes = _locate(item(queries, (i + 1) * columns - 1), scale, spline)
        at = max(tiles[i], 0) * NODES**columns + cell
        along_middle = along_outer = like(last, 0.0)
        if columns == 1:
            value = load(fields, at, 8)
        else:
            cell, middle, slopes = _locate(item(queries, (i + 1) * columns - 2), scale, spline)
            at += cell * NODES
            if columns == 2:
                value, along_middle = _plane(fields, at, middle, slopes)
            else:
                cell, outer, outer_slopes = _locate(item(queries, i * columns), scale, spline)
                value = along_outer
                for a in range(TAPS):
                    level, slope = _plane(fields, at + (cell + a) * NODES**2, middle, slopes)
                    value += level * lane(outer, a)
                    along_middle += slope * lane(outer, a)
                    along_outer += level * lane(outer_slopes, a)
        f = total(value * last)
        factor = scale * CELLS / f
        x, y = total(along_outer * last) * factor, total(along_middle * last) * factor
        z = total(value * last_slopes) * factor
        steps[i, columns - 1] = z
        length = z * z
        if columns > 1:
            steps[i, columns - 2] = y
            length += y * y
        if columns > 2:
            steps[i, 0] = x
            length += x * x
        sound = tiles[i] >= 0 and f >= limits[0] and length <= limits[1] ** 2
        density[i] = f if sound else 0.0
        doubtful += not sound
    return doubtful
