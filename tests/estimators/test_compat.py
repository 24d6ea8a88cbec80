"""modeseek.compat against scikit-learn itself."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SHAPES, blobs, cloud
from sklearn import cluster
from sklearn.utils.estimator_checks import parametrize_with_checks

from modeseek import compat


def test_scikit_learns_own_tests(tmp_path):
    (tmp_path / "swap.py").write_text(
        "import sklearn.cluster, modeseek.compat as ours, types, sys\n"
        "theirs = types.ModuleType('sklearn.cluster')\n"
        "vars(theirs).update(vars(sklearn.cluster))\n"
        "vars(theirs).update({n: getattr(ours, n) for n in ours.__all__})\n"
        "sys.modules['sklearn.cluster'] = theirs\n"
        "def pytest_runtest_setup(item):\n"
        "    assert item.module.MeanShift is ours.MeanShift\n"
    )
    arguments = [
        "-p",
        "swap",
        "-p",
        "no:cacheprovider",
        "--pyargs",
        "sklearn.cluster.tests.test_mean_shift",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments],
        cwd=tmp_path,
        env={**os.environ, "SKLEARN_RUN_FLOAT32_TESTS": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


@parametrize_with_checks([compat.MeanShift()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", compat.__all__)
def test_signatures(name):
    ours, theirs = (
        [
            (p.name, p.kind, p.default)
            for p in inspect.signature(getattr(m, name)).parameters.values()
        ]
        for m in (compat, cluster)
    )
    assert ours == theirs


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.filterwarnings("ignore:Binning data failed")
def test_same_results(seed):
    rng = np.random.default_rng(seed)
    columns = rng.integers(1, 4) if seed % 2 else rng.choice([1, 2, 5, 20])
    x = blobs(120, columns, apart=4, seed=seed)[0]
    x = np.round(2 * x).astype(int) if seed % 5 == 0 else x
    options = {
        "bandwidth": None if seed % 3 == 0 else float(np.round(rng.uniform(1, 3) * columns**0.5)),
        "bin_seeding": bool(seed % 2),
        "seeds": x[:15] + 0.25 if seed % 8 == 0 else None,
        "min_bin_freq": int(rng.integers(1, 3)),
        "cluster_all": bool(rng.integers(2)),
        "max_iter": int(rng.choice([0, 2, 300, 300])),
    }
    ours, theirs = compat.MeanShift(**options).fit(x), cluster.MeanShift(**options).fit(x)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    new = x + rng.normal(size=x.shape)
    assert_array_equal(ours.predict(new), theirs.predict(new))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [1, 2, 9])
@pytest.mark.parametrize("quantile", [0, 0.01, 0.3, 1])
def test_estimate_bandwidth(shape, columns, quantile, rng):
    x = cloud(shape, 500, columns, rng)
    x = x.round() if shape == "uniform" else x
    options = {"quantile": quantile, "n_samples": 400, "random_state": 3}
    assert_allclose(
        compat.estimate_bandwidth(x, **options),
        cluster.estimate_bandwidth(x, **options),
        atol=1e-12,
    )


def test_bin_seeds(rng):
    x = rng.normal(size=(300, 2))
    for size in 0.5, np.float64(0.5):
        ours, theirs = compat.get_bin_seeds(x, size, 2), cluster.get_bin_seeds(x, size, 2)
        assert_array_equal(ours, theirs, strict=True)
    with pytest.warns(UserWarning, match="Binning data failed with provided bin_size=0.000001"):
        assert compat.get_bin_seeds(x, 1e-6) is x


@pytest.mark.parametrize("options", [{"bandwidth": 0}, {"max_iter": -1}, {"cluster_all": "no"}])
def test_same_errors(options):
    errors = []
    for module in compat, cluster:
        with pytest.raises(ValueError, match="parameter of MeanShift") as error:
            module.MeanShift(**options).fit([[0.0]])
        errors.append(str(error.value))
    assert errors[0] == errors[1]


@pytest.mark.parametrize("bin_seeding", [False, True])
def test_where_scikit_learn_loses_clusters(bin_seeding):
    x = np.repeat([[10.47], [10.48], [10.49], [0]], 5, axis=1)
    assert_array_equal(compat.mean_shift(x, bandwidth=1, bin_seeding=bin_seeding)[1], [0, 0, 0, 1])
    x = 1.7e9 + np.array([[0], [1], [10], [11]])
    assert_array_equal(
        compat.mean_shift(x, bandwidth=2, bin_seeding=bin_seeding)[0] - 1.7e9, [[10.5], [0.5]]
    )
    x = np.array([[0.1]] * 3 + [[5]] * 4)
    assert_array_equal(compat.mean_shift(x, bin_seeding=bin_seeding)[0], [[5], [0.1]])
    x = np.tile(np.float32([59.91, 10.75]), (5000, 1))
    assert_array_equal(compat.mean_shift(x, bandwidth=0.0005, bin_seeding=bin_seeding)[0], x[:1])
