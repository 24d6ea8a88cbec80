"""The picture of a density in two columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import colors
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from .._support import checks
from .._types import Array
from ._axes import given_or_current
from ._map import degrees_east, western_edge
from ._tables import column_names, is_latitude_first, name_axes

_GRID_SIDES = 160, 600
_DASHES = "solid", "dashed", "dotted", "dashdot"


def density(
    model: Any,
    X: ArrayLike,
    *,
    n_paths: int = 60,
    mass: float | Sequence[float] = (0.5, 0.95),
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the density of two columns with a colour bar, and its hot spots or its modes.

    Parameters
    ----------
    model : MeanShift, RandomFeatureMeanShift, MeanShiftPP or KernelDensity
        Fitted to two columns. A clusterer gets its modes, and some rows' paths up to them.
    X : array-like of shape (n_samples, 2)
        Rows that set the range, and from which paths start.
    n_paths : int, default=60
    mass : float or sequence of float, default=(0.5, 0.95)
        A ``KernelDensity`` gets the :meth:`~modeseek.KernelDensity.contours` of these shares.
    names : sequence of str, optional
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from modeseek import MeanShift, plot
    >>> X = [[0, 0], [0, 1], [8, 8], [9, 8]]
    >>> ax = plot.density(MeanShift(1.0).fit(X), X)
    """
    rows, fitted = checks.finite("X", checks.table("X", X)), getattr(model, "_fitted", None)
    climbs = hasattr(model, "trajectories")
    if fitted is None or not (climbs or hasattr(model, "grid")):
        raise ValueError(
            "model must be fitted, and a KernelDensity or a clusterer with one bandwidth"
        )
    if rows.shape[1] != 2 or model.n_features_in_ != 2:
        raise ValueError("a density is drawn for two columns; plot.clusters projects any number")
    metric, titles = fitted.transform.metric, column_names(X, names, 2)
    is_reversed = metric.latitude == 0 if metric.is_geographic else is_latitude_first(titles)
    x, y = (1, 0) if is_reversed else (0, 1)
    west = western_edge(rows[:, x]) if metric.is_geographic else None

    def placed(points: Array) -> Array:
        """Across and up. Longitudes run past 180 where the rows lie across the date line."""
        across = points[..., x] if west is None else (points[..., x] - west) % 360 + west
        return np.stack([across, points[..., y]], axis=-1)

    some = placed(rows[:: max(1, len(rows) // 100_000)])
    low, high = np.quantile(some, [0.001, 0.999], axis=0, method="nearest")
    bandwidths = np.broadcast_to(fitted.transform.extent, 2)[[x, y]]
    margin = 0.05 * (high - low) + 2.5 * bandwidths
    low, high = low - margin, high + margin
    if west is not None:
        low, high = np.maximum(low, (west, -90)), np.minimum(high, (west + 360, 90))
    side = int(np.clip((2 * (high - low) / bandwidths).max(), *_GRID_SIDES))
    grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T), axis=-1)
    # Peaks can be narrower than the grid's step, so some rows help to find the highest.
    queries = np.vstack([grid.reshape(-1, 2), some[:: 1 + len(some) // 5000]])
    if west is not None:
        queries[:, 0] = (queries[:, 0] + 180) % 360 - 180
    logs = fitted.log_density(queries[:, [x, y]]) - (fitted.log_normaliser() if climbs else 0)
    heights = np.exp(logs[: side * side]).reshape(side, side)

    # The square root shows small clusters beside large ones.
    ax, steps = given_or_current(ax), np.linspace(0, 1, 15) ** 2 * (np.exp(logs.max()) or 1)
    filled = ax.contourf(
        grid[..., 0],
        grid[..., 1],
        heights,
        steps,
        cmap="Blues",
        norm=colors.PowerNorm(0.5),
        alpha=0.8,
    )
    label = "density per m²" if metric.is_geographic else "density"
    ax.figure.colorbar(filled, ax=ax, label=label, format="%.2g")
    starts = np.random.default_rng(0).permutation(len(rows))[: checks.whole("n_paths", n_paths, 0)]
    if len(starts) and climbs:
        paths = list(map(placed, fitted.trajectories(rows[starts])))
        ax.add_collection(LineCollection(paths, colors="#d95f02", linewidths=1))
        across, up = placed(rows[starts]).T
        ax.scatter(across, up, s=8, c="#d95f02")
    if climbs:
        modes = placed(model.cluster_centers_[:300])
        ax.scatter(modes[:, 0], modes[:, 1], s=50, c="k", marker="X", edgecolors="w", zorder=3)
    elif metric.is_geographic or not metric.is_spherical:
        lines = (lambda ring: [placed(ring)]) if west is None else _around_the_globe
        _draw_regions(ax, model.contours(mass), lines)
    if west is not None:
        ax.xaxis.set_major_formatter(degrees_east())
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    name_axes(ax, [titles[x], titles[y]])
    return ax


def _draw_regions(
    ax: Axes, regions: list[dict[str, Any]], lines: Callable[[Array], list[Array]]
) -> None:
    for i, region in enumerate(regions):
        rings = [
            line for own in region["coordinates"] for ring in own for line in lines(np.array(ring))
        ]
        style: dict[str, Any] = {
            "colors": "#b3261e",
            "linewidths": 1.2,
            "linestyles": _DASHES[i % len(_DASHES)],
        }
        ax.add_collection(LineCollection(rings, label=f"{100 * region['mass']:g}%", **style))
    if regions:
        ax.legend(title="Share inside", loc="upper right")


def _around_the_globe(ring: Array) -> list[Array]:
    """A ring of degrees on each side of the date line, without the edge at which it was cut."""
    lines = np.split(
        ring, np.flatnonzero((np.abs(ring[:, 0]) == 180)[1:] & (np.diff(ring[:, 0]) == 0)) + 1
    )
    return [line + np.array([turn, 0]) for line in lines for turn in (0, 360)]
