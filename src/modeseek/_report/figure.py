"""The page's Bokeh figure, empty. The page's script fills it, and finds its parts by name."""

from bokeh import models, plotting

from .content import Scene
from .tiles import Tiles


def empty_figure(picture: Scene, tiles: Tiles | None) -> plotting.figure:
    wheel = models.WheelZoomTool(modifiers="ctrl", zoom_on_axis=False, maintain_focus=False)
    figure = plotting.figure(
        name="figure",
        x_range=(0, 1),
        y_range=(0, 1),
        sizing_mode="stretch_both",
        tools=[models.PanTool(), wheel],
        active_scroll=wheel,
        toolbar_location=None,
        min_border=2,
        outline_line_color="#d9dee5",
        lod_threshold=10_000,
        lod_timeout=200,
    )
    figure.grid.visible = figure.axis.visible = picture.has_axes
    figure.axis.major_label_text_font_size = figure.axis.axis_label_text_font_size = "12px"
    for axis, name in zip((figure.xaxis, figure.yaxis), picture.axis_names, strict=False):
        axis.axis_label = models.PlainText(name)  # A plain string could be taken for TeX.
        axis.formatter = models.BasicTickFormatter(power_limit_high=8)
    if tiles:
        _make_a_map(figure, tiles)

    def source(name: str, *columns: str) -> models.ColumnDataSource:
        return models.ColumnDataSource({own: [] for own in ("x", "y", *columns)}, name=name)

    figure.patches("x", "y", source=source("outlines", "colour"), color="colour", fill_alpha=0.12)
    dots, circles = (source(name, "colour", "size") for name in ("dots", "circles"))
    figure.scatter("x", "y", source=dots, size="size", fill_color="colour", line_color=None)
    ring = {"line_color": "#222222", "line_alpha": 0.5, "fill_alpha": 0.35}
    figure.scatter("x", "y", source=circles, size="size", fill_color="colour", **ring)
    figure.text(
        "x",
        "y",
        "text",
        source=source("names", "text"),
        anchor="center",
        text_align="center",
        text_line_height=1,
        text_font={"value": "system-ui, sans-serif"},
        text_font_size="12px",
        text_color="#1d2430",
        background_fill_color="white",
        background_fill_alpha=0.78,
        padding=2,
        border_radius=3,
    )
    marked = {"fill_color": None, "line_color": "black", "line_width": 2}
    figure.scatter("x", "y", source=source("marked"), size=14, **marked)
    return figure


def _make_a_map(figure: plotting.figure, tiles: Tiles) -> None:
    """Bokeh's own degrees end at the date line, so the script sets the ticks, and the scale."""
    for axis, grid in (figure.xaxis, figure.xgrid), (figure.yaxis, figure.ygrid):
        axis.ticker = grid.ticker = models.FixedTicker(ticks=[])
    figure.yaxis.major_label_orientation = "vertical"  # Then the frame's width never changes.
    lengths = [step * 10**power for power in range(5) for step in (1, 2, 5)]
    units = models.Metric(base_unit="m", include=["m", "km"], ticks=lengths)
    metres = models.Range1d(0, 1, name="metres")
    figure.add_layout(
        models.ScaleBar(
            range=metres,
            unit="m",
            dimensional=units,
            location="bottom_left",
            margin=6,
            padding=4,
            bar_length=0.15,
            background_fill_color=None,
            border_line_color=None,
        )
    )
    # Loading tiles tells their server what area is viewed, so the script adds them on a click.
    source = models.WMTSTileSource(
        url=tiles.url, attribution=tiles.attribution, max_zoom=tiles.finest
    )
    layer = models.TileRenderer(tile_source=source, alpha=0.7, level="image", name="tiles")
    figure.js_on_event("reset", models.CustomJS(args={"kept_in_the_document": layer}, code=""))
