"""The modes that climbs have found so far."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._support.tallies import best_of_each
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
    grown_radii: Array  # of capture balls, as far as ``capture_balls.widened`` allows

    @classmethod
    def none(cls, columns: int) -> "FoundModes":
        empty = np.empty(0)
        return cls(np.empty((0, columns)), empty, empty, np.empty(0, bool), empty)

    @classmethod
    def together(cls, several: list["FoundModes"]) -> "FoundModes":
        """Concatenate them. Grown radii are reset, since each was checked only against its own
        rows."""
        names = RefinedModes._fields
        refined = RefinedModes(*(np.concatenate([getattr(s, n) for s in several]) for n in names))
        return cls(*refined, grown_radii=np.zeros(len(refined.positions)))

    def __len__(self) -> int:
        return len(self.positions)

    def with_more(self, more: RefinedModes) -> "FoundModes":
        return FoundModes(
            np.concatenate([self.positions, more.positions]),
            np.concatenate([self.log_density, more.log_density]),
            np.concatenate([self.contraction, more.contraction]),
            np.concatenate([self.converged, more.converged]),
            np.concatenate([self.grown_radii, np.zeros(len(more.positions))]),
        )

    @cached_property
    def groups(self) -> Array:
        """Equal for modes that will be merged, and -1 for those that have not converged."""
        groups = np.full(len(self), -1)
        if self.converged.any():
            groups[self.converged] = join_nearby(self.positions[self.converged])
        return groups

    @property
    def sure_radii(self) -> Array:
        """If steps near a mode contract by λ, its basin's border is more than about (1 - λ)/2 away,
        however heavy the next cluster is."""
        return 0.5 * np.minimum(1 - self.contraction, 1)

    @property
    def ball_radii(self) -> Array:
        return np.maximum(self.sure_radii, self.grown_radii)

    @property
    def peaks(self) -> Array:
        """The densest mode of each group."""
        modes = np.flatnonzero(self.converged)
        if not len(modes):
            return modes
        return modes[best_of_each(self.groups[modes], self.log_density[modes])]

    def to_state(self) -> State:
        return {
            "positions": self.positions,
            "log_density": self.log_density,
            "contraction": self.contraction,
            "converged": self.converged,
            "ball_radii": self.grown_radii,
        }

    @classmethod
    def from_state(cls, state: State) -> "FoundModes":
        names = "positions", "log_density", "contraction", "converged", "ball_radii"
        return cls(*(state[name] for name in names))
