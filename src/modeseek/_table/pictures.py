"""The still picture of a clustered table, and the picture of a sweep."""

from pathlib import Path

from .. import plot
from .._fixed.bandwidth.sweep import Sweep
from .._support.wording import counted
from ..plot._axes import new_figure, save
from ..plot._map import draw_map
from .result import Result


def draw_sweep(path: Path, found: Sweep) -> None:
    figure = new_figure(7, 4.5)
    plot.sweep(found, ax=figure.add_subplot())
    save(figure, path)


def draw(path: Path, result: Result) -> None:
    given, labels, centers = result.given, result.model.found.labels, result.model.centers
    title, rows, names = counted(len(centers), "cluster"), given.values, given.names
    if given.roles.metric.is_geographic:
        draw_map(figure := new_figure(10, 6), rows, labels, centers, title)
        return save(figure, path)
    ax = (figure := new_figure()).add_subplot(title=title)
    if given.places and len(names) <= 3:  # Seen from above.
        xy = given.places.columns[:2]
        rows, centers, names = rows[:, xy], centers[:, xy], [names[j] for j in xy]
        ax.set_aspect("equal")
        ax.ticklabel_format(style="plain", useOffset=False)
    elif len(names) > 2:  # A projection has no units, and shows the rows as they were clustered.
        rows, centers = given.rows, result.model.found.centers
    plot.clusters(given.roles.metric.embed(rows.astype(float)), labels, centers, names=names, ax=ax)
    return save(figure, path)
