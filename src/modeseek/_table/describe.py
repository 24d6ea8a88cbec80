"""A row of plain figures for each cluster."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from .._support import checks
from .._support.threads import chunks
from .._support.wording import no_formula, shortened
from .._types import Array
from .formats.frames import as_table
from .formats.table import distinct_names
from .kinds import Category, TypedTable, type_columns
from .outcomes import Outcome
from .prepare import Preparation
from .quantiles import column_quantiles, quantiles

_MOST_TRAITS = 3
_NOTABLE = 0.3  # standard deviations between a cluster's mean and the other rows'
_TYPICAL = 0.6  # the share of a cluster that must have a category, to be described by it
_ENRICHED = 0.25  # and by how much that must exceed the other rows' share
_SAMPLE = 1 << 21  # cells, from which the traits are found
_QUANTILES = {"median": 0.5, "q25": 0.25, "q75": 0.75}


def describe_clusters(table: object, labels: ArrayLike) -> pa.Table:
    """What each cluster looks like in a table's own columns.

    Parameters
    ----------
    table : array-like, or a pandas, Polars or Arrow table
        It may hold columns that were not clustered, and missing values. An array's columns are
        called ``column1``, ``column2`` and so on.
    labels : array-like of shape (n_samples,)
        Whole numbers. Rows with -1 are in no cluster, and count only among the other rows.

    Returns
    -------
    pyarrow.Table
        A row for each cluster: ``cluster``, ``size``, and ``share`` of all rows; ``NAME_median``,
        ``NAME_q25`` and ``NAME_q75`` for each column of numbers; ``NAME_commonest`` for each column
        of categories; and ``description``, which says what sets the cluster apart.

    Examples
    --------
    >>> from modeseek import describe_clusters
    >>> clusters = describe_clusters({"price": [1, 2, 9, 50, 70]}, [0, 0, 0, 1, 1])
    >>> clusters["price_median"].to_pylist()
    [2.0, 60.0]
    >>> clusters["description"][1].as_py()
    "price 60 (above the rest's 2)"
    """
    typed = type_columns(as_table(table))
    labels = checks.labels("labels", labels, len(typed.table))
    return cluster_table(typed, range(len(typed.columns)), labels, np.ones(len(labels), int))


def cluster_table(
    typed: TypedTable,
    columns: Iterable[int],
    labels: Array,
    weights: Array,
    outcomes: Sequence[int] = (),
) -> pa.Table:
    """Here and below, ``labels`` and ``weights`` are those of all the table's rows."""
    numeric, categories = _describable(typed, [*(columns := list(columns)), *outcomes])
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    clusters, starts = np.unique(labels[order], return_index=True)
    members = np.split(order, starts[1:]) if len(clusters) else []
    sizes = np.array([weights[rows].sum() for rows in members], weights.dtype)
    result = [("cluster", clusters), ("size", sizes), ("share", sizes / (weights.sum() or 1))]
    for block in chunks(len(numeric), 1 + _SAMPLE // max(len(labels), 1)):
        values = np.column_stack([column for _, column in numeric[block]])
        found = [
            column_quantiles(values[own], weights[own], [*_QUANTILES.values()]) for own in members
        ]
        by_column = np.reshape(found, (len(members), len(_QUANTILES), values.shape[1])).T
        for (name, _), own in zip(numeric[block], by_column, strict=True):
            result += zip((f"{no_formula(name)}_{key}" for key in _QUANTILES), own, strict=True)
    result += [(f"{no_formula(c.name)}_commonest", _commonest(c, members)) for c in categories]
    for outcome in (Outcome.of(typed.columns[j]) for j in outcomes):
        if outcome.is_rate:
            rates = [outcome.figure(own, weights) for own in members]
            result.append((f"{outcome.name}_rate", np.array(rates)))
    words = descriptions(typed, columns, labels, weights, clusters, outcomes)
    result.append(("description", pa.array(map("; ".join, words), pa.string())))
    arrays = [pa.array(column, from_pandas=True) for _, column in result]
    return pa.Table.from_arrays(arrays, distinct_names([name for name, _ in result]))


def descriptions(
    typed: TypedTable,
    columns: Iterable[int],
    labels: Array,
    weights: Array,
    clusters: Array,
    outcomes: Sequence[int] = (),
) -> list[list[str]]:
    """What sets each of these clusters apart. A large table is sampled, each cluster included."""
    if not len(clusters):
        return []
    numeric, categories = _describable(typed, columns)
    n_rows = np.clip(_SAMPLE // max(len(numeric), 1), 2_000, 100_000)
    chances = np.maximum(n_rows / len(labels), 20 / np.bincount(labels + 1).clip(1)).clip(max=1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chances[labels + 1])
    traits = _traits(
        [name for name, _ in numeric],
        np.reshape([values[rows] for _, values in numeric], (-1, len(rows))).T,
        [category._replace(codes=category.codes[rows]) for category in categories],
        labels[rows],
        clusters,
        weights[rows] / chances[labels[rows] + 1],
    )
    for j in outcomes:
        texts = Outcome.of(typed.columns[j]).texts(labels, weights, clusters)
        for own, text in zip(traits, texts, strict=True):
            own += filter(None, [text])
    return traits


def telling_columns(preparation: Preparation, rows: Array, labels: Array) -> list[str]:
    """The few columns whose variance the clusters explain best."""
    if preparation.divisors is None or len(preparation.all_names) < 3 or labels.max() < 1:
        return []
    some = np.flatnonzero(labels >= 0)[:: 1 + rows.size // _SAMPLE]
    centred, own = rows[some] - rows[some].mean(axis=0), labels[some]
    sums = np.zeros((own.max() + 1, rows.shape[1]))
    np.add.at(sums, own, centred)
    between = (np.square(sums) / np.bincount(own).clip(1)[:, None]).sum(axis=0)
    totals = np.bincount(preparation.owners, np.square(centred).sum(axis=0))
    shares = np.bincount(preparation.owners, between) / totals.clip(1e-300)
    best = np.argsort(-shares.round(6), kind="stable")[:5]
    return [preparation.all_names[j] for j in best if shares[j] >= shares.max() / 2]


def _describable(
    typed: TypedTable, columns: Iterable[int]
) -> tuple[list[tuple[str, Array]], list[Category]]:
    chosen = [typed.columns[j] for j in columns]
    numeric = [(c.name, c.numbers.values) for c in chosen if c.numbers and not c.numbers.problem]
    return numeric, [column.category for column in chosen if column.category]


def _commonest(category: Category, members: list[Array]) -> pa.Array:
    is_known = np.array(list(map(bool, category.values)))
    counts = (np.bincount(category.codes[rows], None, len(is_known)) * is_known for rows in members)
    found = (category.values[own.argmax()] if own.any() else None for own in counts)
    return pa.array(found, pa.string())


def _traits(
    names: list[str],
    values: Array,
    categories: list[Category],
    labels: Array,
    clusters: Iterable[int],
    weights: Array,
) -> list[list[str]]:
    """For each of these clusters, the columns in which it differs most from the other rows.

    ``values`` has a column for each name, with NaN for what is missing.
    """
    found: list[list[str]] = []
    with np.errstate(all="ignore"):
        known = np.isfinite(values)
        origin = values[known.argmax(axis=0), np.arange(len(names))]  # It keeps the digits.
        offsets = np.where(known, values - origin, 0)
        sums, totals = (np.einsum("n,nj->j", weights, cells) for cells in (offsets, known))
        squares = np.einsum("n,nj->j", weights, (offsets - sums / totals) ** 2 * known)
        deviations = np.sqrt(squares / totals)
        for cluster in clusters:
            is_member = labels == cluster
            own_weights = weights[is_member]
            if not 0 < own_weights.sum() < weights.sum() * (1 - 1e-12):
                found.append([])
                continue
            own_sums = np.einsum("n,nj->j", own_weights, offsets[is_member])
            own_totals = np.einsum("n,nj->j", own_weights, known[is_member])
            between = own_sums / own_totals - (sums - own_sums) / (totals - own_totals)
            gaps = np.nan_to_num(np.abs(between) / deviations, posinf=0)
            measured = [
                _compared(no_formula(names[j]), values[:, j], weights, is_member, deviations[j])
                for j in np.argsort(-gaps, kind="stable")[:_MOST_TRAITS]
                if gaps[j] >= min(_NOTABLE, gaps.max()) > 0
            ]
            found.append([*filter(None, measured), *_enriched(categories, is_member, weights)])
    return found


def _compared(name: str, values: Array, weights: Array, is_member: Array, deviation: float) -> str:
    """By the medians, as a mean misdescribes a skewed column."""
    own, rest = (
        quantiles(values[rows], weights[rows], [0.5])[0] for rows in (is_member, ~is_member)
    )
    if own == rest:
        return ""
    scale, side = 5 * min(deviation, abs(own - rest)), "above" if own > rest else "below"
    return f"{name} {shortened(own, scale)} ({side} the rest's {shortened(rest, scale)})"


def _enriched(categories: list[Category], is_member: Array, weights: Array) -> list[str]:
    found = []
    for name, values, codes, _ in categories:
        own = np.bincount(codes[is_member], weights[is_member], len(values))
        rest = np.bincount(codes, weights, len(values)) - own
        top = own.argmax()
        share, elsewhere = own[top] / own.sum(), rest[top] / rest.sum()
        if share >= _TYPICAL and share - elsewhere >= _ENRICHED and values[top]:
            found.append(
                (elsewhere - share, f"{no_formula(name)} {values[top][:30]} in {share:.0%}")
            )
    return [trait for _, trait in sorted(found)[:2]]
