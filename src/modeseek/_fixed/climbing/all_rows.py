"""Assigning rows to modes: most by a map of the basins of attraction, and the rest by climbing."""

from typing import NamedTuple

from ..._spatial.duplicates import unique_rows
from ..._types import Array, Progress
from ..operator import MeanShiftOperator
from ..settings import Settings
from . import cell_corners
from .basin_map import BasinMap
from .cell_corners import build_basin_map
from .climber import Climber
from .found_modes import FoundModes


class ClimbedRows(NamedTuple):
    found: FoundModes
    modes: Array  # each row's mode
    basins: BasinMap
    start_keys: Array  # fingerprints of the distinct rows that the basin map did not assign
    start_modes: Array
    n_iter: int


def climb_rows(
    operator: MeanShiftOperator, settings: Settings, points: Array, progress: Progress
) -> ClimbedRows:
    climber = Climber(operator, settings)
    # The map of the basins assigns most points in few columns, and none in many.
    basins, modes, unassigned = build_basin_map(points, climber)
    all_climb = len(unassigned) == len(points)
    left = points if all_climb else points.take(unassigned, axis=0)
    starts, keys, start_ids = unique_rows(left, settings.threads)
    start_modes = climber.assign_modes(starts, basins.for_paths, progress)
    modes[unassigned] = start_modes if start_ids is None else start_modes.take(start_ids)
    return ClimbedRows(climber.modes, modes, basins, keys, start_modes, climber.n_iter)


def expected_steps(points: Array) -> float:
    """An estimate for choosing the engine: a few steps a row, but none for those in the basin
    map."""
    rows, columns = points.shape
    climbing = min(rows, 20_000 + rows // 10) if columns <= cell_corners.MOST_COLUMNS else rows
    return 6 * climbing
