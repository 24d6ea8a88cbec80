"""The thread pool."""

import threading
import time

import pytest

from modeseek._support.threads import run


def test_results_keep_their_order_and_progress_stays_on_the_calling_thread():
    both_have_begun, reports = threading.Barrier(2, timeout=30), []

    def task(number):
        if number < 2:
            both_have_begun.wait()
        return number, threading.get_ident()

    results = run(task, range(50), 2, lambda share: reports.append((share, threading.get_ident())))
    numbers, workers = zip(*results, strict=True)
    shares, reporters = zip(*reports, strict=True)
    assert numbers == tuple(range(50))
    assert len(set(workers)) == 2
    assert set(reporters) == {threading.get_ident()}
    assert sorted(shares) == list(shares) and shares[-1] == 1


def test_the_first_task_to_fail_in_order_gives_the_error_and_the_rest_do_not_start():
    second_has_failed, begun = threading.Event(), []

    def task(number):
        begun.append(number)
        if number == 0:
            second_has_failed.wait(30)
            time.sleep(0.01)
        second_has_failed.set()
        raise ValueError(f"task {number}")

    with pytest.raises(ValueError, match="task 0"):
        run(task, range(50), 2)
    assert sorted(begun) == [0, 1]


def test_tasks_within_tasks_stay_on_their_thread():
    def task(_):
        return set(run(lambda _: threading.get_ident(), range(9), 2)) == {threading.get_ident()}

    assert all(run(task, range(9), 2))
