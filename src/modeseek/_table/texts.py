"""A table's columns of free text: which they are, and their vectors."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._types import Array
from .formats import numbers
from .formats.cell_types import as_text, plain
from .formats.table import Kind
from .kinds import TypedTable, share_matching

# Three words, or a script that has no spaces.
_PROSE = r"(?s).*(\S\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}).*"
# With no more different phrases, or words, a column is a category.
_MOST_PHRASES, _MOST_WORDS = 7, 20


def prose_columns(typed: TypedTable, among: list[int]) -> list[int]:
    """Those that read as prose, from the longest on."""
    lengths = {}
    for j in among:
        column = typed.columns[j]
        is_varied = column.category and len(column.category.values) > _MOST_PHRASES
        if column.kind == Kind.TEXT or (column.kind == Kind.CATEGORY and is_varied):
            cells = as_text(numbers.sample(plain(typed.table.columns[j])))
            cells = cells.filter(pc.invert(numbers.is_missing(cells)))
            if share_matching(cells, _PROSE) > 0.5:
                lengths[j] = sum(map(len, cells.to_pylist())) / len(cells)
    return sorted(lengths, key=lengths.__getitem__, reverse=True)


def are_texts(typed: TypedTable, named: list[int]) -> bool:
    """Whether the columns that the user has named are to be clustered by their meaning."""
    words = [j for j in named if _holds_words(typed, j)]
    free = [j for j in words if typed.columns[j].kind == Kind.TEXT]
    if free and words != named:
        other = typed.columns[next(j for j in named if j not in words)]
        raise ValueError(
            f"{typed.columns[free[0]].name} holds text, and is clustered only with other texts, "
            f"but {other.name} is {other.kind.value}; name one kind of column in `columns`"
        )
    if free or len(words) != 1 or len(named) != 1:
        return bool(free)
    # One category would only be divided by its values.
    values = typed.category(named[0]).values
    return len(values) > _MOST_WORDS or share_matching(pa.array(values), _PROSE) > 0.5


def _holds_words(typed: TypedTable, j: int) -> bool:
    kind = typed.columns[j].kind
    if kind not in (Kind.TEXT, Kind.CATEGORY, Kind.CONSTANT):
        return kind == Kind.EMPTY
    values = typed.numbers(j)
    return values is None or np.isfinite(values).mean() < 0.5


def read_texts(typed: TypedTable, chosen: list[int]) -> list[str]:
    """Each row's cells in these columns, as one text. A word for "missing" is none."""
    every = (as_text(plain(typed.table.columns[j])) for j in chosen)
    cells = [pc.if_else(numbers.is_missing(own), None, own).to_pylist() for own in every]
    return ["\n".join(filter(None, own)) for own in zip(*cells, strict=True)]


def with_vectors(typed: TypedTable, j: int, vectors: Array) -> TypedTable:
    """From here on, column j is clustered as any column of vectors is. Its cells stay the texts."""
    columns = list(typed.columns)
    columns[j] = columns[j]._replace(kind=Kind.VECTOR, numbers=None, category=None, vectors=vectors)
    return replace(typed, columns=columns)
