"""A polygon around each cluster of places: its concave hull."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from .._support.geo import on_one_side
from .._types import Array
from .formats import vector_files
from .formats.table import Places, Table

if TYPE_CHECKING:
    from .._report.content import Scene

_CONCAVITY = 0.3  # shapely's ratio: 1 gives the convex hull
_MOST_POINTS = 20_000  # of a cluster. Of more, one in each cell of a grid stands for the others.
_LEAST_WIDTH = {True: 1e-6, False: 0.1}  # in degrees or not; around a point or a line


def _hulls(xy: Array, labels: Array, clusters: Array, in_degrees: bool) -> Iterator[Any]:
    """Longitudes may run past 180, so that a cluster across the date line stays whole."""
    shapely, order = vector_files.library("shapely"), np.argsort(labels, kind="stable")
    edges = np.searchsorted(labels[order], [clusters, clusters + 1])
    for start, stop in edges.T:
        points = xy[order[start:stop]]
        if not len(points):
            yield None
            continue
        width = _LEAST_WIDTH[in_degrees]
        if in_degrees:
            points[:, 0] = on_one_side(points[:, 0])
        cell = np.ptp(points, axis=0).max() / _MOST_POINTS**0.5 * (len(points) > _MOST_POINTS)
        if cell:
            points = points[np.unique(np.floor(points / cell) @ [1, 1j], return_index=True)[1]]
        hull = shapely.concave_hull(shapely.multipoints(points), _CONCAVITY)
        yield hull if hull.area > 0 and not cell else hull.buffer(max(width, 1.5 * cell), 2)


def outline_rings(
    picture: "Scene", centers: Array | None, labels: Array, clusters: Array
) -> dict[int, Array]:
    """The corners around each of these clusters, on a page."""
    xy = picture.around(centers, labels) if len(clusters) else picture.places
    hulls = zip(clusters.tolist(), _hulls(xy, labels, clusters, False), strict=True)
    return {cluster: np.array(hull.exterior.coords) for cluster, hull in hulls if hull}


def write_outlines(path: Path, profiles: Table, xy: Array, labels: Array, places: Places) -> None:
    """``profiles`` has a row for each cluster."""
    shapely, shapes = vector_files.library("shapely"), []
    for hull in _hulls(xy, labels, np.arange(len(profiles)), places.geographic):
        pieces = [] if hull is None else _cut_at_date_line(hull) if places.geographic else [hull]
        shapes.append(shapely.MultiPolygon(pieces) if pieces else None)
    wkb = pa.array(shapely.to_wkb(np.array(shapes, object)), pa.binary())
    vector_files.write_features(profiles, wkb, "MultiPolygon", places.crs, path)


def _cut_at_date_line(polygon: Any) -> list[Any]:
    """As RFC 7946 asks, and as a GIS needs in order not to draw it around the world."""
    shapely = vector_files.library("shapely")
    if polygon.bounds[0] >= -180 and polygon.bounds[2] <= 180:
        return [polygon]
    turned = [
        shapely.transform(polygon, lambda xy, by=by: xy + np.array([by, 0]))
        for by in (-360, 0, 360)
    ]
    parts = shapely.get_parts(shapely.intersection(turned, shapely.box(-180, -90, 180, 90)))
    return [part for part in parts if part.area > 0]
