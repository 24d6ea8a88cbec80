"""The distance along the Earth's surface, in metres."""

import numpy as np

from .._support import checks
from .._types import Array
from .base import Metric
from .earth import EARTH_RADIUS, to_degrees


class Haversine(Metric):
    name = "haversine"
    radian = EARTH_RADIUS
    is_geographic = True

    def embed(self, rows: Array, name: str = "X") -> Array:
        checks.finite(name, rows)
        if rows.shape[1] != 2:
            raise ValueError(
                f"metric='haversine' takes two columns, latitude and longitude; got {rows.shape[1]}"
            )
        for column, (what, limit) in enumerate([("latitude", 90), ("longitude", 360)]):
            if (beyond := np.abs(rows[:, column]) > limit).any():
                raise ValueError(
                    f"{what} {rows[beyond.argmax(), column]:g} is beyond ±{limit}: "
                    "metric='haversine' takes latitude and then longitude, in degrees"
                )
        latitude, longitude = np.radians(rows.T)
        ring = np.cos(latitude)
        return np.column_stack(
            [ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
        )

    def restore(self, points: Array) -> Array:
        return to_degrees(points)

    def n_coordinates(self, n_columns: int) -> int:
        return 3


class LongitudeFirst(Haversine):
    """For a frame whose columns are named so. Users do not name it themselves."""

    name = "haversine, longitude first"
    latitude = 1

    def embed(self, rows: Array, name: str = "X") -> Array:
        return super().embed(rows[:, ::-1], name)

    def restore(self, points: Array) -> Array:
        return np.ascontiguousarray(super().restore(points)[:, ::-1])
