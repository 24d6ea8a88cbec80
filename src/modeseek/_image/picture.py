"""Converting the user's array to planes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._support.wording import ParameterError
from .._types import Array
from .stretch import Stretch

MOST_PIXELS = 200_000_000


def _is_short(length: int, others: tuple[int, ...]) -> bool:
    return length <= 32 and 3 * length <= min(others)


def refuse_bands_first(shape: tuple[int, ...], guessed: tuple[int, ...]) -> None:
    """``guessed`` is the shape, with channels, that "auto" inferred."""
    if len(shape) == 3 and len(guessed) == 4 and shape[0] > 1 and _is_short(shape[0], shape[1:]):
        raise ValueError(
            f"an image of shape {shape} may be bands or a volume; pass channel_axis=0 if its first "
            "axis holds bands, or channel_axis=None if it is a volume"
        )


def _looks_like_alpha(channel: Array) -> bool:
    """Constant, or fully opaque in most of the pixels that it shows."""
    top = channel.max()
    is_mostly_top = 2 * np.count_nonzero(channel == top) >= np.count_nonzero(channel)
    white = (np.iinfo(channel.dtype).max,) if channel.dtype.kind == "u" else (1, 255, 65_535)
    return bool(top == channel.min() or (top in white and is_mostly_top))


def channels_last(image: ArrayLike, channel_axis: int | str | None) -> Array:
    """The image with one axis of channels, at the end."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"image must hold real numbers; got {pixels.dtype}")
    if isinstance(channel_axis, str):
        checks.choice("channel_axis", channel_axis, ["auto"])
        *sides, last = pixels.shape or (0,)
        short = pixels.ndim == 3 and (last <= 4 or _is_short(last, tuple(sides)))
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


def is_too_large(pixels: int, channels: int) -> bool:
    return pixels * max(channels / 4, 1) > MOST_PIXELS


def check_size(pixels: int, channels: int) -> None:
    if is_too_large(pixels, channels):
        raise ValueError(
            f"the image has {pixels:,} pixels; the limit is {MOST_PIXELS:,}, and less in "
            "proportion with more than four channels. The command line takes a larger TIFF by "
            "tiles, with modeseek[geo]"
        )


def checked_spacing(
    spacing: ArrayLike | None, sides: tuple[int, ...]
) -> tuple[float, float, float]:
    """The pixel size along depth, row and column, relative to the smallest."""
    if spacing is None:
        return 1.0, 1.0, 1.0
    sizes = np.asarray(spacing)
    is_valid = sizes.dtype.kind in "iuf" and sizes.shape == (len(sides),)
    if not (is_valid and np.all((sizes > 0) & np.isfinite(sizes))):
        raise ParameterError(
            "spacing", f"must be {len(sides)} positive numbers, one for each axis; got {spacing!r}"
        )
    depth, row, column = np.append(1.0, sizes / sizes.min())[-3:].tolist()
    return depth, row, column


def shown_values(
    image: Any, channel_axis: int | str | None, mask: ArrayLike | None, alpha: bool | None
) -> tuple[Array, Array | None]:
    """The channels other than alpha, and a mask of the valid pixels, or None if all are valid."""
    values, present = channels_last(image, channel_axis), None
    if mask is not None:
        if np.shape(mask) != values.shape[:-1]:
            raise ParameterError(
                "mask", f"must have the shape {values.shape[:-1]}; got {np.shape(mask)}"
            )
        present = np.asarray(mask) != 0
    if np.ma.is_masked(image):
        known = ~channels_last(np.ma.getmaskarray(image), channel_axis).any(axis=-1)
        present = known if present is None else present & known
    if alpha is None:
        alpha = values.shape[-1] == 4 and _looks_like_alpha(values[..., -1])
    if checks.flag("alpha", alpha):
        if values.shape[-1] == 1:
            raise ValueError("alpha=True needs a channel besides the alpha channel")
        values, seen = values[..., :-1], values[..., -1] != 0
        present = seen if present is None else present & seen
    return values, None if present is None or present.all() else present


def counted_values(values: Array, present: Array | None) -> Array:
    """The valid pixels as [pixel, band], so that masked ones do not affect the value range."""
    flat = values.reshape(-1, values.shape[-1]) if present is None else values[present]
    if flat.dtype.kind == "f" and not np.isfinite(flat).all():
        what = "NaN" if np.isnan(flat).any() else "infinity"
        raise ValueError(f"image contains {what}; pass a mask that leaves such pixels out")
    return flat if len(flat) else np.zeros((1, flat.shape[1]), flat.dtype)


@dataclass(frozen=True)
class Picture:
    planes: Array  # [band, depth, row, column]
    present: Array | None  # [depth, row, column]: the unmasked pixels; None if none is masked
    stretch: Stretch
    spacing: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @classmethod
    def of(
        cls,
        values: Array,
        present: Array | None,
        stretch: Stretch,
        threads: int,
        spacing: ArrayLike | None = None,
    ) -> "Picture":
        sides, flat = values.shape[:-1], values.reshape(-1, values.shape[-1])
        shape = (1, *sides)[-3:]
        if present is not None:  # Hidden pixels get the colour of one that is not.
            stand_in = flat[present.argmax()] if present.any() else False
            flat, present = np.where(present.reshape(-1, 1), flat, stand_in), present.reshape(shape)
        planes = stretch.planes(flat, threads).reshape(-1, *shape)
        return cls(planes, present, stretch, checked_spacing(spacing, sides))
