"""Several parts as one problem: each about its own origin, and on the Earth on its own flat map.

They are laid side by side along the first column, out of each other's reach. One problem for each
would spend its time in Python, and where they lie a kd-tree could not tell them apart.
"""

from typing import NamedTuple

import numpy as np

from ..._metrics.earth import EARTH_RADIUS, flatten, frames_at, unflatten
from ..._support.arrays import with_length
from ..._types import Array


class Layout(NamedTuple):
    centres: Array
    ends: Array  # of each part's stretch of the first column
    offsets: Array  # where in it the part's centre lies
    radius: float | None  # of the sphere that is mapped, in bandwidths

    @classmethod
    def of(cls, centres: Array, radii: Array, gap: float, radius: float | None) -> "Layout":
        widths = 2 * radii + gap
        ends = np.cumsum(widths) - widths[0] / 2
        return cls(centres, ends, ends - widths / 2, radius)

    def place(self, points: Array, sizes: Array) -> Array:
        """The points come part by part, this many of each."""
        if self.radius is None:
            placed = points - self.centres.repeat(sizes, axis=0)
        else:
            frames = frames_at(self.centres)
            frames = frames[:, 0] if len(sizes) == 1 else frames.repeat(sizes, axis=1)
            placed = flatten(points, frames) * (self.radius / EARTH_RADIUS)
        placed[:, 0] += self.offsets.repeat(sizes)
        return placed

    def restore(self, placed: Array) -> Array:
        parts = np.searchsorted(self.ends[:-1], placed[:, 0])
        local = placed.copy()
        local[:, 0] -= self.offsets[parts]
        if self.radius is None:
            return local + self.centres[parts]
        metres = local * (EARTH_RADIUS / self.radius)
        return with_length(unflatten(metres, frames_at(self.centres[parts])), self.radius)
