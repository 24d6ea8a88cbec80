"""The picture or the map of a clustered table."""

from pathlib import Path

from .._io.vector_files import is_on_earth, reprojected
from .._stages.clustering import Clustering
from .._support.geo import WGS84
from .._support.wording import counted
from .._types import Array
from . import profiles
from .maps import MOST_CIRCLES, save_map
from .profiles import Extents
from .reading import Input

_MOST_WITH_TRAITS = 200


def coordinates(given: Input) -> list[int]:
    """Where x and y are among the clustered columns, if they are."""
    placed = given.table.places.columns[:2] if given.table.places else []
    return [given.chosen.index(j) for j in placed] if set(placed) <= set(given.chosen) else []


def check(path: Path, given: Input) -> None:
    if path.suffix == ".html" and not (given.table.places and coordinates(given)):
        raise ValueError(
            "an HTML map needs places: pass `metric='haversine'` for latitudes and longitudes, "
            "or cluster the coordinates of a file that has them"
        )


def draw(path: Path, given: Input, found: Clustering, extents: Extents, outlines: bool) -> None:
    from .. import plot
    from ..plot._figures import new_figure, save

    title, xy = counted(len(found.centers), "cluster"), coordinates(given)
    if path.suffix == ".html":
        return _draw_web_map(path, given, found, extents, outlines)
    if given.metric.is_geographic:
        from ..plot._map import draw_map

        figure = new_figure(10, 6)
        draw_map(figure, given.rows, found.labels, found.centers, title)
        return save(figure, path)
    figure, rows, centers, names = new_figure(), given.rows, found.centers, given.names
    ax = figure.add_subplot(title=title)
    if xy and len(names) <= 3:  # Seen from above.
        rows, centers, names = rows[:, xy], centers[:, xy], [names[j] for j in xy]
        ax.set_aspect("equal")
        ax.ticklabel_format(style="plain", useOffset=False)
    plot.clusters(given.metric.embed(rows), found.labels, centers, names=names, ax=ax)
    return save(figure, path)


def _draw_plain_page(path: Path, given: Input, labels: Array, title: str) -> None:
    """For coordinates that cannot be put on the Earth."""
    from ..plot._tables import sample
    from ..plot._web_rows import plain_page

    shown = sample(labels)
    texts = [f"cluster {label}" for label in labels[shown]]
    path.write_text(
        plain_page(given.rows[shown][:, coordinates(given)], labels[shown], texts, title), "utf-8"
    )


def _draw_web_map(
    path: Path, given: Input, found: Clustering, extents: Extents, outlines: bool
) -> None:
    places, xy = given.table.places, coordinates(given)
    assert places is not None
    if places.crs != WGS84 and not is_on_earth(places.crs):
        return _draw_plain_page(path, given, found.labels, counted(len(found.centers), "cluster"))

    def in_degrees(rows: Array) -> Array:
        assert places.crs is not None
        return (rows[:, xy] if places.crs == WGS84 else reprojected(rows[:, xy], places.crs))[
            :, ::-1
        ]

    shown = extents.largest(MOST_CIRCLES)
    texts = {cluster: profiles.describe(found, extents, given.metric, cluster) for cluster in shown}
    described = shown[:_MOST_WITH_TRAITS]
    for cluster, traits in zip(
        described, profiles.traits(given, found.labels, described), strict=True
    ):
        texts[cluster] = "\n".join([texts[cluster], *traits])
    return save_map(
        in_degrees(given.rows),
        found.labels,
        path,
        centers=in_degrees(found.centers),
        sample_weight=given.weights,
        descriptions=texts,
        outlines=outlines,
    )
