"""The tables in a folder or a pattern, and the columns that their folders' names hold."""

import glob
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from .cell_types import as_typed
from .read import is_table

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    path: str  # absolute, for workers to open
    keys: dict[str, Any]  # Arrow scalars, from folders called key=value


def find_files(name: str) -> tuple[list[File], list[str]]:
    """The tables, and the names of the other files. Hidden and bookkeeping files are neither."""
    if Path(name).is_dir():
        below = {path: path.relative_to(name) for path in Path(name).rglob("*")}
        below = {p: rest for p, rest in below.items() if not any(map(_is_hidden, rest.parts))}
    else:
        matches = [name] if Path(name).exists() else glob.glob(name, recursive=True)
        below = {Path(match): Path(match) for match in matches}
    paths = sorted((path for path in below if path.is_file()), key=lambda p: str(p.absolute()))
    tables = [path for path in paths if is_table(path) or not Path(name).is_dir()]
    if not tables:
        raise ValueError(f"there is no Parquet or CSV file in {name}")
    keys = [dict(_key_values(below[path])) for path in tables]
    columns = {
        key: as_typed(pa.array([own.get(key) for own in keys], pa.string()))
        for key in dict.fromkeys(key for own in keys for key in own)
    }
    files = [
        File(str(path.absolute()), {key: column[i] for key, column in columns.items()})
        for i, path in enumerate(tables)
    ]
    return files, [str(below[path]) for path in sorted(set(paths) - set(tables))]


def _is_hidden(part: str) -> bool:
    return part[0] in "._" and "=" not in part


def _key_values(path: Path) -> list[tuple[str, str | None]]:
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return [(unquote(key), None if value == _NO_VALUE else unquote(value)) for key, value in pairs]
