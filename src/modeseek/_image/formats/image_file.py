"""An image in a file, whichever library reads it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array

# How EXIF's orientations 2 to 8 are undone: whether to transpose, and then which axes to reverse.
_TURNS = {
    2: (0, [1]),
    3: (0, [0, 1]),
    4: (0, [0]),
    5: (1, []),
    6: (1, [1]),
    7: (1, [0, 1]),
    8: (1, [0]),
}


class Voxel(NamedTuple):
    sizes: tuple[float, ...]  # along each axis
    unit: str
    is_ome: bool  # or else ImageJ's


@dataclass(frozen=True)
class ImageFile:
    shape: tuple[int, ...]  # the right way up, without the channels
    n_channels: int
    # From a window, or (), to its pixels with channels last, and perhaps those that hold data.
    read: Callable[[tuple], tuple[Array, Array | None]]
    alpha: bool = False  # whether the last channel is opacity
    srgb: bool = False  # whether the others are marked as red, green and blue
    voxel: Voxel | None = None
    raster: dict[str, Any] | None = None  # for rasterio: the CRS, the transform and no-data
    band_tags: dict[str, list[Any]] = field(default_factory=dict)  # by rasterio's names for them

    def without(self, nodata: float) -> "ImageFile":
        """With the pixels hidden that have this value in every band."""

        def read(window: tuple) -> tuple[Array, Array | None]:
            pixels, present = self.read(window)
            with np.errstate(over="ignore"):
                has_data = (pixels[..., : self.n_channels - self.alpha] != nodata).any(axis=-1)
            return pixels, both(present, np.asarray(has_data))

        return replace(self, read=read)

    def undeclared_border(self) -> float | None:
        """A fill value that most of a flat image's edge has, and its middle lacks.

        In a picture that is no map, a black edge is usual.
        """
        if len(self.shape) != 2 or self.alpha or min(self.shape) < 8:
            return None
        (rows, columns), (across, down) = self.shape, (slice(0, side) for side in self.shape[::-1])
        windows = [(slice(i, i + 1), across) for i in (0, rows - 1)]
        windows += [(down, slice(j, j + 1)) for j in (0, columns - 1)]
        sides = [self.read(window) for window in windows]
        if any(present is not None and not present.all() for _, present in sides):
            return None
        edge = np.concatenate([pixels.reshape(-1, self.n_channels) for pixels, _ in sides])
        value, middle = float(edge.min()), self.read((slice(rows // 2, rows // 2 + 1), across))[0]
        is_fill = value <= -999 or (value == 0 and self.raster is not None)
        is_frame = (edge == value).all(axis=1).mean() > 0.5 and (middle != value).any(
            axis=-1
        ).mean() > 0.3
        return value if is_fill and is_frame else None

    @classmethod
    def of(cls, pixels: Array, present: Array | None = None, **details: Any) -> "ImageFile":
        """For pixels that are in memory."""

        def read(window: tuple) -> tuple[Array, Array | None]:
            return pixels[window], None if present is None else present[window]

        return cls(pixels.shape[:-1], pixels.shape[-1], read, **details)


def both(present: Array | None, other: Array | None) -> Array | None:
    return other if present is None else present if other is None else present & other


def numbers_only(pixels: Array) -> Array | None:
    """The pixels without NaN or infinity."""
    return np.asarray(np.isfinite(pixels).all(axis=-1)) if pixels.dtype.kind == "f" else None


def chosen_bands(count: int, alphas: list[int], wanted: list[int] | None) -> list[int]:
    """From the user's numbers, which start at 1; with opacity last."""
    if wanted and not all(1 <= band <= count for band in wanted):
        raise ValueError(f"`bands` counts from 1, and it has {count} band{'s' * (count > 1)}")
    bands = (
        [band - 1 for band in wanted] if wanted else [b for b in range(count) if b not in alphas]
    )
    return bands + alphas[:1]


def upright(pixels: Array, orientation: int) -> Array:
    transpose, flips = _TURNS.get(orientation, (0, []))
    return np.flip(
        pixels.swapaxes(-3, -2) if transpose else pixels, tuple(axis - 3 for axis in flips)
    )
