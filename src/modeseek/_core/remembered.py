"""The fitted rows' modes, by their hashes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._spatial.cell_index import CellIndex, fingerprints
from .._types import Array


@dataclass(frozen=True, eq=False)
class RememberedRows:
    """Hashes of the fitted rows that climbed, and their modes.

    Climbs share their paths, so in another batch a row on a border could end elsewhere. With
    these, ``predict`` on the fitted rows gives the fitted labels. A hash may come more than once,
    and then its first mode counts.
    """

    keys: Array
    modes: Array

    @classmethod
    def of(cls, points: Array, modes: Array) -> "RememberedRows":
        return cls(fingerprints(points), modes.astype(np.int32))

    @cached_property
    def _table(self) -> tuple[CellIndex, Array]:
        """Built on the first look-up, since many models never predict."""
        index = CellIndex(room=len(self.keys))
        return index, self.modes[index.add_keys(self.keys)[1]]

    def look_up(self, points: Array) -> Array:
        index, modes = self._table
        return index.look_up(points, modes)

    def look_up_keys(self, keys: Array) -> Array:
        index, modes = self._table
        return np.append(modes, np.int32(-1))[index.find_keys(keys)]

    def with_more(self, points: Array, modes: Array) -> "RememberedRows":
        more = RememberedRows.of(points, modes)
        return RememberedRows(np.append(self.keys, more.keys), np.append(self.modes, more.modes))
