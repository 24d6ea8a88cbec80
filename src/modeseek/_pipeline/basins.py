"""A map of the basins, for up to three columns.

Where a cell holds many rows, its corners climb in their place. If all reach one mode, so do its
rows, and so does any path that enters it. The other cells lie on a border and are cut finer.
"""

import itertools

import numpy as np

from .._support.cells import Index, partition, tally, translate
from .._support.threads import ROWS, chunks, run
from .._types import Array
from .climb import Climber
from .finish import Lookup

_SIDE = 0.5
_FINER = 4
_INNER, _MANY = 0.15, 3000  # the share of cells that go first, where there are this many
_LEVELS = 4
_FEWEST_ROWS = 2000  # for which a level pays
_CROWD = 3  # rows that make a cell worth its corners
STAND_INS = 2_000_000  # the most, for rows near a border
# The flat window's basins are ragged unless it holds thousands of points.
_FLAT_SIDE, _FLAT_CROWD = 0.25, 32


def _without_mode(modes: Array, points: Array, threads: int) -> tuple[Array, Array]:
    def pick(some: slice) -> tuple[Array, Array]:
        rows = np.flatnonzero(modes[some] < 0) + some.start
        return rows, points.take(rows, axis=0)

    rows, picked = zip(*run(pick, chunks(len(modes), 8 * ROWS), threads), strict=True)
    return np.concatenate(rows), np.concatenate(picked)


def stand_ins(
    middles: Array, rows: Array, most: Array | float, side: float, seed: int
) -> tuple[Array, Array]:
    """Up to ``most`` points spread over a cell around each middle, for its rows not at hand.

    Return the points, and how many rows each stands for.
    """
    copies = np.ceil(np.minimum(rows, most)).astype(int)
    points = np.repeat(middles, copies, axis=0)
    points += (np.random.default_rng(seed).random(points.shape) - 0.5) * side
    return points, np.repeat(rows / copies, copies)


class BasinMap:
    def __init__(self) -> None:
        self._levels: list[tuple[Index, Array]] = []

    def coarse(self, positions: Array) -> Array:
        """The mode of each position's largest cell, or -1."""
        index, modes = self._levels[0]
        return modes.take(index.find(positions))

    @property
    def empty(self) -> bool:
        return not self._levels

    @property
    def lookup(self) -> Lookup | None:
        """What paths look up as they go."""
        return None if self.empty or self._levels[0][1].max() < 0 else self.coarse

    def find(self, points: Array, otherwise: Lookup | None = None) -> Array:
        """The mode of each point, or what ``otherwise`` says, or -1."""
        if self.empty:
            return otherwise(points) if otherwise else np.full(len(points), -1, np.int32)
        found = np.empty(len(points), np.int32)
        for some in chunks(len(points)):
            left = piece = points[some]
            rows = np.arange(len(piece))
            for index, modes in self._levels:
                rows = index.sift(left, modes, rows, found[some])
                left = piece.take(rows, axis=0)
            if otherwise:
                found[some][rows] = otherwise(left)
        return found

    def draw(self, points: Array, climber: Climber) -> tuple[Array, Array]:
        """Map the basins of these points. Return their modes, and the rows that have none yet."""
        columns, flat, threads = points.shape[1], climber.settings.flat, climber.settings.threads
        found, rows, left = None, None, points
        while columns <= 3 and len(left) >= _FEWEST_ROWS and len(self._levels) < _LEVELS:
            scale = _FINER ** len(self._levels) / (_FLAT_SIDE if flat else _SIDE)
            index, cells, first = partition(left, scale, threads)
            counts = tally(cells, None, len(first), threads)
            crowded = np.flatnonzero(counts >= (_FLAT_CROWD if flat else _CROWD))
            if counts[crowded].sum() < max(len(left) / 3, _FEWEST_ROWS):
                break
            modes = np.full(len(first) + 1, -1, np.int32)  # The last is for no cell.
            self._levels.append((index, modes))
            # The densest cells go first, so that paths from the others soon reach known ones.
            crowded = crowded[np.argsort(-counts[crowded], kind="stable")]
            inner = int(len(crowded) * _INNER) if len(crowded) > _MANY and found is None else 0
            for some in crowded[:inner], crowded[inner:]:
                if len(some):
                    corners = np.floor(left.take(first[some], axis=0) * scale)
                    modes[some] = self._vote(corners, scale, climber)
            # A cell cannot belong to one mode and hold another.
            known, groups = index.find(climber.modes.found.positions), climber.modes.groups()
            modes[known[groups != groups[modes[known]]]] = -1
            settled = translate(cells, modes, threads, out=cells)
            unsettled, left = _without_mode(settled, left, threads)
            if found is None or rows is None:
                found, rows = settled, unsettled
            else:
                found[rows], rows = settled, rows[unsettled]
        if found is None or rows is None:
            return np.empty(len(points), np.int32), np.arange(len(points))
        return found, rows

    def refine(self, points: Array, rows: Array, climber: Climber) -> None:
        """Add a level for points that have no mode, each of which stands for some rows."""
        if self.empty or len(self._levels) == _LEVELS or not len(points):
            return
        scale = self._levels[-1][0].scale
        _, cells, first = partition(points, scale)
        # Enough stand-ins to crowd the finer cells, if there are as many rows.
        most = min(2 * _CROWD * _FINER ** points.shape[1], STAND_INS / len(first))
        middles = (np.floor(points.take(first, axis=0) * scale) + 0.5) / scale
        counts = tally(cells, rows, len(first))
        finer, _ = stand_ins(middles, counts, most, 1 / scale, climber.settings.random_state)
        self.draw(finer, climber)

    def _vote(self, cells: Array, scale: float, climber: Climber) -> Array:
        """The mode that all of a cell's corners reach, or -1."""
        offsets = np.array(list(itertools.product((0.0, 1.0), repeat=cells.shape[1])))
        corners = (offsets[:, None] + cells).reshape(-1, cells.shape[1])
        _, ids, first = partition(corners)
        reached = climber.settle(corners.take(first, axis=0) / scale, self.lookup)
        modes = reached.take(ids).reshape(len(offsets), -1)
        groups = climber.modes.groups().take(modes)
        return np.where((groups == groups[0]).all(axis=0) & (groups[0] >= 0), modes[0], -1)
