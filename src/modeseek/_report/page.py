"""The one page, for reports and maps: a single HTML file that works offline."""

import json
import re
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2
import numpy as np
from bokeh.embed import json_item
from bokeh.resources import Resources

from .._types import Array
from ..plot._axes import colours
from .content import HeldRows, PageLevel
from .figure import empty_figure
from .tiles import Tiles

_MOST_BYTES = 9_500_000
_LEAST_FOR_ROWS = 1_000_000  # bytes
_MOST_MARKED = 10_000  # clusters of a level that have a name, and on a map a circle
_SCRIPTS = "graticule.js", "picture.js", "rows.js", "cards.js", "main.js"


def page(
    rows: HeldRows,
    levels: list[PageLevel],
    current: int,
    *,
    headline: str,
    cautions: Sequence[str] = (),
    notes: Sequence[str] = (),
    tiles: Tiles | None = None,
    **wording: Any,
) -> str:
    """``current`` is the place of the level that it opens at. ``wording`` goes to the template."""
    picture = rows.picture
    tiles = (tiles or Tiles.default()) if picture.kind == "map" else None
    # On a map, to a tenth of a metre; elsewhere, to a hundred-thousandth of the extent.
    span = np.ptp(picture.places, axis=0).clip(1e-300, 1e300)
    digits = (1, 1) if tiles else np.ceil(5 - np.log10(span)).astype(int).tolist()

    def rounded(places: Array | None) -> list[list[float]] | None:
        if places is None:
            return None
        return [
            [round(x, n) for x in own] for own, n in zip(places.T.tolist(), digits, strict=True)
        ]

    shades = np.round(255 * colours(np.arange(max(len(own.names) for own in levels))))
    palette = (shades @ [1 << 16, 1 << 8, 1]).astype(int).tolist()[:_MOST_MARKED]
    settings = {
        "figure": json_item(empty_figure(picture, tiles)),
        "kind": picture.kind,
        "mainView": rounded(picture.main_view),
        "palette": palette,
        "current": current,
        "levels": [
            {
                "leafLabels": level.leaf_labels.tolist(),
                "names": level.names[:_MOST_MARKED],
                "sizes": level.sizes[:_MOST_MARKED].tolist(),
                "centers": None if level.centers is None else rounded(level.centers[:_MOST_MARKED]),
                "outlines": {c: rounded(ring) for c, ring in (level.outlines or {}).items()},
            }
            for level in levels
        ],
    }
    values = wording | {
        "headline": headline,
        "cautions": cautions,
        "notes": notes,
        "levels": levels,
        "current": current,
        "rows": rows,
        "tiles": tiles,
        "colour": lambda cluster: f"#{palette[cluster % len(palette)]:06x}",
        "settings": _as_json(settings),
        "style": _static("page.css"),
        "bokeh": Resources("inline", components=["bokeh"]).render_js(),
        "script": "\n".join(re.sub(r"(?m)^import .*\n", "", _static(name)) for name in _SCRIPTS),
    }
    template = jinja2.Template(_static("page.html"), autoescape=True, trim_blocks=True)

    def held(count: int) -> str:
        return _as_json(
            {
                "places": rounded(picture.places[:count]),
                "leaves": rows.leaves[:count].tolist(),
                "numbers": rows.numbers[:count].tolist(),
                "columns": [(name, cells[:count]) for name, cells in rows.columns],
                "nTexts": rows.n_texts,
                "nLeftOut": rows.n_left_out,
            }
        )

    room = max(_MOST_BYTES - len(template.render(values, n_held=0).encode()), _LEAST_FOR_ROWS)
    count = len(rows.leaves)
    while (size := len((data := held(count)).encode())) > room:
        count = int(0.98 * count * room / size)
    return template.render(values, held=data, n_held=count)


def _static(name: str) -> str:
    return resources.files(__package__).joinpath("static", name).read_text("utf-8")


def _as_json(value: object) -> str:
    """For a script element, which no text of the user's may close."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
