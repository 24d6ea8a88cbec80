"""Contrast stretching: from pixel values to CIELAB or to planes with a range of 100, and back.

Every bit depth is converted to 16 bits first, so that all give the same regions.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .._loops import colour
from .._support.arrays import bounding_box
from .._support.threads import chunks, run
from .._support.wording import ParameterError
from .._types import Array

_TOP = 65_535
_DIM = 0.25  # A picture no brighter than this is stretched: it may be 12 bits stored in 16.
_SAMPLE = 1 << 14  # pixels, at least, that show where the bulk of the values lies
# Up to this share of the pixels, or this many, may be outliers: values beyond the range of the
# others by more than three times that range.
_OUTLYING_SHARE, OUTLYING_PIXELS, _FENCE = 0.002, 10, 3.0
# If the other pixels are only noise, the outliers are the subject, such as a few bright cells. So
# the range extends towards them, to this many times the median difference between neighbours.
_RANGE_OVER_NOISE = 80.0


@dataclass(frozen=True)
class Stretch:
    """Each array has an entry for each band."""

    low: Array  # Values are clipped to [low, high].
    high: Array
    has_outliers: bool
    lab: bool
    offset: Array  # A level is ``(value - offset) * gain``.
    gain: Array
    # A plane is ``(level - level_offset) * level_gain``; for Lab, that is sRGB from 0 to 1.
    level_offset: Array
    level_gain: Array

    @classmethod
    def of(cls, values: Array, value_range: ArrayLike | None, srgb: bool | None) -> "Stretch":
        """Fit to the valid pixels, [pixel, band], given in raster order for the noise estimate."""
        bands = values.shape[1]
        if srgb and bands != 3:
            raise ValueError(f"srgb=True needs three channels besides any opacity, not {bands}")
        may_be_rgb = bands == 3 and srgb is not False
        zeros, ones = np.zeros(bands), np.ones(bands)
        per_band = 100 / max(1, bands / 3) ** 0.5
        if value_range is not None:
            low, high = _checked_range(value_range, bands)
            whole = ones / _TOP * (1 if may_be_rgb else per_band)
            return cls(low, high, False, may_be_rgb, low, _TOP / (high - low), zeros, whole)

        low, high, has_outliers = _range_without_outliers(values, jointly=may_be_rgb)
        if values.dtype in (np.uint8, np.uint16):
            offset, gain = zeros, ones * _TOP / np.iinfo(values.dtype).max
        elif may_be_rgb:
            offset, gain = _scaling(low, high)
        else:  # Bands that are not colours may each have a unit of their own.
            offset, gain = np.hstack([_scaling(*band) for band in np.c_[low, high][..., None]])
        lab = may_be_rgb and not offset.any()
        stretch = cls(low, high, has_outliers, lab, offset, gain, zeros, ones)
        extremes = np.clip((np.array([low, high]) - offset) * gain + 0.5, 0, _TOP).astype(int)
        if lab:
            white = extremes.max() if 0 < extremes.max() < _DIM * _TOP else _TOP
            return replace(stretch, level_gain=ones / white)
        levels = stretch._levels(values[:: 1 + len(values) // (1 << 20)])
        darkest, brightest = (
            np.quantile(levels, [0.001, 0.999], axis=0, method="inverted_cdf") * 1.0
        )
        span = np.maximum(np.maximum(brightest - darkest, (extremes[1] - extremes[0]) / 4), 1)
        return replace(stretch, level_offset=darkest, level_gain=per_band / span)

    def _levels(self, values: Array) -> Array:
        levels = np.empty(values.shape, np.uint16)
        for rows in chunks(len(values)):
            held = np.clip(values[rows], self.low, self.high)
            levels[rows] = np.clip((held - self.offset) * self.gain + 0.5, 0, _TOP)
        return levels

    def planes(self, values: Array, threads: int) -> Array:
        """[band, pixel], from finite values [pixel, band]."""
        top = np.iinfo(values.dtype).max if values.dtype in (np.uint8, np.uint16) else None
        if top:  # A table for each band does all the work.
            codes = np.require(values, None, ["C", "W"])
            levels = self._levels(np.arange(top + 1).repeat(len(self.low)).reshape(top + 1, -1)).T
        else:
            codes, levels = self._levels(values), np.arange(_TOP + 1)[None]
        tables = (levels - self.level_offset[:, None]) * self.level_gain[:, None]
        planes = np.empty((values.shape[1], len(values)), np.float32)
        if self.lab:
            tables = np.where(tables > 0.04045, ((tables + 0.055) / 1.055) ** 2.4, tables / 12.92)
        tables = np.ascontiguousarray(tables, np.float32)

        def fill(rows: slice) -> None:
            if self.lab:
                scratch = np.zeros((3, colour.RUN), np.float32)
                colour.to_lab(codes[rows], rows.start, tables, scratch, planes)
            else:
                for plane, table, band in zip(planes, tables, codes[rows].T, strict=True):
                    plane[rows] = table.take(band)

        run(fill, chunks(len(values)), threads)
        return planes

    def restore(self, colours: Array, dtype: np.dtype) -> Array:
        """Colours [colour, plane] in the image's own values and type."""
        levels = (from_lab(colours) if self.lab else colours) / self.level_gain + self.level_offset
        values = levels / self.gain + self.offset
        if dtype.kind == "f":
            return values.astype(dtype)
        limits = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.clip(values.round(), *limits).astype(dtype)

    def holds(self, values: Array) -> Array:
        """Whether each pixel lies within the range."""
        return np.asarray(((values >= self.low) & (values <= self.high)).all(axis=-1))


def _checked_range(value_range: ArrayLike, bands: int) -> tuple[Array, Array]:
    given = np.asarray(value_range)
    if given.dtype.kind in "iuf" and given.shape in ((2,), (1, 2), (bands, 2)):
        low, high = np.broadcast_to(given, (bands, 2)).T.astype(float)
        if np.all((low < high) & np.isfinite(high - low)):
            return low, high
    raise ParameterError(
        "value_range",
        f"must be (low, high), or such a pair for each of the {bands} bands; got {value_range!r}",
    )


def _range_without_outliers(values: Array, jointly: bool) -> tuple[Array, Array, bool]:
    """Each band's range, and whether it has outliers. With ``jointly``, bands share their
    limits."""
    low, high = bounding_box(values).astype(float)
    step = max(1, len(values) // _SAMPLE)
    sample = values[::step].astype(float)
    differences = np.abs(values[1::step] - sample[: len(values[1::step])])
    share = min(max(_OUTLYING_SHARE, OUTLYING_PIXELS / len(values)), 0.02)
    axis = None if jointly else 0
    bottom = np.quantile(sample, share, axis, method="higher")
    top = np.quantile(sample, 1 - share, axis, method="lower")
    noise = np.median(differences, axis) if len(differences) else 0.0
    fence = np.where(top > bottom, _FENCE * (top - bottom), np.inf)
    if np.all((low >= bottom - fence) & (high <= top + fence)):
        return low, high, False
    inside = (values >= bottom - fence) & (values <= top + fence)
    inliers = (
        band[kept] if kept.any() else band for band, kept in zip(values.T, inside.T, strict=True)
    )
    extremes = np.array([(band.min(), band.max()) for band in inliers], float)
    reach = _RANGE_OVER_NOISE * noise
    low = np.minimum(extremes[:, 0], np.maximum(low, top - reach))
    high = np.maximum(extremes[:, 1], np.minimum(high, bottom + reach))
    return low, high, True


def _scaling(low: Array, high: Array) -> tuple[Array, Array]:
    """The offsets and gains that bring bands of one unit, with these ranges, into 16 bits."""
    zero, one = np.zeros(len(low)), np.ones(len(low))
    white = next((top for top in (1, 255, _TOP) if high.max() <= top), high.max())
    if low.min() >= 0 and (high - low).max() > white / 300:
        return zero, one * _TOP / white
    if low.min() >= -0.05 * high.max() and len(low) == 3:  # Resampling overshoots a little.
        return zero, one * _TOP / (high.max() or 1)
    return low, _TOP / np.where(high > low, high - low, 1)


def from_lab(lab: Array) -> Array:
    y = (lab[:, 0] + 16) / 116
    roots = np.column_stack([y + lab[:, 1] / 500, y, y - lab[:, 2] / 200])
    xyz = np.where(roots > colour.KNEE, roots**3, (roots - 4 / 29) * 3 * colour.KNEE**2)
    linear = np.clip(np.einsum("nj,kj->nk", xyz, np.linalg.inv(colour.TO_XYZ)), 0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
