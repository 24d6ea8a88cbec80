"""A row of plain figures for each cluster."""

import warnings

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from .._io import columns
from .._io.frames import as_table
from .._io.table import distinct_names
from .._support import checks
from .._support.wording import no_formula
from .._types import Array
from .traits import Category, as_category, sampled_rows, traits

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
    given = as_table(table)
    labels = checks.labels("labels", labels, len(given))
    numeric = columns.numeric(given) if len(given) else []
    names = [given.names[j] for j in numeric]
    values = np.array(columns.values(given, numeric)).reshape(len(numeric), len(given)).T
    values = np.where(np.isfinite(values), values, np.nan)
    others = (j for j in range(len(given.names)) if j not in numeric)
    categories = [found for j in others if (found := as_category(given.names[j], given.columns[j]))]

    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    clusters, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    members = np.split(order, starts[1:]) if len(clusters) else []
    result = [("cluster", clusters), ("size", sizes), ("share", sizes / max(len(labels), 1))]
    quantiles = np.empty((len(clusters), len(_QUANTILES), len(names)))
    with warnings.catch_warnings(action="ignore"):  # A cluster may lack all values of a column.
        for cluster, rows in enumerate(members if names else []):
            quantile = np.nanquantile if np.isnan(own := values[rows]).any() else np.quantile
            quantiles[cluster] = quantile(own, list(_QUANTILES.values()), axis=0)
    for j, name in enumerate(names):
        result += [
            (f"{no_formula(name)}_{key}", quantiles[:, q, j]) for q, key in enumerate(_QUANTILES)
        ]
    result += [(f"{no_formula(c.name)}_commonest", _commonest(c, members)) for c in categories]

    # Every cluster has some rows in the sample, which are weighted to stand for all of its own.
    sample = np.union1d(sampled_rows(*values.shape), [row for rows in members for row in rows[:20]])
    sample = sample.astype(np.intp)
    kinds = np.unique(labels, return_inverse=True)[1]
    weights = (
        np.bincount(kinds)
        / np.maximum(np.bincount(kinds[sample], None, kinds.max(initial=-1) + 1), 1)
    )[kinds[sample]]
    in_sample = [category._replace(codes=category.codes[sample]) for category in categories]
    words = (
        traits(names, values[sample], in_sample, labels[sample], clusters, weights)
        if members
        else []
    )
    result.append(("description", pa.array(map("; ".join, words), pa.string())))
    arrays = [pa.array(column, from_pandas=True) for _, column in result]
    return pa.Table.from_arrays(arrays, distinct_names([name for name, _ in result]))


def _commonest(category: Category, members: list[Array]) -> pa.Array:
    is_known = np.array(list(map(bool, category.values)))
    counts = (np.bincount(category.codes[rows], None, len(is_known)) * is_known for rows in members)
    found = (category.values[own.argmax()] if own.any() else None for own in counts)
    return pa.array(found, pa.string())
