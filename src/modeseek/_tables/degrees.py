"""Columns of latitudes and longitudes, by their names."""

from collections.abc import Sequence

from .._io import columns
from .._io.table import Table

# The names of latitude and longitude, from the surest on. In a GIS's export, X is the longitude.
_DEGREES = [
    ("lat|latitude", "lon|lng|long|longitude"),
    (r".*latitude.*|(.*[\W_])?lat([\W_].*)?", r".*longitude.*|(.*[\W_])?(lon|lng|long)([\W_].*)?"),
    ("y", "x"),
]


def named_degrees(table: Table, chosen: Sequence[int] = ()) -> list[int]:
    """Latitude and longitude, among any that the user chose. Chosen x and y keep their order."""
    for patterns in _DEGREES[: -1 if chosen else None]:
        named = (columns.named_like(table, pattern) for pattern in patterns)
        latitudes, longitudes = ([j for j in found if j in chosen or not chosen] for found in named)
        if len(latitudes) == len(longitudes) == 1 and latitudes != longitudes:
            return latitudes + longitudes
    return []
