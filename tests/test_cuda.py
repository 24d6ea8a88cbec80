"""The CUDA engines' contract: on a GPU if there is one, and otherwise under Numba's simulator."""

import os
import subprocess
import sys

import numpy as np
import oracle
import pytest
from samples import SHAPES, blobs, cloud, queries_around
from sklearn.metrics import adjusted_rand_score

from modeseek import MeanShift, engines, mean_shift_step

pytest.importorskip("numba_cuda")
from numba import cuda

pytestmark = pytest.mark.extra
SIMULATED = os.environ.get("NUMBA_ENABLE_CUDASIM") == "1"
on_device = pytest.mark.skipif(not cuda.is_available(), reason="run by test_under_the_simulator")
without_device = pytest.mark.skipif(cuda.is_available(), reason="there is a device")
ROWS = 40 if SIMULATED else 5000


@pytest.fixture
def small_blocks(monkeypatch):
    """The simulator starts a Python thread for each of the device's."""
    if SIMULATED:
        monkeypatch.setattr("modeseek._loops.cuda.THREADS", 8)
        monkeypatch.setattr("modeseek.engines._cuda._CUT", 16)


@without_device
def test_under_the_simulator():
    run = subprocess.run(
        [sys.executable, "-m", "pytest", __file__, "-q"],
        env={**os.environ, "NUMBA_ENABLE_CUDASIM": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout
    assert int(run.stdout.splitlines()[-1].split()[0]) > 25


@without_device
def test_no_gpu_is_an_error():
    with pytest.raises(ValueError, match="needs an NVIDIA GPU"):
        MeanShift(1.0, device="cuda").fit([[0.0]])


@pytest.mark.skipif(SIMULATED, reason="the simulator compiles nothing")
@pytest.mark.parametrize(
    ("columns", "dtype", "flat"),
    [(3, np.float32, False), (128, np.float32, False), (20, np.float64, True)],
)
def test_kernels_compile_for_sm_90(columns, dtype, flat):
    import numba

    from modeseek._loops import cuda as kernels

    real, results = numba.from_dtype(np.dtype(dtype)), numba.float64[:, :, ::1]
    for kernel, signature in [
        (
            kernels.pair_sums(columns, dtype, flat),
            (real[:, :, ::1], real[:, :, ::1], real[::1], results),
        ),
        (kernels.wave_sums(columns, dtype), (real[:, ::1], real[:, ::1], results)),
    ]:
        assert ".target sm_90" in cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0))[0]


@on_device
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("columns", "kernel"),
    [(1, "gaussian"), (3, "gaussian"), (33, "gaussian"), (128, "gaussian"), (2, "epanechnikov")],
)
def test_exact_contract(shape, columns, kernel, rng, small_blocks):
    points, weights = cloud(shape, ROWS, columns, rng), 10 ** rng.uniform(-3, 3, ROWS)
    points[::2] += 1e5
    queries = queries_around(points, rng)[:: 10 if SIMULATED else 1]
    options = {"sample_weight": weights, "kernel": kernel}
    result = mean_shift_step(queries, points, 1.0, device="cuda", **options)
    steps, logs = oracle.step(queries, points, 1.0, weights, kernel)
    assert np.linalg.norm(result.means - queries - steps, axis=1).max() < 1e-4
    np.testing.assert_allclose(
        result.log_density - result.log_density[0], logs - logs[0], atol=1e-4, rtol=1e-9
    )


@on_device
@pytest.mark.parametrize("columns", [1, 3])
def test_fourier_agrees_with_the_processor(columns, rng, small_blocks):
    points = blobs(ROWS, columns, count=2, spread=0.4)[0]
    queries, options = (
        queries_around(points, rng)[::3],
        {"algorithm": engines.Fourier(100), "sample_weight": rng.random(ROWS)},
    )
    ours, theirs = (
        mean_shift_step(queries, points, 1.0, device=d, **options) for d in ("cuda", "cpu")
    )
    np.testing.assert_allclose(ours.means, theirs.means, atol=2e-3)
    assert (
        np.abs(ours.means - queries - oracle.step(queries, points)[0]).max() > 0.01
    )  # The sketch was used.


@on_device
def test_a_fit_sends_its_points_once(monkeypatch, small_blocks):
    (x, truth), sent, send = blobs(ROWS, count=2, spread=0.3), [], cuda.to_device
    monkeypatch.setattr(cuda, "to_device", lambda array: sent.append(array.ndim) or send(array))
    assert adjusted_rand_score(truth, MeanShift(1.0, device="cuda").fit_predict(x)) == 1
    assert sent.count(1) == 1 or not SIMULATED  # The weights; a large fit sends samples too.
    with pytest.raises(ValueError, match="does not run on device='cuda'"):
        MeanShift(1.0, device="cuda", algorithm="lattice").fit(x)
