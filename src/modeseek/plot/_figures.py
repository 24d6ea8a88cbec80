"""Figures that go straight to a file, without pyplot."""

import warnings
from pathlib import Path

from matplotlib.figure import Figure


def new_figure(width: float = 7.5, height: float = 5.5) -> Figure:
    return Figure((width, height), dpi=130, layout="constrained")


def save(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # Of glyphs that the font lacks.
        figure.savefig(path)
