"""From an array as the user has it to planes, and back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._loops import colour
from .._support import checks
from .._support.threads import chunks, run
from .._types import Array

MOST_PIXELS = 200_000_000
_TOP = 65_535  # Every depth goes through 16 bits, so that all give the same regions.
_DIM = 0.25  # A picture no brighter than this is stretched: it may be 12 bits stored in 16.


def channels_last(image: Any, channel_axis: Any) -> Array:
    """The image with one axis of channels, at the end."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"image must hold real numbers; got {pixels.dtype}")
    if isinstance(channel_axis, str):
        checks.choice("channel_axis", channel_axis, ["auto"])
        *sides, last = pixels.shape or (0,)
        short = pixels.ndim == 3 and (last <= 4 or (last <= 32 and 3 * last <= min(sides)))
        channel_axis = -1 if short or pixels.ndim == 4 else None
    if channel_axis is None:
        arranged = pixels[..., None]
    else:
        axis = checks.whole("channel_axis", channel_axis, -pixels.ndim, pixels.ndim - 1)
        arranged = np.moveaxis(pixels, axis, -1)
    if arranged.ndim not in (3, 4) or not arranged.size:
        raise ValueError(
            f"image must have two or three axes besides its channels, none of them empty; "
            f"got shape {pixels.shape}"
        )
    check_size(arranged.size // arranged.shape[-1], arranged.shape[-1])
    return arranged


def check_size(pixels: int, channels: int) -> None:
    if pixels * max(channels / 4, 1) > MOST_PIXELS:
        raise ValueError(
            f"the image has {pixels:,} pixels; the limit is {MOST_PIXELS:,}, and less in "
            "proportion with more than four channels"
        )


@dataclass
class Picture:
    pixels: Array  # as given, channels last
    planes: Array
    present: Array | None  # [depth, row, column]; None if every pixel is
    lab: bool
    # A plane's value is ``(pixel - offset) * gain``; for Lab, that is the sRGB value from 0 to 1.
    offset: Array
    gain: Array

    @classmethod
    def of(cls, image: Any, channel_axis: Any, mask: Any, alpha: Any, threads: int) -> "Picture":
        pixels = channels_last(image, channel_axis)
        sides, values, present = pixels.shape[:-1], pixels, None
        if mask is not None:
            if np.shape(mask) != sides:
                raise ValueError(f"mask must have the shape {sides}; got {np.shape(mask)}")
            present = np.asarray(mask) != 0
        if np.ma.is_masked(image):
            known = ~channels_last(np.ma.getmaskarray(image), channel_axis).any(axis=-1)
            present = known if present is None else present & known
        if pixels.shape[-1] == 4 if alpha is None else checks.flag("alpha", alpha):
            if pixels.shape[-1] == 1:
                raise ValueError("alpha=True needs a channel besides the alpha channel")
            values, seen = pixels[..., :-1], pixels[..., -1] != 0
            present = seen if present is None else present & seen
        flat = values.reshape(-1, values.shape[-1])
        if present is not None and present.all():
            present = None
        if present is not None:  # What is hidden must not count, even towards the range.
            flat = np.where(
                present.reshape(-1, 1), flat, flat[present.argmax()] if present.any() else False
            )
        levels, offset, gain = _levels(flat)
        planes = np.empty((flat.shape[1], len(flat)), np.float32)
        if lab := flat.shape[1] == 3 and not offset.any():
            gain = gain * _fill_lab(levels, planes, threads)
        else:
            lowest, stretch = _fill_stretched(levels, planes)
            offset, gain = offset + lowest / gain, gain * stretch
        shape = (1, *sides)[-3:]
        present = None if present is None else present.reshape(shape)
        return cls(pixels, planes.reshape(-1, *shape), present, lab, offset, gain)

    def restore(self, colours: Array) -> Array:
        """Colours [colour, plane] in the image's own values and type."""
        values = (_from_lab(colours) if self.lab else colours) / self.gain + self.offset
        if self.pixels.dtype.kind == "f":
            return values.astype(self.pixels.dtype)
        limits = (
            (0, 1)
            if self.pixels.dtype == bool
            else (np.iinfo(self.pixels.dtype).min, np.iinfo(self.pixels.dtype).max)
        )
        return np.clip(values.round(), *limits).astype(self.pixels.dtype)


def _levels(flat: Array) -> tuple[Array, Array, Array]:
    """Pixels as uint8 (each level worth 257) or uint16, and the offset and gain that made them."""
    if flat.dtype in (np.uint8, np.uint16):
        gain = np.full(flat.shape[1], _TOP / np.iinfo(flat.dtype).max)
        return np.require(flat, None, ["C", "W"]), 0 * gain, gain
    low, high = (np.array([f(column) for column in flat.T], float) for f in (np.min, np.max))
    if not np.isfinite(high - low).all():
        what = "NaN" if np.isnan(high).any() else "infinity"
        raise ValueError(f"image contains {what}; pass a mask that leaves such pixels out")
    if flat.shape[1] == 3:
        offset, gain = _scaling(low, high)
    else:  # Bands that are not colours may each have a unit of their own.
        offset, gain = np.hstack([_scaling(*band) for band in np.c_[low, high][..., None]])
    levels = np.empty(flat.shape, np.uint16)
    for rows in chunks(len(flat)):
        levels[rows] = np.clip((flat[rows] - offset) * gain + 0.5, 0, _TOP)
    return levels, offset, gain


def _scaling(low: Array, high: Array) -> tuple[Array, Array]:
    """The offsets and gains that bring bands of one unit, with these ranges, into 16 bits."""
    zero, one = np.zeros(len(low)), np.ones(len(low))
    white = next((top for top in (1, 255, _TOP) if high.max() <= top), high.max())
    if low.min() >= 0 and (high - low).max() > white / 300:
        return zero, one * _TOP / white
    if low.min() >= -0.05 * high.max() and len(low) == 3:  # Resampling overshoots a little.
        return zero, one * _TOP / (high.max() or 1)
    return low, _TOP / np.where(high > low, high - low, 1)


def _scale_of(levels: Array) -> Array:
    return np.arange(0, _TOP + 1, 257 if levels.dtype == np.uint8 else 1)


def _fill_lab(levels: Array, planes: Array, threads: int) -> float:
    """Return the gain from 16 bits to sRGB."""
    scale = _scale_of(levels)
    brightest = scale[levels.max()]
    gain = 1 / (brightest if 0 < brightest < _DIM * _TOP else _TOP)
    value = scale * gain
    linear = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92).astype(
        np.float32
    )

    def fill(rows: slice) -> None:
        colour.to_lab(
            levels[rows], rows.start, linear, np.zeros((3, colour.RUN), np.float32), planes
        )

    run(fill, chunks(len(levels)), threads)
    return gain


def _fill_stretched(levels: Array, planes: Array) -> tuple[Array, Array]:
    """Make each band's range, but for a few extreme pixels, 100. Return the offsets and gains."""
    scale, lows, gains = _scale_of(levels), [], []
    for band, plane in zip(levels.T, planes, strict=True):
        counts = sum(
            np.bincount(band[rows], minlength=len(scale)) for rows in chunks(len(band), 1 << 20)
        )
        ladder, whole = np.cumsum(counts), scale[np.flatnonzero(counts)[[0, -1]]]
        low, high = scale[np.searchsorted(ladder, [0.001 * len(band), 0.999 * len(band)])]
        # The extremes may be the subject, such as a few bright cells on a dark ground.
        span = max(high - low, (whole[1] - whole[0]) / 4, 1)
        gains.append(100 / span / max(1, len(planes) / 3) ** 0.5)
        lows.append(low)
        table = ((scale - low) * gains[-1]).astype(np.float32)
        for rows in chunks(len(band), 1 << 20):
            plane[rows] = table[band[rows]]
    return np.array(lows), np.array(gains)


def _from_lab(lab: Array) -> Array:
    y = (lab[:, 0] + 16) / 116
    roots = np.column_stack([y + lab[:, 1] / 500, y, y - lab[:, 2] / 200])
    xyz = np.where(roots > colour.KNEE, roots**3, (roots - 4 / 29) * 3 * colour.KNEE**2)
    linear = np.clip(np.einsum("nj,kj->nk", xyz, np.linalg.inv(colour.TO_XYZ)), 0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
