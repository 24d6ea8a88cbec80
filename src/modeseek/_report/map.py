"""A zoomable map, as one page that uses the network only if the reader asks for base tiles."""

import numpy as np
from bokeh import embed, layouts, models, plotting, resources
from matplotlib import colors

from .._types import Array
from ..plot._axes import colours
from ..plot._map import main_view, unwrapped, western_edge
from ..plot._tables import sample

# OpenStreetMap's own server asks for a Referer, which a page opened from disk does not send.
TILES = "OpenTopoMap"
_MOST_ROWS = 150_000  # They take about 5 MB.
_MERCATOR_RADIUS = 6_378_137
_LARGEST_CIRCLE = 44  # pixels across
_SWITCH_TILES = """
const others = figure.renderers.filter((renderer) => renderer != tiles);
figure.renderers = cb_obj.visible ? [tiles, ...others] : others;
"""
_SHOW_PROFILE = """
const hit = [...source.selected.indices].sort((a, b) => a - b).slice(0, 5);
if (hit.length) panel.text = hit.map((i) => source.data.profile[i]).join("\\n");
"""


def mercator(places: Array) -> tuple[Array, Array]:
    latitude, longitude = np.radians(np.clip(places[:, 0], -85.05, 85.05)), np.radians(places[:, 1])
    return _MERCATOR_RADIUS * longitude, _MERCATOR_RADIUS * np.arcsinh(np.tan(latitude))


def packed_colours(labels: Array) -> Array:
    """As the integers 0xRRGGBBAA."""
    channels = np.round(255 * colours(labels)).astype(np.uint32)
    return (channels << np.array([24, 16, 8], np.uint32)).sum(axis=1, dtype=np.uint32) | 255


def add_tiles_on_request(figure: plotting.figure) -> None:
    """Loading them tells their server what area is viewed, so they wait for a click.

    The switch is an entry of the legend, which unlike a button needs none of Bokeh's widgets.
    """
    tiles = figure.add_tile(TILES, alpha=0.7)
    figure.renderers.remove(tiles)  # If it were only hidden, the page would never count as drawn.
    switch = figure.scatter([], [], marker="square", color="#7fae6a", visible=False)
    on_click = models.CustomJS(args={"figure": figure, "tiles": tiles}, code=_SWITCH_TILES)
    switch.js_on_change("visible", on_click)
    entry = models.LegendItem(label=f"Click for a base map, from {TILES}", renderers=[switch])
    legend = models.Legend(items=[entry], click_policy="hide", location="top_left", name="tiles")
    legend.update(inactive_fill_alpha=0, padding=3, margin=2, glyph_width=0)
    figure.add_layout(legend, "below")


def web_map(
    rows: Array,
    labels: Array,
    clusters: Array,
    centers: Array,
    sizes: Array,
    profiles: list[str],
    title: str,
    rings: dict[int, Array],
) -> str:
    """Places are latitudes and longitudes. ``clusters``, largest first, each get a circle."""
    west = western_edge(rows[:, 1])
    rows, centers = unwrapped(rows, west), unwrapped(centers, west)
    shown = sample(labels, _MOST_ROWS)[:_MOST_ROWS]
    if len(shown) < len(rows):
        title += f"; {len(shown):,} of the rows are drawn"
    (left, right), (bottom, top) = mercator(np.array(main_view(rows)))
    figure = plotting.figure(
        title=title,
        x_range=(left, right),
        y_range=(bottom, top),
        x_axis_type="mercator",
        y_axis_type="mercator",
        tools="pan,wheel_zoom,zoom_in,zoom_out,reset",
        active_scroll="wheel_zoom",
        sizing_mode="stretch_both",
        lod_threshold=20_000,
    )
    figure.toolbar.logo = None
    figure.grid.visible = False
    figure.select_one(models.WheelZoomTool).zoom_on_axis = False
    add_tiles_on_request(figure)

    if rings:
        # Each ring moves as a whole to the side of the date line that the rows are on.
        whole = (ring + unwrapped(ring[:1], west) - ring[:1] for ring in rings.values())
        xs, ys = zip(*map(mercator, whole), strict=True)
        shades = list(map(colors.to_hex, colours(np.array(list(rings)))))
        figure.patches(list(xs), list(ys), color=shades, fill_alpha=0.15, name="outlines")

    x, y = mercator(rows[shown])
    dots = models.ColumnDataSource({"x": x, "y": y, "colour": packed_colours(labels[shown])})
    figure.scatter("x", "y", source=dots, size=3, fill_color="colour", line_color=None)

    x, y = mercator(centers)
    circles = models.ColumnDataSource(
        {
            "x": x,
            "y": y,
            "colour": list(map(colors.to_hex, colours(clusters))),
            "diameter": np.maximum(6, _LARGEST_CIRCLE * np.sqrt(sizes / sizes.max(initial=1e-300))),
            "profile": profiles,
        }
    )
    drawn = figure.scatter(
        "x",
        "y",
        source=circles,
        size="diameter",
        fill_color="colour",
        fill_alpha=0.5,
        line_color="#222222",
        line_alpha=0.6,
        nonselection_fill_alpha=0.3,
    )
    figure.add_tools(models.TapTool(renderers=[drawn]))
    # PreText shows its text as it is, so nothing from the user's file is taken for markup.
    panel = models.PreText(
        text="Click a circle for its cluster's profile. Its area follows the cluster's size.",
        sizing_mode="stretch_width",
        height=120,
        styles={"overflow": "auto"},
    )
    show_profile = models.CustomJS(args={"source": circles, "panel": panel}, code=_SHOW_PROFILE)
    circles.selected.js_on_change("indices", show_profile)
    page = layouts.column(figure, panel, sizing_mode="stretch_both")
    return embed.file_html(page, resources.INLINE, "modeseek")
