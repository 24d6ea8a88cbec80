"""What each column of a table holds. It is typed here once, and no later step parses its cells."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from . import scales
from .formats import columns, numbers
from .formats.cell_types import as_text, plain
from .formats.columns import Numbers
from .formats.table import Column, Kind, Table
from .formats.vectors import holds_vectors
from .numeric_kinds import kind_of_numbers

_MOST_CATEGORIES = 100
_SAMPLE = 10_000
_GAPS = set(numbers.MISSING) - {"none", "-"}  # Those two can be answers.
_BESIDE_CLUSTER = r"(probability|cluster_name|confidence|unusual)(_\d+)?"
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([ T].*)?|\d{4}(-\d\d|-?Q[1-4])|\d\d?:\d\d(:.*)?"
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE += rf"|(?i:(\w+, )?(\d\d?[ -]({MONTHS})\w*[ -]|({MONTHS})\w* \d\d?, )\d{{4}}([ ,]+\d.*)?)"
_EMAIL = r"([^@]{0,60}<)?[^@\s]+@[^@\s]+\.[^@\s]+"


class Category(NamedTuple):
    name: str
    values: list[str]  # as they are first written; "" is a missing one
    codes: Array  # each row's place among the values
    ranks: Array | None = None  # of the values, if they have an order


class TypedColumn(NamedTuple):
    name: str
    kind: Kind
    numbers: Numbers | None = None
    category: Category | None = None  # of text, truth values or codes, if there are few
    vectors: Array | None = None  # of texts, once they are embedded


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

    def category(self, j: int) -> Category:
        """Of any column, as a model may ask for."""
        return self.columns[j].category or _as_category(self.columns[j].name, self.table.columns[j])


def type_columns(table: Table) -> TypedTable:
    numeric = columns.numeric(table) if len(table) else []
    read = dict(zip(numeric, columns.read_numbers(table, numeric), strict=True))
    results = columns.named_like(table, r"cluster(_\d+)?")
    results += columns.named_like(table, _BESIDE_CLUSTER) if results else []
    declared = table.declared | dict.fromkeys(results, Kind.RESULT)
    typed = []
    for j, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if j in read:
            kind = declared.get(j) or kind_of_numbers(name, j, read[j], cells)
            category = _if_few(name, cells) if kind == Kind.CATEGORY else None
            kind = Kind.ID if kind == Kind.CATEGORY and category is None else kind
        else:
            is_text = numbers.is_text(plain(cells[:0])) or cells.type == pa.bool_()
            category = (
                _if_few(name, cells) if is_text or pa.types.is_dictionary(cells.type) else None
            )
            kind = declared.get(j) or _kind_of_cells(cells, category)
            category = None if kind == Kind.ID else category
        typed.append(TypedColumn(name, kind, read.get(j), category))
    return TypedTable(table, typed)


def share_matching(cells: Column, pattern: str) -> float:
    return pc.mean(numbers.matches(cells, pattern)).as_py() or 0.0


def folded(value: str) -> str:
    """Values that differ in their case, their spaces or a trailing .0 are one category."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(value.split()).casefold())


def _if_few(name: str, cells: Column) -> Category | None:
    most = min(_MOST_CATEGORIES, max(len(cells) // 3, min(len(cells) - 1, 10)))
    if len(pc.unique(plain(cells[:_SAMPLE]))) > 3 * most:
        return None
    category = _as_category(name, cells)
    return category if len(category.values) <= most else None


def _as_category(name: str, cells: Column) -> Category:
    texts = pc.fill_null(as_text(cells, point_after_whole=False), "")
    written = pc.unique(texts)
    spellings: dict[str, str] = {}
    words = _without_gaps(written.to_pylist())
    keys = list(map(folded, words))
    for key, text in zip(keys, words, strict=True):
        spellings.setdefault(key, text.strip())
    places = {key: place for place, key in enumerate(spellings)}
    codes = np.array([places[key] for key in keys], np.int32)[
        pc.index_in(texts, written).to_numpy()
    ]
    values = list(spellings.values())
    if len(values) > _MOST_CATEGORIES:
        return Category(name, values, codes)
    if getattr(cells.type, "ordered", False):
        first = cells.chunk(0) if isinstance(cells, pa.ChunkedArray) else cells
        order = list(map(folded, as_text(first.dictionary, False).to_pylist()))
        ranks = [1 + order.index(key) if key in order else np.nan for key in spellings]
        return Category(name, values, codes, np.array(ranks, float))
    return Category(name, values, codes, scales.ranks(values))


def _without_gaps(words: list[str]) -> list[str]:
    """The words for "missing" become blank. Among codes such as EU, NA is a place."""
    are_codes = any(
        re.fullmatch(r"[A-Z]{2,5}", word) and word not in ("NA", "NULL") for word in words
    )
    gaps = _GAPS - {"na"} if are_codes else _GAPS
    return ["" if folded(word) in gaps else word for word in words]


def _kind_of_cells(column: Column, category: Category | None) -> Kind:
    if holds_vectors(column):
        return Kind.VECTOR
    if pa.types.is_temporal((some := plain(numbers.sample(column))).type):
        return Kind.DATE
    cells = as_text(some)
    if not len(cells := cells.filter(pc.invert(numbers.is_missing(cells)))):
        return Kind.EMPTY
    if share_matching(cells, _DATE) > 0.9:
        return Kind.DATE
    if share_matching(cells, _EMAIL) > 0.5:  # They identify people, however often they recur.
        return Kind.ID
    if category is None:
        return Kind.TEXT
    if len(category.values) == 1:
        return Kind.CONSTANT
    return Kind.CATEGORY if category.ranks is None else Kind.ORDERED
