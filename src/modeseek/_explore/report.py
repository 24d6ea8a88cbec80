"""The report: one HTML page, with a picture of the rows and a card for each cluster."""

from collections.abc import Callable
from importlib import resources
from typing import NamedTuple

import jinja2
import numpy as np
import pyarrow as pa
from bokeh.embed import components
from bokeh.resources import Resources
from matplotlib.colors import to_hex

from .._estimators.adaptive import AdaptiveMeanShift
from .._io import numbers
from .._io.cell_types import as_text, plain
from .._io.table import Table
from .._support.arrays import lengths
from .._support.wording import shortened
from .._types import Array
from ..plot._axes import colours
from ..plot._tables import sample
from ..plot._web_rows import rows_figure
from . import trust
from .preparation import Prepared
from .roles import CATEGORY, DATE, MEASUREMENT, Roles

_MOST_ROWS, _MOST_CARDS = 15_000, 200  # So the page stays well under 10 MB.
_MOST_COLUMNS, _TYPICAL_ROWS = 8, 3
_TELLING = CATEGORY, MEASUREMENT, DATE  # Columns of other kinds could identify a person.
_TRUST = [(0.85, "solid"), (0.6, "fair"), (0.0, "shaky")]  # Hennig's rules of thumb


class _Card(NamedTuple):
    cluster: int
    colour: str
    size: int
    share: float
    traits: list[str]
    recovery: float
    verdict: str
    typical: list[str]


def page(
    table: Table,
    roles: Roles,
    prepared: Prepared,
    model: AdaptiveMeanShift,
    clusters: pa.Table,
    notes: list[str],
    reworded: Callable[[str], str],
) -> str:
    table_rows, labels = np.flatnonzero(prepared.kept), model.labels_
    shown = sample(labels, _MOST_ROWS)[: 4 * _MOST_ROWS // 3]
    is_plane = prepared.rows.shape[1] == 2 and not roles.vector
    places = prepared.rows if is_plane else model.embed()
    texts = _row_texts(table, roles, table_rows[shown], "\n", most=240)
    hovers = [f"cluster {label}, {text}" for label, text in zip(labels[shown], texts, strict=True)]
    script, picture = components(
        rows_figure(places[shown], labels[shown], hovers, bool(roles.coordinates))
    )

    has_clusters = len(clusters) > 1
    recovery = trust.recovery(model, prepared.rows) if has_clusters else np.ones(1)
    cards = [
        _Card(
            row["cluster"],
            to_hex(colours(np.array([row["cluster"]]))[0]),
            row["size"],
            row["share"],
            _traits(row, table, roles),
            recovery[row["cluster"]],
            next(word for least, word in _TRUST if recovery[row["cluster"]] >= least),
            _row_texts(
                table, roles, table_rows[_typical(model, prepared.rows, row["cluster"])], " · ", 500
            ),
        )
        for row in clusters.slice(0, _MOST_CARDS).to_pylist()
    ]
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True).render(
        bokeh=Resources("inline", components=["bokeh"]).render_js(),
        script=script,
        picture=picture,
        headline=notes[0],
        notes=notes[1:],
        is_layout=not is_plane,
        n_shown=len(shown),
        n_rows=len(labels),
        cards=cards,
        n_clusters=len(clusters),
        refits=(trust.N_REFITS, trust.subsample_size(len(labels))),
        levels=[(n, np.bincount(model.cut(n))[:10].tolist()) for n in model.levels_.tolist()],
        level_option=reworded("`n_clusters`"),
    )


def _traits(row: dict, table: Table, roles: Roles) -> list[str]:
    """Places are better told by their middle than by how they differ."""
    traits = list(filter(None, row["description"].split("; ")))
    if not roles.coordinates:
        return traits
    names = [table.names[j] for j in roles.coordinates]
    middle = ", ".join(f"{row[f'{name}_median']:.5f}" for name in names)
    return [f"around {middle}", *(trait for trait in traits if trait.split(" ")[0] not in names)]


def _typical(model: AdaptiveMeanShift, rows: Array, cluster: int) -> Array:
    """The exemplar, and the cluster's rows nearest to it."""
    members = np.flatnonzero(model.labels_ == cluster)
    offsets = (rows[members] - rows[model.exemplars_[cluster]]) / model.scale_
    return members[np.argsort(lengths(offsets), kind="stable")[:_TYPICAL_ROWS]]


def _row_texts(table: Table, roles: Roles, rows: Array, between: str, most: int) -> list[str]:
    """Each row's number and its main cells, in at most so many characters."""
    telling = (j for kind in _TELLING for j, own in sorted(roles.set_aside.items()) if own == kind)
    allowed = dict.fromkeys([*roles.shown, *sorted(roles.clustered), *telling])
    chosen = [j for j in allowed if j not in roles.vector][: max(_MOST_COLUMNS, len(roles.shown))]
    cells = []
    for j in chosen:
        column = plain(table.columns[j]).take(rows)
        values = as_text(column).to_pylist()
        if j in roles.measurements and (read := numbers.plain_numbers(as_text(column))) is not None:
            values = [
                v if len(v or "") < 9 else shortened(x, abs(x) / 100)
                for v, x in zip(values, read, strict=True)
            ]
        cells.append([f"{table.names[j][:30]}: {value or '–'}" for value in values])
    lines = zip((f"row {row + 1:,}" for row in rows), *cells, strict=True)
    return [
        text if len(text) <= most else text[: most - 1] + "…" for text in map(between.join, lines)
    ]
