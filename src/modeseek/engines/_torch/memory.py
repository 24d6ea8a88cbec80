"""Work in chunks, which get smaller if the device runs out of memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from ..._types import Array


@contextmanager
def computing(device: Any) -> Iterator[None]:
    """Apart from any autocast or autograd of the caller's, and with a plain error."""
    try:
        with torch.no_grad(), torch.autocast(device.type, enabled=False):
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(
            f"the rows do not fit in the memory of {device}; free some, or use device='cpu'"
        ) from error


def send(values: Array, device: Any) -> Any:
    return torch.tensor(values, device=device)


def budget(device: Any) -> int:
    """Bytes for a chunk's work, besides copies of the rows. On a processor they fit the cache."""
    return 1 << 29 if device.type == "cuda" else 1 << 23


def rows_at_a_time(device: Any, bytes_per_row: int) -> int:
    return max(1, budget(device) // bytes_per_row)


def in_chunks(function: Callable[[Any], Any], rows: Any, size: int) -> Any:
    """``function(rows)``, for one that treats each row by itself."""
    results: list[Any] = []
    done, size = 0, max(1, size)
    while done < len(rows) or not results:
        try:
            results.append(function(rows[done : done + size]))
            done += size
        except torch.OutOfMemoryError:
            if size == 1:
                raise
            size = max(1, min(size, len(rows) - done) // 2)
    return torch.cat(results)
