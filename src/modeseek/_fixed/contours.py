"""The smallest regions that hold given shares of a density in two columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import contourpy
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from .._types import Array
from .density import Density

_DRAWS = 100_000  # They give a share to within 0.0016, as a standard error.
_CELL = 3.0  # bandwidths. A region reaches at most one cell beyond those that hold its rows.
_STEPS_IN_A_CELL, _FEWEST_STEPS = 15, 4
_MOST_GRID_POINTS = 16_000_000  # around one patch of cells
_BELOW = 2.0  # A row whose log density is further below the level has no region near it.


class Region(NamedTuple):
    level: float  # the log density at its edge
    polygons: list[list[Array]]  # Each is its outer ring, and any holes.


def regions(density: Density, shares: Array) -> list[Region]:
    """The levels are quantiles of the density at draws from it (Hyndman, 1996).

    Each patch of nearby rows gets a grid of its own, so distant ones cost no resolution. Longitudes
    end at the date line.
    """
    draws = density.sample(_DRAWS, np.random.default_rng(0))
    levels = np.quantile(density.log_density(draws), 1 - shares)
    found = [Region(float(level), []) for level in levels]
    for axes, is_near in _grids(density, levels.min() - _BELOW):
        x, y = np.nonzero(is_near)
        logs = density.log_density(np.column_stack([axes[0][x], axes[1][y]]))
        heights = np.zeros(is_near.shape)
        heights[x, y] = np.exp(0.5 * (logs - levels.min()))  # The root bends least at an edge.
        tracer = contourpy.contour_generator(axes[0], axes[1], heights.T, fill_type="OuterOffset")
        for region in found:
            edge = np.exp(0.5 * (region.level - levels.min()))
            traced: Any = tracer.filled(edge, np.inf)
            region.polygons.extend(
                np.split(ps, ends[1:-1]) for ps, ends in zip(*traced, strict=True)
            )
    return found


def _grids(density: Density, least: float) -> Iterator[tuple[list[Array], Array]]:
    """For each patch, the axes, and which of the grid's points lie near its rows."""
    transform, metric = density.transform, density.transform.metric
    rows = transform.inverse_transform(density.operator.problem.points)
    rows = rows[density.log_density(rows) >= least]
    sides, limits = np.broadcast_to(_CELL * transform.extent, 2).copy(), np.full((2, 2), np.inf)
    limits[0], steps = -np.inf, np.full(2, float(_STEPS_IN_A_CELL))
    if density.bounds:
        limits = np.array([density.bounds.low, density.bounds.high])
    if transform.mixing is not None:  # A slanted kernel is narrower than its extent.
        steps /= transform.mixing[1, 1]
    if metric.is_geographic:
        north, east = metric.latitude, 1 - metric.latitude
        limits[:, north], limits[:, east] = (-90, 90), (-180, 180)
        latitudes = np.abs(rows[:, north])
        shortest, longest = np.cos(
            np.radians([min(latitudes.max() + sides[north], 90), latitudes.min()])
        )
        sides[east] = min(sides[east] / shortest, 360)
        steps[east] *= longest * sides[east] / sides[north]
        turn = 360.0 * (np.arange(2) == east)
        rows = np.vstack([rows, rows - turn, rows + turn])
        rows = rows[np.abs(rows[:, east]) <= 180 + sides[east]]
    for cells in _patches(np.unique(np.floor(rows / sides), axis=0)):
        corner, shape = cells.min(axis=0) - 1, (np.ptp(cells, axis=0) + 3).astype(int)
        own = np.ceil(steps * min(1, np.sqrt(_MOST_GRID_POINTS / (shape * steps).prod())))
        if (own / steps).min() < _FEWEST_STEPS / _STEPS_IN_A_CELL:
            raise ValueError(
                "the rows join up over too many bandwidths to be traced; give a wider `bandwidth`, "
                "or fit a smaller area"
            )
        is_near = np.zeros(shape + 1, bool)
        for shift in np.ndindex(3, 3):
            is_near[*((cells - corner).astype(int) + shift - 1).T] = True
        axes, places = [], []
        for j in 0, 1:
            in_cells = np.arange(shape[j] * own[j] + 1) / own[j]
            axis = ((corner[j] + in_cells) * sides[j]).clip(*limits[:, j])
            axes.append(np.unique(axis))
            places.append((axes[j] / sides[j] - corner[j]).astype(int).clip(0, shape[j]))
        if min(map(len, axes)) > 1:
            yield axes, is_near[np.ix_(*places)]


def _patches(cells: Array) -> list[Array]:
    """Cells whose neighbours touch are one patch."""
    pairs = KDTree(cells).query_pairs(3, p=np.inf, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(cells),) * 2)
    patches = connected_components(links, directed=False)[1]
    return np.split(cells[np.argsort(patches, kind="stable")], np.bincount(patches).cumsum()[:-1])
