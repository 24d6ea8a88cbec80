"""The picture or the map of a clustered table."""

from pathlib import Path

import numpy as np

from .._stages.clustering import Clustering
from .._support.extras import require
from .._support.wording import counted
from .._types import Array
from . import profiles
from .maps import MOST_CIRCLES, save_map
from .profiles import Extents
from .reading import Input

_MOST_WITH_TRAITS = 200


def _coordinates(given: Input) -> list[int]:
    """Where x and y are among the clustered columns, if they are."""
    placed = given.table.places.columns[:2] if given.table.places else []
    return [given.chosen.index(j) for j in placed] if set(placed) <= set(given.chosen) else []


def check(path: Path, given: Input) -> None:
    if path.suffix == ".html":
        if not (given.table.places and given.table.places.crs and _coordinates(given)):
            raise ValueError(
                "an HTML map needs places: pass `metric='haversine'` for latitudes and longitudes, "
                "or cluster the coordinates of a file that has a CRS"
            )
        require("pyproj", "geo", "An HTML map")


def draw(path: Path, given: Input, found: Clustering, extents: Extents) -> None:
    from .. import plot
    from ..plot._figures import new_figure, save

    title, xy = counted(len(found.centers), "cluster"), _coordinates(given)
    if path.suffix == ".html":
        return _draw_web_map(path, given, found, extents)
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


def _draw_web_map(path: Path, given: Input, found: Clustering, extents: Extents) -> None:
    import pyproj

    assert given.table.places is not None
    xy = _coordinates(given)
    projection = pyproj.Transformer.from_crs(given.table.places.crs, 4326, always_xy=True)

    def in_degrees(rows: Array) -> Array:
        return np.column_stack(projection.transform(*rows[:, xy].T)[::-1])

    shown = extents.largest(MOST_CIRCLES)
    texts = {cluster: profiles.describe(found, extents, given.metric, cluster) for cluster in shown}
    described = shown[:_MOST_WITH_TRAITS]
    for cluster, traits in zip(
        described, profiles.traits(given, found.labels, described), strict=True
    ):
        texts[cluster] = "\n".join([texts[cluster], *traits])
    save_map(
        in_degrees(given.rows),
        found.labels,
        path,
        centers=in_degrees(found.centers),
        sample_weight=given.weights,
        descriptions=texts,
    )
