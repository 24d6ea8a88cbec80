"""Where a picture puts a table's rows."""

import numpy as np

from .._report.content import Scene
from .._support.geo import WGS84
from .._types import Array
from ..plot._projection import in_the_plane
from .formats.table import Places
from .formats.vector_files import is_on_earth, reprojected
from .result import Result


def in_degrees(values: Array, places: Places) -> Array:
    """Latitudes and longitudes."""
    return reprojected(values[:, places.columns[:2]], places.crs or WGS84)[:, ::-1]


def picture_of(result: Result, shown: Array) -> Scene:
    """Of these of the clustered rows."""
    given, found, preparation = result.given, result.model.found, result.given.preparation
    values, labels, metric = given.values[shown], found.labels[shown], given.roles.metric
    if given.places and is_on_earth(given.places.crs):
        return Scene.of_degrees(in_degrees(values, given.places))
    if given.places:
        xy = given.places.columns[:2]
        return Scene(values[:, xy], "plan", tuple(given.names[j] for j in xy))
    if values.shape[1] == 2 and not (metric.is_spherical or preparation.categories):
        if preparation.cofactors is None or not preparation.cofactors.any():
            return Scene(values, "scatter", tuple(given.names))
        skewed = zip(given.names, preparation.cofactors, strict=True)
        names = (f"{name}, on a log-like scale" if own else name for name, own in skewed)
        return Scene(given.rows[shown], "scatter", tuple(f"{name} (rescaled)" for name in names))
    if values.shape[1] == 1:
        spread = np.random.default_rng(0).random(len(values))
        return Scene(np.column_stack([values, spread]), "scatter", (given.names[0], "at random"))
    if found.row_points is not None:
        own, space = found.row_points[shown], found.predictor.space
        if len(weightless := np.flatnonzero(own < 0)):  # They have no point in the graph.
            own[weightless] = space.nearest(given.rows[shown[weightless]], 1, 1).indices[:, 0]
        return Scene(found.predictor.embed(0)[own], "layout")
    points = metric.embed(given.rows[shown].astype(float))
    return Scene(in_the_plane(points, labels, points[:0])[0], "layout")
