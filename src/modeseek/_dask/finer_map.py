"""A finer basin map than the cell summary gives, so that few of a worker's rows need to climb.

The rows are not on the client, so the map is built from stand-ins: random points in the cells.
"""

import numpy as np

from .._fixed.climbing.basin_map import BasinMap
from .._fixed.climbing.cell_corners import MOST_LEVELS, SUBDIVISION, build_basin_map
from .._fixed.climbing.climber import Climber
from .._spatial.cell_index import group_by_cell
from .._support.tallies import tally
from .._types import Array

_MOST_STAND_INS = 2_000_000  # for the rows near a border
_INNER_STAND_INS = 3  # for each other cell


def finer_map(
    basins: BasinMap, means: Array, counts: Array, side: float, climber: Climber
) -> BasinMap:
    """Refine the map from cells of this ``side``, given their means and row counts."""
    on_border = basins.look_up(means) < 0
    most = np.where(on_border, _MOST_STAND_INS / max(on_border.sum(), 1), _INNER_STAND_INS)
    points, shares = _stand_ins(means, counts, most, side, climber.settings.random_state)
    basins, _, unassigned = build_basin_map(points, climber)
    return with_finer_level(basins, points.take(unassigned, axis=0), shares[unassigned], climber)


def with_finer_level(basins: BasinMap, points: Array, counts: Array, climber: Climber) -> BasinMap:
    """Add a level around the unassigned ``points``, each of which represents ``counts`` rows."""
    if not 0 < len(basins.levels) < MOST_LEVELS or not len(points):
        return basins
    scale, settings = basins.levels[-1].cells.scale, climber.settings
    _, cells, first = group_by_cell(points, scale)
    enough_for_finer_cells = (
        2 * settings.kernel.basin_cell_min_rows * SUBDIVISION ** points.shape[1]
    )
    most = min(enough_for_finer_cells, _MOST_STAND_INS / len(first))
    middles = (np.floor(points.take(first, axis=0) * scale) + 0.5) / scale
    cell_counts = tally(cells, counts, len(first))
    finer, _ = _stand_ins(middles, cell_counts, most, 1 / scale, settings.random_state)
    return build_basin_map(finer, climber, coarser=basins).basins


def _stand_ins(
    middles: Array, counts: Array, most: Array | float, side: float, seed: int
) -> tuple[Array, Array]:
    """Up to ``most`` points in a cell around each middle, and how many rows each stands for."""
    copies = np.ceil(np.minimum(counts, most)).astype(int)
    points = np.repeat(middles, copies, axis=0)
    points += (np.random.default_rng(seed).random(points.shape) - 0.5) * side
    return points, np.repeat(counts / copies, copies)
