"""How loops are compiled."""

import contextlib
import functools
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from .cache import SafeCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts and C wrappers a loop compiles in about half the time.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_RELATIVE_IMPORT = re.compile(r"^from \.(\w*) import (.*)", re.MULTILINE)


@functools.cache
def _edition(path: Path) -> int:
    """A checksum of a file of loops and of those that it imports.

    Numba's cache outlives an upgrade, and does not notice a change in a helper from another file.
    """
    source = path.read_text("utf-8")
    imported = [
        _edition(path.with_stem(name))
        for module, members in _RELATIVE_IMPORT.findall(source)
        for name in ([module] if module else members.split(", "))
    ]
    return zlib.crc32(f"{source}{imported}".encode())


def loop(function: Function) -> Function:
    """Compile a function that Python calls: on first use, and cached on disk."""
    edition = _edition(Path(function.__code__.co_filename))
    function.__qualname__ += f"_{edition:x}"  # It names the cache's files.
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # With no writable folder, every process compiles.
        compiled._cache = SafeCache(function)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only other loops call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a helper into each of its callers."""
    compiler = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiler(function))
