"""What the pictures share: the Axes to draw on, and the clusters' colours."""

import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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


def new_figure(width: float = 7.5, height: float = 5.5) -> Figure:
    return Figure((width, height), dpi=130, layout="constrained")


def save(figure: Figure, path: Path | BinaryIO, format: str | None = None) -> None:
    with warnings.catch_warnings(action="ignore"):  # Of glyphs that the font lacks.
        figure.savefig(path, format=format)
