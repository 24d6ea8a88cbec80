"""An exploration in a notebook: a still picture, and a table of its clusters."""

import base64
import io

import jinja2
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from .._core.findings import Severity
from ..plot._axes import colours, new_figure, save
from ..plot._map import draw_map
from ..plot._projection import middles
from ..plot._tables import draw_numbers, draw_rows, name_axes, sample
from .formats.vector_files import is_on_earth
from .layout import in_degrees, picture_of
from .model import Account, Model
from .result import Result

_MOST_LISTED = 30
# The classes keep MathJax from reading amounts in dollars as formulas.
_TEMPLATE = """<div class="tex2jax_ignore mathjax_ignore">
<p><b>{{ headline }}</b></p>
{% for caution in cautions %}<p>⚠ {{ caution }}</p>{% endfor %}
<img alt="The rows in their clusters' colours" width="640" src="data:image/png;base64,{{ png }}">
<table><tr>{% for title in ("Cluster", "Name", "Size", "Description") %}
<th style="text-align: left">{{ title }}</th>{% endfor %}</tr>
{% for row in rows %}<tr>
<td style="text-align: left">
<span style="color: {{ colour(row.cluster) }}">■</span>&nbsp;{{ row.cluster }}</td>
<td style="text-align: left">{{ row.name }}</td><td>{{ "{:,.10g}".format(row.size) }}</td>
<td style="text-align: left">{{ row.description or "" }}</td></tr>
{% endfor %}</table>
{% if n_more > 0 %}<p>And {{ n_more }} more, in <code>clusters</code>.</p>{% endif %}
<details><summary>What was done</summary>
<ul>{% for note in notes %}<li>{{ note }}</li>{% endfor %}</ul></details></div>"""


def as_html(model: Model, result: Result | None, account: Account) -> str:
    figure, image = new_figure(7, 4.5), io.BytesIO()
    _draw(figure, model, result)
    save(figure, image, "png")
    findings, clusters = result.findings if result else [], account.clusters
    cautions = [own.text() for own in findings if own.severity != Severity.NOTE]
    rows = clusters.slice(0, _MOST_LISTED).to_pylist()
    return jinja2.Template(_TEMPLATE, autoescape=True).render(
        headline=account.notes[0],
        cautions=cautions,
        png=base64.b64encode(image.getvalue()).decode(),
        rows=[row | {"name": account.names[row["cluster"]]} for row in rows],
        colour=lambda cluster: to_hex(colours(np.array([cluster]))[0]),
        n_more=len(clusters) - len(rows),
        notes=[note for note in account.notes[1:] if note not in cautions],
    )


def _draw(figure: Figure, model: Model, result: Result | None) -> None:
    predictor = model.found.predictor
    if result and (places := result.given.places) and is_on_earth(places.crs):
        rows, centers = (in_degrees(own, places) for own in (result.given.values, model.centers))
        return draw_map(figure, rows, model.found.labels, centers, "")
    labels = model.found.labels if result else predictor.level().leaf_labels[predictor.point_leaves]
    shown, ax = sample(labels), figure.add_subplot()
    picture = picture_of(result, shown) if result else None
    points = picture.places if picture else predictor.embed(0)[shown]
    draw_rows(ax, points, labels[shown])
    draw_numbers(ax, middles(points, labels[shown], len(model.found.sizes)), (0, 0))
    if picture and picture.has_axes:
        name_axes(ax, picture.axis_names)
        return ax.set_aspect("equal" if picture.kind == "plan" else "auto")
    return ax.set_axis_off()
