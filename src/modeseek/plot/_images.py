"""Pictures of segmented images."""

import math

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._support import checks
from .._types import Array
from ._axes import given_or_current

_LONGEST = 600  # pixels drawn along a side, so that borders one pixel wide stay visible


def regions(
    image: ArrayLike, labels: ArrayLike, *, style: str = "borders", ax: Axes | None = None
) -> Axes:
    """Draw a segmented image, or the middle plane of a volume.

    Parameters
    ----------
    image : array-like
        With any channels last. Of more than three, the first three are shown.
    labels : array-like of int
        As from :func:`modeseek.segment`. Pixels with label 0 are left clear.
    style : {"borders", "means", "original"}, default="borders"
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from modeseek import plot, segment
    >>> image = [[0, 0, 200, 200], [0, 0, 200, 200]]
    >>> ax = plot.regions(image, segment(image), style="means")
    """
    checks.choice("style", style, ("borders", "means", "original"))
    labels, pixels = np.asarray(labels), np.asarray(image)
    if labels.ndim not in (2, 3) or labels.shape not in (pixels.shape, pixels.shape[:-1]):
        raise ValueError(f"labels of shape {labels.shape} do not fit an image of {pixels.shape}")
    pixels = pixels.reshape(*labels.shape, -1)
    if labels.ndim == 3:
        labels, pixels = labels[len(labels) // 2], pixels[len(labels) // 2]
    height, width = labels.shape
    zoom = _LONGEST / max(height, width)
    zoom = math.floor(zoom) if zoom > 1 else zoom
    grid = np.ix_(
        *(
            (np.arange(math.ceil(side * zoom)) / zoom).astype(int).clip(max=side - 1)
            for side in (height, width)
        )
    )
    labels = labels[grid]
    shown = _displayed(pixels[grid][..., : 3 if pixels.shape[-1] >= 3 else 1], labels > 0)
    if style == "means":
        ids = np.unique(labels.ravel(), return_inverse=True)[1]
        sums = np.column_stack([np.bincount(ids, channel) for channel in shown.reshape(-1, 3).T])
        shown = (sums / np.bincount(ids)[:, None])[ids].reshape(shown.shape)
    if style == "borders":
        shown[1:][labels[1:] != labels[:-1]] = shown[:, 1:][labels[:, 1:] != labels[:, :-1]] = (
            1,
            0.9,
            0,
        )
    ax = given_or_current(ax)
    ax.imshow(
        np.dstack([shown.clip(0, 1), labels > 0]), extent=(-0.5, width - 0.5, height - 0.5, -0.5)
    )
    ax.set_axis_off()
    return ax


def _displayed(pixels: Array, present: Array) -> Array:
    """RGB from 0 to 1: as it is if it is an ordinary picture, and otherwise stretched."""
    values = np.where(present[..., None], pixels, 0).astype(float)
    low, high = np.quantile(values[present], [0.002, 0.998]) if present.any() else (0, 1)
    white = {"uint8": 255, "uint16": 65_535}.get(pixels.dtype.name, 1)
    if (low >= 0 and white / 4 <= high <= white) or high == low:
        low, high = 0, max(white, high)
    return np.array(np.broadcast_to((values - low) / (high - low), (*present.shape, 3)))
