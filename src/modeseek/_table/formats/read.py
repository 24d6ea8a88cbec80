"""Reading a table in the format that its name calls for."""

import lzma
import os
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..._support.threads import thread_count
from .cytometry import read_fcs
from .frames import as_table, from_array
from .point_clouds import read_point_cloud
from .table import Dialect, Table, from_arrow
from .vector_files import READ_SUFFIXES, read_points, with_geometry
from .workbooks import read_workbook

_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat")
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_BAD_ARCHIVE = EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error
_UNREAD = {
    ".tar": "an archive; unpack it",
    ".tgz": "an archive; unpack it",
    ".7z": "an archive; unpack it",
    ".npz": "an archive of arrays; save one as npy",
    ".kml": "KML; save it as a GeoPackage",
}


def limit_threads(n_jobs: int | None) -> None:
    pa.set_cpu_count(thread_count(n_jobs))
    pa.set_io_thread_count(thread_count(n_jobs))


def is_table(path: Path) -> bool:
    return _suffix_within(path) in (*_TEXT, *_READERS) or path.suffix.lower() == ".zip"


def _suffix_within(path: Path) -> str:
    is_compressed = path.suffix.lower() in _COMPRESSED
    return Path(path.stem if is_compressed else path).suffix.lower()


def read(source: object, dialect: Dialect) -> Table:
    """A file, or a table in memory."""
    if isinstance(source, str | os.PathLike):
        return read_table(os.fspath(source), dialect)
    for name, value in vars(dialect).items():
        if value != getattr(Dialect, name) and name not in ("decimal", "missing"):
            raise ValueError(f"`{name}` says how to read a file, and this table is in memory")
    if not len(table := as_table(source)):
        raise ValueError("the table has no rows")
    return replace(table, decimal=dialect.decimal)


def read_table(name: str, dialect: Dialect, may_be_empty: bool = False) -> Table:
    """Read a file, or standard input for "-"."""
    if name != "-" and not Path(name).exists():
        raise ValueError(f"there is no file {name}")
    try:
        table = _READERS.get(Path(name).suffix.lower(), _text)(name, dialect)
    except (ValueError, OSError, pa.ArrowException, *_BAD_ARCHIVE) as error:
        raise ValueError(f"cannot read {name}: {error}") from error
    if not (may_be_empty or len(table)):
        raise ValueError(f"{name} has no rows")
    return replace(table, decimal=dialect.decimal)


def _text(name: str, dialect: Dialect) -> Table:
    from .delimited import read_delimited

    return read_delimited(_contents(name), dialect, name.lower().endswith(".txt"))


def _contents(name: str) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    suffix = Path(name).suffix.lower()
    _check_is_text(Path(name))
    if suffix == ".zip":
        with zipfile.ZipFile(name) as archive:
            members = [m for m in archive.namelist() if m[-1] != "/" and "__MACOSX" not in m]
            if len(members) != 1:
                raise ValueError(f"it is a zip archive of {len(members)} files; unpack it")
            _check_is_text(Path(members[0]))
            try:
                return archive.read(members[0])
            except RuntimeError as error:
                is_locked = archive.getinfo(members[0]).flag_bits & 1
                cause = "is encrypted" if is_locked else "has a compression that Python lacks"
                raise ValueError(f"the zip archive {cause}; unpack it") from error
    if suffix == ".xz":
        return lzma.decompress(Path(name).read_bytes())
    with open(name, "rb") as file:
        codec = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}.get(suffix)
        return pa.input_stream(file, codec).read() if codec else file.read()


def _check_is_text(path: Path) -> None:
    if (suffix := _suffix_within(path)) in _UNREAD:
        raise ValueError(f"it is {_UNREAD[suffix]}")
    if suffix in _READERS:
        raise ValueError(f"it is a compressed {suffix} file; unpack it")


def _parquet(name: str, dialect: Dialect) -> Table:
    from pyarrow import parquet

    with open(name, "rb") as file:  # Arrow would take some names for addresses.
        # In nanoseconds, Spark's times would overflow beyond the year 2262.
        reader = parquet.ParquetFile(file, coerce_int96_timestamp_unit="us")
        data = reader.read(use_threads=pa.cpu_count() > 1)
    return with_geometry(from_arrow(data), reader.schema)


def _json_lines(name: str, dialect: Dialect) -> Table:
    from pyarrow import json

    with open(name, "rb") as file:
        data = json.read_json(file, json.ReadOptions(block_size=1 << 24))
    return Table(data.column_names, data.columns)


def _npy(name: str, dialect: Dialect) -> Table:
    try:
        array = np.load(name, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError("it is not an npy file of numbers") from error
    return from_array(array)


_READERS = {
    **dict.fromkeys([".parquet", ".pq", ".geoparquet"], _parquet),
    ".npy": _npy,
    **dict.fromkeys([".jsonl", ".ndjson"], _json_lines),
    **dict.fromkeys([".fcs", ".lmd"], read_fcs),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(READ_SUFFIXES, read_points),
    **dict.fromkeys([".las", ".laz"], read_point_cloud),
}
