"""The engines on PyTorch: on a GPU if there is one, and otherwise on its processor device."""

import itertools
import subprocess
import sys

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SHAPES, blobs, cloud, queries_around
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek import AdaptiveMeanShift, MeanShift, engines, mean_shift_step
from modeseek._support.devices import device_name

torch = pytest.importorskip("torch")
from modeseek.engines._torch import attention, exact, memory, neighbours  # noqa: E402

pytestmark = pytest.mark.extra
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
torch.set_num_threads(1)


@pytest.fixture
def answered(monkeypatch):
    """How many queries each precision has answered."""
    counts = dict.fromkeys([torch.float16, torch.float32, torch.float64], 0)
    fused, plain = attention.Attention.sums, exact.TorchExactEngine._in_float64

    def counting_fused(self, queries):
        result = fused(self, queries)
        counts[self.precision.dtype] += int(result[2].sum())
        return result

    def counting_plain(self, queries):
        counts[torch.float64] += len(queries)
        return plain(self, queries)

    monkeypatch.setattr(attention.Attention, "sums", counting_fused)
    monkeypatch.setattr(exact.TorchExactEngine, "_in_float64", counting_plain)
    return counts


def check_step(queries, points, weights=None, accuracy=0.01, kernel="gaussian"):
    options = {"sample_weight": weights, "accuracy": accuracy, "kernel": kernel}
    result = mean_shift_step(queries, points, 1.0, device=DEVICE, **options)
    steps, logs = oracle.step(queries, points, 1.0, weights, kernel)
    assert np.linalg.norm(result.means - queries - steps, axis=1).max() <= accuracy
    assert_allclose(result.log_density - result.log_density[0], logs - logs[0], 1e-9, 2 * accuracy)
    assert result.error_bound is None


@pytest.mark.parametrize("columns", [1, 2, 3, 8, 33, 126, 300, 1024])
@pytest.mark.parametrize(
    ("dtype", "accuracy"), [(torch.float16, 0.02), (torch.float32, 5e-4), (torch.float64, 1e-8)]
)
def test_each_precision(rng, answered, columns, dtype, accuracy):
    points = rng.normal(size=(300, columns)) * 2 / np.sqrt(columns) + 1e6
    check_step(points, points, rng.uniform(0.5, 2, 300), accuracy)
    assert answered[dtype] >= 270


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [1, 3, 8, 128])
@pytest.mark.parametrize("accuracy", [0.05, 0.01, 1e-4])
def test_the_contract(rng, shape, columns, accuracy):
    points = cloud(shape, 500, columns, rng)
    for weights in None, 10 ** rng.uniform(-3, 3, 500), 10 ** rng.uniform(-30, 30, 500):
        check_step(queries_around(points, rng), points, weights, accuracy)


@pytest.mark.parametrize("columns", [1, 4, 64])
def test_between_two_equally_near_piles(rng, columns):
    """There every error in a distance moves the step."""
    for radius, distance, size in itertools.product([1, 4, 9, 60], [1, 2.5, 4, 8], [1, 300]):
        around, apart = rng.normal(size=(2, columns))
        query = radius * around / np.linalg.norm(around)
        apart *= distance / np.linalg.norm(apart)
        light = np.zeros((3, columns))  # They hold the centre at the origin.
        points = np.vstack([light, query + apart, query - apart])
        queries = query + rng.normal(size=(30, columns)) / (20 * distance * columns**0.5)
        check_step(queries, points, np.array([1e-9] * 3 + [size] * 2, float))


def test_a_stray_row_feels_a_distant_crowd(rng):
    points = np.vstack([rng.normal(0, 0.01, (100_000, 2)), [[5.9, 0], [0, -5.5]]])
    check_step(points[-2:], points)


def test_wide_data_gets_local_centres(rng, answered):
    points = (rng.uniform(0, 1000, (5, 1, 2)) + rng.normal(0, 3, (5, 400, 2))).reshape(-1, 2)
    points = np.vstack([points, [[1e12, 0]]])
    check_step(np.vstack([points[:-1], [[3000, 3000]]]), points)
    assert answered[torch.float64] < 100


@pytest.mark.parametrize("columns", [1, 2, 8])
@pytest.mark.parametrize("offset", [0, 1e5])
def test_the_flat_window(rng, columns, offset):
    points = cloud("clustered", 600, columns, rng) / 3
    points[::2] += offset
    check_step(queries_around(points, rng), points, rng.uniform(0.1, 2, 600), 1e-7, "epanechnikov")


@pytest.mark.parametrize("columns", [1, 3])
def test_fourier_agrees_with_the_processor(columns, rng):
    points = blobs(500, columns, count=2, spread=0.4)[0]
    queries = queries_around(points, rng)
    options = {"algorithm": engines.Fourier(100), "sample_weight": rng.random(500)}
    ours, theirs = (
        mean_shift_step(queries, points, 1.0, device=device, **options).means
        for device in (DEVICE, "cpu")
    )
    assert_allclose(ours, theirs, atol=2e-3)
    assert np.abs(ours - queries - oracle.step(queries, points)[0]).max() > 0.01  # It is a sketch.


@pytest.mark.parametrize(
    ("columns", "bandwidth", "options"),
    [
        (2, 0.8, {}),
        (10, 1.3, {}),
        (64, 3.0, {}),
        (2, 2.5, {"kernel": "epanechnikov"}),
        (5, 0.2, {"metric": "cosine"}),
        (2, 1e5, {"metric": "haversine"}),
        (3, 1.0, {"blurring": True}),
        (3, 1.0, {"algorithm": "fourier", "min_cluster_size": 5}),
        (3, 1.0, {"min_density": 8.0, "step_size": 0.7}),
    ],
)
def test_whole_fits_agree_with_the_processor(rng, columns, bandwidth, options):
    x, weights = blobs(2500, columns, count=5, apart=4.5 + columns / 10)[0], rng.uniform(1, 3, 2500)
    ours, theirs = (
        MeanShift(bandwidth, device=device, **options).fit(x, sample_weight=weights)
        for device in (DEVICE, "cpu")
    )
    assert len(theirs.cluster_centers_) > 1
    assert ari(ours.labels_, theirs.labels_) >= 0.999
    assert_allclose(ours.cluster_centers_[:2], theirs.cluster_centers_[:2], atol=5e-3)
    assert np.mean(ours.predict(x[:200] * 1.01) == theirs.predict(x[:200] * 1.01)) >= 0.99


def test_a_climb_stays_on_the_device_and_sheds_its_finished_rows(monkeypatch):
    x, sizes, visits = blobs(400, 6)[0], [], []
    sums, evaluate = exact.TorchExactEngine.sums, exact.TorchExactEngine.evaluate
    engine = exact.TorchExactEngine
    monkeypatch.setattr(engine, "sums", lambda self, q: sizes.append(len(q)) or sums(self, q))
    monkeypatch.setattr(
        engine, "evaluate", lambda s, q: visits.append(len(sizes)) or evaluate(s, q)
    )
    model = MeanShift(1.5, device=DEVICE).fit(x)
    climb = sizes[: visits[0]]
    assert len(climb) == model.n_iter_ > 3
    assert climb == sorted(climb, reverse=True)
    assert climb[-1] < climb[0] == 400


def test_votes_spare_steps_on_the_device_and_keep_the_clusters(monkeypatch):
    x, sizes, sums = blobs(5000, 6)[0], [], exact.TorchExactEngine.sums
    counting = lambda self, queries: sizes.append(len(queries)) or sums(self, queries)  # noqa: E731
    monkeypatch.setattr(exact.TorchExactEngine, "sums", counting)
    model = MeanShift(1.5, device=DEVICE).fit(x)
    assert ari(model.labels_, MeanShift(1.5).fit_predict(x)) >= 0.999
    assert sum(sizes) < 0.5 * model.n_iter_ * len(x)


def test_only_fused_kernels_are_allowed(monkeypatch, rng, answered):
    def no_kernel(*arguments, **options):
        assert not torch.backends.cuda.math_sdp_enabled()
        return torch.nn.functional.scaled_dot_product_attention(
            *arguments[:2], arguments[2][..., :1], **options
        )

    if DEVICE.type == "cpu":  # Its one fused kernel takes no values of another width.
        monkeypatch.setattr(attention, "scaled_dot_product_attention", no_kernel)
        points = rng.normal(size=(300, 3))
        check_step(points, points)
        assert answered[torch.float64] == 300
    assert torch.backends.cuda.math_sdp_enabled()


@pytest.mark.parametrize("most", [40, 0])
def test_running_out_of_memory(monkeypatch, rng, most):
    plain, points = exact.TorchExactEngine._in_float64, rng.normal(size=(300, 3))

    def limited(self, queries):
        if len(queries) > most:
            raise torch.OutOfMemoryError
        return plain(self, queries)

    monkeypatch.setattr(exact.TorchExactEngine, "_in_float64", limited)
    if most:
        return check_step(points, points, accuracy=1e-8)
    with pytest.raises(MemoryError, match="do not fit"):
        check_step(points, points, accuracy=1e-8)


def peak_bytes(job):
    """Of the tensors that PyTorch holds at once."""
    with torch.profiler.profile(profile_memory=True) as profile:
        job()
    events = profile.profiler.kineto_results.events()
    changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
    return np.cumsum([change for _, change in changes]).max()


@pytest.mark.parametrize(
    "options",
    [
        {"accuracy": 1e-8},
        {"kernel": "epanechnikov"},
        {"kernel": "epanechnikov", "bandwidth": 1e-3},
        {"algorithm": engines.Fourier(2000)},
        None,
    ],
)
def test_memory_stays_within_the_budget(monkeypatch, rng, options):
    monkeypatch.setattr(memory, "budget", lambda device: 1 << 23)
    points = rng.normal(size=(3000, 3))

    def job():
        if options:
            return mean_shift_step(points, points, device=DEVICE, **{"bandwidth": 1.0} | options)
        points[::2] += 3000  # So that the search needs float64 too.
        return neighbours.nearest_others(points, 10, device_name(DEVICE), float)

    assert 0.3 < peak_bytes(job) / (1 << 23) < 1.15  # The rest is copies of the rows.


@pytest.mark.parametrize(("kernel", "extent"), [("epanechnikov", 1e5), ("gaussian", 1e6)])
def test_widely_spread_rows_use_products(monkeypatch, rng, kernel, extent):
    monkeypatch.delattr(torch, "cdist")
    points = (rng.uniform(0, extent, (40, 1, 3)) + rng.normal(0, 0.6, (40, 15, 3))).reshape(-1, 3)
    check_step(points + 0.1, points, accuracy=1e-7, kernel=kernel)


def test_long_sums_go_in_blocks(monkeypatch, rng, answered):
    monkeypatch.setattr(attention, "_KEYS_PER_CALL", 70)
    points = np.sort(rng.normal(size=(300, 2)), axis=0)
    check_step(points, points, accuracy=0.02)
    assert answered[torch.float16] >= 270


def test_half_precision_serves_twelve_million_points(rng, answered):
    points = rng.normal(0, 0.3, (12_000_000, 1))
    check_step(points[:2], points, np.ones(len(points)))
    assert answered[torch.float16] == 2


def test_deterministic_mode():
    x, truth = blobs(300, 6)
    torch.use_deterministic_algorithms(True)
    try:
        assert ari(truth, MeanShift(2.0, device=DEVICE).fit_predict(x)) == 1
    finally:
        torch.use_deterministic_algorithms(False)


def test_a_gpu_that_is_counted_but_cannot_run(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(ValueError, match="needs an NVIDIA GPU"):
        MeanShift(1.0, device="cuda").fit([[0.0]])


def test_the_callers_autocast_changes_nothing(rng):
    points = rng.normal(size=(300, 3))
    with torch.autocast(DEVICE.type), memory.computing(DEVICE):
        assert not torch.is_autocast_enabled(DEVICE.type)
    with torch.autocast(DEVICE.type):
        check_step(points, points, accuracy=5e-4)


@pytest.mark.parametrize("offset", [0, 3000])
def test_neighbours_are_exact(rng, offset):
    points = rng.normal(size=(700, 12)).astype(np.float32)
    points[::2] += offset
    found = neighbours.nearest_others(points, 10, device_name(DEVICE), float)
    distances, indices = KDTree(points).query(points, 11)
    assert_allclose(found.distances, distances[:, 1:], rtol=1e-5)
    assert np.mean(found.indices == indices[:, 1:]) > 0.999


def test_adaptive():
    x = blobs(2000, 20, count=6)[0]
    ours, theirs = (AdaptiveMeanShift(device=device).fit(x) for device in (DEVICE, "cpu"))
    assert ari(ours.labels_, theirs.labels_) >= 0.999
    assert_array_equal(ours.predict(x), ours.labels_)


@pytest.mark.parametrize("device", ["cpu", DEVICE])
def test_tensors_in_and_arrays_out(device, tmp_path):
    x, truth = blobs(300)
    tensor = torch.tensor(x, device=DEVICE, dtype=torch.bfloat16, requires_grad=True)
    model = MeanShift(2.0, device=device).fit(tensor, sample_weight=torch.ones(300, device=DEVICE))
    assert ari(model.labels_, truth) == 1
    assert type(mean_shift_step(tensor, tensor, 2.0, device=device).means) is np.ndarray
    modeseek.save(model, tmp_path / "model")
    loaded = modeseek.load(tmp_path / "model")
    assert_array_equal(loaded.predict(tensor + 0.01), model.labels_)
    assert_array_equal(loaded.fit_predict(x), model.labels_)


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(ValueError, match=r"does not exist|needs an NVIDIA GPU"):
        MeanShift(1.0, device="cuda:99").fit([[0.0]])
    with pytest.raises(ValueError, match="device must be"):
        MeanShift(1.0, device=torch.device("meta")).fit([[0.0]])
    with pytest.raises(ValueError, match="does not run on device"):
        MeanShift(1.0, device=DEVICE, algorithm="lattice").fit([[0.0]])
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match=r"needs torch: pip install 'modeseek\[cuda\]'"):
        MeanShift(1.0, device="cuda").fit([[0.0]])


def test_modeseek_does_not_import_torch():
    code = "import modeseek, sys; modeseek.MeanShift(1.0).fit([[0]]); "
    code += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
