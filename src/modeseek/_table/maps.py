"""The zoomable map of clustered places."""

import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._metrics import HAVERSINE
from .._report.tiles import Tiles
from .._support import checks
from .._support.geo import named_degrees
from .._support.outputs import Outputs
from .._support.wording import counted
from .._types import Array
from . import names
from .formats import columns
from .formats.frames import as_table
from .formats.vector_files import reprojected
from .outlines import outline_rings


def save_map(
    X: object,
    labels: ArrayLike,
    path: str | os.PathLike[str],
    *,
    centers: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    descriptions: Mapping[int, str] | None = None,
    outlines: bool = False,
    tiles: str | None = None,
) -> None:
    """Write a zoomable map of clustered places, as one HTML page.

    It uses the network only if the reader clicks for base tiles.

    Parameters
    ----------
    X : array-like of shape (n_samples, 2), or a table
        Latitude and longitude, in degrees. In a table they are found by their names. A
        GeoDataFrame's points are reprojected.
    labels : array-like of shape (n_samples,)
        -1 is drawn grey.
    path : str or path
        It must end in ``.html``.
    centers : array-like of shape (n_clusters, 2), optional
        The latitude and longitude of each cluster's circle; by default, of the mean of its rows.
    sample_weight : array-like of shape (n_samples,), optional
        The area of a circle follows its cluster's weight.
    descriptions : mapping from cluster to str, optional
        What each cluster's card says; by default, its place.
    outlines : bool, default=False
        Draw a polygon around each cluster. It needs the extra ``geo``.
    tiles : str, optional
        The base map: a provider that xyzservices knows, such as "Esri.WorldStreetMap", or an
        address with ``{z}``, ``{x}`` and ``{y}``. By default, OpenTopoMap.

    Examples
    --------
    >>> from modeseek import save_map
    >>> save_map([[60.17, 24.94], [59.33, 18.07]], [0, 1], "map.html")  # doctest: +SKIP
    """
    from .._report.content import Card, HeldRows, PageLevel, Scene
    from .._report.page import page
    from ..plot._tables import by_priority
    from .report import MOST_CARDS, MOST_ON_A_MAP, share_column

    places = _places(X)
    directions, labels = HAVERSINE.embed(places), checks.labels("labels", labels, len(places))
    weights = checks.weights(sample_weight, len(places))
    weights = np.ones(len(places)) if weights is None else weights
    sizes = np.bincount(labels + 1, weights)[1:]
    if centers is None:
        sums = [np.bincount(labels + 1, weights * axis)[1:] for axis in directions.T]
        centers = HAVERSINE.restore(np.column_stack(sums))
    centers = np.asarray(centers, float)
    if centers.shape[1:] != (2,) or len(centers) < len(sizes):
        raise ValueError(f"centers must have a latitude and a longitude for {len(sizes)} clusters")

    centers, shown = centers[: len(sizes)], by_priority(labels)[:MOST_ON_A_MAP]
    largest = np.argsort(-sizes, kind="stable")[: min(MOST_CARDS, np.count_nonzero(sizes))]
    picture, cards = Scene.of_degrees(places[shown]), []
    for cluster in largest.tolist():
        text = (descriptions or {}).get(cluster) or "at {:.5f}, {:.5f}".format(*centers[cluster])
        cards.append(Card(cluster, sizes[cluster] / weights.sum(), text.splitlines()))
    on_map = picture.on_map(centers)
    rings = outline_rings(picture, on_map, labels[shown], largest) if outlines else None
    level = PageLevel(
        np.arange(len(sizes)),
        names.distinct([names.from_place(*center) for center in centers], {}),
        sizes,
        cards,
        [share_column(cards)],
        on_map,
        rings,
    )
    cells = [("place", [f"{north:.5f}, {east:.5f}" for north, east in places[shown].tolist()])]
    n_clusters = int(np.count_nonzero(sizes))
    html = page(
        HeldRows(picture, labels[shown], shown + 1, cells, 0, len(places)),
        [level],
        0,
        headline=f"{counted(n_clusters, 'cluster')} in {counted(len(places), 'row')}.",
        tiles=None if tiles is None else Tiles.named(tiles),
        is_weighted=sample_weight is not None,
    )
    with Outputs() as outputs:
        outputs.draft(os.fspath(path), (".html",)).write_text(html, "utf-8")


def _places(X: object) -> Array:
    table = as_table(X)
    if table.places and table.places.crs:
        xy = np.column_stack(columns.values(table, table.places.columns[:2]))
        return reprojected(xy, table.places.crs)[:, ::-1]
    chosen = named_degrees(table.names, or_y_and_x=True) or list(range(len(table.names)))
    if len(chosen) != 2 or not len(table):
        raise ValueError("X must have rows of a latitude and a longitude, or columns named so")
    return np.column_stack(columns.values(table, chosen))
