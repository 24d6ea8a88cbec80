"""Assigning rows to modes: most by a map of the basins of attraction, and the rest by climbing."""

from typing import NamedTuple

from ..._spatial.cell_index import CellIndex, group_by_cell
from ..._support.tallies import tally
from ..._types import Array, Progress
from ..operator import MeanShiftOperator
from ..settings import Settings
from . import cell_corners
from .cell_corners import BasinMap, build_basin_map
from .climber import Climber
from .found_modes import FoundModes


class ClimbedRows(NamedTuple):
    found: FoundModes
    modes: Array  # each row's mode
    basins: BasinMap
    starts: CellIndex  # the distinct rows that the basin map did not assign
    start_modes: Array
    n_iter: int


def climb_rows(
    operator: MeanShiftOperator, settings: Settings, points: Array, progress: Progress
) -> ClimbedRows:
    climber = Climber(operator, settings)
    # The map of the basins assigns most points in few columns, and none in many.
    basins, modes, unassigned = build_basin_map(points, climber)
    starts = _take(points, unassigned)
    index, start_ids, first = group_by_cell(starts, threads=settings.threads)
    weight_ratio = None
    if not basins.levels and points is operator.problem.points:
        # Every point of the density climbs, which lets capture balls grow.
        start_weights = tally(start_ids, operator.problem.weights, len(first))
        weight_ratio = start_weights.max() / start_weights.mean()
    start_modes = climber.assign_modes(
        _take(starts, first), basins.path_lookup, progress, weight_ratio
    )
    modes[unassigned] = start_modes.take(start_ids)
    return ClimbedRows(climber.modes, modes, basins, index, start_modes, climber.n_iter)


def _take(points: Array, ascending_rows: Array) -> Array:
    """``points[ascending_rows]``, without a copy if that is all of them."""
    return points if len(ascending_rows) == len(points) else points.take(ascending_rows, axis=0)


def expected_steps(points: Array) -> float:
    """An estimate for choosing the engine: a few steps a row, but none for those in the basin
    map."""
    rows, columns = points.shape
    climbing = min(rows, 20_000 + rows // 10) if columns <= cell_corners.MOST_COLUMNS else rows
    return 6 * climbing
