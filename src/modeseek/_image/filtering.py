"""The mean-shift filter of Comaniciu and Meer (2002), with flat windows in space and in colour."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from .._loops import pixels
from .._loops.pixels import ABSENT, RUN
from .._loops.simd import aligned
from .._support.threads import chunks, run
from .._types import Array
from .picture import Picture

# The window's usual radius in a picture, and in a volume. One that is wider looks at blocks.
_RADIUS = {2: 7.0, 3: 3.0}
_STRIP = 1 << 15  # pixels whose paths are shared


class Filtered(NamedTuple):
    """On a grid of blocks, which are single pixels unless the window is wide."""

    planes: Array  # in bandwidths
    owners: Array  # [depth, row, column]: each block's mode, or -1
    modes: Array  # [mode, channel]
    chosen: Array | None  # each pixel's block, unless they are the same


def default_radius(shape: tuple[int, ...]) -> float:
    """In proportion to the side, from a picture of 160,000 pixels or a volume of 2,000,000 up."""
    axes, usual = (3, 2e6) if shape[0] > 1 else (2, 160_000)
    return _RADIUS[axes] * max(1, (math.prod(shape) / usual) ** (1 / axes))


def filter_picture(picture: Picture, radius: float, bandwidth: float, threads: int) -> Filtered:
    """Scales the picture's planes to bandwidths, in place."""
    planes, shape = picture.planes, picture.planes.shape[1:]
    planes /= np.float32(bandwidth)
    radius = min(radius, 2.0 * max(shape))
    side = max(1, round(radius / _RADIUS[3 if shape[0] > 1 else 2]))
    side = min(side, max(1, sorted(shape)[1] // 32))  # A small picture keeps its pixels.
    factor = (min(side, shape[0]), side, side)
    coarse = planes if side == 1 else _blocks(planes, picture.present, factor)
    if picture.present is not None:
        planes[0][~picture.present] = ABSENT
    owners, modes = _climb(coarse, radius / side, threads)
    if side == 1:
        return Filtered(coarse, owners, modes, None)
    chosen = np.empty(shape, np.int32)
    run(lambda lines: pixels.refine(planes, coarse, factor, lines, chosen), _strips(shape), threads)
    return Filtered(coarse, owners, modes, chosen)


def _strips(shape: tuple[int, ...]) -> list[tuple[int, int]]:
    lines = max(32, _STRIP // shape[2]) if shape[0] == 1 else max(8 * shape[1], _STRIP // shape[2])
    return [(strip.start, strip.stop) for strip in chunks(shape[0] * shape[1], lines)]


def _blocks(planes: Array, present: Array | None, factor: tuple[int, int, int]) -> Array:
    """The mean of the pixels present in each block."""

    def add(plane: Array) -> Array:
        for axis, side in enumerate(factor):
            if side > 1:
                plane = np.add.reduceat(
                    plane, np.arange(0, plane.shape[axis], side), axis, np.float32
                )
        return plane

    counts = add(np.ones(planes.shape[1:], bool) if present is None else present)
    means = np.array([add(plane if present is None else plane * present) for plane in planes])
    means /= np.maximum(counts, 1)
    means[0][counts == 0] = ABSENT
    return means


def _climb(planes: Array, radius: float, threads: int) -> tuple[Array, Array]:
    shape = planes.shape[1:]
    z, y, x = (min(int(radius), side - 1) for side in shape)
    padded = np.pad(planes, [(0, 0), (z, z), (y, y), (x, x + RUN)], constant_values=ABSENT)
    offsets = np.array(
        list(itertools.product(range(-z, z + 1), range(-y, y + 1), range(-x, x + 1, RUN)))
    )
    along = offsets[:, 2:] + np.arange(RUN)
    beyond = (np.square(offsets[:, :2]).sum(axis=1, keepdims=True) + along**2 > radius**2) | (
        along > x
    )
    offsets, beyond = offsets[~beyond.all(axis=1)], beyond[~beyond.all(axis=1)]
    starts = (offsets * padded.strides[1:]).sum(axis=1) // padded.itemsize
    places, outside, counting = (
        np.array(a, np.float32) for a in (offsets, 2 * beyond, np.arange(RUN))
    )
    window = pixels.Window(starts, places, outside, counting, float(radius))
    owners, modes = (
        np.full(shape, -1, np.int32),
        np.zeros((math.prod(shape), len(planes)), np.float32),
    )

    def climb(lines: tuple[int, int]) -> None:
        scratch = aligned(window.outside.shape, np.float32), np.empty(len(planes), np.float32)
        trail, width = np.empty(pixels.trail_length(), np.intp), (0,) * min(len(planes), 4)
        pixels.climb(padded, width, (z, y, x), lines, window, *scratch, trail, owners, modes)

    run(climb, _strips(shape), threads)
    return owners, modes
