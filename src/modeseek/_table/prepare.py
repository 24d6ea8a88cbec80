"""From a table's columns to the rows that are clustered, in a way that new tables can follow."""

from dataclasses import dataclass, field, fields, replace
from typing import Self

import numpy as np

from .._core.findings import Finding, Severity
from .._spatial.cell_index import fingerprints
from .._support import checks
from .._support.wording import listed
from .._texts.embedding import Embedding
from .._types import Array, State
from .discrete import Columns
from .formats.table import Kind
from .kinds import Category, TypedTable, folded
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


@dataclass(frozen=True, eq=False)
class Preparation:
    """The measurements come first, and each category then gives one prepared column or several."""

    metric: str
    names: list[str]  # of the vector, the texts, the coordinates or the measurements
    categories: list[tuple[str, list[str]]] = field(default_factory=list)  # with their values
    crs: str | None = None  # if coordinates are among the columns
    codings: list[Array] = field(default_factory=list)  # for each category, [value, column]
    are_independent: bool = False  # No column is related to another, or has plain groups.
    embedding: Embedding | None = None  # if the columns hold texts
    # Columns that have the same role in a new table:
    ignored: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    # For each measurement:
    codes: list[list[float]] = field(default_factory=list)  # the values that mean "missing"
    cofactors: Array | None = None  # It becomes arcsinh(value / cofactor); 0 for none.
    steps: Array | None = None  # Models before format 8 spread their values over these.
    # For each of the table's columns:
    weights: Array | None = None  # below 1 where others say the same thing
    gap_rates: Array | None = None
    # For each prepared column. Without divisors, the values stay as they are.
    divisors: Array | None = None
    fills: Array | None = None  # for a missing category; NaN where a gap is filled from a donor
    flag_blurs: Array | None = None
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

    def remembering(self, typed: TypedTable, roles: Roles) -> Self:
        ignored, outcomes = (
            [typed.columns[j].name for j in js] for js in (roles.ignored, roles.outcomes)
        )
        return replace(self, ignored=ignored, outcomes=outcomes)

    @property
    def all_names(self) -> list[str]:
        return self.names + [name for name, _ in self.categories]

    @property
    def owners(self) -> Array:
        """For each prepared column, its place in ``all_names``."""
        widths = [1] * len(self.names) + [coding.shape[1] for coding in self.codings]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def columns(self) -> Columns:
        assert self.flag_blurs is not None and self.weights is not None
        ranks = np.argsort(by_name(self.all_names))[self.owners]
        order = np.argsort(ranks, kind="stable")
        return Columns(
            order,
            ranks[order],
            self.flag_blurs[order],
            self.weights[self.owners][order],
            self.are_independent,
        )

    def apply(self, typed: TypedTable, roles: Roles, missing: str) -> Input:
        """``missing`` is "error", "skip", or "fill", which skips what it cannot fill."""
        n_measured = len(roles.clustered) - len(self.categories)
        measured, weights = roles.clustered[:n_measured], read_values(typed, roles.weights)
        values = read_values(typed, measured)
        places, known = place_values(values, roles, self.crs), np.isfinite(values)
        has_weight = np.asarray(np.isfinite(weights).all(axis=1))
        has_totals = not (places or roles.metric.is_spherical) and ends_in_totals(typed, values)
        if missing == "error" and not (known.all() and has_weight.all()):
            is_whole = (known.all(axis=1) & has_weight)[: len(values) - has_totals]
            for row in np.flatnonzero(~is_whole)[:1]:
                is_there = np.append(known[row], has_weight[row])
                refuse_gap(typed, measured + roles.weights, row, is_there)
        if len(negative := np.flatnonzero(weights < 0)):
            name = typed.columns[roles.weights[0]].name
            raise ValueError(f"row {negative[0] + 1}, column {name!r}: a weight is negative")

        if roles.metric.is_geographic and missing == "fill":
            known &= np.abs(values) <= (90, 360)
        elif roles.metric.is_spherical and not roles.metric.is_geographic and missing != "error":
            known &= values.any(axis=1, keepdims=True)  # A zero vector has no direction.
        for i, codes in enumerate(self.codes):
            known[:, i] &= ~np.isin(values[:, i], codes) if codes else True
        is_usable = is_complete = np.asarray(known.all(axis=1))
        if self.divisors is not None:
            blocks = zip(roles.clustered[n_measured:], self.categories, self.codings, strict=True)
            others = (coded(typed.category(j), seen, coding) for j, (_, seen), coding in blocks)
            values = np.hstack([np.where(known, values, np.nan), *others])
            # In a table of mostly measurements, a row needs one of them.
            telling = known if n_measured > len(self.categories) else np.isfinite(values)
            is_usable = telling.any(axis=1) & (is_complete | (missing == "fill"))
        kept = is_usable & has_weight
        kept[-1] &= not has_totals

        rows = values = values if kept.all() else values[kept]
        if self.divisors is not None:
            rows = self.prepared(values)
            values = np.where(np.isnan(values), self.restored(rows), values)
        counts = checks.weights(weights[kept, 0], len(rows), True) if roles.weights else None
        names = self.column_names([typed.columns[j].name for j in measured], rows.shape[1])
        n_filled, n_left_out = np.count_nonzero([kept & ~is_complete, ~kept], axis=1).tolist()
        omitted = Omissions(n_filled, n_left_out - has_totals, has_totals)
        return Input(typed, roles, self, kept, values, rows, counts, names, places, omitted)

    def column_names(self, names: list[str], n_columns: int) -> list[str]:
        if not self.categories and len(names) < n_columns:
            return [f"{names[0]}[{i}]" for i in range(n_columns)]
        for (name, values), coding in zip(self.categories, self.codings, strict=True):
            flags = [f"{name}={values[place]}" for place in coding.argmax(axis=0)]
            names = names + (flags if np.nanmax(coding) == 1 else [name])
        return names

    def prepared(self, values: Array) -> Array:
        """From measurements and coded categories, with NaN for a gap."""
        assert self.cofactors is not None and self.fills is not None
        rows, skewed = values.copy(), np.flatnonzero(self.cofactors)
        if self.steps is not None and self.steps.any():
            _spread(rows[:, : len(self.steps)], self.steps)
        rows[:, skewed] = np.arcsinh(rows[:, skewed] / self.cofactors[skewed])
        return self.filled(np.where(np.isnan(rows), self.fills, rows / self.divisors))

    def filled(self, rows: Array) -> Array:
        """In place, from the donors."""
        assert self.donors is not None
        if len(with_gaps := np.flatnonzero(np.isnan(rows).any(axis=1))):
            from sklearn import config_context
            from sklearn.impute import KNNImputer

            # A single donor keeps a row inside a cluster, where a mean could fall between two.
            imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(self.donors)
            cells = with_gaps, slice(self.donors.shape[1])
            with config_context(working_memory=64):
                rows[cells] = imputer.transform(rows[cells])
        return rows

    def restored(self, rows: Array) -> Array:
        """Prepared rows in the table's units."""
        if self.divisors is None or self.cofactors is None:
            return rows
        values, skewed = rows * self.divisors[: rows.shape[1]], np.flatnonzero(self.cofactors)
        values[:, skewed] = np.sinh(values[:, skewed]) * self.cofactors[skewed]
        return values

    def findings(self) -> list[Finding]:
        def named(chosen: Array) -> str:
            return listed([self.all_names[j] for j in np.flatnonzero(chosen)])

        codes = zip(self.names, self.codes, strict=False)
        notes = [
            f"In {name}, {' and '.join(f'{code:g}' for code in own)} is taken for a missing value."
            for name, own in codes
            if own
        ]
        if self.weights is not None and (same := named((self.weights > 0) & (self.weights < 1))):
            notes.append(f"Counted once with the columns that say the same thing: {same}.")
        if self.cofactors is not None and (skewed := named(self.cofactors)):
            notes.append(f"Skewed, and so put on a log-like scale (arcsinh): {skewed}.")
        if self.divisors is not None and np.ptp(
            self.divisors[: len(self.names)] if self.names else 0
        ):
            notes.append("The measurements were brought to like spreads.")
        advice = "`prepare=False` takes the columns as they are."
        last = [Finding(note, Severity.NOTE, "prepare", advice) for note in notes[-1:]]
        return [*map(Finding, notes[:-1]), *last]

    @classmethod
    def from_state(cls, state: State) -> Self:
        found = cls(**{own.name: state[own.name] for own in fields(cls) if own.name in state})
        found = replace(found, embedding=found.embedding and Embedding(*found.embedding))
        if found.divisors is None or found.fills is not None:
            return found
        # Before format 8, each value of a category was a plain flag.
        codings = [np.eye(len(values)) for _, values in found.categories]
        padding = 0, sum(map(len, codings))
        divisors = np.pad(found.divisors, padding, constant_values=1)
        fills = np.pad(np.full(len(found.names), np.nan), padding)
        return replace(found, codings=codings, divisors=divisors, fills=fills)


def by_name(names: list[str]) -> Array:
    return np.argsort(list(map(folded, names)), kind="stable")


def coded(category: Category, seen: list[str], coding: Array) -> Array:
    """Each row's columns. They are NaN for a value that is missing, or was never seen."""
    places = {folded(value): place for place, value in enumerate(seen)}
    chosen = [places.get(folded(value), -1) for value in category.values]
    return np.vstack([coding, np.full(coding.shape[1], np.nan)])[chosen][category.codes]


def _spread(values: Array, steps: Array) -> None:
    """In place, by offsets that come from each row's own values."""
    keys = fingerprints(np.column_stack([np.nan_to_num(values), np.zeros(len(values))]))
    for j in np.flatnonzero(steps):
        mixed = fingerprints(np.column_stack([keys >> 11, np.full(len(keys), j)]).astype(float))
        values[:, j] += steps[j] * ((mixed >> 11) / 2.0**53 - 0.5)
