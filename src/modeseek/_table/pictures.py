"""The picture or the map of a clustered table, and the picture of a sweep."""

from pathlib import Path

from .. import plot
from .._fixed.bandwidth.sweep import Sweep
from .._support.geo import WGS84
from .._support.wording import counted
from .._types import Array
from ..plot._axes import new_figure, save
from ..plot._map import draw_map
from ..plot._tables import sample
from .formats.table import Places
from .formats.vector_files import is_on_earth, reprojected
from .maps import MOST_CIRCLES, save_map
from .result import Result

_MOST_WITH_TRAITS = 200


def draw_sweep(path: Path, found: Sweep) -> None:
    figure = new_figure(7, 4.5)
    plot.sweep(found, ax=figure.add_subplot())
    save(figure, path)


def draw(path: Path, result: Result, outlines: bool) -> None:
    given, labels, centers = result.given, result.model.found.labels, result.model.centers
    title, rows, names = counted(len(centers), "cluster"), given.values, given.names
    if path.suffix == ".html" and given.places:
        return _draw_page(path, result, given.places, title, outlines)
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


def _draw_page(path: Path, result: Result, places: Places, title: str, outlines: bool) -> None:
    given, labels, xy = result.given, result.model.found.labels, places.columns[:2]
    if places.crs != WGS84 and not is_on_earth(places.crs):
        from .._report.figure import plain_page

        shown = sample(labels)
        hovers = [f"cluster {label}" for label in labels[shown]]
        path.write_text(
            plain_page(given.values[shown][:, xy], labels[shown], hovers, title), "utf-8"
        )
        return

    def in_degrees(rows: Array) -> Array:
        return reprojected(rows[:, xy], places.crs or WGS84)[:, ::-1]

    shown = result.extents.largest(MOST_CIRCLES)
    texts = {cluster: result.extents.describe(result.model, cluster) for cluster in shown}
    for cluster, traits in zip(shown, result.traits(shown[:_MOST_WITH_TRAITS]), strict=False):
        texts[cluster] = "\n".join([texts[cluster], *traits])
    save_map(
        in_degrees(given.values),
        labels,
        path,
        centers=in_degrees(result.model.centers),
        sample_weight=given.weights,
        descriptions=texts,
        outlines=outlines,
    )
