"""The summary engine, and fits of overlapping clusters with it, against the float64 oracle."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SHAPES, cloud, overlapping, queries_around
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import KernelDensity, MeanShift, engines, mean_shift_step
from modeseek._spatial.cell_tree import build_cell_tree
from modeseek.engines._contract import Problem
from modeseek.engines._summary import CellSums


def exact_labels(starts, points, weights=None, radius=None):
    return oracle.join(oracle.climb(starts, points, 1.0, weights, tol=2e-4, radius=radius))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [1, 4, 9, 33])
def test_the_precise_sums_are_exact(shape, columns, rng):
    points, weights = cloud(shape, 3000, columns, rng), rng.uniform(0.1, 5, 3000)
    queries = queries_around(points, rng)
    engine = engines.Summary()._prepare(Problem(points, weights)).precise()
    steps, logs = oracle.step(queries, points, 1.0, weights)
    # A few at a time stay on the tree, however many cells they open.
    for some in [slice(None), *(slice(i, i + 8) for i in range(0, len(queries), 8))]:
        found = engine.evaluate(queries[some])
        assert_allclose(found.steps, steps[some], atol=3e-4)
        assert_allclose(found.log_weight, logs[some], atol=3e-4, rtol=1e-6)


@pytest.mark.parametrize("accuracy", [0.1, 0.01])
@pytest.mark.parametrize("columns", [4, 7])
def test_steps_from_the_rows_are_within_the_accuracy_on_average(accuracy, columns):
    x = overlapping(30_000, columns)
    found = mean_shift_step(x[:300], x, 0.7, algorithm="summary", accuracy=accuracy)
    errors = np.linalg.norm(found.means - x[:300] - oracle.step(x[:300], x, 0.7)[0], axis=1) / 0.7
    assert accuracy / 1000 < errors.mean() < accuracy
    assert found.error_bound is None


@pytest.mark.parametrize("count", [1, 2, 17, 49, 5000])
@pytest.mark.parametrize("copies", [1, 400])
def test_the_tree_holds_every_row_once(count, copies, rng):
    points, weights = rng.normal(size=(count, 5)), rng.uniform(1, 2, count)
    points[:copies] = points[0]
    tree = build_cell_tree(points, weights, 1.0, threads=2)
    assert_array_equal(np.sort(tree.order), np.arange(count))
    assert_allclose(tree.masses[0] @ tree.means[0].T, weights @ points, atol=1e-3 * count**0.5)
    is_one_point = ~tree.children.any(axis=2)
    assert_allclose(tree.rows[:, -1].sum() + tree.masses[is_one_point].sum(), weights.sum(), 1e-5)


@pytest.mark.parametrize("case", ["plain", "weights", "matrix", "cosine"])
def test_overlapping_clusters_are_those_of_exact_mean_shift(case, rng):
    x, bandwidth, weights, metric, radius = overlapping(15_000, 6), 0.9, None, "euclidean", None
    points = x / bandwidth
    if case == "weights":
        weights = rng.integers(0, 4, len(x))
    if case == "matrix":
        mixing = np.eye(6) + np.tril(rng.normal(0, 0.5, (6, 6)), -1)
        x, bandwidth = points @ mixing.T, mixing @ mixing.T
    if case == "cosine":
        bandwidth, metric, radius = 0.2, "cosine", 5.0
        points = radius * x / np.linalg.norm(x, axis=1, keepdims=True)
    fitted, new = slice(12_000), slice(12_000, None)
    weights = weights if weights is None else weights[fitted]
    model = MeanShift(bandwidth, metric=metric).fit(x[fitted], sample_weight=weights)
    assert model.algorithm_ == "summary"
    labels, some = np.r_[model.labels_, model.predict(x[new])], slice(11_800, 12_200)
    truth = exact_labels(points[some], points[fitted], weights, radius)
    assert truth.max() >= 3
    assert ari(truth, labels[some]) >= 0.985
    assert_array_equal(model.predict(x[fitted]), model.labels_)


def test_the_sums_grow_no_faster_than_the_rows(monkeypatch):
    """Most rows take only a rough step or two."""
    queries, call = [], CellSums.__call__

    def counting(self, some, share, farthest):
        queries.append((len(some), share))
        return call(self, some, share, farthest)

    monkeypatch.setattr(CellSums, "__call__", counting)
    MeanShift(1.2).fit(overlapping(60_000, 12))
    counts, shares = np.array(queries).T
    assert counts.sum() < 3 * 60_000
    assert counts[shares < shares.max()].sum() < 0.4 * 60_000


@pytest.mark.parametrize("seed", range(3))
def test_small_clusters_and_lone_rows_keep_their_modes(seed):
    rng, sizes = np.random.default_rng(seed), [1, 1, 3, 15, 40, 100]
    columns = (6, 7, 10)[seed]
    places = 6.2 * np.linalg.qr(rng.normal(size=(columns, columns)))[0][: len(sizes)]
    small = places.repeat(sizes, axis=0) + rng.normal(0, 0.2, (sum(sizes), columns))
    x = np.r_[rng.normal(0, 0.5, (60_000, columns)), small, np.full((1, columns), 1e30)]
    model = MeanShift(1.0).fit(x)
    assert model.algorithm_ == "summary"
    assert ari(model.labels_, np.repeat(np.arange(8), [60_000, *sizes, 1])) == 1
    modes = model.cluster_centers_[np.abs(model.cluster_centers_).max(axis=1) < 100]
    assert_allclose(oracle.step(modes, x[:-1])[0], 0, atol=1e-3)


def test_threads_change_no_label():
    x = overlapping(30_000, 5)
    one, two = (MeanShift(0.9, n_jobs=n_jobs).fit(x) for n_jobs in (1, 2))
    assert_array_equal(one.labels_, two.labels_)
    assert_array_equal(one.cluster_centers_, two.cluster_centers_)


def test_auto_keeps_it_for_fits_that_float32_suits():
    x = overlapping(8000, 5)
    assert MeanShift(1.5).fit(x).algorithm_ == "summary"
    assert MeanShift(1.5, accuracy=1e-4).fit(x).algorithm_ != "summary"
    assert MeanShift(1.5, blurring=True, max_iter=1000).fit(x[:6000]).algorithm_ != "summary"
    with pytest.raises(ValueError, match="float32"):
        MeanShift(1.5, algorithm="summary", accuracy=1e-4).fit(x)
    with pytest.raises(ValueError, match="Gaussian"):
        MeanShift(1.5, algorithm="summary", kernel="epanechnikov").fit(x)
    with pytest.raises(ValueError, match="density"):
        KernelDensity(1.5, algorithm="summary").fit(x)
