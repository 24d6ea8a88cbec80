"""The tree of an adaptive fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from .._adaptive.model import AdaptiveModel
from .._types import Array
from ._axes import colours, given_or_current

_SMALLEST_BRANCH = 1 / 300  # of the rows; smaller ones within a cluster are not drawn
_SMALLEST_NUMBERED = 1 / 25


def hierarchy(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the tree of the modes, with the clusters in their colours.

    A branch has room for its rows, and joins another the higher, the weaker their links are. So a
    long stem is a distinct cluster. Parts that no neighbours link join at the top, dotted. Dashed
    lines mark ``levels_``.

    Parameters
    ----------
    model : AdaptiveMeanShift
        Fitted.
    ax : matplotlib.axes.Axes, optional

    Examples
    --------
    >>> from modeseek import AdaptiveMeanShift, plot
    >>> ax = plot.hierarchy(AdaptiveMeanShift().fit([[0], [0.1], [0.2], [8], [8.1], [8.2]]))
    """
    fitted = getattr(model, "_fitted", None)
    if not isinstance(fitted, AdaptiveModel):
        raise ValueError("model must be an AdaptiveMeanShift, and fitted")
    tree, ax = fitted.hierarchy, given_or_current(ax)
    sizes = tree.totals(fitted.modes.weights)
    rising = np.append(tree.heights[: tree.n_leaves], tree.rising_heights())
    finite = rising[np.isfinite(rising)]
    span = max(np.ptp(finite), 1)
    floor, top = finite.min() - 0.05 * span, finite.max() + 0.2 * span
    heights, peaks = np.minimum(rising, top), fitted.level().peaks
    labels = {node: label for label, node in enumerate(tree.level(fitted.n_clusters)[peaks])}

    # From the root down. Each entry is a node, its left edge, its cluster and its parent's height.
    pending, lines, line_labels, dotted = [(len(sizes) - 1, 0.0, -1, heights[-1])], [], [], []
    while pending:
        node, left, label, above = pending.pop()
        middle = left + sizes[node] / 2
        if node in labels:
            label = labels[node]
            ax.bar(
                middle,
                -0.04 * span,
                sizes[node],
                floor,
                color=colours(np.array([label])),
                ec="w",
                lw=0.5,
            )
            if sizes[node] >= _SMALLEST_NUMBERED * sizes[-1]:
                ax.text(middle, floor - 0.05 * span, str(label), ha="center", va="top", size=8)
        splits = node >= tree.n_leaves and (
            label < 0 or sizes[node] > 2 * _SMALLEST_BRANCH * sizes[-1]
        )
        lines.append([(middle, above), (middle, heights[node] if splits else floor)])
        line_labels.append(label)
        if splits:
            large, small = sorted(
                tree.children[node - tree.n_leaves], key=lambda child: -sizes[child]
            )
            pending += [
                (large, left, label, heights[node]),
                (small, left + sizes[large], label, heights[node]),
            ]
            across = [
                (left + sizes[large] / 2, heights[node]),
                (left + sizes[node] - sizes[small] / 2, heights[node]),
            ]
            if np.isinf(rising[node]):
                dotted.append(across)
            else:
                lines.append(across)
                line_labels.append(label)
    _mark_levels(ax, fitted.levels(), heights[tree.n_leaves - 1 :])
    shades = np.where(np.array(line_labels)[:, None] < 0, 0.35, colours(np.array(line_labels)))
    ax.add_collection(LineCollection(lines, colors=shades, linewidths=1))
    ax.add_collection(LineCollection(dotted, colors="0.6", linewidths=1, linestyles=":"))
    ax.set(
        xlim=(0, sizes[-1]),
        ylim=(floor - 0.11 * span, heights[-1] + 0.05 * span),
        xlabel="rows",
        ylabel="separation",
    )
    return ax


def _mark_levels(ax: Axes, levels: Array, heights: Array) -> None:
    """``heights`` has that of a leaf, and then those of the merges. Levels may share a line."""
    between = np.append((heights[:-1] + heights[1:]) / 2, heights[-1])[len(heights) - levels]
    for height in np.unique(between):
        ax.axhline(height, color="0.6", linewidth=0.7, linestyle="--", zorder=0)
        counts = ", ".join(map(str, levels[between == height]))
        ax.text(1.01, height, counts, transform=ax.get_yaxis_transform(), va="center", size=8)
