"""Places on the Earth, and flat maps around them."""

import math

import numpy as np

from .._support.arrays import lengths
from .._types import Array

EARTH_RADIUS = 6_371_008.8  # metres: the mean radius


def to_degrees(points: Array) -> Array:
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]))


def local_frame(places: Array, widest: float) -> Array | None:
    """North, east and up at the middle of some places, if all lie within this angle of it."""
    if places.shape[1] != 2 or not np.isfinite(places).all():
        return None
    latitude, east = places[:, 0], (places[:, 1] - places[0, 1] + 180) % 360 - 180
    south, north = latitude.min(), latitude.max()
    ring = math.cos(math.radians(max(south, -north, 0)))
    if math.radians(math.hypot(north - south, np.ptp(east) * ring)) > 2 * widest:
        return None
    a = math.radians((south + north) / 2)
    b = math.radians(places[0, 1] + (east.min() + east.max()) / 2)
    return _frames(np.array(a), np.array(b))


def frames_at(directions: Array) -> Array:
    """North, east and up at each direction: [axis, direction, column]."""
    return _frames(*np.radians(to_degrees(directions)).T)


def _frames(latitude: Array, longitude: Array) -> Array:
    sine, cosine = np.sin(latitude), np.cos(latitude)
    north = -sine * np.cos(longitude), -sine * np.sin(longitude), cosine
    east = -np.sin(longitude), np.cos(longitude), np.zeros_like(sine)
    up = cosine * np.cos(longitude), cosine * np.sin(longitude), sine
    return np.array([np.stack(axis, axis=-1) for axis in (north, east, up)])


def widest_flat_map(distortion: float, bandwidth: float) -> float:
    """The angle from its middle within which a flat map serves, for a bandwidth in radians.

    At an angle a from its middle the map stretches by a²/6. Kernels reach 4 bandwidths.
    """
    return math.sqrt(6 * distortion) - 4 * bandwidth


def flatten(directions: Array, frame: Array) -> Array:
    """The azimuthal equidistant projection, in metres, with one frame or one for each row."""
    north, east, up = (np.einsum("...j,...j->...", directions, axis) for axis in frame)
    sine = np.maximum(np.sqrt(north**2 + east**2), 1e-300)
    stretch = EARTH_RADIUS * np.arctan2(sine, up) / sine
    return np.column_stack([north * stretch, east * stretch])


def unflatten(metres: Array, frame: Array) -> Array:
    angles = lengths(metres) / EARTH_RADIUS
    local = np.column_stack(
        [metres * np.sinc(angles / np.pi)[:, None] / EARTH_RADIUS, np.cos(angles)]
    )
    return np.einsum("...k,k...j->...j", local, frame)
