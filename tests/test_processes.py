"""Threads, forks, signals and the compiler's cache."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_array_equal
from samples import blobs

import modeseek
from modeseek import MeanShift

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def labels(columns, n_jobs=2):
    x = blobs(200_000 if columns == 2 else 6000, columns, count=6, apart=4)[0]
    return MeanShift(0.9, n_jobs=n_jobs).fit_predict(x)


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options
    )


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("columns", [2, 6])
def test_the_same_labels_everywhere(columns):
    expected, results = labels(columns, n_jobs=1), [labels(columns, n_jobs=3), labels(columns)]
    with ThreadPoolExecutor(3) as pool:
        results += pool.map(labels, [columns] * 3)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results.append(pool.apply_async(labels, [columns]).get(120))
    results += joblib.Parallel(2)(joblib.delayed(labels)(columns) for _ in range(2))
    for result in results:
        assert_array_equal(result, expected)


def test_one_model_predicts_from_several_threads(rng):
    model = MeanShift(1.0, algorithm="lattice").fit(blobs(5000)[0])
    batches = rng.uniform(-30, 30, (6, 3000, 2))
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(model.predict, batches))
    assert_array_equal(together, [model.predict(batch) for batch in batches])


@posix
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_that_would_take_hours(n_jobs):
    child = python(f"""
import numpy as np, signal
from modeseek import MeanShift
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.random.default_rng(0).normal(size=(10**6, 16))
model = MeanShift(0.4, algorithm="exact", n_jobs={n_jobs})
model.fit(x[:300])
try:
    print("started", flush=True)
    model.fit(x)
except KeyboardInterrupt:
    print("stopped")
""")
    try:
        assert child.stdout.readline() == "started\n"
        time.sleep(1)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0] == "stopped\n"
    finally:
        child.kill()


@pytest.mark.parametrize("columns", [2, 40])
@pytest.mark.parametrize("bandwidth", ["auto", 3.0])
def test_one_job_uses_one_core(columns, bandwidth):
    x, model = blobs(20_000, columns, apart=30)[0], MeanShift(bandwidth, n_jobs=1)
    model.fit(x)
    everywhere, here = time.process_time(), time.thread_time()
    for _ in range(3):
        model.fit(x)
    assert time.process_time() - everywhere <= 1.1 * (time.thread_time() - here) + 0.01


FIT = "import modeseek; print(modeseek.mean_shift_step([[0]], [[0], [2]], 9)[0] > 0.9)"


def test_two_cold_processes_share_a_cache(tmp_path):
    children = [python(FIT, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}) for _ in range(2)]
    assert [child.communicate()[0] for child in children] == ["[[ True]]\n"] * 2
    assert list(tmp_path.rglob("*.nbc"))


@pytest.fixture
def loops(tmp_path):
    """The loops of a copy of the package in ``tmp_path``, not yet compiled."""
    copy = tmp_path / "modeseek"
    shutil.copytree(
        Path(modeseek.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    return copy / "_loops"


def test_an_upgrade_that_changes_only_a_helper_takes_effect(tmp_path, loops):
    code = "import modeseek; print(modeseek.mean_shift_step([[0]], [[0], [2]], 1)[0].round(2))"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert python(code, env=environment).communicate()[0] == "[[0.24]]\n"  # 2 / (e² + 1)
    with (loops / "elementary.py").open("a") as file:
        file.write("\n@inline\ndef exp2(x):\n    return x * 0.0 + 1.0\n")
    assert python(code, env=environment).communicate()[0] == "[[1.]]\n"


@posix
def test_nowhere_to_cache(tmp_path, loops):
    blocked = loops / "__pycache__"
    blocked.touch()  # A file in a folder's place stops root too.
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    child = python(FIT, env={**os.environ, **places, "PYTHONPATH": str(tmp_path)})
    assert child.communicate()[0] == "[[ True]]\n"
