"""Numba's cache on disk, made safe against damaged files and a full disk."""

import contextlib
import itertools
import zlib
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4, "little")


class _CheckedFiles(IndexDataCacheFile):
    """A damaged file counts as a missing one, so the loop is compiled and stored again."""

    def save(self, key: Any, data: Any) -> None:
        """The code goes first. An index that was written alone could point to an older file."""
        index = self._load_index()
        names = map(self._data_name, itertools.count(1))
        index.setdefault(key, next(name for name in names if name not in index.values()))
        self._save_data(index[key], data)
        self._save_index(index)

    def _dump(self, value: Any) -> bytes:
        data = super()._dump(value)
        return data + _checksum(data)  # Unpickling stops before it.

    def _load_data(self, name: str) -> Any:
        # Damaged machine code would abort the process, so it is checked before it is loaded.
        stored = Path(self._data_path(name)).read_bytes()
        intact = len(stored) > 4 and stored[-4:] == _checksum(stored[:-4])
        return super()._load_data(name) if intact else None

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:  # Unpickling damaged bytes can raise any error.
            return {}


class SafeCache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # On a full disk the next process compiles again.
            super().save_overload(signature, data)


def cache_folder() -> str | None:
    """Where the loops are kept, if any folder can be written."""
    try:
        return SafeCache(_checksum).cache_path
    except RuntimeError:
        return None
