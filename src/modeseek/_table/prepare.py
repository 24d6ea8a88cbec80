"""From a table's columns to the rows that are clustered, in a way that new tables can follow."""

import warnings
from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._core.findings import Finding, Severity
from .._spatial.cell_index import fingerprints
from .._support import checks
from .._support.statistics import rounding_step
from .._support.wording import listed
from .._types import Array, State
from .formats.cell_types import as_text
from .formats.table import Column
from .kinds import Kind, TypedTable
from .roles import Roles
from .rows import (
    Input,
    Omissions,
    ends_in_totals,
    holds_text,
    place_values,
    read_values,
    refuse_gap,
)

_SKEWED = 1.0  # skewness
_COARSE = 0.05  # A step between a column's values is visible from this share of its spread on.
_MOST_UNLIKE = 20  # More columns are seldom in units of their own: they are pixels, or components.
_DONORS = 2000  # rows, from which gaps are filled
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Preparation:
    """The arrays have an entry for each measurement. Without them, values stay as they are."""

    metric: str
    names: list[str]  # of the vector, of the coordinates or of the measurements
    categories: list[tuple[str, list[str]]] = field(default_factory=list)  # with their values
    crs: str | None = None  # if coordinates are among the columns
    steps: Array | None = None  # Values are spread evenly over a step of this size; 0 for none.
    cofactors: Array | None = None  # They become arcsinh(value / cofactor); 0 for none.
    divisors: Array | None = None
    donors: Array | None = None  # prepared rows

    @classmethod
    def plain(cls, typed: TypedTable, roles: Roles, chosen: list[int]) -> Self:
        """For these of the clustered columns, as they are."""
        for j in chosen:
            if typed.columns[j].kind != Kind.VECTOR and typed.numbers(j) is None:
                others = [typed.columns[k].name for k in chosen if typed.columns[k].numbers]
                advice = f"`columns={others!r}`" if others else "others in `columns`"
                raise ValueError(f"{holds_text(typed, j)}; leave it out, and pass {advice}")
        places = roles.places
        crs = places.crs if places and set(places.columns[:2]) <= set(chosen) else None
        return cls(roles.metric.name, [typed.columns[j].name for j in chosen], crs=crs)

    @classmethod
    def of(cls, typed: TypedTable, roles: Roles, prepare: bool) -> Self:
        """With categories as flags and gaps filled; with ``prepare``, on like scales too."""
        table, clustered = typed.table, [typed.columns[j] for j in roles.clustered]
        if roles.metric.is_spherical or clustered[0].kind == Kind.VECTOR:
            return cls.plain(typed, roles, roles.clustered)
        found = [c.category for c in clustered if c.category and c.kind == Kind.CATEGORY]
        categories = [(c.name, sorted(filter(None, c.values))) for c in found]
        measured = roles.clustered[: len(clustered) - len(categories)]
        plan, values = cls.plain(typed, roles, measured), read_values(typed, measured)
        values = np.where(np.isfinite(values), values, np.nan)[: -ends_in_totals(values) or None]
        values = values[np.argsort(_row_keys(values), kind="stable")[:_SAMPLE]]
        known = [column[np.isfinite(column)] for column in values.T]
        cofactors = np.array([table.cofactors.get(j, 0.0) for j in measured]) * prepare
        steps, divisors = np.zeros(len(measured)), np.ones(len(measured))
        are_unlike = (
            prepare and len(measured) <= _MOST_UNLIKE and not (table.places or table.cofactors)
        )
        if are_unlike:
            cofactors, steps = np.array([_cofactor(column) for column in known]), _steps(known)
        plan = replace(plan, categories=categories, steps=steps, cofactors=cofactors)
        prepared = plan._transformed(values)
        if are_unlike or (prepare and (categories or table.cofactors)):
            with warnings.catch_warnings(action="ignore"):
                low, high = np.nanquantile(prepared, [0.01, 0.99], axis=0).reshape(2, -1)
                spreads = np.nanstd(np.clip(prepared, low, high), axis=0)
                spreads = np.where(spreads > 0, spreads, np.nanstd(prepared, axis=0))
            divisors = np.where(spreads > 0, spreads, 1)
            if stains := [i for i, j in enumerate(measured) if j in table.cofactors]:
                divisors[stains] = 1  # The transform has put them on one scale.
        fullest = np.argsort(np.isnan(prepared).sum(axis=1), kind="stable")[:_DONORS]
        return replace(plan, divisors=divisors, donors=(prepared / divisors)[fullest])

    def apply(self, typed: TypedTable, roles: Roles, missing: str) -> Input:
        """``missing`` is "error", "skip", or "fill", which skips what it cannot fill."""
        n_measured = len(roles.clustered) - len(self.categories)
        measured, cells = roles.clustered[:n_measured], typed.table.columns
        values, weights = read_values(typed, measured), read_values(typed, roles.weights)
        places = place_values(values, roles, self.crs)
        pairs = zip(roles.clustered[n_measured:], self.categories, strict=True)
        flags = [_one_hot(cells[j], seen) for j, (_, seen) in pairs]

        known, has_weight = np.isfinite(values), np.asarray(np.isfinite(weights).all(axis=1))
        if roles.metric.is_geographic and missing == "fill":
            known &= np.abs(values) <= (90, 360)
        elif roles.metric.is_spherical and not roles.metric.is_geographic and missing != "error":
            known &= values.any(axis=1, keepdims=True)  # A zero vector has no direction.
        fills = missing == "fill" and self.donors is not None
        is_usable = np.hstack([known, *flags]).any(axis=1) if fills else known.all(axis=1)
        kept = np.asarray(is_usable & has_weight)
        has_totals = not (places or roles.metric.is_spherical) and ends_in_totals(values)
        if missing == "error" and not kept[: len(kept) - has_totals].all():
            row = int(kept.argmin())
            refuse_gap(typed, measured + roles.weights, row, np.append(known[row], has_weight[row]))
        kept[-1] &= not has_totals
        if len(negative := np.flatnonzero(weights < 0)):
            name = typed.columns[roles.weights[0]].name
            raise ValueError(f"row {negative[0] + 1}, column {name!r}: a weight is negative")

        if not kept.all():
            values, known, weights = values[kept], known[kept], weights[kept]
        rows, n_filled = values, int(np.count_nonzero(~known.all(axis=1))) if fills else 0
        if self.divisors is not None:
            rows = self._filled(self._transformed(np.where(known, values, np.nan)) / self.divisors)
            values = np.where(known, values, self.restored(rows))
            values, rows = (np.hstack([a, *(f[kept] for f in flags)]) for a in (values, rows))
        counts = checks.weights(weights[:, 0], len(rows), True) if roles.weights else None
        names = self.column_names([typed.columns[j].name for j in measured], rows.shape[1])
        omitted = Omissions(n_filled, int(np.count_nonzero(~kept)) - has_totals, has_totals)
        return Input(typed, roles, self, kept, values, rows, counts, names, places, omitted)

    @property
    def all_names(self) -> list[str]:
        return self.names + [name for name, _ in self.categories]

    def column_names(self, names: list[str], n_columns: int) -> list[str]:
        flags = [f"{name}={value}" for name, values in self.categories for value in values]
        if len(names) + len(flags) < n_columns:
            return [f"{names[0]}[{i}]" for i in range(n_columns)]
        return names + flags

    def _transformed(self, values: Array) -> Array:
        assert self.steps is not None and self.cofactors is not None
        values, keys = values.copy(), _row_keys(values)
        for j in np.flatnonzero(self.steps):
            # The offset comes from the row's values, so a row is prepared alike in any table.
            mixed = fingerprints(np.column_stack([keys >> 11, np.full(len(keys), j)]).astype(float))
            values[:, j] += self.steps[j] * ((mixed >> 11) / 2.0**53 - 0.5)
        skewed = self.cofactors > 0
        values[:, skewed] = np.arcsinh(values[:, skewed] / self.cofactors[skewed])
        return values

    def _filled(self, rows: Array) -> Array:
        if (has_gap := np.isnan(rows).any(axis=1)).any():
            from sklearn import config_context
            from sklearn.impute import KNNImputer

            # A single donor keeps a row inside a cluster, where a mean could fall between two.
            imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(self.donors)
            with config_context(working_memory=64):
                rows[has_gap] = imputer.transform(rows[has_gap])
        return rows

    def restored(self, rows: Array) -> Array:
        """Prepared rows in the table's units."""
        if self.divisors is None or self.cofactors is None:
            return rows
        values, skewed = rows.astype(float), np.flatnonzero(self.cofactors)
        values[:, : len(self.divisors)] *= self.divisors
        values[:, skewed] = np.sinh(values[:, skewed]) * self.cofactors[skewed]
        return values

    @property
    def scales_columns(self) -> bool:
        return self.divisors is not None and bool((self.divisors != 1).any())

    def findings(self) -> list[Finding]:
        def named(values: Array | None) -> str:
            return listed([self.names[j] for j in np.flatnonzero([] if values is None else values)])

        notes = []
        if skewed := named(self.cofactors):
            notes.append(f"Skewed, and so put on a log-like scale (arcsinh): {skewed}.")
        if coarse := named(self.steps):
            notes.append(f"Smoothed, so that their rounding cuts no slices: {coarse}.")
        if self.scales_columns:
            notes.append("The measurements were brought to like spreads, so that all count alike.")
        found = list(map(Finding, notes[:-1]))
        advice = "`prepare=False` leaves the measurements as they are."
        found += [Finding(note, Severity.NOTE, "prepare", advice) for note in notes[-1:]]
        flags = "Each category counts as a flag, so its values may split clusters by themselves."
        return found + [Finding(flags)] * bool(self.categories)

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(**{own.name: state[own.name] for own in fields(cls) if own.name in state})


def _one_hot(cells: Column, values: list[str]) -> Array:
    """A value that was never seen is equally far from all that were."""
    codes = pc.index_in(as_text(cells).cast(pa.string()), pa.array(values, pa.string()))
    return pc.fill_null(codes, -1).to_numpy(zero_copy_only=False)[:, None] == np.arange(len(values))


def _row_keys(values: Array) -> Array:
    return fingerprints(np.column_stack([np.nan_to_num(values), np.zeros(len(values))]))


def _skewness(values: Array) -> float:
    offsets = (values - values.mean()) / max(values.std(), 1e-300)
    return float(np.mean(offsets**3))


def _cofactor(values: Array) -> float:
    """For an amount with a long tail, the size from which it is taken logarithmically."""
    if len(values) < 20 or np.mean(values < 0) > 0.01 or len(np.unique(values)) <= 10:
        return 0.0
    cofactor = float(np.quantile(values[values > 0], 0.05))
    before, after = _skewness(values), _skewness(np.arcsinh(values / cofactor))
    return cofactor if before > _SKEWED and abs(after) < 0.6 * before else 0.0


def _steps(known: list[Array]) -> Array:
    """Of the columns that are rounded coarsely, unless all have only a few values."""
    steps, distinct = np.zeros(len(known)), [np.unique(column) for column in known]
    for j, values in enumerate(distinct if max(map(len, distinct), default=0) > 10 else []):
        gaps = np.diff(values)
        if len(gaps) < len(known[j]) / 4 and (step := rounding_step(gaps, share=0.25)):
            # A logarithm magnifies the steps between the smallest counts.
            spread = min(known[j].std(), np.quantile(np.abs(known[j]), 0.25) + step)
            steps[j] = step if step > _COARSE * spread else 0
    return steps
