"""A user's table in memory, as Arrow columns."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from typing import Any

import pyarrow as pa

from ..._support import checks
from ..._types import Array

Column = Any  # an Arrow array, chunked or not


class Kind(Enum):
    """What a column holds, with its name in a sentence."""

    MEASUREMENT = "a measurement"
    FLAG = "a flag"
    CATEGORY = "a category"
    ORDERED = "an ordered answer"
    VECTOR = "a column of vectors"
    TEXT = "free text or an identifier"
    ID = "an id"
    ROW_NUMBER = "a row number"
    DATE = "a date or a time"
    SERIAL_DATE = "a serial date"
    YEAR = "a year"
    INSTRUMENT = "a record of the run, or a detector's second reading"
    RESULT = "an earlier result"
    CONSTANT = "constant"
    EMPTY = "empty"


@dataclass(frozen=True)
class Dialect:
    """What the user has said about the file."""

    encoding: str | None = None
    decimal: str | None = None
    separator: str | None = None
    skip_rows: int | None = None
    skip_footer: int = 0
    header: bool | None = None
    header_rows: int | None = None
    sheet: str | None = None
    missing: str | None = None  # "error" or "skip"; by default, as the method has it

    def __post_init__(self) -> None:
        checks.whole("skip_rows", self.skip_rows or 0, 0)
        checks.whole("skip_footer", self.skip_footer, 0)
        checks.whole("header_rows", 1 if self.header_rows is None else self.header_rows)
        if self.missing is not None:
            checks.choice("missing", self.missing, ["error", "skip"])
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"`decimal` must be '.' or ','; got {self.decimal!r}")
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise ValueError("`separator` must be one plain character, or tab")


@dataclass(frozen=True)
class Places:
    """Where a table's rows lie."""

    columns: list[int]  # x, y and perhaps z; longitude comes first
    crs: str | None
    geographic: bool
    geometry: Column = None  # as it was read; the columns were then taken from it
    geometry_column: int | None = None  # if the table has it as a column too
    signs: Array | float = 1.0  # of x and y in each row, if other columns give the hemispheres


@dataclass(frozen=True)
class Table:
    names: list[str]
    columns: list[Column]
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading
    header: list[list[str]] = field(default_factory=list)  # its rows, which make up the names
    decimal: str | None = None  # the mark, if the user has named it
    separator: str | None = None  # of a text file, whose cells are all held as text
    measured: dict[int, Array] = field(default_factory=dict)  # the clustered columns' numbers
    is_sheet: bool = False  # A spreadsheet shows 2.0 as 2.
    metadata: dict[bytes, bytes] | None = None  # of a Parquet file, such as pandas' index
    places: Places | None = None
    point_cloud: Any = None  # laspy's, whose dimensions are the first columns
    # A sheet's column can mix numbers, dates and text. It is held as text, and its cells here.
    mixed: dict[int, list[Any]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    cofactors: dict[int, float] = field(default_factory=dict)  # of a cytometer's stains
    declared: dict[int, Kind] = field(default_factory=dict)  # where the format says

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of the names that occur once."""
        counts = Counter(self.names)
        return {name: j for j, name in enumerate(self.names) if counts[name] == 1}

    def with_column(self, wanted_name: str, values: Array | Column) -> "Table":
        """The name gets a number if it is taken."""
        name = unused_name(self.names, wanted_name)
        column = values if isinstance(values, pa.ChunkedArray) else pa.array(values)
        return replace(self, names=[*self.names, name], columns=[*self.columns, column])


def from_arrow(data: pa.Table) -> Table:
    metadata = data.schema.metadata or {}
    index = json.loads(metadata.get(b"pandas", "{}")).get("index_columns", [])
    declared = {j: Kind.ROW_NUMBER for j, name in enumerate(data.column_names) if name in index}
    for j, own in enumerate(data.schema):
        extension = getattr(own.type, "extension_name", "").encode() or (own.metadata or {}).get(
            b"ARROW:extension:name"
        )
        declared |= {j: Kind.DATE} if extension == b"pandas.period" else {}
    return Table(data.column_names, data.columns, metadata=metadata or None, declared=declared)


def from_columns(names: Iterable[str], columns: Iterable[Any]) -> Table:
    return Table(list(names), [pa.array(column) for column in columns])


def unused_name(names: list[str], wanted: str) -> str:
    taken = {name.strip().casefold() for name in names}
    candidates = (f"{wanted}_{k}" if k > 1 else wanted for k in range(1, len(names) + 2))
    return next(name for name in candidates if name.casefold() not in taken)


def distinct_names(names: list[str], ignore_case: bool = False) -> list[str]:
    """For a format in which two columns cannot share a name."""
    distinct: list[str] = []
    seen, same = set(), str.casefold if ignore_case else str
    for name in names:
        distinct.append(unused_name(names + distinct, name) if same(name) in seen else name)
        seen.add(same(name))
    return distinct
