"""``method="joint"`` for an image that is read a window at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .._support.progress import portion
from .._support.threads import chunks
from .._types import Array, Progress
from . import filtering, merging, tiles
from .filtering import PATCH, Filtered, Scale, Window
from .merging import MergeRule, Pieces
from .options import JointOptions, SegmentOptions
from .picture import Picture, checked_spacing, counted_values
from .stretch import Stretch
from .tiles import LabelFile

# Gives a window's values and its mask of valid pixels.
Read = Callable[[Window], tuple[Array, Array | None]]
_MARGIN = 5  # radii. A path seldom goes farther.
_SAMPLED_PIXELS = 1 << 22  # for the stretch


@dataclass(frozen=True)
class Scene:
    read: Read
    shape: tuple[int, ...]
    stretch: Stretch
    options: JointOptions
    spacing: ArrayLike | None
    tile_size: int

    @classmethod
    def of(
        cls, read: Read, shape: tuple[int, ...], tile_size: int, given: SegmentOptions
    ) -> "Scene":
        bandwidths = given.get("spatial_bandwidth"), given.get("range_bandwidth")
        options = JointOptions.checked(*bandwidths, given.get("merging"), given.get("min_size"))
        samples = []
        # Sample runs of consecutive pixels, since ``Stretch`` estimates noise from neighbours.
        step = -(-math.prod(shape) // _SAMPLED_PIXELS)
        for window in tiles.windows(shape, max(tile_size, 1024)):
            values, present = read(window)
            if present is None or present.any():
                counted = counted_values(values, present)
                runs = np.arange(len(counted)) // 64 % step == 0
                samples.append(counted[runs])
        sample = np.concatenate(samples) if samples else counted_values(values, present)
        stretch = Stretch.of(sample, given.get("value_range"), given.get("srgb"))
        return cls(read, shape, stretch, options, given.get("spacing"), tile_size)

    @property
    def _scale(self) -> Scale:
        spacing = checked_spacing(self.spacing, self.shape)
        return Scale.of((1, *self.shape), spacing, self.options.radius)

    @property
    def _margin(self) -> int:
        """The overlap between tiles, in blocks."""
        return math.ceil(_MARGIN * self._scale.radius)

    @property
    def _pixel_tile(self) -> int:
        """The tile size in pixels, rounded up to a whole number of blocks."""
        return -(-self.tile_size // self._scale.side) * self._scale.side

    def windows(self) -> list[Window]:
        return tiles.windows(self.shape, self._pixel_tile)

    def _picture(self, window: Window) -> Picture:
        return Picture.of(*self.read(window), self.stretch, 1, self.spacing)

    def _block_means(self, blocks: Window) -> Array:
        """The downsampled window. It is read in strips, as it can cover very many pixels."""
        side = self._scale.side
        rows, columns = (
            slice(span.start * side, min(span.stop * side, length))
            for span, length in zip(blocks, self.shape, strict=True)
        )
        height = side * max(1, 2 * self._pixel_tile**2 // (side * (columns.stop - columns.start)))
        strips = (
            slice(rows.start + strip.start, rows.start + strip.stop)
            for strip in chunks(rows.stop - rows.start, height)
        )
        pictures = (self._picture((strip, columns)) for strip in strips)
        means = [filtering.in_bandwidths(p, self.options.bandwidth, side) for p in pictures]
        return np.concatenate(means, axis=2)

    def segment(self, folder: Path, threads: int, progress: Progress) -> LabelFile:
        """The tiled version of ``merging.merged_regions``. The labels are stored in ``folder``."""
        (side, radius), options = self._scale, self.options
        grid = tuple(-(-length // side) for length in self.shape)
        least: float = options.least_size(math.prod(self.shape), self.stretch)
        per_block = math.prod(self.shape) / math.prod(grid)
        spacing = checked_spacing(self.spacing, self.shape)

        def pieces_of_blocks(window: Window) -> tuple[Pieces, Callable[[tuple], Array]]:
            wide, core = tiles.widened(window, self._margin, grid)
            planes = self._block_means(wide)
            owners, modes = filtering.climb(planes, radius, spacing, 1, core)
            filtered = Filtered(planes, owners, modes, None)
            found = merging.pieces_of_modes(filtered, self.stretch, spacing, core)
            return found, lambda pixels: modes[owners[:, *core][pixels]]

        rule = MergeRule.for_modes(self.stretch, (1, *grid), options.strength, least / per_block)
        size = -(-self.tile_size // (side * PATCH)) * PATCH
        share = 1.0 if side == 1 else 0.4
        of_blocks = tiles.regions_by_tiles(
            pieces_of_blocks,
            merging.JOIN,
            rule,
            size,
            folder / "blocks",
            threads,
            portion(progress, 0, share),
        )
        if side == 1:
            return of_blocks

        def pieces_of_pixels(window: Window) -> tuple[Pieces, Callable[[tuple], Array]]:
            wide, core = tiles.widened(window, side, self.shape)
            picture = self._picture(wide)
            coarse = filtering.in_bandwidths(picture, options.bandwidth, side)
            chosen = filtering.nearest_blocks(picture.planes, coarse, side, 1)[:, *core]
            rows, columns = (slice(span.start // side, -(-span.stop // side)) for span in wide)
            kinds = np.append(of_blocks.read((rows, columns)), np.int32(-1)).take(chosen)
            planes = np.ascontiguousarray(picture.planes[..., *core])
            return merging.pieces_of_kinds(
                kinds, planes
            ), lambda pixels: kinds[pixels][:, None] * 1.0

        least = merging.least_after_blocks(least, per_block, options.strength)
        rule = MergeRule.for_specks(len(self.stretch.low), (1, *self.shape), least)
        return tiles.regions_by_tiles(
            pieces_of_pixels,
            0.5,
            rule,
            self._pixel_tile,
            folder / "pixels",
            threads,
            portion(progress, share, 1),
        )

    def smoothed(self, window: Window) -> Array:
        """The tiled version of ``mean_shift_filter``, for one of ``windows``."""
        wide, core = tiles.widened(window, self._margin * self._scale.side, self.shape)
        values, present = self.read(wide)
        picture, values = Picture.of(values, present, self.stretch, 1, self.spacing), values.copy()
        filtering.smoothed(values, picture, self._scale, self.options.bandwidth, 1)
        return values[core]
