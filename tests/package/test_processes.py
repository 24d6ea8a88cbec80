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
from threadpoolctl import threadpool_limits

import modeseek
from modeseek import MeanShift

pytestmark = pytest.mark.extra  # Each process compiles or loads the loops anew.

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def labels(columns, n_jobs=2):
    x = blobs(100_000 if columns == 2 else 3000, columns, count=6, apart=4)[0]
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


@pytest.mark.parametrize(("rows", "columns"), [(20_000, 2), (4000, 40)])
@pytest.mark.parametrize("bandwidth", ["auto", 3.0])
def test_one_job_uses_one_core(rows, columns, bandwidth):
    x, model = blobs(rows, columns, apart=30)[0], MeanShift(bandwidth, n_jobs=1)
    with threadpool_limits(2):
        model.fit(x)
        time.sleep(0.5)  # BLAS threads spin for a while after they are started.
        everywhere, here = time.process_time(), time.thread_time()
        model.fit(x)
        assert time.process_time() - everywhere <= 1.1 * (time.thread_time() - here) + 0.01


@pytest.fixture
def loops(tmp_path):
    """The loops of a copy of the package, with a small one that calls a helper in another file."""
    copy = tmp_path / "modeseek"
    shutil.copytree(
        Path(modeseek.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    (copy / "_loops" / "inner.py").write_text("from .jit import *\nf = inline(lambda: 1)")
    (copy / "_loops" / "outer.py").write_text("from .middle import *\ng = loop(lambda: inner.f())")
    (copy / "_loops" / "middle.py").write_text("from . import inner\nfrom .jit import loop")
    return copy / "_loops"


def call_the_loop(loops, **environment):
    code = "from modeseek._loops.outer import g; print(g(), len(g.stats.cache_hits))"
    return python(code, env={**os.environ, "PYTHONPATH": str(loops.parents[1]), **environment})


def test_the_cache_is_used_until_a_helper_changes(loops):
    together = [call_the_loop(loops) for _ in range(2)]
    assert [child.communicate()[0][0] for child in together] == ["1", "1"]
    assert call_the_loop(loops).communicate()[0] == "1 1\n"
    (loops / "inner.py").write_text("from .jit import *\nf = inline(lambda: 22)")
    assert call_the_loop(loops).communicate()[0] == "22 0\n"


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda data: b""),
        ("nbi", lambda data: data[:40]),
        ("nbc", lambda data: b""),
        ("nbc", lambda data: data[: len(data) // 2]),
        ("nbc", lambda data: data[:200] + bytes(600) + data[800:]),
    ],
    ids=["empty index", "cut index", "empty code", "cut code", "overwritten code"],
)
def test_a_damaged_cache_is_made_again(loops, suffix, damage):
    assert call_the_loop(loops).communicate()[0] == "1 0\n"
    (file,) = loops.glob(f"__pycache__/outer*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [call_the_loop(loops).communicate()[0] for _ in range(2)] == ["1 0\n", "1 1\n"]


@posix
def test_a_full_cache_disk(loops):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    code = f"from modeseek._loops.outer import g; {full}print(g())"
    child = python(code, env={**os.environ, "PYTHONPATH": str(loops.parents[1])})
    assert child.communicate()[0] == "1\n"


def test_compiling_for_a_generic_processor(tmp_path):
    code = "import modeseek; print(modeseek.mean_shift_step([[0]], [[0], [1]], 1).means.round(4))"
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(code, env={**os.environ, **generic}).communicate()[0] == "[[0.3775]]\n"


@posix
def test_nowhere_to_cache(loops):
    blocked = loops / "__pycache__"
    blocked.touch()  # A file in a folder's place stops root too.
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert call_the_loop(loops, **places).communicate()[0] == "1 0\n"


def writing(folder, target, before):
    """The command, with some code that runs first."""
    rows = "".join(f"{i % 2}.5,{hash((i, 1))}a\n" for i in range(5000))
    (folder / "in.csv").write_text("x,name\n" + rows)
    arguments = ["modeseek", "cluster", "in.csv", "--bandwidth", "1", "-o", target]
    code = f"""
import os, resource, signal, sys
from modeseek._cli.main import program
from modeseek._table.formats import write as write_tables
signal.signal(signal.SIGINT, signal.default_int_handler)
write = write_tables.write
def disturbed(table, path):
    {before}
    write(table, path)
write_tables.write, sys.argv = disturbed, {arguments}
sys.exit(program())
"""
    environment = {**os.environ, "TMPDIR": str(folder)}
    child = python(code, cwd=folder, stderr=subprocess.PIPE, env=environment)
    error = child.communicate(timeout=100)[1]
    assert [path.name for path in folder.iterdir()] == ["in.csv"]
    return child.returncode, error


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_during_a_write(tmp_path, name, status):
    stop = f"write(table, path); os.kill(os.getpid(), signal.{name})"
    code, error = writing(tmp_path, "out.xlsx", stop)
    assert (code, error.count("\n")) == (status, 1)


@posix
@pytest.mark.parametrize("target", ["out.xlsx", "out.parquet", "out.csv"])
def test_a_full_disk(tmp_path, target):
    code, error = writing(
        tmp_path, target, "resource.setrlimit(resource.RLIMIT_FSIZE, (9000,) * 2)"
    )
    assert (code, error.count("\n")) == (1, 1)
    assert "too large" in error


def test_the_readers_keep_to_the_threads_given(run):
    import pyarrow

    run("x\n1\n", "--n-jobs", "1")
    assert pyarrow.cpu_count() == pyarrow.io_thread_count() == 1


def test_a_cpu_quota_limits_the_threads():
    """Joblib reads a container's quota, and this variable in its place."""
    code = "from modeseek._support.threads import *; print(thread_count(None), thread_count(3))"
    assert python(code, env={**os.environ, "LOKY_MAX_CPU_COUNT": "1"}).communicate()[0] == "1 3\n"


@posix
def test_compile_says_if_there_is_nowhere_to_cache(loops):
    (blocked := loops / "__pycache__").touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    environment = {**os.environ, "PYTHONPATH": str(loops.parents[1]), **places}
    code = "from modeseek._cli.main import main; print(main(['compile']))"
    printed, error = python(code, env=environment, stderr=subprocess.PIPE).communicate()
    assert (printed, error.count("\n")) == ("1\n", 1)
    assert "NUMBA_CACHE_DIR" in error
