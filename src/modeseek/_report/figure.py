"""Rows in their clusters' colours, as a Bokeh figure that shows a row under the pointer."""

import numpy as np
from bokeh import embed, models, plotting, resources

from .._types import Array
from ..plot._map import main_view, unwrapped, western_edge
from ..plot._projection import middles
from .map import add_tiles_on_request, mercator, packed_colours

_MOST_NUMBERED = 30
_TOOLTIP = '<div style="white-space: pre-wrap; max-width: 280px">@text</div>'  # Bokeh escapes it.


def rows_figure(places: Array, labels: Array, texts: list[str], on_earth: bool) -> plotting.figure:
    """On the Earth, places are latitudes and longitudes."""
    figure = plotting.figure(
        height=480,
        sizing_mode="stretch_width",
        tools="pan,zoom_in,zoom_out,reset",
        toolbar_location="above",
        name="rows",
    )
    figure.toolbar.logo = None
    figure.grid.visible = figure.axis.visible = False
    if on_earth:
        places = unwrapped(places, western_edge(places[:, 1]))
        (left, right), (bottom, top) = mercator(np.array(main_view(places)))
        figure.x_range, figure.y_range = models.Range1d(left, right), models.Range1d(bottom, top)
        add_tiles_on_request(figure)
        places = np.column_stack(mercator(places))
    data = {"x": places[:, 0], "y": places[:, 1], "colour": packed_colours(labels), "text": texts}
    size = float(np.clip(200 / len(places) ** 0.5, 3, 8))
    dots = figure.scatter("x", "y", source=data, size=size, fill_color="colour", line_color=None)
    hover = models.HoverTool(renderers=[dots], tooltips=_TOOLTIP, limit=1, visible=False)
    figure.add_tools(hover, wheel := models.WheelZoomTool(modifiers="ctrl", visible=False))
    figure.toolbar.active_scroll = wheel
    x, y = middles(places, labels, min(labels.max() + 1, _MOST_NUMBERED)).T
    numbers = list(map(str, range(len(x))))
    figure.text(
        x,
        y,
        numbers,
        anchor="center",
        text_font_style="bold",
        text_font_size="14px",
        text_color="black",
    )
    return figure


def plain_page(places: Array, labels: Array, texts: list[str], title: str) -> str:
    """In true proportions, with x and y on the axes."""
    figure = rows_figure(places, labels, texts, on_earth=False)
    figure.update(title=title, match_aspect=True, height=700)
    figure.axis.visible = True
    return embed.file_html(figure, resources.INLINE, "modeseek")
