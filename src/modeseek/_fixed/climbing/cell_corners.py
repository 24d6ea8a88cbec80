"""The short cut ``cell_corners``: a map of the basins, for up to three columns.

Where a cell of a grid holds many rows, its corners climb in their place. If all reach one mode, so
do its rows, and so does any path that enters it. The other cells lie on a border, and are cut finer
at the next level.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ..._spatial.cell_index import CellIndex, group_by_cell
from ..._support.tallies import tally, translate
from ..._support.threads import ROWS, chunks, run
from ..._types import Array
from .basin_map import BasinMap, MapLevel
from .climber import Climber

MOST_COLUMNS = 3
# These set only the speed, and were timed on the tables of benchmarks/headline.py.
SUBDIVISION = 4  # the factor along each axis, from one level to the next
MOST_LEVELS = 4
_FEWEST_ROWS = 2000  # with fewer unassigned rows, another level is not worth building
_DENSEST_SHARE, _MANY_CELLS = 0.15, 3000  # with many cells, this densest fraction is labelled first


class MappedPoints(NamedTuple):
    basins: BasinMap
    modes: Array  # each point's mode, or -1 for the caller to fill in
    unassigned: Array  # indices of the points whose mode is -1


def build_basin_map(
    points: Array, climber: Climber, coarser: BasinMap | None = None
) -> MappedPoints:
    """Map the basins of these points, level by level, while enough rows remain to be worth it.

    The modes that the corners reach are added to ``climber.modes``.
    """
    settings, basins = climber.settings, coarser or BasinMap()
    kernel, threads = settings.kernel, settings.threads
    usable = settings.uses("cell_corners") and points.shape[1] <= MOST_COLUMNS
    point_modes, unassigned, remaining = None, None, points
    while usable and len(remaining) >= _FEWEST_ROWS and len(basins.levels) < MOST_LEVELS:
        scale = SUBDIVISION ** len(basins.levels) / kernel.basin_cell_side
        index, point_cells, first = group_by_cell(remaining, scale, threads)
        counts = tally(point_cells, None, len(first), threads)
        crowded = np.flatnonzero(counts >= kernel.basin_cell_min_rows)
        if counts[crowded].sum() < max(len(remaining) / 3, _FEWEST_ROWS):
            break
        low_corners = np.floor(remaining.take(first[crowded], axis=0) * scale)
        basins = _with_level(basins, index, crowded, counts[crowded], low_corners, climber)

        modes = translate(point_cells, basins.levels[-1].modes, threads, out=point_cells)
        left, remaining = _without_mode(modes, remaining, threads)
        if point_modes is None or unassigned is None:
            point_modes, unassigned = modes, left
        else:  # ``left`` indexes the points that the previous level left unassigned.
            point_modes[unassigned] = modes
            unassigned = unassigned[left]
    if point_modes is None or unassigned is None:
        return MappedPoints(basins, np.full(len(points), -1, np.int32), np.arange(len(points)))
    return MappedPoints(basins, point_modes, unassigned)


def _with_level(
    basins: BasinMap,
    index: CellIndex,
    cells: Array,
    counts: Array,
    low_corners: Array,
    climber: Climber,
) -> BasinMap:
    """Add a level, in which these cells get the mode of their corners."""
    modes = np.full(index.count + 1, -1, np.int32)
    # With the densest cells known, paths from the others soon stop.
    goes_first = np.zeros(len(cells), bool)
    if not basins.levels and len(cells) > _MANY_CELLS:
        goes_first = counts > np.sort(counts)[-int(len(cells) * _DENSEST_SHARE)]
    for part in goes_first, ~goes_first:
        if part.any():
            known = BasinMap((*basins.levels, MapLevel(index, modes.copy()))).for_paths
            modes[cells[part]] = _common_mode(low_corners[part], index.scale, climber, known)
    # A cell that contains another cluster's mode is left unassigned.
    groups = climber.modes.groups
    cell_of_mode = index.find(climber.modes.positions)  # "No cell", -1, is the last entry.
    conflicting = groups != groups[modes[cell_of_mode]]
    modes[cell_of_mode[conflicting]] = -1
    return BasinMap((*basins.levels, MapLevel(index, modes)))


def _common_mode(
    low_corners: Array, scale: float, climber: Climber, known: MapLevel | None
) -> Array:
    """The mode that all of a cell's corners reach, or -1."""
    columns = low_corners.shape[1]
    offsets = np.array(list(itertools.product((0.0, 1.0), repeat=columns)))
    corners = (offsets[:, None] + low_corners).reshape(-1, columns)
    _, ids, first = group_by_cell(corners)  # Adjacent cells share corners.
    reached = climber.assign_modes(corners.take(first, axis=0) / scale, known)
    modes = reached.take(ids).reshape(len(offsets), -1)
    groups = climber.modes.groups.take(modes)
    return np.where((groups == groups[0]).all(axis=0) & (groups[0] >= 0), modes[0], -1)


def _without_mode(modes: Array, points: Array, threads: int) -> tuple[Array, Array]:
    """The indices of the points whose mode is -1, and those points."""

    def pick(chunk: slice) -> tuple[Array, Array]:
        rows = np.flatnonzero(modes[chunk] < 0) + chunk.start
        return rows, points.take(rows, axis=0)

    rows, picked = zip(*run(pick, chunks(len(modes), 8 * ROWS), threads), strict=True)
    return np.concatenate(rows), np.concatenate(picked)
