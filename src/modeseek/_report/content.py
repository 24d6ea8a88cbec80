"""What a page shows, as plain values."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from ..plot._map import main_view, unwrapped, western_edge

_MERCATOR_RADIUS = 6_378_137


class Scene(NamedTuple):
    places: Array  # [row, 2]; on a map, in metres of the web's Mercator projection
    kind: str  # "map"; "plan", in true proportions; "scatter"; or "layout", whose axes mean nothing
    axis_names: tuple[str, ...] = ()
    main_view: Array | None = None  # two corners, if distant rows would squeeze the others
    west: float = -180  # where a map is cut open

    @property
    def has_axes(self) -> bool:
        return self.kind != "layout"

    @classmethod
    def of_degrees(cls, degrees: Array) -> "Scene":
        """From latitudes and longitudes."""
        west = western_edge(degrees[:, 1])
        degrees = unwrapped(degrees, west)
        view = main_view(degrees)
        corners = None if view.holds(degrees).all() else mercator(np.array(view))
        return cls(mercator(degrees), "map", (), corners, west)

    def on_map(self, degrees: Array) -> Array:
        return mercator(unwrapped(degrees, self.west))

    def around(self, centers: Array | None, labels: Array) -> Array:
        """The places, each on its centre's side of the map's edge, as the script puts them."""
        if centers is None:
            return self.places
        equator, own = 2 * np.pi * _MERCATOR_RADIUS, centers[labels, 0]
        turns = np.round((own - self.places[:, 0]) / equator) * (labels >= 0)
        return self.places + np.outer(turns, [equator, 0])


def mercator(degrees: Array) -> Array:
    latitude, longitude = np.radians([degrees[:, 0].clip(-85.05, 85.05), degrees[:, 1]])
    return _MERCATOR_RADIUS * np.column_stack([longitude, np.arcsinh(np.tan(latitude))])


class HeldRows(NamedTuple):
    """The rows that the page may hold. If it would be too large, the last are left out."""

    picture: Scene
    leaves: Array  # A level's ``leaf_labels`` gives their clusters; -1 is in none.
    numbers: Array  # in the table, from 1
    columns: list[tuple[str, list[str]]]  # the names, and each row's cell
    n_texts: int  # The first so many columns are searched.
    n_rows: int  # of the table
    n_left_out: int = 0  # columns for which there was no room


class Trend(NamedTuple):
    title: str
    periods: list[str]
    shares: Array  # NaN for a period without rows

    @property
    def peak(self) -> float:
        return float(np.nan_to_num(self.shares).max())


class Card(NamedTuple):
    cluster: int
    share: float
    traits: list[str]
    typical: list[str] = []  # noqa: RUF012 (It is never changed.)
    columns: list[int] = []  # noqa: RUF012 (Those of ``HeldRows``, with the defining ones first.)
    trust: float | None = None
    trend: Trend | None = None

    @property
    def verdict(self) -> str:
        """By Hennig's rules of thumb."""
        trust = round(self.trust or 0, 2)
        return "solid" if trust >= 0.85 else "fair" if trust >= 0.6 else "shaky"


class Comparison(NamedTuple):
    """A column of the chart, with a cell for each card."""

    title: str
    texts: list[str]
    scores: Array  # from about -1 for far below the usual, to 1
    is_outcome: bool = False


class PageLevel(NamedTuple):
    leaf_labels: Array
    names: list[str]  # of all clusters, as are the sizes and the centres
    sizes: Array
    cards: list[Card]
    chart: list[Comparison]
    centers: Array | None = None  # on a map
    outlines: dict[int, Array] | None = None
