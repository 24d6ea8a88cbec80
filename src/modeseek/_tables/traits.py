"""What sets a cluster apart from the other rows, in words."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._io import numbers
from .._io.cell_types import as_text, plain
from .._io.table import Column
from .._support.wording import no_formula, shortened
from .._types import Array

_SAMPLE = 1 << 21  # cells, from which the averages are taken
_MOST_TRAITS = 3
_NOTABLE = 0.3  # standard deviations between a cluster's mean and the other rows'
_MOST_CATEGORIES = 100
_TYPICAL = 0.6  # the share of a cluster that must have a category, to be described by it
_ENRICHED = 0.25  # and by how much that must exceed the other rows' share


class Category(NamedTuple):
    name: str
    values: list[str]  # "" is a missing one
    codes: Array  # each row's place among the values


def as_category(name: str, column: Column) -> Category | None:
    """A column of text or of truth values that has few of them."""
    column = plain(column)
    if not numbers.is_text(column) and column.type != pa.bool_():
        return None
    cells = pc.fill_null(as_text(column), "")
    values = pc.unique(cells)
    if len(values) > min(_MOST_CATEGORIES, max(len(cells) // 3, min(len(cells) - 1, 10))):
        return None
    return Category(name, values.to_pylist(), pc.index_in(cells, values).to_numpy())


def sampled_rows(n_rows: int, n_columns: int) -> Array:
    size = min(100_000, max(2_000, _SAMPLE // max(n_columns, 1)))
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def traits(
    names: list[str],
    values: Array,
    categories: list[Category],
    labels: Array,
    clusters: Iterable[int],
    weights: Array | None = None,
) -> list[list[str]]:
    """For each of these clusters, the columns in which it differs most from the other rows.

    ``values`` has a column for each name, with NaN for what is missing.
    """
    weights = np.ones(len(labels)) if weights is None else weights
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
    counted = np.isfinite(values) & (weights > 0)
    own, rest = (
        _median(values[rows & counted], weights[rows & counted]) for rows in (is_member, ~is_member)
    )
    if own == rest:
        return ""
    scale, side = 5 * min(deviation, abs(own - rest)), "above" if own > rest else "below"
    return f"{name} {shortened(own, scale)} ({side} the rest's {shortened(rest, scale)})"


def _median(values: Array, weights: Array) -> float:
    if np.ptp(weights) == 0:
        return float(np.median(values))
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _enriched(categories: list[Category], is_member: Array, weights: Array) -> list[str]:
    found = []
    for name, values, codes in categories:
        own = np.bincount(codes[is_member], weights[is_member], len(values))
        rest = np.bincount(codes, weights, len(values)) - own
        top = own.argmax()
        share, elsewhere = own[top] / own.sum(), rest[top] / rest.sum()
        if share >= _TYPICAL and share - elsewhere >= _ENRICHED and values[top]:
            found.append(
                (elsewhere - share, f"{no_formula(name)} {values[top][:30]} in {share:.0%}")
            )
    return [trait for _, trait in sorted(found)[:2]]
