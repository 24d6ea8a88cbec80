"""One plain thread pool.

Where partial results are added up, the work is cut at boundaries that do not depend on the number
of threads, and they are added in order. So the answer does not depend on it either.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .._types import Progress
from .progress import silent

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread = threading.local()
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
def _pool(helpers: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(helpers, thread_name_prefix="modeseek-pool")


def run(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    threads: int,
    progress: Progress = silent,
) -> list[Result]:
    """Map in order. Tasks must be short, for Ctrl-C. Tasks within tasks stay on their thread."""
    if threads > 1 and len(tasks) > 1 and not getattr(_thread, "is_in_task", False):
        return _shared(function, tasks, threads, progress)
    results = []
    for task in tasks:
        results.append(function(task))
        progress(len(results) / len(tasks))
    return results


def _shared(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int, progress: Progress
) -> list[Result]:
    """The caller takes tasks too, so it never waits for a thread to wake."""
    waiting = deque(range(len(tasks)))
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}

    def take_tasks(report: Progress) -> None:
        _thread.is_in_task = True
        try:
            while (index := _next(waiting)) is not None:
                try:
                    results[index] = function(tasks[index])
                except Exception as error:
                    errors[index] = error
                    return
                report(len(results) / len(tasks))
        finally:
            waiting.clear()
            _thread.is_in_task = False

    pool = _pool(threads - 1, os.getpid())
    helpers = [pool.submit(take_tasks, silent) for _ in range(min(threads, len(tasks)) - 1)]
    take_tasks(progress)
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]  # as one thread would
    progress(1.0)
    return [results[index] for index in range(len(tasks))]


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def chunks(length: int, size: int = ROWS) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def slabs(length: int, accumulator: int) -> list[slice]:
    """A few long chunks, for work that needs an accumulator of this size in each."""
    count = min(8, max(1, length // max(ROWS, 4 * accumulator)))
    return chunks(length, -(-length // count))
