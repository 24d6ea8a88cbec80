"""What the rest of the package needs to know of a metric."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from .._types import Array


@dataclass(frozen=True)
class Metric(ABC):
    """A map from rows to points whose Euclidean distances are in the order of the metric's.

    Other code asks for these properties, and never for the name.
    """

    name: ClassVar[str]  # as the parameter ``metric`` and model files have it
    # If so, the points are unit vectors, distances are arcs, and a bandwidth is one number.
    is_spherical: ClassVar[bool] = True
    radian: ClassVar[float] = 1.0  # the length of that arc, in the unit of the bandwidth
    takes_sparse_rows: ClassVar[bool] = False  # Its map at most scales a row.
    is_geographic: ClassVar[bool] = False  # Rows are latitudes and longitudes, in degrees.
    latitude: ClassVar[int] = 0  # its column

    @abstractmethod
    def embed(self, rows: Array, name: str = "X") -> Array:
        """The points. A row that has none is an error, which calls the rows by this name."""

    @abstractmethod
    def restore(self, points: Array) -> Array:
        """The rows of points. On a sphere, these may have any length."""

    def n_coordinates(self, n_columns: int) -> int:
        """Of a point, for rows with so many columns."""
        return n_columns
