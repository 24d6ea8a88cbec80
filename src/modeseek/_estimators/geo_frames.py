"""Frames that say which of their columns is the latitude, or which CRS their points are in."""

from typing import Any

import numpy as np

from .._metrics import HAVERSINE, LONGITUDE_FIRST, metric_for
from .._support.geo import WGS84, is_geo_frame
from .._types import Array


def metric_in_use(estimator: Any) -> object:
    """Its parameter, unless the frame that it was fitted to called for another."""
    return vars(estimator).get("_frame_metric") or estimator.metric


def plain_rows(estimator: Any, X: Any, reset: bool) -> Any:
    """The x and y of a GeoDataFrame's points, and anything else as it is."""
    wanted = getattr(estimator, "metric", None)
    wanted = wanted if isinstance(wanted, str) else None
    if reset:
        vars(estimator).pop("_frame_metric", None)
        vars(estimator).pop("_crs", None)
    if is_geo_frame(X) and hasattr(X, "crs"):
        return _coordinates(estimator, X.geometry, wanted, reset)
    if reset and (metric := metric_for(X, wanted)) != wanted:
        estimator._frame_metric = metric
    return X


def _coordinates(estimator: Any, points: Any, wanted: str | None, reset: bool) -> Array:
    if (is_other := (points.geom_type != "Point") | points.is_empty).any():
        raise ValueError(f"row {is_other.to_numpy().argmax()} of X is not a single point")
    if reset:
        in_degrees = points.crs is not None and points.crs.is_geographic
        if in_degrees or wanted == HAVERSINE.name:
            if wanted not in (HAVERSINE.name, "euclidean"):
                raise ValueError("the points of X are in degrees; project them with to_crs first")
            estimator._frame_metric, estimator._crs = LONGITUDE_FIRST.name, WGS84
        elif points.crs is not None:
            estimator._crs = points.crs.to_wkt()
    fitted = getattr(getattr(estimator, "_fitted", None), "transform", None)
    on_earth = not reset and fitted is not None and fitted.metric.is_geographic
    if points.crs is not None and (crs := WGS84 if on_earth else vars(estimator).get("_crs")):
        points = points.to_crs(crs)
    is_latitude_first = on_earth and fitted is not None and fitted.metric.latitude == 0
    return np.column_stack([points.y, points.x] if is_latitude_first else [points.x, points.y])
