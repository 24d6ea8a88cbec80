"""Wide points in a quarter of the room, with the principal axes along which to search them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._loops import quantised
from .._support.threads import chunks, run
from .._types import Array, State
from .products import Products

_ROWS_PER_TASK = 256  # They stay in the cache.


@dataclass(frozen=True, eq=False)
class CompactPoints:
    """A point is ``mean + step * codes``. It is read like a float32 array, by ``take``."""

    codes: Array  # int8
    steps: Array
    mean: Array
    axes: Array  # [axis, column], orthonormal
    dtype = np.dtype(np.float32)

    @classmethod
    def empty(cls, n_points: int, mean: Array, axes: Array) -> Self:
        codes = np.empty((n_points, len(mean)), np.int8)
        return cls(codes, np.empty(n_points, np.float32), mean, axes)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, codes=self.codes[rows], steps=self.steps[rows])

    def __setitem__(self, rows: slice, points: Array) -> None:
        values = np.ascontiguousarray(points, np.float32)
        quantised.encode(values, self.mean, self.codes[rows], self.steps[rows])

    def take(self, rows: Array, axis: int = 0) -> Array:
        points = self.codes.take(rows, axis).astype(np.float32)
        points *= self.steps.take(rows)[..., None]
        points += self.mean
        return points

    def coordinates(self, threads: int = 1) -> Array:
        """Of the points, along the axes."""

        def of_rows(rows: slice) -> Array:
            return self.along_axes.of(self.codes[rows]) * self.steps[rows, None]

        return np.concatenate(run(of_rows, chunks(len(self), _ROWS_PER_TASK), threads))

    @cached_property
    def along_axes(self) -> Products:
        return Products(self.axes)

    def to_state(self) -> State:
        return {"codes": self.codes, "steps": self.steps, "mean": self.mean, "axes": self.axes}


Points = Array | CompactPoints
