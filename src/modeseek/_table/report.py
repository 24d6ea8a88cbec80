"""What the report says of a table's clusters."""

from collections.abc import Callable

import numpy as np

from .._adaptive.embedding import placed_rows
from .._adaptive.params import AdaptiveParams
from .._core.dataset import Dataset
from .._core.findings import Finding
from .._report.figure import rows_figure
from .._report.page import Card, page
from .._support.arrays import lengths
from .._support.wording import shortened
from .._types import Array
from ..plot._tables import sample
from .formats.cell_types import as_text, plain
from .formats.table import Kind
from .methods import fit_of
from .model import Model
from .result import Result
from .roles import DESCRIBING
from .rows import Input

_MOST_ROWS, _MOST_CARDS = 15_000, 200  # So the page stays well under 10 MB.
_MOST_COLUMNS, _TYPICAL_ROWS = 8, 3
_N_REFITS, _REFIT_SHARE, _REFIT_ROWS = 5, 0.8, 10_000
_TELLING = *DESCRIBING, Kind.DATE  # Columns of other kinds could identify a person.


def report(result: Result, worded: Callable[[Finding], str]) -> str:
    given, found, extents = result.given, result.model.found, result.extents
    predictor, labels, on_earth = found.predictor, found.labels, given.roles.metric.is_geographic
    assert found.row_points is not None
    shown = sample(labels, _MOST_ROWS)[: 4 * _MOST_ROWS // 3]
    is_plane = given.rows.shape[1] == 2 and (on_earth or not given.roles.metric.is_spherical)
    places = given.rows if is_plane else placed_rows(predictor.embed(0), found.row_points)
    texts = _row_texts(given, shown, "\n", most=240)
    hovers = [f"cluster {label}, {text}" for label, text in zip(labels[shown], texts, strict=True)]

    clusters, n_clusters = extents.largest(_MOST_CARDS), len(found.sizes)
    recovery = _recovery(result.model, given) if n_clusters > 1 else np.ones(1)
    cards = []
    for cluster, traits in zip(clusters, result.traits(clusters), strict=True):
        if on_earth:
            traits.insert(0, "around {:.5f}, {:.5f}".format(*found.centers[cluster]))
        size, typical = extents.weights[cluster], _typical(result, cluster)
        rows = _row_texts(given, typical, " · ", most=500)
        cards.append(
            Card(cluster, size, size / extents.total_weight, traits, recovery[cluster], rows)
        )
    headline, *notes = map(worded, result.findings)
    return page(
        rows_figure(places[shown], labels[shown], hovers, on_earth),
        headline=headline,
        notes=notes,
        is_layout=not is_plane,
        n_shown=len(shown),
        n_rows=len(labels),
        cards=cards,
        n_clusters=n_clusters,
        refits=(_N_REFITS, _subsample_size(len(labels))),
        levels=[(n, predictor.level(n).sizes[:10].tolist()) for n in predictor.levels().tolist()],
        level_option=worded(Finding("`n_clusters`")),
    )


def _typical(result: Result, cluster: int) -> Array:
    """The exemplar, and the cluster's rows nearest to it."""
    found, rows = result.model.found, result.given.rows
    assert found.exemplars is not None
    members = np.flatnonzero(found.labels == cluster)
    offsets = rows[members] - rows[found.exemplars[cluster]]
    distances = lengths(offsets / found.predictor.space.scale(rows.shape[1]))
    return members[np.argsort(distances, kind="stable")[:_TYPICAL_ROWS]]


def _row_texts(given: Input, chosen: Array, between: str, most: int) -> list[str]:
    """Each row's number and its main cells, in at most so many characters."""
    typed, roles, rows = given.typed, given.roles, np.flatnonzero(given.kept)[chosen]
    telling = (j for kind in _TELLING for j in roles.carried if typed.columns[j].kind == kind)
    allowed = dict.fromkeys(
        [*roles.shown, *roles.outcomes, *sorted(roles.clustered + roles.unrelated), *telling]
    )
    columns = [j for j in allowed if typed.columns[j].kind != Kind.VECTOR]
    cells = []
    for j in columns[: max(_MOST_COLUMNS, len(roles.shown))]:
        column, values = typed.columns[j], as_text(plain(typed.table.columns[j]).take(rows))
        texts = [text or "–" for text in values.to_pylist()]
        if column.numbers and column.kind == Kind.MEASUREMENT and not roles.places:
            pairs = zip(texts, column.numbers.values[rows], strict=True)
            texts = [t if len(t) < 9 or x != x else shortened(x, abs(x) / 100) for t, x in pairs]
        cells.append([f"{column.name[:30]}: {text}" for text in texts])
    lines = zip((f"row {row + 1:,}" for row in rows), *cells, strict=True)
    return [
        text if len(text) <= most else text[: most - 1] + "…" for text in map(between.join, lines)
    ]


def _subsample_size(n_rows: int) -> int:
    return max(1, min(round(_REFIT_SHARE * n_rows), max(_REFIT_ROWS, n_rows // 10)))


def _recovery(model: Model, given: Input) -> Array:
    """Each cluster's mean Jaccard index with its best match in a partial refit (Hennig, 2007)."""
    rng, n_clusters = np.random.default_rng(0), len(model.found.sizes)
    sums, counts = np.zeros(n_clusters), np.zeros(n_clusters)
    rows, params = given.rows, AdaptiveParams.checked(**model.parameters)
    fit = fit_of(model.preparation)
    for _ in range(_N_REFITS):
        chosen = rng.permutation(len(rows))[: _subsample_size(len(rows))]
        data = Dataset(rows[chosen], None if given.weights is None else given.weights[chosen])
        first, again = model.found.labels[chosen], fit(data, params).labels
        pairs, shared = np.unique(np.column_stack([first, again]), axis=0, return_counts=True)
        sizes = np.bincount(first, minlength=n_clusters)
        jaccard = shared / (sizes[pairs[:, 0]] + np.bincount(again)[pairs[:, 1]] - shared)
        best = np.zeros(n_clusters)
        np.maximum.at(best, pairs[:, 0], jaccard)
        sums, counts = sums + best, counts + (sizes > 0)
    return sums / np.maximum(counts, 1)
