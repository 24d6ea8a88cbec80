"""One plain thread pool.

Where partial results are added up, the work is cut at boundaries that do not depend on the number
of threads, and they are added in order. So the answer does not depend on it either.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .._types import Progress

Task = TypeVar("Task")
Result = TypeVar("Result")

_NAME = "modeseek-pool"
ROWS = 1 << 16  # for cheap passes: small enough for the cache, large enough to hide Python


@functools.cache
def _cores_in_quota() -> int:
    """The cores that a container's CPU quota pays for, and the process may use."""
    from joblib import cpu_count

    return cpu_count()


def thread_count(n_jobs: int | None) -> int:
    """None is every core that the process may use; -1 is too, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    return max(1, _cores_in_quota() + 1 + int(n_jobs or -1))


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix=_NAME)


def run(function: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """Map in order. Tasks must be short, for Ctrl-C. Tasks within tasks stay on their thread."""
    return list(_in_order(function, tasks, threads))


def run_with_progress(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int, progress: Progress
) -> list[Result]:
    results = []
    for result in _in_order(function, tasks, threads):
        results.append(result)
        progress(len(results) / len(tasks))
    return results


def _in_order(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Result]:
    if threads == 1 or len(tasks) <= 1 or threading.current_thread().name.startswith(_NAME):
        return map(function, tasks)
    return _pool(threads, os.getpid()).map(function, tasks)


def chunks(length: int, size: int = ROWS) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def slabs(length: int, accumulator: int) -> list[slice]:
    """A few long chunks, for work that needs an accumulator of this size in each."""
    count = min(8, max(1, length // max(ROWS, 4 * accumulator)))
    return chunks(length, -(-length // count))
