"""The modes found so far."""

import numpy as np

from .._loops import paths
from .._loops.jit import Array
from .finish import Finished
from .join import best_of_each, components

_MOST_BALLS = 128  # Every path is tested against each; beyond these, clusters are small and cheap.


class Modes:
    """Numbered as they are found. One mode may be found more than once."""

    def __init__(self, columns: int) -> None:
        self.found = Finished(np.empty((0, columns)), np.empty(0), np.empty(0), np.empty(0, bool))
        self._groups: Array | None = None
        self._balls: tuple[Array, Array, Array] | None = None

    def __len__(self) -> int:
        return len(self.found.positions)

    def add(self, more: Finished) -> Array:
        before = len(self)
        self.found = Finished(*map(np.concatenate, zip(self.found, more, strict=True)))
        self._groups = self._balls = None
        return np.arange(before, len(self), dtype=np.int32)

    def groups(self) -> Array:
        """Equal for modes that are joined, and -1 for a path's end that is no mode yet."""
        if self._groups is None:
            groups, done = np.full(len(self), -1), self.found.converged
            if done.any():
                groups[done] = components(self.found.positions[done])
            self._groups = groups
        return self._groups

    def balls(self) -> tuple[Array, Array, Array]:
        """The centres, radii and numbers of balls that lie within the main modes' basins.

        Where steps contract by λ, a second cluster, however heavy, leaves the border more than
        about (1 - λ)/2 away.
        """
        if self._balls is None:
            found, best = self.found, np.flatnonzero(self.found.converged)
            if len(best):
                best = best[best_of_each(self.groups()[best], found.log_density[best])]
            best = best[found.contraction[best] < 0.98]
            best = best[np.argsort(-found.log_density[best], kind="stable")[:_MOST_BALLS]]
            padded = np.resize(best, -(-len(best) // paths.BALLS) * paths.BALLS)
            radii = 0.5 * np.minimum(1 - found.contraction[padded], 1)
            radii[len(best) :] = 0
            self._balls = found.positions[padded].T.copy(), radii, padded.astype(np.int32)
        return self._balls

    def capture(self, positions: Array) -> Array:
        """The mode in whose ball each position lies, or -1."""
        modes = np.empty(len(positions), np.int32)
        paths.capture(positions, *self.balls(), modes)
        return modes
