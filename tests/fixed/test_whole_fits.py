"""Whole fits against plain float64 mean shift. ``python tests/test_whole_fits.py N`` runs N."""

import sys
import warnings

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SHAPES, blobs, cloud
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import KernelDensity, MeanShift, compat, mean_shift_step

EARTH = 6_371_008.8


def trial(seed):
    """The modes that were lost or invented, the rows with another cluster, and all the rows."""
    rng = np.random.default_rng(seed)
    kernel = rng.choice(["gaussian", "epanechnikov"], p=[0.7, 0.3])
    metric = rng.choice(["euclidean", "cosine", "haversine"], p=[0.6, 0.2, 0.2])
    columns = 2 if metric == "haversine" else round(30 ** rng.random()) + (metric == "cosine")
    columns, n_rows = min(columns, 30), int(rng.integers(20, 200))
    points = cloud(rng.choice(SHAPES), n_rows, columns, rng) / (2 if kernel != "gaussian" else 1)
    weights = None if rng.random() < 0.5 else 10 ** rng.uniform(-1, 1, n_rows)
    if metric == "euclidean":
        bandwidth, radius = 10 ** rng.uniform(-6, 6), None
        x = bandwidth * (points + rng.normal(size=columns) * 10 ** rng.uniform(0, 4))
        points = (x - x[0]) / bandwidth
    else:
        angle = 10 ** (rng.uniform(-2, -0.7) if metric == "cosine" else rng.uniform(-6, -2.3))
        radius = 1 / (angle if kernel == "gaussian" else 2 * np.sin(angle / 2))
        if metric == "cosine":
            bandwidth, x = (
                angle,
                (points * angle + np.eye(columns)[0]) * rng.uniform(1, 9, (n_rows, 1)),
            )
            directions = x
        else:
            bandwidth, x = (
                angle * EARTH,
                np.degrees(points * angle) + rng.uniform(-60, 60, 2) * (1, 3),
            )
            north, east = np.radians(x.T)
            directions = np.c_[
                np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
            ]
        points = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)

    with warnings.catch_warnings(action="ignore"):
        labels = MeanShift(bandwidth, kernel=kernel, metric=metric).fit_predict(
            x, sample_weight=weights
        )
    tol = 1e-7 if kernel == "gaussian" else 1e-8
    truth = oracle.join(oracle.climb(points, points, 1.0, weights, kernel, tol, radius=radius))
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth, labels), 1)
    true_modes, our_modes = linear_sum_assignment(-shared - len(truth) * (shared > 0))
    matched = shared[true_modes, our_modes]
    unmatched = sum(shared.shape) - 2 * np.count_nonzero(matched)
    return int(unmatched), n_rows - int(matched.sum()), n_rows


def test_no_mode_is_lost_or_invented():
    unmatched, differing, rows = np.sum([trial(seed) for seed in range(80)], axis=0)
    assert unmatched == 0
    assert differing <= rows / 1000


@pytest.mark.parametrize("seed", range(3))
def test_the_flat_window_reaches_its_fixed_points(seed):
    rng = np.random.default_rng(seed)
    x = (2 * rng.normal(size=3000) + 5 * (np.arange(3000) % 2))[:, None]
    truth = oracle.join(oracle.climb(x, x, kernel="epanechnikov", tol=1e-12))
    labels = MeanShift(1.0, kernel="epanechnikov").fit_predict(x)
    assert labels.max() == truth.max()
    assert ari(truth, labels) > 0.999


@pytest.mark.parametrize("ratio", [1e7, 1e12, 1e30, 1e150])
@pytest.mark.parametrize("algorithm", ["dualtree", "exact", "auto", "lattice"])
def test_bounds_hold_under_extreme_weights(ratio, algorithm):
    gap = np.sqrt(2 * np.log(ratio))  # At the light point, the two count equally.
    points, weights = np.array([[0], [gap]]), [ratio, 1]
    queries = gap + np.array([[-0.2], [0], [0.2]])
    steps, logs = oracle.step(queries, points, weights=weights)
    result = mean_shift_step(queries, points, 1.0, sample_weight=weights, algorithm=algorithm)
    bound = 0.01 if result.error_bound is None else result.error_bound
    assert (np.abs(result.means - queries - steps)[:, 0] <= bound).all()
    density = KernelDensity(1.0).fit(points, sample_weight=weights).score_samples(queries)
    assert_allclose(density, logs - np.log((ratio + 1) * np.sqrt(2 * np.pi)), rtol=0, atol=1e-3)


def test_weights_beyond_the_limit_are_refused():
    with pytest.raises(ValueError, match="differ by a factor"):
        mean_shift_step([[0]], [[0], [40]], 1.0, sample_weight=[1e150, 1e-150])


@pytest.mark.parametrize("options", [{}, {"kernel": "epanechnikov"}, {"blurring": True}])
def test_min_density(options, rng):
    x = np.r_[blobs(3000)[0], rng.uniform(-30, 30, (300, 2))]
    weights, queries = rng.integers(0, 3, len(x)), rng.uniform(-30, 30, (2000, 2))
    model = MeanShift(1.5, min_density=5, **options).fit(x, sample_weight=weights)
    plain = MeanShift(1.5, **options).fit(x, sample_weight=weights)
    for rows, labels in (x, model.labels_), (queries, model.predict(queries)):
        squares = cdist(rows, x, "sqeuclidean") / 1.5**2
        kernel = squares <= 1 if "kernel" in options else np.exp(-squares / 2)
        dense = kernel @ weights >= 5
        assert (labels[~dense] == -1).all()
        assert np.mean(labels[dense] >= 0) > 0.9  # A few climb to a mode that has only sparse rows.
    members = model.labels_ >= 0
    assert ari(plain.labels_[members], model.labels_[members]) == 1
    assert_array_equal(model.cluster_sizes_, np.bincount(model.labels_[members], weights[members]))
    assert_array_equal(model.predict(x), model.labels_)


def test_min_density_at_its_ends():
    assert MeanShift(1.0, min_density=1).fit_predict([[0], [50]]).tolist() == [0, 1]
    nothing = MeanShift(1.0, min_density=9).fit([[0], [50]])
    assert nothing.labels_.tolist() == nothing.predict([[0], [1]]).tolist() == [-1, -1]
    assert nothing.cluster_centers_.shape == (0, 1)


@pytest.mark.parametrize("options", [{}, {"kernel": "epanechnikov"}, {"metric": "haversine"}])
def test_score_samples(options, rng):
    x, bandwidth = blobs(5000)[0], 100_000 if "metric" in options else 1.0
    queries = x[:200] + rng.normal(size=(200, 2))
    found, expected = (
        make(bandwidth, **options).fit(x).score_samples(queries)
        for make in (MeanShift, KernelDensity)
    )
    assert_allclose(found, expected, rtol=0, atol=2e-3)


def test_a_bandwidth_matrix_is_mean_shift_on_whitened_rows():
    x, root = blobs(500, apart=5)[0], np.array([[2, 0], [3, 0.2]])
    model, plain = MeanShift(root @ root.T).fit(x @ root.T), MeanShift(1.0).fit(x)
    assert ari(oracle.cluster(x), model.labels_) > 0.995
    order = cdist(model.cluster_centers_, plain.cluster_centers_ @ root.T).argmin(axis=1)
    assert_allclose(model.cluster_centers_, plain.cluster_centers_[order] @ root.T, atol=0.01)


def test_our_estimate_can_replace_scikit_learns(monkeypatch):
    from sklearn import cluster

    monkeypatch.setattr(cluster, "estimate_bandwidth", compat.estimate_bandwidth)
    assert cluster.estimate_bandwidth([[0], [1], [4], [6]], quantile=0.5) == 1.5


def test_a_far_query(data_folder):
    import duckdb

    fixes = duckdb.read_parquet(str(data_folder / "places" / "geolife.parquet")).fetchnumpy()
    places = np.column_stack(
        [next(v for k, v in fixes.items() if k.startswith(n)) for n in ("lat", "lon")]
    )
    model = MeanShift(50, metric="haversine", min_density=1).fit(places[::20])
    assert model.predict([[39.0, 117.3], places[0]]).tolist() == [-1, model.labels_[0]]


def test_molecules(data_folder):
    stored = np.load(data_folder / "microscopy" / "molecules.npz")
    labels = MeanShift(20, min_density=2.8, min_cluster_size=8).fit_predict(stored["X"])
    assert ari(stored["y"], labels) >= 0.55


if __name__ == "__main__":
    results = np.array([trial(seed) for seed in range(1000, 1000 + int(sys.argv[1]))])
    print("Seeds with a mode lost or invented:", 1000 + np.flatnonzero(results[:, 0]))
    print(f"{results[:, 1].sum():,} of {results[:, 2].sum():,} rows differ.")
