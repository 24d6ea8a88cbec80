"""From a table to the rows and weights that are clustered, with notes on the choice."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._io import columns, numbers
from .._io.table import Places, Table
from .._io.vectors import holds_vectors, read_vectors
from .._metrics import COSINE, EUCLIDEAN, HAVERSINE, Metric
from .._support import checks
from .._support.geo import WGS84
from .._support.wording import counted, listed
from .._tables import measurements
from .._tables.degrees import named_degrees
from .._types import Array

_RESULT = r"cluster(_\d+)?"


class Input(NamedTuple):
    table: Table
    rows: Array
    weights: Array | None
    kept: Array  # for every row of the table
    chosen: list[int]  # the columns of ``rows``
    metric: Metric
    notes: list[str]

    @property
    def names(self) -> list[str]:
        names = [self.table.names[j] for j in self.chosen]
        if len(names) < self.rows.shape[1]:  # It is a column of vectors.
            return [f"{names[0]}[{i}]" for i in range(self.rows.shape[1])]
        return names


@dataclass(frozen=True)
class Selection:
    """Which of a table's columns to cluster. None leaves the choice to the table."""

    columns: list[str] | None = None
    weights: str | None = None
    metric: Metric | None = None
    missing: str = "error"


def read(table: Table, selection: Selection, may_be_empty: bool = False) -> Input:
    weighted = [] if selection.weights is None else [columns.find(table, selection.weights)]
    skip_missing = selection.missing == "skip"
    if (j := _vector_column(table, selection, weighted)) is not None:
        return _read_vectors(table, j, selection, weighted)
    chosen, metric, row_numbers = _choose_columns(table, selection, weighted)
    values, kept = columns.read(table, chosen + weighted, skip_missing, may_be_empty)
    rows = np.ascontiguousarray(values[:, : len(chosen)])
    weights = None
    if weighted:
        if (negative := values[:, -1] < 0).any():
            row = kept.nonzero()[0][negative.argmax()] + 1
            name = table.names[weighted[0]]
            raise ValueError(f"row {row}, column {name!r}: a weight is negative")
        weights = checks.weights(values[:, -1], len(values), may_be_empty)
    if metric.is_geographic and table.places is None:
        table = replace(table, places=Places(chosen[::-1], WGS84, geographic=True))
    given = Input(
        replace(table, measured=chosen + weighted), rows, weights, kept, chosen, metric, []
    )
    return given._replace(notes=_notes(given, selection, row_numbers))


def _vector_column(table: Table, selection: Selection, weighted: list[int]) -> int | None:
    """The one that is named, or else the only one, if there is no column of numbers."""
    found = {table.names[j]: j for j, cells in enumerate(table.columns) if holds_vectors(cells)}
    if not found:
        return None
    if selection.columns is not None:
        # A model knows the vector by its entries' names.
        names = dict.fromkeys(re.sub(r"\[\d+\]$", "", name) for name in selection.columns)
        named = [j for name in names if (j := columns.find(table, name)) in found.values()]
        if named and len(names) > 1:
            raise ValueError(f"{table.names[named[0]]!r} holds vectors, and is clustered alone")
        return named[0] if named else None
    if set(columns.numeric(table)) - {*weighted, *columns.named_like(table, _RESULT)}:
        return None
    if len(found) > 1:
        raise ValueError(f"{listed(list(found))} all hold vectors; name one with `columns`")
    return next(iter(found.values()))


def _read_vectors(table: Table, j: int, selection: Selection, weighted: list[int]) -> Input:
    rows, skip_missing = read_vectors(table, j).astype(float), selection.missing == "skip"
    kept, weights = np.isfinite(rows).all(axis=1), None
    if not (kept.all() or (skip_missing and kept.any())):
        raise ValueError(
            f"row {kept.argmin() + 1}, column {table.names[j]!r}: the vector is missing or has a "
            "gap; pass `missing='skip'` to give such rows cluster -1"
        )
    if weighted:
        values, has_weight = columns.read(table, weighted, skip_missing)
        weights = checks.weights(values[kept[has_weight], 0], int(np.sum(kept & has_weight)))
        kept &= has_weight
    metric = selection.metric or COSINE
    notes = [*table.notes, f"Column: {table.names[j]}, as vectors, with `metric={metric.name!r}`"]
    return Input(replace(table, measured=weighted), rows[kept], weights, kept, [j], metric, notes)


def unused_vectors(given: Input, selection: Selection) -> list[str]:
    """A warning for each column of vectors that was passed over without the user's word."""
    table = given.table
    return [
        f"{name} holds vectors, which are not clustered; to do so, pass `columns={[name]!r}`"
        for j, name in enumerate(table.names)
        if selection.columns is None and j not in given.chosen and holds_vectors(table.columns[j])
    ]


def skipped_note(count: int) -> list[str]:
    return [f"Skipped {counted(count, 'row')} with a missing value."] if count else []


def _choose_columns(
    table: Table, selection: Selection, weighted: list[int]
) -> tuple[list[int], Metric, list[int]]:
    """The columns to cluster, the metric, and the columns left out for numbering the rows."""
    places, metric = table.places, selection.metric
    wants_degrees, has_degrees = metric and metric.is_geographic, places and places.geographic
    chosen = [columns.find(table, name) for name in selection.columns or []]
    if places and places.geographic:
        latitude_longitude = places.columns[1::-1]
    else:
        latitude_longitude = named_degrees(table, chosen) if wants_degrees else []
    row_numbers: list[int] = []
    if selection.columns is not None:
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError("`columns` must name one or more columns, each once")
    elif latitude_longitude:
        chosen = latitude_longitude
    elif places:
        if wants_degrees:
            raise ValueError(
                "the file's coordinates are not degrees; leave out `metric='haversine'`"
            )
        chosen = places.columns
    else:
        chosen, row_numbers = _default_columns(table, weighted)
    are_degrees = sorted(chosen) == sorted(latitude_longitude)
    metric = metric or (HAVERSINE if has_degrees and are_degrees else EUCLIDEAN)
    if metric.is_geographic and are_degrees:
        chosen = latitude_longitude
    if metric.is_geographic and len(chosen) != 2:
        names = listed([table.names[j] for j in chosen])
        raise ValueError(
            f"`metric='haversine'` takes two columns, not {names}; "
            "name them with `columns=['LATITUDE', 'LONGITUDE']`"
        )
    return chosen, metric, row_numbers


def _default_columns(table: Table, weighted: list[int]) -> tuple[list[int], list[int]]:
    others = {*weighted, *columns.named_like(table, _RESULT)}
    numeric = [j for j in columns.numeric(table) if j not in others]
    row_numbers = [j for j in numeric if measurements.is_unnamed_index(table.names[j], j)]
    if len(numeric) == len(row_numbers):
        raise ValueError(f"no column holds numbers{columns.hint(table)}")
    counting = [j for j in numeric if j not in row_numbers and _numbers_the_rows(table, j)]
    if len(counting) + len(row_numbers) < len(numeric):
        row_numbers += counting
    return [j for j in numeric if j not in row_numbers], row_numbers


def _numbers_the_rows(table: Table, j: int) -> bool:
    column = table.columns[j]
    if not str(column[0].as_py()).strip().removesuffix(".0").isdigit():
        return False
    if numbers.is_text(column):
        values = numbers.parse(column, table.decimal)
    else:
        [values] = columns.values(table, [j])
    return measurements.numbers_the_rows(table.names[j], values)


def _notes(given: Input, selection: Selection, row_numbers: list[int]) -> list[str]:
    names = given.table.names
    used = f"Columns: {listed(given.names, 40)}"
    if given.weights is not None:
        used += f"; weights: {names[given.table.measured[-1]]}"
    notes = [*given.table.notes, used]
    accounted_for = {*given.table.measured, *row_numbers}
    unused = [name for j, name in enumerate(names) if j not in accounted_for]
    if unused and selection.columns is None:
        notes.append(f"Not used: {listed(unused, 40)}")
    for j in row_numbers:
        name = names[j] or "the first column"
        notes.append(f"Left out {name}, which is a row number; `columns` can name it.")
    if not given.metric.is_spherical and given.table.places is None and len(given.chosen) <= 100:
        for name, values in zip(given.names, given.rows.T, strict=True):
            if kind := measurements.resemblance(name, values):
                notes.append(
                    f"{name} looks like {kind}, and is clustered as a measurement; "
                    "`columns` can leave it out."
                )
    if given.metric.is_geographic:
        notes += _notes_on_degrees(given)
    if len(given.chosen) <= 100:
        notes += _notes_on_grouping(given)
    return notes + measurements.notes_on_totals(given.rows.T)


def _notes_on_degrees(given: Input) -> list[str]:
    table, notes = given.table, []
    if "lat" not in given.names[0].lower():
        notes.append(f"{given.names[0]} is taken for latitude, and {given.names[1]} for longitude.")
    for name, column in zip(table.names, table.columns, strict=True):
        letters = set(numbers.sample(column).to_pylist()) if numbers.is_text(column) else set()
        if letters - {None} in ({"S"}, {"W"}, {"N", "S"}, {"E", "W"}):
            notes.append(f"{name} looks like hemispheres, and is not applied; use signed degrees.")
    return notes


def _notes_on_grouping(given: Input) -> list[str]:
    first_rows, notes = np.flatnonzero(given.kept[:50]), []
    for name, j, values in zip(given.names, given.chosen, given.rows.T, strict=True):
        if numbers.is_text(column := given.table.columns[j]):
            for cell, value in zip(column[:50].take(first_rows).to_pylist(), values, strict=False):
                digits = re.sub("[.,]", "", cell.strip())
                if digits != cell.strip() and digits == f"{value:.0f}" and abs(value) >= 1000:
                    notes.append(f"In {name}, digits are read as grouped: {cell} is {digits}.")
                    break
    return notes
