"""The short cut ``shared_paths``: a path that enters a tiny cell after another follows it."""

import math

import numpy as np

from ..._spatial.cell_index import CellIndex
from ..._support.arrays import enlarged
from ..._types import Array
from ..settings import Settings

_MOST_CELLS = 1 << 22  # the record is cleared at this size, to bound its memory


def cells_per_bandwidth(settings: Settings, columns: int) -> float:
    """Paths that meet in a cell of this size differ by no more than twice an engine's error."""
    side = 2 * min(settings.accuracy, 0.02) / math.sqrt(columns)
    return settings.kernel.path_resolution / side


class VisitedCells:
    """Which path came first to each cell, during one batch of climbs."""

    def __init__(self, scale: float, n_paths: int) -> None:
        self._index = CellIndex(scale, min(n_paths, 1 << 15))
        self.first_visitors = np.empty(1024, np.int32)

    def visit(self, positions: Array, path_ids: Array) -> Array:
        """Record the paths' positions, and return their cells."""
        if self._index.count >= _MOST_CELLS:
            self._index = CellIndex(self._index.scale)
        cells, new = self._index.add(positions)
        count = self._index.count
        if count > len(self.first_visitors):
            self.first_visitors = enlarged(self.first_visitors, 2 * count)
        self.first_visitors[count - len(new) : count] = path_ids[new]
        return cells


def final_leaders(leaders: Array) -> Array:
    """``leaders[i]`` is the path that i joined. Follow each such chain to its end."""
    while not np.array_equal(leaders, further := leaders.take(leaders)):
        leaders = further
    return leaders
