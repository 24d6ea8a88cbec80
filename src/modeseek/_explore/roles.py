"""What each column of a raw table is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from .._io import columns, numbers
from .._io.cell_types import as_text, plain
from .._io.table import Table
from .._io.vectors import holds_vectors
from .._support.wording import listed
from .._tables import measurements
from .._tables.degrees import named_degrees
from .._tables.traits import as_category

_RESULT = re.compile(r"(cluster|probability)(_\d+)?", re.IGNORECASE)
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?"
_WITH_A_UNIT = r"[-+]?\d[\d.,]* ?[\pL°%][\pL°%/²³]{0,5}"
# Three words, or a script that has no spaces.
_PROSE = r"(?s).*(\S\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}).*"
CATEGORY, TEXT = "a category", "free text or an identifier"
WITH_UNITS, MEASUREMENT, DATE = "numbers with units", "a measurement", "a date or a time"


@dataclass
class Roles:
    """Columns by their numbers. Only one of the first three kinds is clustered."""

    vector: list[int] = field(default_factory=list)
    coordinates: list[int] = field(default_factory=list)  # latitude and longitude
    measurements: list[int] = field(default_factory=list)
    categories: list[int] = field(default_factory=list)  # those to cluster, which the user named
    set_aside: dict[int, str] = field(default_factory=dict)  # each with what it is
    shown: list[int] = field(default_factory=list)  # identifiers and texts that a report may hold

    @property
    def clustered(self) -> list[int]:
        return self.vector + self.coordinates + self.measurements + self.categories


def assign_roles(
    table: Table, named: Sequence[str] | None, ignore: Sequence[str], show: Sequence[str]
) -> Roles:
    ignored = {columns.find(table, name) for name in ignore}
    chosen = None if named is None else [columns.find(table, name) for name in named]
    if chosen is not None and (
        not chosen or len(set(chosen)) < len(chosen) or ignored & set(chosen)
    ):
        raise ValueError("`columns` must name one or more columns, each once and not in `ignore`")
    shown = list(dict.fromkeys(columns.find(table, name) for name in show))
    if ignored & set(shown):
        raise ValueError("a column in `ignore` is in no report, so `show` cannot name it")
    every, numeric = range(len(table.names)), set(columns.numeric(table))
    roles = Roles(set_aside=dict.fromkeys(ignored, "named in `ignore`"))
    candidates = [j for j in chosen or every if j not in ignored]

    if vectors := [j for j in candidates if holds_vectors(table.columns[j])]:
        if chosen and len(chosen) > 1:
            raise ValueError(f"{table.names[vectors[0]]!r} holds vectors, and is clustered alone")
        roles.vector = vectors[:1]
    elif (places := _coordinates(table, candidates, numeric)) and len(chosen or places) == 2:
        roles.coordinates = places
    elif table.places and chosen is None:
        roles.measurements = [j for j in table.places.columns if j not in ignored]
    else:
        for j in candidates:
            kind = _kind(table, j, j in numeric)
            if kind is None or (chosen and j in numeric and kind != "empty"):
                roles.measurements.append(j)
            elif chosen and kind == CATEGORY:
                roles.categories.append(j)
            elif chosen:
                raise ValueError(f"column {table.names[j]!r} is {kind}, and cannot be clustered")
            else:
                roles.set_aside[j] = kind
        if chosen is None:
            _set_flags_aside(table, roles)
    for j in set(every) - set(roles.set_aside) - set(roles.clustered):
        kind = _kind(table, j, j in numeric) or MEASUREMENT
        roles.set_aside[j] = TEXT if chosen and kind == WITH_UNITS else kind
    roles.shown = list(
        dict.fromkeys(shown + (_embedded_text(table, roles) if roles.vector else []))
    )
    if not roles.clustered:
        reasons = [f"{table.names[j]} is {kind}" for j, kind in sorted(roles.set_aside.items())]
        raise ValueError(
            f"no column can be clustered: {listed(reasons, 40)}; `columns` can name categories "
            f"or numbers to use anyway{columns.hint(table)}"
        )
    return roles


def doubts(table: Table, roles: Roles) -> list[str]:
    """What may spoil the clusters, and only the user can mend."""
    found = measurements.notes_on_totals(columns.values(table, roles.measurements))
    if names := [table.names[j] for j, kind in roles.set_aside.items() if kind == WITH_UNITS]:
        found.append(
            f"Not clustered, as the cells hold units: {listed(names)}. Leave only the numbers in "
            "them, or name the column in `ignore`."
        )
    return found


def _embedded_text(table: Table, roles: Roles) -> list[int]:
    """The column that the vectors were probably made from: the longest that reads as prose."""
    lengths = {}
    for j in (j for j, kind in roles.set_aside.items() if kind == TEXT):
        cells = as_text(numbers.sample(plain(table.columns[j]))).drop_null()
        if numbers.matches(cells, _PROSE).to_numpy(zero_copy_only=False).mean() > 0.5:
            lengths[j] = sum(map(len, cells.to_pylist())) / len(cells)
    return sorted(lengths, key=lengths.__getitem__)[-1:]


def _coordinates(table: Table, candidates: list[int], numeric: set[int]) -> list[int]:
    if table.places:
        found = table.places.columns[1::-1] if table.places.geographic else []
        return found if set(found) <= set(candidates) else []
    found = named_degrees(table, candidates)
    if not found or not set(found) <= numeric:
        return []
    latitudes, longitudes = (np.abs(np.nan_to_num(v)) for v in columns.values(table, found))
    are_degrees = np.mean((latitudes <= 90) & (longitudes <= 360)) > 0.99
    return found if are_degrees else []


def _kind(table: Table, j: int, is_numeric: bool) -> str | None:
    """What a column is, if it is no measurement."""
    name, column = table.names[j], plain(table.columns[j])
    if _RESULT.fullmatch(name.strip()):
        return "an earlier result"
    if pa.types.is_temporal(column.type) or (table.cofactors and name.lower() == "time"):
        return DATE
    if not is_numeric:
        if holds_vectors(column):
            return "a further column of vectors"
        cells = as_text(numbers.sample(column))
        if not len(
            cells := cells.filter(~numbers.is_missing(cells).to_numpy(zero_copy_only=False))
        ):
            return "empty"
        if numbers.matches(cells, _DATE).to_numpy(zero_copy_only=False).mean() > 0.9:
            return DATE
        has_units = numbers.matches(cells, _WITH_A_UNIT).to_numpy(zero_copy_only=False).mean() > 0.9
        if has_units and len(cells.unique()) > 10:  # Fewer are classes, such as 1st or 64GB.
            return WITH_UNITS
        category = as_category(name, column)
        return TEXT if category is None else CATEGORY if len(category.values) > 1 else "constant"
    [values] = columns.values(table, [j])
    if not len(values := values[np.isfinite(values)]):
        return "empty"
    if values.min() == values.max():
        return "constant"
    if measurements.is_unnamed_index(name, j) or measurements.numbers_the_rows(name, values):
        return "a row number"
    return measurements.resemblance(name, values) or measurements.identifier(name, values)


def _set_flags_aside(table: Table, roles: Roles) -> None:
    """Beside real measurements, a column of two values would cut every cluster in two."""
    values = columns.values(table, roles.measurements)
    counts = [len(np.unique(v[np.isfinite(v)][:20_000])) for v in values]
    if max(counts, default=0) > 10:
        for j, v, count in zip(list(roles.measurements), values, counts, strict=True):
            if count <= 2 and len(np.unique(v[np.isfinite(v)])) <= 2:
                roles.measurements.remove(j)
                roles.set_aside[j] = CATEGORY
