"""A table's columns of free text: which they are, and their vectors."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from .._types import Array
from .formats import numbers
from .formats.cell_types import as_text, plain
from .formats.table import Kind
from .kinds import TypedTable, share_matching

# Three words, or a script that has no spaces.
_PROSE = r"(?s).*(\S\s+\S+\s+\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}).*"
_MOST_STOCK_PHRASES = 20  # With no more, a column of sentences is a category.


def prose_columns(typed: TypedTable, among: list[int]) -> list[int]:
    """Those that read as prose, from the longest on."""
    lengths = {}
    for j in among:
        column = typed.columns[j]
        is_varied = column.category and len(column.category.values) > _MOST_STOCK_PHRASES
        if column.kind == Kind.TEXT or (column.kind == Kind.CATEGORY and is_varied):
            cells = as_text(numbers.sample(plain(typed.table.columns[j])))
            cells = cells.filter(pc.invert(numbers.is_missing(cells)))
            if share_matching(cells, _PROSE) > 0.5:
                lengths[j] = sum(map(len, cells.to_pylist())) / len(cells)
    return sorted(lengths, key=lengths.__getitem__, reverse=True)


def holds_words(typed: TypedTable, j: int) -> bool:
    """Whether a column that the user has named is to be clustered by its meaning."""
    if typed.columns[j].kind != Kind.TEXT:
        return bool(prose_columns(typed, [j]))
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
