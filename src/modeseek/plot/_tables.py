"""Pictures of clustered rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import patheffects, ticker
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._support import checks
from .._support.geo import named_degrees
from .._support.tallies import ranks_in_groups
from .._types import Array
from ._axes import colours, given_or_current
from ._projection import in_the_plane, middles

_MOST_POINTS = 30_000  # More add time and ink, but nothing to see.
_MOST_NUMBERED = 30


def name_axes(ax: Axes, names: Sequence[str]) -> None:
    ax.locator_params(axis="x", nbins=6)  # Leave room for long numbers, such as longitudes.
    for axis, name in zip((ax.xaxis, ax.yaxis), names, strict=False):
        axis.set_label_text(
            name if len(name) <= 60 else name[:59] + "…", parse_math=False, usetex=False
        )


def column_names(X: Any, names: Sequence[str] | None, count: int) -> list[str]:
    given = getattr(X, "columns", None) if names is None else names
    return [f"column {j + 1}" for j in range(count)] if given is None else list(map(str, given))


def is_latitude_first(names: list[str]) -> bool:
    """Then the axes are exchanged, so that north is up."""
    return len(names) == 2 and named_degrees(names) == [0, 1]


def sample(labels: Array, count: int = _MOST_POINTS) -> Array:
    """Rows to draw, in random order: in proportion, but with some of every small cluster."""
    return np.random.default_rng(0).permutation(by_priority(labels)[:count])


def by_priority(labels: Array) -> Array:
    """All rows in random order, but with the first thirty of every cluster before the others."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    ranks = ranks_in_groups(labels[shuffled] + 1)
    return shuffled[np.argsort(ranks.clip(max=30).astype(np.int8), kind="stable")]


def clusters(
    X: ArrayLike,
    labels: ArrayLike,
    centers: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw rows in their clusters' colours, and the modes.

    One column is drawn as histograms. More than two are projected on their principal axes or, if
    the clusters would overlap there, drawn as a layout of their neighbour graph, in which only
    nearness means something. Rows count as directions if the centres are unit vectors. Of many
    rows a sample is drawn, which shows every small cluster.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    labels : array-like of shape (n_samples,)
        -1 is drawn grey.
    centers : array-like of shape (n_clusters, n_features), optional
        Without them, each cluster's number stands on its rows.
    names : sequence of str, optional
        The columns' names; by default a data frame's own.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from modeseek import MeanShift, plot
    >>> X = [[0, 0], [0, 1], [8, 8], [9, 8]]
    >>> model = MeanShift(1.0).fit(X)
    >>> ax = plot.clusters(X, model.labels_, model.cluster_centers_)
    """
    rows = checks.table("X", X)
    labels, columns = checks.labels("labels", labels, len(rows)), rows.shape[1]
    ax = given_or_current(ax)
    modes = np.asarray([] if centers is None else centers, float).reshape(-1, columns)
    titles, shown = column_names(X, names, columns), sample(labels)
    if is_latitude_first(titles):
        rows, modes, titles = rows[:, ::-1], modes[:, ::-1], titles[::-1]
    if columns == 1:
        _histograms(ax, rows[:, 0], labels)
        titles, modes = [*titles, "rows"], np.column_stack([modes, np.zeros(len(modes))])
    else:
        points = checks.finite("X", rows[shown])
        if columns > 2:
            points, modes, titles = in_the_plane(points, labels[shown], modes)
        draw_rows(ax, points, labels[shown])
        if centers is None:
            draw_numbers(ax, middles(points, labels[shown], labels.max() + 1), (0, 0))
    draw_centers(ax, modes, clipped=columns > 1)
    name_axes(ax, titles)
    return ax


def draw_rows(ax: Axes, points: Array, labels: Array) -> None:
    size = float(np.clip(20_000 / len(points), 2, 25))
    ax.scatter(points[:, 0], points[:, 1], s=size, c=colours(labels), linewidths=0, rasterized=True)


def draw_centers(ax: Axes, centers: Array, clipped: bool = True) -> None:
    few = len(centers) <= _MOST_NUMBERED
    ax.scatter(
        centers[:300, 0],
        centers[:300, 1],
        s=60 if few else 16,
        c="k",
        marker="X",
        edgecolors="w",
        linewidths=0.6,
        clip_on=clipped,
    )
    draw_numbers(ax, centers if len(centers) <= 100 else centers[:0], (7, 7))


def draw_numbers(ax: Axes, places: Array, offset: tuple[int, int]) -> None:
    """Of the first clusters. The offset is in points."""
    for number, place in enumerate(places[:_MOST_NUMBERED]):
        text = ax.annotate(str(number), tuple(place), offset, textcoords="offset points", size=9)
        text.set(ha="center", va="center")
        text.set_path_effects([patheffects.withStroke(linewidth=2, foreground="w")])


def _histograms(ax: Axes, values: Array, labels: Array) -> None:
    edges = np.histogram_bin_edges(values, int(np.clip(2 * len(values) ** 0.5, 10, 200)))
    bins = np.clip(np.searchsorted(edges, values, side="right") - 1, 0, len(edges) - 2)
    span = labels.max() + 2
    pairs, counts = np.unique(bins * span + labels + 1, return_counts=True)
    largest = np.sort(np.argsort(-counts)[:2000])
    (bins, labels), counts = np.divmod(pairs[largest], span), counts[largest]
    below = np.cumsum(counts) - counts
    below -= below[np.searchsorted(bins, bins)]
    ax.bar(
        edges[bins], counts, np.diff(edges)[bins], below, align="edge", color=colours(labels - 1)
    )


def sweep(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the number of clusters against the bandwidth, over the stability of each partition.

    Parameters
    ----------
    result : what :func:`modeseek.bandwidth_sweep` returns
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from modeseek import bandwidth_sweep, plot
    >>> ax = plot.sweep(bandwidth_sweep([[0], [0.1], [0.2], [8], [8.1], [8.2]]))
    """
    ax, several = given_or_current(ax), np.ndim(result.best) > 0
    widths = result.bandwidths[:, 0] if several else result.bandwidths
    best = result.best[0] if several else result.best
    shades = 0.9 * result.stability / max(result.stability.max(), 1)
    ax.fill_between(
        widths,
        shades,
        step="mid",
        alpha=0.2,
        lw=0,
        transform=ax.get_xaxis_transform(),
        label="stability",
    )
    ax.plot(widths, result.n_clusters, "o-", ms=4, label="clusters")
    ax.axvline(best, color="k", ls="--", lw=1, label=f"chosen: {best:.4g}")
    ax.set(xscale="log", yscale="log", ylabel="clusters")
    ax.set_xlabel("bandwidth of the first column" if several else "bandwidth")
    for axis, values in (ax.xaxis, widths), (ax.yaxis, result.n_clusters):
        axis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5) if values.max() < 300 * values.min() else (1,))
        )
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
    ax.legend(loc="upper right")
    return ax
