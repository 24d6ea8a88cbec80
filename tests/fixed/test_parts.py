"""Independent parts, against the same fit in one piece and against the oracle."""

import pickle

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import MeanShift, engines
from modeseek._core.dataset import Dataset
from modeseek._fixed.finders import mean_shift_finder
from modeseek._fixed.fit import fit
from modeseek._fixed.parts.find import find_parts
from modeseek._fixed.settings import Settings
from modeseek._kernels import KERNELS, SHORTCUTS
from modeseek._metrics import HAVERSINE
from modeseek.engines._contract import Problem


def islands(rng, columns, count=60, size=100, spread=0.5):
    """Far apart; every second one has two modes."""
    centres = rng.uniform(0, 3000 if columns <= 3 else 60, (count, columns))
    rows = centres.repeat(size, axis=0) + rng.normal(0, spread, (count * size, columns))
    rows[: len(rows) // 2 : 2, 0] += 3.5
    return rng.permutation(rows)


@pytest.mark.parametrize("columns", [1, 2, 3, 6, 20])
@pytest.mark.parametrize("weighted", [False, True])
def test_parts_are_out_of_each_others_reach(rng, columns, weighted):
    points = islands(rng, columns, count=90, size=30)
    weights = 10 ** rng.uniform(0, 4, len(points)) if weighted else None
    parts = find_parts(Problem(points, weights), points, weights)
    assert len(parts.radii) > 30
    assert_array_equal(parts.points, points[parts.order])
    steps = oracle.step(parts.points, parts.points, 1.0, parts.weights)[0]
    for first, last in zip(parts.edges, parts.edges[1:], strict=False):
        own, heavy = parts.points[first:last], parts.weights[first:last] if weighted else None
        assert_allclose(oracle.step(own, own, 1.0, heavy)[0], steps[first:last], atol=2.5e-3)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (3, {"algorithm": engines.DualTree()}),
        (2, {"kernel": KERNELS["epanechnikov"]}),
        (8, {}),
        (8, {"algorithm": engines.Exact()}),
    ],
)
def test_a_fit_in_parts_equals_one_in_a_piece(rng, columns, options):
    data = Dataset(islands(rng, columns, spread=0.3) + 1e7, rng.integers(1, 4, 6000).astype(float))
    whole, apart, on_two = (
        fit(data, mean_shift_finder(1.0, Settings(**options, shortcuts=used, n_jobs=jobs)))
        for used, jobs in [(SHORTCUTS - {"independent_parts"}, 1), (SHORTCUTS, 1), (SHORTCUTS, 2)]
    )
    assert not apart.predictor.modes.assigner.operator.prepared  # No engine saw all the rows.
    assert ari(apart.labels, whole.labels) >= 0.999
    assert KDTree(whole.centers).query(apart.centers)[0].max() < 5e-3
    assert_array_equal(on_two.labels, apart.labels)
    assert_array_equal(on_two.centers, apart.centers)


@pytest.mark.parametrize("gap", [1.0, 1.9, 2.2, 2.8])
def test_a_part_is_given_one_mode_only_if_it_has_one(rng, gap):
    pair = np.zeros((10, 3))
    pair[5:, 0] = gap
    pair += rng.normal(0, 0.01, pair.shape)
    rows = (rng.uniform(0, 1e5, (600, 1, 3)) + pair).reshape(-1, 3)
    model = MeanShift(1.0).fit(rows)
    assert len(model.cluster_centers_) == 600 * (1 + (gap > 2))
    assert np.abs(oracle.step(model.cluster_centers_[:50], rows)[0]).max() < 1e-3


@pytest.fixture(scope="module")
def fixes():
    rng = np.random.default_rng(0)
    cities = np.array([[40, 116], [-34, 18], [89.99, 0], [-17, 180], [60, -150]])
    stops = cities.repeat(6, axis=0) + rng.uniform(-0.004, 0.004, (30, 2))
    rows = stops.repeat(400, axis=0) + rng.normal(0, 2e-4, (12_000, 2))
    return rng.permutation(rows)


def test_each_city_gets_its_own_flat_map(fixes):
    model = MeanShift(40, metric="haversine").fit(fixes)
    settings = Settings(metric=HAVERSINE, shortcuts=SHORTCUTS - {"independent_parts"})
    whole = fit(Dataset(fixes), mean_shift_finder(40.0, settings))
    assert ari(model.labels_, whole.labels) >= 0.999
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), np.sort(whole.centers[:, 0]), atol=2e-6)
    assert_allclose(
        np.sort(model.cluster_log_density_),
        np.sort(whole.log_density),
        atol=5e-3,
    )


def test_predict_after_a_fit_in_parts(fixes):
    old, new = fixes[:6000], np.vstack([fixes[6000:], [[41, 116], [0, 0]]])
    model = pickle.loads(pickle.dumps(MeanShift(40, metric="haversine").fit(old)))
    assert_array_equal(model.predict(old), model.labels_)
    in_small_batches = np.concatenate([model.predict(some) for some in np.array_split(new, 3)])
    together = model.predict(new)
    assert np.mean(together == in_small_batches) >= 0.999
    assert_array_equal(together[-2:], in_small_batches[-2:])
