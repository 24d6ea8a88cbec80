"""A static map of clustered latitudes and longitudes."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from .._metrics.earth import EARTH_RADIUS
from .._types import Array
from ._tables import draw_centers, draw_rows, sample

_METRES_PER_DEGREE = math.radians(EARTH_RADIUS)
_CORE = 0.85  # the share of the rows that sets the scale of the main view
_SQUEEZED = 4  # times as wide as the main view; beyond that, all rows get a panel of their own
_CLEAR_GAP = 20  # degrees; a map of the whole world keeps its usual edges
_MOST_MARKED = 30  # Of more centres, which would hide the rows, the largest few are marked.
_SMALLEST_VIEW = 50 / _METRES_PER_DEGREE


class View(NamedTuple):
    """Corners, as latitude and longitude."""

    low: Array
    high: Array

    @classmethod
    def around(cls, places: Array) -> "View":
        low, high = places.min(axis=0), places.max(axis=0)
        margin = 0.04 * (high - low).max() + _SMALLEST_VIEW
        return cls(low - margin, high + margin)

    @property
    def parallel(self) -> float:
        """The length of a degree of longitude in its middle, in degrees of latitude."""
        return max(math.cos(math.radians((self.low[0] + self.high[0]) / 2)), 0.05)

    @property
    def size(self) -> float:
        return float(((self.high - self.low) * [1, self.parallel]).max())

    def holds(self, places: Array) -> Array:
        return np.all((places >= self.low) & (places <= self.high), axis=1)


def western_edge(longitudes: Array) -> float:
    """Where to cut the globe open: in the widest gap, if that is not at the date line."""
    degrees = np.flatnonzero(np.bincount(np.floor((longitudes + 180) % 360).astype(int) % 360))
    gaps = np.diff(degrees, append=degrees[0] + 360)
    if gaps[-1] + _CLEAR_GAP > gaps.max():
        return -180.0
    return float(degrees[gaps.argmax()] + gaps.max() / 2 + 0.5 - 180)


def unwrapped(places: Array, west: float) -> Array:
    """With longitudes that rise from ``west``, past 180 if need be."""
    return np.column_stack([places[:, 0], (places[:, 1] - west) % 360 + west])


def main_view(places: Array) -> View:
    """All the places, unless a few distant ones would squeeze the rest."""
    whole, middle = View.around(places), np.median(places, axis=0)
    distances = np.abs((places - middle) * [1, math.cos(math.radians(middle[0]))]).max(axis=1)
    core = View.around(places[distances <= 2.5 * np.quantile(distances, _CORE, method="higher")])
    return core if whole.size > _SQUEEZED * core.size else whole


def draw_map(figure: Figure, rows: Array, labels: Array, centers: Array, title: str) -> None:
    west = western_edge(rows[:, 1])
    rows, centers = unwrapped(rows, west), unwrapped(centers, west)
    centers = centers if len(centers) <= _MOST_MARKED else centers[:8]
    view = main_view(rows)
    inside = view.holds(rows)
    if inside.all():
        return _panel(figure.add_subplot(title=title), rows, labels, centers, view)
    main, overview = figure.subplots(1, 2, width_ratios=[2.2, 1])
    main.set_title(f"{title}; here, {math.floor(100 * inside.mean())}% of the rows")
    _panel(main, rows[inside], labels[inside], centers, view)
    overview.set_title("All rows")
    _panel(overview, rows, labels, centers[:0], View.around(rows))
    height, width = view.high - view.low
    corner = view.low[1], view.low[0]
    overview.add_patch(Rectangle(corner, width, height, fill=False, linewidth=1.5, zorder=3))
    overview.locator_params(nbins=4)
    return None


def _panel(ax: Axes, rows: Array, labels: Array, centers: Array, view: View) -> None:
    shown = sample(labels)
    draw_rows(ax, rows[shown, ::-1], labels[shown])
    draw_centers(ax, np.where(view.holds(centers)[:, None], centers, np.nan)[:, ::-1])
    # A narrow strip gets room on both sides, for the scale bar and the numbers.
    spans = np.maximum(view.high - view.low, 0.4 * view.size / np.array([1, view.parallel]))
    (south, west), (north, east) = (view.low + view.high) / 2 + np.outer([-0.5, 0.5], spans)
    ax.set(xlim=(west, east), ylim=(max(south, -90), min(north, 90)), aspect=1 / view.parallel)
    ax.set(xlabel="longitude", ylabel="latitude")
    ax.locator_params(axis="x", nbins=6, steps=[1, 2, 3, 5, 6, 10])
    ax.xaxis.set_major_formatter(degrees_east())
    ax.yaxis.set_major_formatter(ticker.FuncFormatter(lambda y, _: _degrees(y)))
    _scale_bar(ax, view, east - west)


def degrees_east() -> ticker.Formatter:
    return ticker.FuncFormatter(lambda x, _: _degrees(180 - (180 - x) % 360))


def _degrees(value: float) -> str:
    return f"{round(value, 7) + 0.0:.10g}°".replace("-", "−")


def _scale_bar(ax: Axes, view: View, degrees_across: float) -> None:
    metres_per_degree = _METRES_PER_DEGREE * view.parallel
    longest = degrees_across * metres_per_degree / 4
    power = 10 ** math.floor(math.log10(longest))
    metres = max(step * power for step in (1, 2, 5) if step * power <= longest)
    label = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    if view.high[0] - view.low[0] > 10:  # The scale holds along one parallel only.
        label += f" at {_degrees(round((view.low[0] + view.high[0]) / 2))}"
    bar = AnchoredSizeBar(
        ax.transData, metres / metres_per_degree, label, "lower left", pad=0.4, sep=4
    )
    bar.patch.set(alpha=0.8, linewidth=0)
    ax.add_artist(bar)
