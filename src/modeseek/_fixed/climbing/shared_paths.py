"""The short cut ``shared_paths``: a path that enters a tiny cell after another follows it."""

import math

import numpy as np

from ..._loops.paths import Visits
from ..settings import Settings

_MOST_CELLS = 1 << 22


def cells_per_bandwidth(settings: Settings, columns: int) -> float:
    """Paths that meet in a cell of this size differ by no more than twice an engine's error."""
    side = 2 * min(settings.accuracy, 0.02) / math.sqrt(columns)
    return settings.kernel.path_resolution / side


def no_visits(scale: float, n_visits: int) -> Visits:
    """A record of which path came first to each cell, with room for about this many.

    A cell has one slot, and may displace another. That only costs a chance to share a path.
    """
    n_slots = min(1 << n_visits.bit_length(), _MOST_CELLS)
    return Visits(scale, np.zeros(n_slots, np.uint64), np.empty(n_slots, np.int32))
