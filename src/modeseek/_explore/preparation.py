"""From a table's columns to the rows that are clustered, in a way that new tables can follow."""

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._io import columns
from .._io.cell_types import as_text
from .._io.table import Table
from .._io.vectors import read_vectors
from .._spatial.cell_index import fingerprints
from .._support.wording import counted, listed
from .._tables.traits import as_category
from .._types import Array, State
from .roles import Roles

_SKEWED = 1.0  # skewness
_COARSE = 0.05  # A step between a column's values is visible from this share of its spread on.
_MOST_UNLIKE = 20  # More columns are seldom in units of their own: they are pixels, or components.
_DONORS = 2000  # rows, from which gaps are filled
_SAMPLE = 20_000


class Prepared(NamedTuple):
    rows: Array
    kept: Array  # for every row of the table, whether it has anything to go by
    n_filled: int


@dataclass(frozen=True, eq=False)
class Preparation:
    """The arrays have an entry for each measurement."""

    metric: str
    names: list[str]  # of the vector, of the coordinates or of the measurements
    categories: list[tuple[str, list[str]]]  # with their values
    is_vector: bool = False
    steps: Array | None = None  # Values are spread evenly over a step of this size; 0 for none.
    cofactors: Array | None = None  # They become arcsinh(value / cofactor); 0 for none.
    divisors: Array | None = None
    donors: Array | None = None  # prepared rows

    @classmethod
    def of(cls, table: Table, roles: Roles, prepare: bool) -> Self:
        names = [table.names[j] for j in roles.vector + roles.coordinates + roles.measurements]
        if roles.vector or roles.coordinates:
            return cls("cosine" if roles.vector else "haversine", names, [], bool(roles.vector))
        found = (as_category(table.names[j], table.columns[j]) for j in roles.categories)
        categories = [(c.name, sorted(filter(None, c.values))) for c in found if c]
        values = _numbers(table, names)
        values = values[np.argsort(_row_keys(values), kind="stable")[:_SAMPLE]]
        known = [column[np.isfinite(column)] for column in values.T]
        cofactors = np.array([table.cofactors.get(j, 0.0) for j in roles.measurements])
        steps, divisors = np.zeros(len(names)), np.ones(len(names))
        cofactors *= prepare
        are_unlike = (
            prepare and len(names) <= _MOST_UNLIKE and not (table.places or table.cofactors)
        )
        if are_unlike:
            cofactors, steps = np.array([_cofactor(column) for column in known]), _steps(known)
        plan = cls("euclidean", names, categories, False, steps, cofactors, divisors)
        prepared = plan._transformed(values)
        if are_unlike or (prepare and (categories or table.cofactors)):
            with warnings.catch_warnings(action="ignore"):
                low, high = np.nanquantile(prepared, [0.01, 0.99], axis=0).reshape(2, -1)
                spreads = np.nanstd(np.clip(prepared, low, high), axis=0)
                spreads = np.where(spreads > 0, spreads, np.nanstd(prepared, axis=0))
            divisors = np.where(spreads > 0, spreads, 1)
            if stains := [i for i, j in enumerate(roles.measurements) if j in table.cofactors]:
                divisors[stains] = 1  # The transform has put them on one scale.
        fullest = np.argsort(np.isnan(prepared).sum(axis=1), kind="stable")[:_DONORS]
        return replace(plan, divisors=divisors, donors=(prepared / divisors)[fullest])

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

    def apply(self, table: Table) -> Prepared:
        if self.is_vector:
            rows = read_vectors(table, columns.find(table, self.names[0]))
            kept: Array = np.asarray(np.isfinite(rows).all(axis=1) & rows.any(axis=1))
            return Prepared(rows if kept.all() else rows[kept], kept, 0)
        rows = _numbers(table, self.names)
        if self.divisors is None:
            kept = np.asarray((np.abs(rows) <= (90, 360)).all(axis=1))
            return Prepared(rows[kept], kept, 0)
        flags = [self._one_hot(table, name, values) for name, values in self.categories]
        kept = np.asarray(np.hstack([np.isfinite(rows), *flags]).any(axis=1))
        rows = self._transformed(rows[kept]) / self.divisors
        if (has_gap := np.isnan(rows).any(axis=1)).any():
            from sklearn import config_context
            from sklearn.impute import KNNImputer

            # A single donor keeps a row inside a cluster, where a mean could fall between two.
            imputer = KNNImputer(n_neighbors=1, keep_empty_features=True).fit(self.donors)
            with config_context(working_memory=64):
                rows[has_gap] = imputer.transform(rows[has_gap])
        return Prepared(np.hstack([rows, *(f[kept] for f in flags)]), kept, int(has_gap.sum()))

    @staticmethod
    def _one_hot(table: Table, name: str, values: list[str]) -> Array:
        """A value that was never seen is equally far from all that were."""
        cells = as_text(table.columns[columns.find(table, name)]).cast(pa.string())
        codes = pc.fill_null(pc.index_in(cells, pa.array(values, pa.string())), -1)
        return codes.to_numpy(zero_copy_only=False)[:, None] == np.arange(len(values))

    @property
    def scales_columns(self) -> bool:
        return self.divisors is not None and bool((self.divisors != 1).any())

    def notes(self, prepared: Prepared) -> list[str]:
        def named(values: Array | None) -> str:
            return listed([self.names[j] for j in np.flatnonzero([] if values is None else values)])

        notes = []
        if skewed := named(self.cofactors):
            notes.append(f"Skewed, and so put on a log-like scale (arcsinh): {skewed}.")
        if coarse := named(self.steps):
            notes.append(f"Smoothed, so that their rounding cuts no slices: {coarse}.")
        if self.scales_columns:
            notes.append("The measurements were brought to like spreads, so that all count alike.")
        if notes:
            notes.append("`prepare=False` leaves the measurements as they are.")
        if prepared.n_filled:
            notes.append(
                f"{counted(prepared.n_filled, 'row')} had a gap, which was filled from the most "
                "similar row; `ignore` can leave out a column with many."
            )
        if n_empty := np.count_nonzero(~prepared.kept):
            notes.append(f"{counted(int(n_empty), 'row')} had nothing usable, and got cluster -1.")
        return notes

    def to_state(self) -> State:
        return dict(vars(self))


def _numbers(table: Table, names: list[str]) -> Array:
    """With NaN for a gap. A number in a notation that cannot be read is an error."""
    return columns.with_gaps(table, [columns.find(table, name) for name in names])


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
        if 0 < len(gaps) < len(known[j]) / 4 and np.quantile(gaps, 0.25) <= 1.01 * gaps.min():
            # A logarithm magnifies the steps between the smallest counts.
            spread = min(known[j].std(), np.quantile(np.abs(known[j]), 0.25) + gaps.min())
            steps[j] = gaps.min() if gaps.min() > _COARSE * spread else 0
    return steps
