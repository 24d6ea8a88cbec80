"""The mean-shift filter of Comaniciu and Meer (2002), with flat windows in space and in colour."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from .._loops import pixels
from .._loops.pixels import ABSENT, RUN
from .._loops.simd import aligned
from .._support.tallies import translate
from .._support.threads import chunks, run
from .._types import Array
from .picture import Picture

# The default window radius in 2-D and in 3-D. For a wider window the image is downsampled to
# blocks.
_RADIUS = {2: 7.0, 3: 3.0}
# Paths are shared within square patches, so that tiles give the same modes as the whole image.
PATCH = 128
_STRIP = 1 << 15  # pixels, at least, in a task of whole lines

Window = tuple[slice, slice]  # rows and columns


class Filtered(NamedTuple):
    """The filter's result, on a grid of blocks, which are single pixels unless the window is
    wide."""

    planes: Array  # in bandwidths
    owners: Array  # [depth, row, column]: each block's mode, or -1
    modes: Array  # [mode, channel]
    chosen: Array | None  # each pixel's block; None if the blocks are single pixels


def _usual_radius(shape: tuple[int, ...], spacing: tuple[float, ...]) -> float:
    """With unequal spacing, the window keeps its number of pixels."""
    axes = 3 if shape[0] > 1 else 2
    return _RADIUS[axes] * math.prod(spacing[-axes:]) ** (1 / axes)


def default_radius(shape: tuple[int, ...], spacing: tuple[float, ...]) -> float:
    """Grows in proportion to the image's side, above 160,000 pixels in 2-D or 2,000,000 in 3-D."""
    axes, usual = (3, 2e6) if shape[0] > 1 else (2, 160_000)
    return _usual_radius(shape, spacing) * max(1, (math.prod(shape) / usual) ** (1 / axes))


class Scale(NamedTuple):
    side: int  # of a downsampling block, in pixels
    radius: float  # of the window, in blocks along the finest axis

    @classmethod
    def of(
        cls, shape: tuple[int, ...], spacing: tuple[float, ...], radius: float | None
    ) -> "Scale":
        radius = min(radius or default_radius(shape, spacing), 2.0 * max(shape))
        side = max(1, round(radius / _usual_radius(shape, spacing)))
        side = min(side, max(1, sorted(shape)[1] // 32))  # A small image is not downsampled.
        return cls(side, radius / side)


def in_bandwidths(picture: Picture, bandwidth: float, side: int) -> Array:
    """Scale the picture's planes and mark its absent pixels, in place. Return its blocks' means."""
    planes = picture.planes
    planes /= np.float32(bandwidth)
    coarse = planes if side == 1 else _blocks(planes, picture.present, _factor(planes, side))
    if picture.present is not None:
        planes[0][~picture.present] = ABSENT
    return coarse


def _factor(planes: Array, side: int) -> tuple[int, int, int]:
    return min(side, planes.shape[1]), side, side


def nearest_blocks(planes: Array, coarse: Array, side: int, threads: int) -> Array:
    """For each pixel, the adjacent block that is closest to it in colour."""
    chosen, factor = np.empty(planes.shape[1:], np.int32), _factor(planes, side)
    strips = _strips(chosen.shape)
    run(lambda lines: pixels.refine(planes, coarse, factor, lines, chosen), strips, threads)
    return chosen


def filter_picture(picture: Picture, scale: Scale, bandwidth: float, threads: int) -> Filtered:
    """Scales the picture's planes to bandwidths, in place."""
    coarse = in_bandwidths(picture, bandwidth, scale.side)
    owners, modes = climb(coarse, scale.radius, picture.spacing, threads)
    if scale.side == 1:
        return Filtered(coarse, owners, modes, None)
    return Filtered(
        coarse, owners, modes, nearest_blocks(picture.planes, coarse, scale.side, threads)
    )


def smoothed(values: Array, picture: Picture, scale: Scale, bandwidth: float, threads: int) -> None:
    """Replace each unmasked, in-range pixel of ``values`` by its mode's colour, in place."""
    filtered, stretch = filter_picture(picture, scale, bandwidth, threads), picture.stretch
    owners, modes = filtered.owners.ravel(), filtered.modes
    if filtered.chosen is not None:
        owners = translate(filtered.chosen.ravel(), np.append(owners, np.int32(-1)))
    palette = [stretch.restore(modes[c] * bandwidth, values.dtype) for c in chunks(len(modes))]
    pixel_modes = owners.reshape(values.shape[:-1])
    shown = (pixel_modes >= 0) & stretch.holds(values)
    np.copyto(values, np.concatenate(palette)[pixel_modes], where=shown[..., None])


def _patches(shape: tuple[int, ...], core: Window | None) -> list[tuple[tuple[int, int], ...]]:
    """The ranges of lines and of columns within which paths are shared."""
    if shape[0] > 1:  # A volume's patches are slabs of whole planes.
        return [(lines, (0, shape[2])) for lines in _strips(shape)]
    rows, columns = (
        [(start, min(start + PATCH, span.stop)) for start in range(span.start, span.stop, PATCH)]
        for span in core or (slice(0, shape[1]), slice(0, shape[2]))
    )
    return list(itertools.product(rows, columns))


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


def climb(
    planes: Array,
    radius: float,
    spacing: tuple[float, ...],
    threads: int,
    core: Window | None = None,
) -> tuple[Array, Array]:
    """Each pixel's mode, and the modes' colours; with ``core``, only for the pixels in that."""
    shape = planes.shape[1:]
    z, y, x = (min(int(radius / size), side - 1) for side, size in zip(shape, spacing, strict=True))
    padded = np.pad(planes, [(0, 0), (z, z), (y, y), (x, x + RUN)], constant_values=ABSENT)
    offsets = np.array(
        list(itertools.product(range(-z, z + 1), range(-y, y + 1), range(-x, x + 1, RUN)))
    )
    along = offsets[:, 2:] + np.arange(RUN)
    across = np.square(offsets[:, :2] * spacing[:2]).sum(axis=1, keepdims=True)
    beyond = (across + (along * spacing[2]) ** 2 > radius**2) | (along > x)
    offsets, beyond = offsets[~beyond.all(axis=1)], beyond[~beyond.all(axis=1)]
    starts = (offsets * padded.strides[1:]).sum(axis=1) // padded.itemsize
    places, outside, counting = (
        np.array(a, np.float32) for a in (offsets, 2 * beyond, np.arange(RUN))
    )
    window = pixels.PixelWindow(starts, places, outside, counting, float(radius))
    owners = np.full(shape, -1, np.int32)
    modes = np.zeros((math.prod(shape), len(planes)), np.float32)

    def climb_patch(patch: tuple[tuple[int, int], ...]) -> None:
        scratch = aligned(window.outside.shape, np.float32), np.empty(len(planes), np.float32)
        trail, width = np.empty(pixels.trail_length(), np.intp), (0,) * min(len(planes), 4)
        pixels.climb(padded, width, (z, y, x), patch, window, *scratch, trail, owners, modes)

    run(climb_patch, _patches(shape, core), threads)
    return owners, modes
