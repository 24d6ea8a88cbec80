"""What a second thread gains, and the share of the work that stays serial."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numba
import numpy as np
from common import Data, blobs, duration, main, race, ratio, show
from skimage import io

from modeseek import AdaptiveMeanShift, MeanShift, segment
from modeseek._support import threads

PLANNED_THREADS = 16


def serial_share(job: Callable[[int], Any]) -> float:
    """The time outside sets of two or more tasks, with the work cut up for 16 threads.

    The tasks run one after another here. Python within them also holds the interpreter's lock, so
    the true share is somewhat larger.
    """
    in_tasks, depth = 0.0, 0

    def one_by_one(function: Callable, tasks: list, *options: Any) -> list:
        nonlocal in_tasks, depth
        counts = not depth
        start, depth = time.perf_counter(), depth + counts
        results = list(map(function, tasks))
        in_tasks, depth = in_tasks + counts * (time.perf_counter() - start), depth - counts
        return results

    with mock.patch.object(threads, "_shared", one_by_one):
        start = time.perf_counter()
        job(PLANNED_THREADS)
        return 1 - in_tasks / (time.perf_counter() - start)


@numba.njit(nogil=True)
def _spin(n_steps: int) -> float:
    x = np.full(64, 0.5)
    for _ in range(n_steps):
        for j in range(len(x)):
            x[j] = 0.999 * x[j] * x[j] + 0.1
    return x.sum()


def pure_loop(n_jobs: int) -> list[float]:
    """Arithmetic alone, in 32 equal tasks: the most that threads can gain on this machine."""
    return threads.run(_spin, [500_000] * 32, n_jobs)


def jobs(data: Data) -> dict[str, Callable[[int], Any]]:
    def fit(x: np.ndarray, h: Any, n_jobs: int) -> np.ndarray:
        return MeanShift(h, n_jobs=n_jobs).fit_predict(x)

    digits, photo = np.load(data.folder / "labelled/mnist70k.npz")["X"], io.imread(data.photos()[0])
    return {
        "A pure compiled loop": pure_loop,
        "1,000,000 × 3": partial(fit, blobs(10**6, 3), 0.13),
        "1,000,000 × 8": partial(fit, blobs(10**6, 8), 0.3),
        "100,000 × 2, all defaults": partial(fit, blobs(10**5, 2), "auto"),
        "Adaptive, mnist70k": lambda n: AdaptiveMeanShift(n_jobs=n).fit_predict(digits),
        "segment, a photo": lambda n: segment(photo, n_jobs=n),
    }


def scaling(data: Data) -> None:
    counts = [n for n in (2, 4, 8, 16) if n <= os.cpu_count()]

    def row(name: str, job: Callable[[int], Any]) -> list:
        (alone, labels), *others = race(*(partial(job, n) for n in [1, *counts]), seconds=8)
        assert all(np.array_equal(labels, other) for _, other in others)
        gains = (ratio(alone / seconds) for seconds, _ in others)
        return [name, duration(alone), *gains, f"{serial_share(job):.0%}"]

    header = ["Job", "One thread", *(f"{n} threads" for n in counts), "Serial share"]
    show(header, (row(*job) for job in jobs(data).items()))


if __name__ == "__main__":
    main(scaling)
