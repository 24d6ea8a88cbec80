"""Fits on Dask of more rows, in many columns, than the summary keeps."""

import pickle

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import overlapping
from sklearn.metrics import adjusted_rand_score as ari

import modeseek

da = pytest.importorskip("dask.array")

from modeseek._dask import thinning  # noqa: E402
from modeseek.distributed import MeanShift  # noqa: E402
from modeseek.engines._contract import Problem  # noqa: E402

pytestmark = pytest.mark.extra


def test_thinned_rows_are_closer_than_a_random_sample(rng):
    x, weights = overlapping(40_000, 5), rng.uniform(1, 3, 40_000)
    points, kept_weights = thinning.thinned(Problem(x, weights), 8000)
    assert 7000 < len(points) < 9000
    assert_allclose(kept_weights.sum(), weights.sum(), rtol=0.01)
    exact = oracle.step(x[:200], x, 1.0, weights)[0]

    def error(some, their_weights):
        return np.linalg.norm(oracle.step(x[:200], some, 1.0, their_weights)[0] - exact)

    assert error(points, kept_weights) < 0.7 * error(x[-len(points) :], weights[-len(points) :])


@pytest.mark.parametrize("n_parts", [3, 40])
def test_clusters_and_lone_rows_survive_and_modes_are_those_of_all_rows(n_parts, monkeypatch):
    monkeypatch.setattr(thinning, "MOST_VALUES", 6 * 15_000)
    x = 0.5 * overlapping(60_000, 6) + 3 * np.eye(6)[np.arange(60_000) % 3]
    x[5::4000], x[7] = 20 + 0.1 * x[5::4000], -20
    model = MeanShift(1.0).fit(da.from_array(x, (len(x) // n_parts, -1)))
    labels, model.labels_ = model.labels_.compute(), None
    assert len(pickle.dumps(model)) < x.nbytes
    assert ari(labels, modeseek.MeanShift(1.0).fit_predict(x)) >= 0.98
    assert_array_equal(model.cluster_sizes_, np.bincount(labels))
    assert {15, 1} <= set(model.cluster_sizes_)
    assert_allclose(oracle.step(model.cluster_centers_, x)[0], 0, atol=1e-3)


def test_clusters_that_depend_on_the_thinning_are_warned_of(monkeypatch, rng):
    monkeypatch.setattr(thinning, "MOST_VALUES", 4 * 3000)
    with pytest.warns(modeseek.ClusterWarning, match="a summary of the rows"):
        MeanShift(1.0).fit(da.from_array(rng.uniform(0, 12, (9000, 4)), (3000, -1)))


def test_rows_too_sparse_to_thin_are_summed_where_they_lie(monkeypatch, rng):
    monkeypatch.setattr(thinning, "MOST_VALUES", 4 * 20)
    x = rng.uniform(0, 100, (100, 4)).repeat(2, axis=0) + rng.normal(0, 0.1, (200, 4))
    model = MeanShift(1.0).fit(da.from_array(x, (80, -1)))
    assert model.algorithm_ == "partitions"
    assert ari(model.labels_.compute(), np.arange(200) // 2) == 1
