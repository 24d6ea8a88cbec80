"""The modes found so far."""

import numpy as np

from .._loops import paths
from .._types import Array
from .finish import Finished
from .join import best_of_each, components

_MOST_BALLS = 128  # Every path is tested against each; beyond these, clusters are small and cheap.
# Sampled points expected of a cluster that could hide. The bound is low by a factor of three or
# more, since a mode must overcome the slope of the density and not only its height.
_UNMISSABLE = 4.0
_MARGIN = 1.2  # bandwidths between a ball and the nearest sampled point of another cluster


class Modes:
    """Numbered as they are found. One mode may be found more than once."""

    def __init__(self, columns: int) -> None:
        self.found = Finished(np.empty((0, columns)), np.empty(0), np.empty(0), np.empty(0, bool))
        self._reach = np.empty(0)  # of the balls, from ``widen``
        self._groups: Array | None = None
        self._balls: tuple[Array, Array, Array] | None = None

    def __len__(self) -> int:
        return len(self.found.positions)

    def add(self, more: Finished) -> Array:
        before = len(self)
        self.found = Finished(*map(np.concatenate, zip(self.found, more, strict=True)))
        self._groups = self._balls = None
        self._reach = np.concatenate([self._reach, np.zeros(len(self) - before)])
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
        """The centres [column, ball], radii and modes of balls within the main modes' basins.

        Where steps contract by λ, a second cluster, however heavy, leaves the border more than
        about (1 - λ)/2 away.
        """
        if self._balls is None:
            found, best = self.found, np.flatnonzero(self.found.converged)
            if len(best):
                best = best[best_of_each(self.groups()[best], found.log_density[best])]
            best = best[found.contraction[best] < 0.98]
            best = best[np.argsort(-found.log_density[best], kind="stable")[:_MOST_BALLS]]
            padded = np.resize(best, -(-len(best) // paths.WIDE) * paths.WIDE)
            radii = np.maximum(0.5 * np.minimum(1 - found.contraction, 1), self._reach)[padded]
            radii[len(best) :] = 0
            self._balls = found.positions[padded].T.copy(), radii, padded.astype(np.int32)
        return self._balls

    def widen(self, sample: Array, modes: Array, skew: float) -> None:
        """Grow the balls as far as a random sample of the points, with their modes, vouches for.

        A ball stays well short of any other cluster. And a cluster that the sample has missed
        must be unable to hide in it: to keep a mode of its own it would have to outweigh this
        cluster's density there, and be too large to miss. ``skew`` is the heaviest point's weight
        over the mean.
        """
        centres, radii, names = self.balls()
        groups = self.groups()
        wanted = np.where(radii > 0, groups[names], -2)
        counts, squares, nearest = np.zeros((3, len(radii)))
        nearest[:] = np.inf
        seen = np.concatenate([sample, self.found.positions]), np.append(groups[modes], groups)
        paths.survey(*seen, centres, wanted.astype(float), counts, squares, nearest)
        counts = np.maximum(counts, 1)
        # By Jensen's inequality the density at a distance r is about count·exp(-(r² + variance)/2).
        supported = 2 * np.log(counts / (_UNMISSABLE * skew)) - squares / counts
        nearest = np.sqrt(nearest)
        clear = np.maximum(nearest / 2, nearest - _MARGIN)
        reach = np.minimum(np.sqrt(np.maximum(supported, 0)), clear)
        self._reach[groups >= 0] = np.bincount(wanted + 2, reach, len(self) + 2)[
            groups[groups >= 0] + 2
        ]
        self._balls = None

    def capture(self, positions: Array) -> Array:
        """The mode in whose ball each position lies, or -1."""
        modes = np.empty(len(positions), np.int32)
        paths.capture(positions, *self.balls(), modes)
        return modes
