"""Grid cells whose mode is known, at ever finer levels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._spatial.cell_index import CellIndex
from ..._support.threads import chunks
from ..._types import Array, State
from .refine import Lookup


class MapLevel(NamedTuple):
    cells: CellIndex
    modes: Array  # each cell's mode, or -1; an extra -1 at the end serves the index -1, "no cell"

    def look_up(self, positions: Array) -> Array:
        return self.modes.take(self.cells.find(positions))


@dataclass(frozen=True, eq=False)
class BasinMap:
    levels: tuple[MapLevel, ...] = ()

    @property
    def for_paths(self) -> MapLevel | None:
        """The cells in which paths stop. For speed, these are only the coarsest."""
        return self.levels[0] if self.levels and self.levels[0].modes.max() >= 0 else None

    def look_up(self, points: Array, otherwise: Lookup | None = None) -> Array:
        """The mode of each point, or what ``otherwise`` says, or -1."""
        if not self.levels:
            return otherwise(points) if otherwise else np.full(len(points), -1, np.int32)
        found = np.empty(len(points), np.int32)
        for chunk in chunks(len(points)):
            unknown = points[chunk]
            rows = np.arange(len(unknown))
            for level in self.levels:
                rows = level.cells.sift(unknown, level.modes, rows, found[chunk])
                unknown = points[chunk].take(rows, axis=0)
            if otherwise:
                found[chunk][rows] = otherwise(unknown)
        return found

    def to_state(self) -> list[State]:
        return [{"cells": cells.to_state(), "modes": modes} for cells, modes in self.levels]

    @classmethod
    def from_state(cls, state: list[State]) -> "BasinMap":
        return cls(tuple(MapLevel(CellIndex.from_state(s["cells"]), s["modes"]) for s in state))
