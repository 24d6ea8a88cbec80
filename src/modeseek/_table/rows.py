"""The values of the clustered columns, and the rows that have enough of them."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow.compute as pc

from .._core.findings import Finding, Severity
from .._support.wording import counted
from .._texts.keywords import Terms
from .._types import Array
from .formats import columns, numbers
from .formats.cell_types import as_text
from .formats.table import Kind, Places, Table
from .formats.vector_files import reprojected
from .formats.vectors import read_vectors
from .kinds import TypedTable
from .roles import DESCRIBING, Roles
from .texts import read_texts

if TYPE_CHECKING:
    from .prepare import Preparation

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt):?\s*", re.IGNORECASE)


class Omissions(NamedTuple):
    """Counts of rows, which add up over the files of a folder."""

    filled: int
    skipped: int
    totals: int

    def findings(self, are_new: bool) -> list[Finding]:
        filled, skipped, totals = (counted(int(count), "row") for count in self)
        advice = "`ignore` can leave out a column with many."
        gaps = f"{filled} had a gap, which was filled from the most similar row."
        every = [
            Finding(gaps, Severity.INPUT)
            if are_new
            else Finding(gaps, parameter="ignore", advice=advice),
            Finding(f"Skipped {skipped} with a missing value: cluster -1.", Severity.CAVEAT),
            Finding(
                f"Skipped {totals} of totals, the sum of the others: cluster -1.", Severity.CAVEAT
            ),
        ]
        return [finding for finding, count in zip(every, self, strict=True) if count]


@dataclass(frozen=True, eq=False)
class Input:
    """A table that is ready to be clustered."""

    typed: TypedTable
    roles: Roles
    preparation: "Preparation"
    kept: Array  # for every row of the table; the arrays below have only the kept ones
    values: Array  # in the table's units
    rows: Array  # as they are clustered
    weights: Array | None
    names: list[str]  # of their columns
    places: Places | None  # among their columns
    omissions: Omissions
    findings: tuple[Finding, ...] = ()  # on embedding its texts

    def for_all_rows(self, values: Array, otherwise: float) -> Array:
        column = np.full(len(self.kept), otherwise, np.result_type(values, otherwise))
        column[self.kept] = values
        return column

    @property
    def all_weights(self) -> Array:
        ones = np.ones(len(self.kept), int)
        return ones if self.weights is None else self.for_all_rows(self.weights, 0.0)

    @property
    def table(self) -> Table:
        """As it is written, with the numbers that were read from it."""
        used = {j: self.typed.columns[j].numbers for j in self.roles.clustered + self.roles.weights}
        measured = {j: read.values for j, read in used.items() if read and read.are_bare}
        return replace(self.typed.table, measured=measured, places=self.roles.places)

    @cached_property
    def terms(self) -> Terms | None:
        return Terms(read_texts(self.typed, self.roles.texts)) if self.roles.texts else None

    def describing(self, with_degrees: bool = False) -> list[int]:
        """The columns that the clusters are described by."""
        carried = (
            j
            for j in self.roles.carried
            if self.typed.columns[j].kind in DESCRIBING and j not in self.roles.texts
        )
        has_own = with_degrees or not self.roles.metric.is_geographic
        return sorted([*carried, *self.roles.unrelated, *self.roles.clustered * has_own])


def read_values(typed: TypedTable, chosen: list[int]) -> Array:
    """[row, column], with NaN for a gap."""
    if chosen and typed.columns[chosen[0]].kind == Kind.VECTOR:
        embedded = typed.columns[chosen[0]].vectors
        return read_vectors(typed.table, chosen[0]) if embedded is None else embedded
    values = np.empty((len(chosen), len(typed.table)))
    for i, j in enumerate(chosen):
        if (column := typed.numbers(j)) is None:
            raise ValueError(holds_text(typed, j))
        values[i] = column
    return np.ascontiguousarray(values.T)


def holds_text(typed: TypedTable, j: int) -> str:
    cells = as_text(typed.table.columns[j])
    word = cells.filter(pc.invert(numbers.is_missing(cells)))[0].as_py()
    return f"column {typed.columns[j].name!r} holds text such as {word[:40]!r}, not numbers"


def place_values(values: Array, roles: Roles, crs: str | None) -> Places | None:
    """Sign the coordinates and move them to this CRS, in place. Say where they are, if anywhere."""
    places = roles.places
    if not places or not set(places.columns[:2]) <= set(roles.clustered):
        return None
    own = [roles.clustered.index(j) for j in places.columns if j in roles.clustered]
    values[:, own[:2]] *= places.signs
    if crs and places.crs:
        values[:, own[:2]] = reprojected(values[:, own[:2]], places.crs, crs)
    is_moved = crs and places.crs and crs != places.crs
    in_degrees = roles.metric.is_geographic if is_moved else places.geographic
    return Places(own, crs or places.crs, in_degrees)


def ends_in_totals(typed: TypedTable, values: Array) -> bool:
    """By its label, or by its sums. In one column, it takes more rows to rule out a coincidence."""
    for cells in typed.table.columns[:5]:
        if numbers.is_text(cells) and _TOTAL.fullmatch(label := cells[-1].as_py() or ""):
            return len(cells) > 2 and pc.sum(pc.equal(cells, label)).as_py() == 1
    last = values[-1]
    with np.errstate(all="ignore"):
        are_sums = np.isclose(np.nansum(values[:-1], axis=0), last, rtol=1e-4, atol=0)
    if not (are_sums | np.isnan(last)).all():
        return False
    is_new = are_sums & (last != 0) & (values[:-1] != last).all(axis=0)
    return bool(len(values) > 3 and is_new.sum() * len(values) >= 8)


def refuse_gap(typed: TypedTable, chosen: list[int], row: int, known: Array) -> None:
    """``known`` says which of the row's values are there, and last whether its weight is."""
    if typed.columns[chosen[0]].kind == Kind.VECTOR and not known[:-1].all():
        column = typed.columns[chosen[0]]
        fault = "the vector is missing or has a gap" if column.vectors is None else "it has no text"
        raise ValueError(
            f"row {row + 1}, column {column.name!r}: {fault}; "
            "pass `missing='skip'` to give such rows cluster -1"
        )
    raise ValueError(
        columns.fault(typed.table, row, chosen[min(int(known.argmin()), len(chosen) - 1)])
    )


def findings_on_values(given: Input) -> list[Finding]:
    """What was assumed in reading them."""
    table, found = given.typed.table, []
    is_guess = given.roles.metric.is_geographic and not table.places
    if is_guess and "lat" not in given.names[0].lower():
        found.append("{} is taken for latitude, and {} for longitude.".format(*given.names))
    for j, values in list(given.table.measured.items())[:100]:
        cells = table.columns[j][:50].to_pylist() if numbers.is_text(table.columns[j]) else []
        for cell, value in zip(cells, values, strict=False):
            digits = re.sub("[.,]", "", (cell or "").strip())
            if abs(value) >= 1000 and digits != cell.strip() and digits == f"{value:.0f}":
                found.append(
                    f"In {table.names[j]}, digits are read as grouped: {cell} is {digits}."
                )
                break
    return list(map(Finding, found))
