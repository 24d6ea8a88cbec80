"""What the pictures share: the Axes to draw on, and the clusters' colours."""

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes

from .._types import Array

_NOISE = (0.75, 0.75, 0.75)


def given_or_current(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.gca()
    return ax


def colours(labels: Array) -> Array:
    # Steps of the golden ratio around the hues keep any run of clusters apart.
    hsv = np.column_stack(
        [(0.58 + labels * 0.618034) % 1, 0.85 - 0.2 * (labels % 3), 0.9 - 0.2 * (labels % 2)]
    )
    return np.where(labels[:, None] < 0, _NOISE, colors.hsv_to_rgb(hsv))
