"""Several parts as one problem: each is centred, and if geographic gets its own map projection.

They are laid side by side along the first column, too far apart to interact. A problem for each
part would spend its time in Python, and a kd-tree could not separate them in their own positions.
"""

from typing import NamedTuple

import numpy as np

from ..._metrics.earth import EARTH_RADIUS, flatten, frames_at, unflatten
from ..._support.arrays import with_length
from ..._types import Array


class Layout(NamedTuple):
    centres: Array
    ends: Array  # where each part's interval of the first column ends
    offsets: Array  # each part's centre, along the first column
    radius: float | None  # of the sphere that is projected, in bandwidths

    @classmethod
    def of(cls, centres: Array, radii: Array, gap: float, radius: float | None) -> "Layout":
        widths = 2 * radii + gap
        ends = np.cumsum(widths) - widths[0] / 2
        return cls(centres, ends, ends - widths / 2, radius)

    def place(self, points: Array, sizes: Array) -> Array:
        """``points`` are sorted by part, and ``sizes`` gives the number in each."""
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
