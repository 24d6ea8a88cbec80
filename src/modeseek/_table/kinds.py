"""What each column of a table holds. It is typed here once, and no later step reads its cells."""

import re
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .formats import columns, numbers
from .formats.cell_types import as_text, plain
from .formats.columns import Numbers
from .formats.table import Column, Table
from .formats.vectors import holds_vectors

_MOST_CATEGORIES = 100
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?"
_WITH_A_UNIT = r"[-+]?\d[\d.,]* ?[\pL°%][\pL°%/²³]{0,5}"
_FEWEST_ROWS = 5  # Fewer may count up by chance.
_SAMPLE = 10_000
_UNNAMED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_INDEX = re.compile(r"index|level_0|row|row[ _.]?(id|no|num|number|names?)")
_ID = re.compile(r"(^|[\W_])(?i:id|fid|uid|objectid|key|code|zip|no|nr)([\W_]|$)|[a-z](Id|ID)$")
_ACCOUNT = re.compile(
    r"(account|customer|user|order|invoice|phone|serial)([\W_]?(number|num))?$|id$", re.I
)
_DATE_NAME = re.compile(r"date|time|day|epoch|created|updated|^ts$", re.IGNORECASE)
# From 1954 to 2064 as a spreadsheet's days, and from 1985 to 2065 as Unix seconds and milliseconds.
_SERIAL_DATES = [(20_000, 60_000), (4.7e8, 3e9), (4.7e11, 3e12)]


class Kind(Enum):
    """With its name in a sentence."""

    MEASUREMENT = "a measurement"
    FLAG = "a flag"
    CATEGORY = "a category"
    VECTOR = "a column of vectors"
    TEXT = "free text or an identifier"
    ID = "an id"
    ROW_NUMBER = "a row number"
    DATE = "a date or a time"
    SERIAL_DATE = "a serial date"
    YEAR = "a year"
    WITH_UNITS = "numbers with units"
    RESULT = "an earlier result"
    CONSTANT = "constant"
    EMPTY = "empty"


class Category(NamedTuple):
    name: str
    values: list[str]  # "" is a missing one
    codes: Array  # each row's place among the values


class TypedColumn(NamedTuple):
    name: str
    kind: Kind
    numbers: Numbers | None = None
    category: Category | None = None  # of text or truth values, if there are few


@dataclass(frozen=True)
class TypedTable:
    table: Table
    columns: list[TypedColumn]

    def numbers(self, j: int) -> Array | None:
        """None if it holds only words. Codes and truth values are parsed on demand."""
        if known := self.columns[j].numbers:
            return columns.trusted(known)
        [values] = columns.values(self.table, [j])
        return values if np.isfinite(values).any() or self.columns[j].kind == Kind.EMPTY else None


def type_columns(table: Table) -> TypedTable:
    numeric = columns.numeric(table) if len(table) else []
    read = dict(zip(numeric, columns.read_numbers(table, numeric), strict=True))
    results = columns.named_like(table, r"cluster(_\d+)?")
    results += columns.named_like(table, r"probability(_\d+)?") if results else []
    typed = []
    for j, name in enumerate(table.names):
        cells = table.columns[j]
        category = None if j in read else _as_category(name, plain(cells))
        if j in results:
            kind = Kind.RESULT
        elif table.cofactors and name.lower() == "time":
            kind = Kind.DATE
        elif j in read:
            kind = _kind_of_numbers(name, j, read[j], cells)
        else:
            kind = _kind_of_cells(plain(cells), category)
        typed.append(TypedColumn(name, kind, read.get(j), category))
    return TypedTable(table, typed)


def share_matching(cells: Column, pattern: str) -> float:
    return pc.mean(numbers.matches(cells, pattern)).as_py() or 0.0


def _as_category(name: str, column: Column) -> Category | None:
    if not numbers.is_text(column) and column.type != pa.bool_():
        return None
    most = min(_MOST_CATEGORIES, max(len(column) // 3, min(len(column) - 1, 10)))
    if len(pc.unique(column[:_SAMPLE])) > most + 1:
        return None
    values = pc.unique(cells := pc.fill_null(as_text(column), ""))
    if len(values) > most:
        return None
    return Category(name, values.to_pylist(), pc.index_in(cells, values).to_numpy())


def _kind_of_cells(column: Column, category: Category | None) -> Kind:
    if pa.types.is_temporal(column.type):
        return Kind.DATE
    if holds_vectors(column):
        return Kind.VECTOR
    cells = as_text(numbers.sample(column))
    if not len(cells := cells.filter(pc.invert(numbers.is_missing(cells)))):
        return Kind.EMPTY
    if share_matching(cells, _DATE) > 0.9:
        return Kind.DATE
    # With fewer values they are classes, such as 1st or 64GB.
    if share_matching(cells, _WITH_A_UNIT) > 0.9 and len(cells.unique()) > 10:
        return Kind.WITH_UNITS
    if category is None:
        return Kind.TEXT
    return Kind.CATEGORY if len(category.values) > 1 else Kind.CONSTANT


def _kind_of_numbers(name: str, position: int, read: Numbers, cells: Column) -> Kind:
    values = read.values[np.isfinite(read.values)]
    if read.problem:
        has_other_mark = numbers.any_match(cells, r"\s*[-+−]?\d*[.,]\d+\s*|.*;.*")
        return Kind.MEASUREMENT if len(values) or has_other_mark else Kind.WITH_UNITS
    if not len(values):
        return Kind.EMPTY
    if (low := values.min()) == (high := values.max()):
        return Kind.CONSTANT
    # What pandas and R call the labels of the rows:
    folded = name.strip().casefold()
    is_index = (position, folded) == (0, "") or _UNNAMED_INDEX.fullmatch(folded)
    if is_index or _numbers_the_rows(name, values):
        return Kind.ROW_NUMBER
    has_two_values = np.all((values == low) | (values == high))
    usual = Kind.FLAG if has_two_values else Kind.MEASUREMENT
    return _resemblance(name, values) or _identifier(name, values) or usual


def _are_whole(values: Array) -> bool:
    return bool(np.all(values == np.round(values)))


def _numbers_the_rows(name: str, values: Array) -> bool:
    if len(values) < _FEWEST_ROWS or not _are_whole(values[:100]):
        return False
    is_named_so = bool(_INDEX.fullmatch(name.strip().casefold()))
    if not (is_named_so or np.ptp(values) == len(values) - 1):
        return False
    in_order = bool(np.all(np.diff(values) > 0))
    if not _are_whole(values) or not (in_order or len(np.unique(values)) == len(values)):
        return False
    counts_from_one = values.min() in (0, 1)
    return is_named_so or counts_from_one or (in_order and _resemblance(name, values) != Kind.YEAR)


def _resemblance(name: str, values: Array) -> Kind | None:
    """What a column looks like, if not a measurement."""
    values = values[:: max(1, len(values) // _SAMPLE)]
    if len(values) < 2 or (low := values.min()) == (high := values.max()):
        return None
    whole = _are_whole(values)
    if whole and low >= 1500 and high <= 2200 and re.search(r"year|yr", name, re.IGNORECASE):
        return Kind.YEAR
    if whole and low >= 1950 and high <= 2050:
        return Kind.YEAR
    has_date_name = _DATE_NAME.search(name)
    if has_date_name and any(start <= low and high <= end for start, end in _SERIAL_DATES):
        return Kind.SERIAL_DATE
    if whole and low >= 1900_01_01 and high <= 2100_12_31:
        month, day = values // 100 % 100, values % 100
        if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)):
            return Kind.SERIAL_DATE
    recent = (low >= 40_000 and high <= 48_000) or (low >= 1.2e9 and high <= 2e9)
    if whole and recent and len(values) >= 20:
        return Kind.SERIAL_DATE
    counts_up = len(values) >= 20 and np.all(np.diff(values) > 0)
    return Kind.ID if whole and (_ID.search(name) or counts_up) else None


def _identifier(name: str, values: Array) -> Kind | None:
    """Whole numbers that never repeat, though measurements of that range would."""
    if not _are_whole(values) or len(np.unique(values)) < len(values):
        return None
    repeats_by_chance = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    is_named_so = _ACCOUNT.search(name) and len(values) >= 20
    return Kind.ID if repeats_by_chance > 5 or is_named_so else None
