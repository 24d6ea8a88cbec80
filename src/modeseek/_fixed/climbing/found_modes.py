"""The modes that climbs have found so far."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._spatial.nearest import nearest
from ..._support.arrays import lengths
from ..._types import Array, State
from ..merge import join_nearby
from .refine import RefinedModes


@dataclass(frozen=True, eq=False)
class FoundModes:
    """Numbered as they are found. One mode may be found more than once."""

    positions: Array
    log_density: Array
    contraction: Array  # see ``RefinedModes``
    converged: Array  # False for the end of a path that ran out of steps

    @classmethod
    def none(cls, columns: int) -> "FoundModes":
        empty = np.empty(0)
        return cls(np.empty((0, columns)), empty, empty, np.empty(0, bool))

    @classmethod
    def together(cls, several: "list[FoundModes | RefinedModes]") -> "FoundModes":
        names = RefinedModes._fields
        return cls(*(np.concatenate([getattr(some, name) for some in several]) for name in names))

    def __len__(self) -> int:
        return len(self.positions)

    def with_more(self, more: RefinedModes) -> "FoundModes":
        return FoundModes.together([self, more])

    @cached_property
    def groups(self) -> Array:
        """Equal for modes that will be merged, and -1 for those that have not converged."""
        groups = np.full(len(self), -1)
        if self.converged.any():
            groups[self.converged] = join_nearby(self.positions[self.converged])
        return groups

    def look_up(self, positions: Array) -> Array:
        """The mode that each position is surely about to reach, or -1.

        If steps near a mode contract by λ, its basin's border is more than about (1 - λ)/2 away,
        however heavy the next cluster is.
        """
        if not len(self):
            return np.full(len(positions), -1, np.int32)
        modes = nearest(self.positions, positions).astype(np.int32)
        radii = 0.5 * np.minimum(1 - self.contraction[modes], 1)
        is_sure = self.converged[modes] & (lengths(positions - self.positions[modes]) < radii)
        return np.where(is_sure, modes, -1)

    def to_state(self) -> State:
        return {name: getattr(self, name) for name in RefinedModes._fields}

    @classmethod
    def from_state(cls, state: State) -> "FoundModes":
        return cls(*(state[name] for name in RefinedModes._fields))
