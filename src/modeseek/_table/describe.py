"""A row of plain figures for each cluster."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from .._support import checks
from .._support.geo import named_degrees, on_one_side
from .._support.threads import chunks
from .._support.wording import no_formula
from .._types import Array
from .formats.frames import as_table
from .formats.table import distinct_names
from .kinds import Category, TypedTable, type_columns
from .outcomes import Outcome
from .prepare import Preparation
from .quantiles import column_quantiles
from .traits import Profiles

_SAMPLE = 1 << 21  # cells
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
    columns, weights = range(len(typed.columns)), np.ones(len(labels), int)
    profiles, clusters = Profiles(typed, columns, labels, weights), np.unique(labels[labels >= 0])
    traits = [[trait.text for trait in profiles.traits(cluster)] for cluster in clusters]
    words = descriptions(traits, [], labels, weights, clusters)
    return cluster_table(typed, columns, labels, weights, words)


def cluster_table(
    typed: TypedTable,
    columns: Iterable[int],
    labels: Array,
    weights: Array,
    words: dict[int, list[str]],
    outcomes: Sequence[int] = (),
) -> pa.Table:
    """Here and below, ``labels`` and ``weights`` are those of all the table's rows."""
    numeric, categories = _describable(typed, [*columns, *outcomes])
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    clusters, starts = np.unique(labels[order], return_index=True)
    members = np.split(order, starts[1:]) if len(clusters) else []
    sizes = np.array([weights[rows].sum() for rows in members], weights.dtype)
    result = [("cluster", clusters), ("size", sizes), ("share", sizes / (weights.sum() or 1))]
    if degrees := named_degrees([name for name, _ in numeric]):
        name, longitudes = numeric[degrees[1]]
        numeric[degrees[1]] = name, _around_their_median(longitudes, members)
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
    texts = ["; ".join(words[cluster]) for cluster in clusters]
    result.append(("description", pa.array(texts, pa.string())))
    arrays = [pa.array(column, from_pandas=True) for _, column in result]
    return pa.Table.from_arrays(arrays, distinct_names([name for name, _ in result]))


def _around_their_median(longitudes: Array, members: list[Array]) -> Array:
    """A cluster across the date line gets longitudes past ±180, to keep them in order."""
    if (np.abs(longitudes) > 360).any():
        return longitudes
    longitudes = longitudes.copy()
    for rows in (own[np.isfinite(longitudes[own])] for own in members):
        if len(rows) and np.ptp(longitudes[rows]) > 180:
            whole = on_one_side(longitudes[rows])
            longitudes[rows] = whole - 360 * np.round(np.median(whole) / 360)
    return longitudes


def descriptions(
    traits: Sequence[list[str]],
    outcomes: Sequence[Outcome],
    labels: Array,
    weights: Array,
    clusters: Array,
) -> dict[int, list[str]]:
    """For each of these clusters its traits, or that it has none, and then its outcomes."""
    is_alone = np.count_nonzero(np.bincount(labels + 1)[1:]) == 1
    otherwise = "all rows" if is_alone else "no column sets it apart"
    words = [own or [otherwise] for own in traits]
    for outcome in outcomes:
        texts = outcome.texts(labels, weights, clusters)
        words = [[*own, text] if text else own for own, text in zip(words, texts, strict=True)]
    return dict(zip(clusters.tolist(), words, strict=True))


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
