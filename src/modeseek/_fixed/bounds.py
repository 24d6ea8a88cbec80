"""Boundary correction of a kernel density estimate, by reflection."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

_REACH = 8.0  # bandwidths within which mirror images are always listed
MOST_IMAGES = 100_000  # for one query


class Bounds(NamedTuple):
    """In the user's coordinates. An open end is infinite."""

    low: Array
    high: Array

    @classmethod
    def checked(cls, given: Any, rows: Array) -> "Bounds":
        columns = rows.shape[1]
        try:
            pairs = [given] if columns == 1 and len(given) == 2 else list(given)
            pairs = [(None, None) if pair is None else pair for pair in pairs]
            ends = [(-np.inf if a is None else a, np.inf if b is None else b) for a, b in pairs]
            low, high = np.array(ends, float).reshape(columns, 2).T
        except (TypeError, ValueError):
            raise ValueError(
                f"bounds must be (low, high) for each of the {columns} columns, with None for an "
                f"open end; got {given!r}"
            ) from None
        if not (low < high).all():
            raise ValueError(f"bounds must have each low below its high; got {given!r}")
        if (outside := (rows < low) | (rows > high)).any():
            row, j = np.argwhere(outside)[0]
            raise ValueError(
                f"row {row} of X has {rows[row, j]:g} in column {j}, outside its bounds "
                f"({low[j]:g}, {high[j]:g})"
            )
        return cls(low.copy(), high.copy())

    def contain(self, rows: Array) -> Array:
        return np.asarray(((rows >= self.low) & (rows <= self.high)).all(axis=1))

    def most_images(self, bandwidths: Array) -> int:
        """The most mirror images that one query can have, counting the query itself."""
        widths = (self.high - self.low) / bandwidths
        ends = np.isfinite(self.low).astype(int) + np.isfinite(self.high)
        counts = (
            4 * _periods(width) + 2 if n == 2 else n + 1
            for width, n in zip(widths, ends, strict=True)
        )
        return math.prod(map(int, counts))

    def images(self, rows: Array, bandwidths: Array, reach: Array) -> tuple[Array, Array]:
        """The rows' mirror images, and the index of the row that each belongs to.

        Only images within ``reach`` bandwidths of the bounds, along every column, are listed. The
        rows themselves are not.
        """
        places, owners = rows, np.arange(len(rows))
        for j in np.flatnonzero(np.isfinite(self.low) | np.isfinite(self.high)):
            low, high, parts = self.low[j], self.high[j], [(places, owners)]
            for moved in _mirrored(places[:, j], low, high, bandwidths[j]):
                near = np.maximum(low - moved, moved - high) < reach[owners] * bandwidths[j]
                image = places[near]
                image[:, j] = moved[near]
                parts.append((image, owners[near]))
            places, owners = map(np.concatenate, zip(*parts, strict=True))
        return places[len(rows) :], owners[len(rows) :]

    def fold(self, rows: Array) -> Array:
        folded = rows.copy()
        for j, (low, high) in enumerate(zip(self.low, self.high, strict=True)):
            if np.isfinite(width := high - low):
                folded[:, j] = high - np.abs((rows[:, j] - low) % (2 * width) - width)
            elif np.isfinite(low):
                folded[:, j] = low + np.abs(rows[:, j] - low)
            elif np.isfinite(high):
                folded[:, j] = high - np.abs(high - rows[:, j])
        return np.clip(folded, self.low, self.high)


def _periods(width: float) -> int:
    """Periods to list on each side: between two bounds, the images repeat every two widths."""
    return math.ceil(_REACH / (2 * width))


def _mirrored(values: Array, low: float, high: float, bandwidth: float) -> list[Array]:
    if math.isinf(width := high - low):
        return [2 * (low if math.isfinite(low) else high) - values]
    periods = _periods(width / bandwidth)
    shifts = 2 * width * np.arange(-periods, periods + 1)
    return [2 * low - values + shift for shift in shifts] + [
        values + shift for shift in shifts if shift
    ]
