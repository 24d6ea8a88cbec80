"""The Axes to draw on."""

from matplotlib.axes import Axes


def given_or_current(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.gca()
    return ax
