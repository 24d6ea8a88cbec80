"""The driver, against mean shift run plainly by the oracle."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from paper import PAPER, PLANAR
from samples import blobs
from sklearn.metrics import adjusted_rand_score as ari, normalized_mutual_info_score as nmi

from modeseek import KernelDensity, MeanShift


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("algorithm", "columns"),
    [
        (a, c)
        for a in ("exact", "dualtree", "lattice")
        for c in (1, 2, 3, 6)
        if a != "lattice" or c < 4
    ],
)
def test_overlapping_clusters(algorithm, columns, seed):
    x = blobs(500, columns, count=6, apart=3, seed=seed)[0]
    h = 0.3 + 0.1 * columns
    ends, model = oracle.climb(x, x, h), MeanShift(h, algorithm=algorithm).fit(x)
    assert ari(oracle.join(ends, h), model.labels_) > 0.99
    assert np.quantile(np.linalg.norm(model.shift(x) - ends, axis=1), 0.99) < 0.01 * h


@pytest.mark.parametrize(
    ("algorithm", "columns", "h", "kernel"),
    [
        ("lattice", 1, 0.3, "gaussian"),
        ("lattice", 2, 0.6, "gaussian"),
        ("lattice", 3, 0.8, "gaussian"),
        ("dualtree", 2, 0.6, "gaussian"),
        ("dualtree", 5, 0.9, "gaussian"),
        ("dualtree", 2, 1.5, "epanechnikov"),
    ],
)
def test_shared_paths_keep_the_borders(algorithm, columns, h, kernel, rng):
    x = blobs(40_000 if columns > 3 else 15_000, columns, count=5, apart=3.5)[0]
    model, new = (
        MeanShift(h, algorithm=algorithm, kernel=kernel).fit(x),
        x[:50] + rng.normal(size=(50, columns)),
    )
    starts = np.concatenate([x[:100], new])
    truth = oracle.join(oracle.climb(starts, x, h, kernel=kernel, tol=1e-4), h)
    assert ari(truth, model.predict(starts)) > 0.98
    assert_array_equal(model.predict(x), model.labels_)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_flat_window(columns):
    x, h = blobs(400, columns, apart=4)[0], 0.8 * np.sqrt(columns) + 0.3
    ends = oracle.climb(x, x, h, kernel="epanechnikov", tol=1e-9)
    model = MeanShift(h, kernel="epanechnikov", tol=0).fit(x)
    assert ari(oracle.join(ends, h), model.labels_) == 1
    assert_allclose(model.shift(x), ends, atol=1e-3)


@pytest.mark.parametrize("algorithm", ["exact", "dualtree", "lattice"])
@pytest.mark.parametrize("step_size", [0.5, 1.0])
def test_blurring(algorithm, step_size):
    x = moved = blobs(300, apart=7)[0]
    for _ in range(1000):
        steps = oracle.step(moved, moved, 0.8)[0]
        moved = moved + step_size * steps
        if np.linalg.norm(steps, axis=1).max() <= 0.8e-3:
            break
    model = MeanShift(0.8, blurring=True, step_size=step_size, algorithm=algorithm).fit(x)
    assert ari(oracle.join(moved, 0.8), model.labels_) == 1
    assert_allclose(model.cluster_centers_[model.labels_], moved, atol=0.02)
    assert_allclose(model.shift(x[:20]), moved[:20], atol=0.02)


@pytest.mark.parametrize("step_size", [0.3, 1.0, 1.5])
def test_trajectories_are_plain_steps_that_end_at_the_centre(step_size):
    x = blobs(200)[0]
    model = MeanShift(1.0, step_size=step_size).fit(x)
    for row, label, path in zip(x, model.labels_, model.trajectories(x[:10]), strict=False):
        assert_allclose(path[0], row)
        assert_allclose(
            np.diff(path[:-1], axis=0), step_size * oracle.step(path[:-2], x)[0], atol=1e-3
        )
        assert_allclose(path[-1], model.cluster_centers_[label], atol=1e-3)


@pytest.mark.parametrize("algorithm", ["exact", "dualtree", "lattice"])
@pytest.mark.parametrize("columns", [1, 2, 3, 10, 40])
def test_a_row_on_a_saddle_is_no_cluster(algorithm, columns):
    x = np.zeros((41, columns if algorithm != "lattice" else min(columns, 3)))
    x[:20, 0], x[21:, 0] = -2, 2
    assert_array_equal(MeanShift(1.0, algorithm=algorithm).fit(x).cluster_sizes_, [21, 20])


@pytest.mark.parametrize("algorithm", ["exact", "dualtree", "lattice"])
def test_a_gentle_slope_is_no_mode(algorithm):
    x = np.linspace(0, 30, 301)[:, None]
    weights = 1 + 5e-4 * x[:, 0]  # Every step inland is shorter than tol.
    model = MeanShift(1.0, algorithm=algorithm).fit(x, sample_weight=weights)
    assert_allclose(
        model.cluster_centers_, oracle.climb([[27.0]], x, 1, weights, tol=1e-8), atol=0.05
    )


@pytest.mark.parametrize("algorithm", ["exact", "dualtree", "lattice"])
def test_a_level_plateau_is_one_cluster(algorithm):
    x = np.stack(np.meshgrid(np.arange(60.0), np.arange(60.0)), axis=-1).reshape(-1, 2)
    assert len(MeanShift(4.0, algorithm=algorithm).fit(x).cluster_centers_) == 1


@pytest.mark.parametrize(
    ("rows", "columns", "h"), [(10**6, 2, 0.6), (10**5, 8, 1.7), (10**5, 32, 2.9)]
)
@pytest.mark.parametrize("distance", [7, 100])
def test_twenty_rows_set_apart(rows, columns, h, distance, rng):
    x = blobs(rows, columns, count=20, apart=8 * h)[0]
    spot = x[x[:, 0].argmax()] + distance * h * np.eye(columns)[0]
    x = np.concatenate([x, spot + 0.3 * rng.normal(size=(20, columns))])
    model = MeanShift(h).fit(x)
    assert len(set(model.labels_[-20:])) == 1
    assert model.cluster_sizes_[model.labels_[-1]] == 20


@pytest.mark.parametrize("distance", [3.0, 3.5, 4.0, 4.5, 5.0])
@pytest.mark.parametrize("share", [0.001, 0.01, 0.05])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_small_cluster_beside_a_large_one(distance, share, weighted, rng):
    """The short cuts for many columns must find its mode exactly when there is one."""
    count = 1 if weighted else int(share * 40_000)
    x = np.r_[
        0.5 * rng.normal(size=(40_000, 6)),
        distance * np.eye(6)[0] + 0.05 * rng.normal(size=(count, 6)),
    ]
    weights = np.r_[np.ones(40_000), np.full(count, share * 40_000 / count)]
    apart = oracle.climb(x[-1:], x, 1.0, weights)[0, 0] > 1
    labels = MeanShift(1.0).fit_predict(x, sample_weight=weights)
    assert labels[-1] == apart


def test_attributes():
    x = np.array([[9.0], [0], [0.1], [20], [20.1], [20.2], [5], [5.1]])
    model = MeanShift(0.5, min_cluster_size=2).fit(x)
    assert_array_equal(model.labels_, [-1, 1, 1, 0, 0, 0, 2, 2])
    assert_array_equal(model.cluster_sizes_, [3, 2, 2])
    logs = KernelDensity(0.5).fit(x).score_samples(model.cluster_centers_)
    assert_allclose(model.cluster_log_density_, logs, atol=1e-4)
    assert (model.bandwidth_, model.algorithm_) == (0.5, "exact")


def test_no_cluster_is_large_enough():
    model = MeanShift(1.0, min_cluster_size=5).fit([[0], [9]])
    assert_array_equal(model.predict([[0], [4]]), [-1, -1])
    assert model.cluster_centers_.shape == (0, 1)


def test_fractional_weights_keep_every_cluster():
    assert_array_equal(MeanShift(1.0).fit_predict([[0], [9]], sample_weight=[1e-9, 2e-9]), [1, 0])


def test_progress_goes_to_standard_error(capsys):
    MeanShift(1.0, verbose=True).fit(blobs()[0])
    out, err = capsys.readouterr()
    assert not out
    assert "100%" in err


@pytest.mark.parametrize(
    ("rows", "columns", "engine"),
    [(50, 8, "exact"), (50_000, 2, "lattice"), (20_000, 8, "dualtree"), (60_000, 8, "summary")],
)
def test_auto(rows, columns, engine):
    assert MeanShift(1.0).fit(blobs(rows, columns, count=20, apart=20)[0]).algorithm_ == engine


@pytest.mark.parametrize("name", PAPER)
def test_dual_tree_on_the_papers_tables(name, public):
    x, h = public(name)[0], PAPER[name].bandwidth
    model = MeanShift(h, algorithm="dualtree").fit(x)
    assert model.n_iter_ < model.max_iter
    assert ari(oracle.cluster(x, h, starts=x[::17]), model.labels_[::17]) >= 0.995


@pytest.mark.parametrize("name", PLANAR)
def test_fourier_on_the_papers_tables(name, public):
    (x, truth), h = public(name), PAPER[name].bandwidth
    exact, fourier = (MeanShift(h, algorithm=a).fit_predict(x) for a in ("exact", "fourier"))
    assert fourier.max() == exact.max()
    assert abs(nmi(truth, fourier) - nmi(truth, exact)) <= 0.01
