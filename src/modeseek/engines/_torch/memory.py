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


def pairs_at_a_time(device: Any) -> int:
    """A block of their float64 values takes 512 MB on a GPU, and stays in a processor's cache."""
    return 1 << 26 if device.type == "cuda" else 1 << 20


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
