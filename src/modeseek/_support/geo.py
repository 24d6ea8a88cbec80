"""What both the estimators and the readers know of geodata, without importing its libraries."""

import re
from collections.abc import Sequence

import numpy as np

from .._types import Array

WGS84 = "EPSG:4326"
# The names of latitude and longitude, from the surest on.
_DEGREES = [
    ("lat|latitude", "lon|lng|long|longitude"),
    (r".*latitude.*|(.*[\W_])?lat([\W_].*)?", r".*longitude.*|(.*[\W_])?(lon|lng|long)([\W_].*)?"),
]


def is_geo_frame(data: object) -> bool:
    return type(data).__module__.startswith("geopandas")


def named_degrees(names: Sequence[str], or_y_and_x: bool = False) -> list[int]:
    """The places of latitude and longitude among the names, or []. A GIS exports Y and X."""
    for patterns in _DEGREES + [("y", "x")] * or_y_and_x:
        latitudes, longitudes = (
            [j for j, name in enumerate(names) if re.fullmatch(pattern, name.strip(), re.I)]
            for pattern in patterns
        )
        if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
            return latitudes + longitudes
    return []


def on_one_side(longitudes: Array) -> Array:
    """They may run past ±180, so that places across the date line lie together."""
    angles = np.radians(longitudes)
    middle = np.degrees(np.arctan2(np.sin(angles).sum(), np.cos(angles).sum()))
    return longitudes - 360 * np.round((longitudes - middle) / 360)
