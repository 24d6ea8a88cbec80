"""The contract: every engine against the float64 oracle."""

import itertools

import numpy as np
import oracle
import pytest
from samples import SHAPES, blobs, cloud, queries_around

from modeseek import engines, mean_shift_step

# What each engine promises for a step, in bandwidths, at the default accuracy.
PROMISES = {"exact": 1e-4, "dualtree": 0.01, "lattice": 0.01, "ifgt": 0.01, "auto": 0.01}
CASES = [
    (algorithm, columns)
    for algorithm in PROMISES
    for columns in (1, 2, 3, 5, 8, 33, 128)
    if columns <= {"lattice": 3, "ifgt": 8}.get(algorithm, 128)
]


def errors(result, queries, points, bandwidth=1.0, weights=None, kernel="gaussian"):
    steps = oracle.step(queries, points, bandwidth, weights, kernel)[0]
    return np.linalg.norm((result.means - queries - steps) / bandwidth, axis=1)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("algorithm", "columns"), CASES)
def test_steps_and_densities(algorithm, columns, shape, rng):
    bandwidth = 10 ** rng.uniform(-1, 1, columns)
    unit = cloud(shape, 700, columns, rng)
    points, queries = unit * bandwidth + 1e5, queries_around(unit, rng) * bandwidth + 1e5
    weights = rng.uniform(0, 5, 700).round() if shape != "uniform" else None
    result = mean_shift_step(queries, points, bandwidth, sample_weight=weights, algorithm=algorithm)
    assert errors(result, queries, points, bandwidth, weights).max() <= PROMISES[algorithm]
    total = 700 if weights is None else weights.sum()
    logs = oracle.step(queries, points, bandwidth, weights)[1]
    logs -= np.log(total) + np.log(np.sqrt(2 * np.pi) * bandwidth).sum()
    np.testing.assert_allclose(result.log_density, logs, atol=PROMISES[algorithm], rtol=1e-9)


@pytest.mark.parametrize("algorithm", ["exact", "dualtree"])
@pytest.mark.parametrize("columns", [4, 7, 16, 128, 190, 500])
def test_rounding_between_two_equally_near_points(algorithm, columns, rng):
    """Every error in a distance moves such a query, at any radius from its group's centre."""
    for radius, distance in itertools.product([1, 2, 3, 3.9, 5, 9], [1, 7]):
        around, apart = rng.normal(size=(2, 60, columns))
        queries = radius * around / np.linalg.norm(around, axis=1, keepdims=True)
        apart *= distance / np.linalg.norm(apart, axis=1, keepdims=True)
        points = np.r_[queries + apart, queries - apart]
        queries, points = np.r_[queries, -queries], np.r_[points, -points]
        result = mean_shift_step(queries, points, 1.0, algorithm=algorithm, accuracy=0.1)
        limit = 1e-4 if algorithm == "exact" else result.error_bound
        assert (errors(result, queries, points) <= limit).all()


@pytest.mark.parametrize("accuracy", [0.1, 1e-2, 1e-3, 1e-4])
@pytest.mark.parametrize("algorithm", PROMISES)
@pytest.mark.parametrize("columns", [1, 2, 3])
def test_accuracy_is_met(algorithm, accuracy, columns, rng):
    points = cloud("clustered", 2000, columns, rng)
    queries = queries_around(points, rng)
    result = mean_shift_step(queries, points, 1.0, algorithm=algorithm, accuracy=accuracy)
    assert errors(result, queries, points).max() <= accuracy


@pytest.mark.parametrize("algorithm", ["exact", "dualtree"])
@pytest.mark.parametrize("columns", [1, 2, 3, 8])
@pytest.mark.parametrize("shape", SHAPES)
def test_flat_window(algorithm, columns, shape, rng):
    points, weights = cloud(shape, 3000, columns, rng) / 3, rng.uniform(0.1, 2, 3000)
    queries = queries_around(points, rng)
    result = mean_shift_step(
        queries, points, 1.0, sample_weight=weights, algorithm=algorithm, kernel="epanechnikov"
    )
    assert errors(result, queries, points, 1.0, weights, "epanechnikov").max() < 1e-9
    logs = oracle.step(queries, points, 1.0, weights, "epanechnikov")[1]
    np.testing.assert_allclose(
        result.log_density - result.log_density[0], logs - logs[0], atol=1e-7
    )


def test_flat_window_includes_its_edge():
    points = np.array([[0, 0], [3, 4], [-3.001, -4]])
    step = mean_shift_step(points[:1], points, 5, kernel="epanechnikov")
    np.testing.assert_allclose(step.means, [[1.5, 2]])


def test_exact_engine_across_a_wide_range(rng):
    points = np.repeat(rng.uniform(0, 1e7, (100, 2)), 8, axis=0) + rng.normal(size=(800, 2))
    result = mean_shift_step(points, points, 1.0, algorithm="exact")
    assert errors(result, points, points).max() < 1e-4


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("columns", [1, 2, 8, 33])
@pytest.mark.parametrize("accuracy", [0.1, 0.01])
def test_hashing_meets_the_accuracy_on_average(shape, columns, accuracy, rng):
    points, weights = cloud(shape, 1500, columns, rng), rng.uniform(0.5, 2, 1500)
    options = {"sample_weight": weights, "algorithm": "lsh", "accuracy": accuracy}
    assert (
        errors(mean_shift_step(points, points, 1.0, **options), points, points, 1, weights).mean()
        <= accuracy
    )
    far = points[:20] + 100 * rng.normal(size=(20, columns))
    assert (
        np.median(errors(mean_shift_step(far, points, 1.0, **options), far, points, 1, weights))
        <= accuracy
    )


def test_fourier_error_falls_with_the_number_of_features():
    points = blobs(1000, count=3)[0]
    few, many = (
        errors(mean_shift_step(points, points, 1.0, algorithm=engines.Fourier(n)), points, points)
        for n in (500, 30_000)
    )
    assert many.max() < 0.1
    assert many.mean() < few.mean() / 4


def test_fourier_steps_exactly_where_the_sketch_is_noise(rng):
    points = blobs(1000)[0]
    queries = 100 + rng.normal(size=(50, 2))
    result = mean_shift_step(queries, points, 1.0, algorithm="fourier")
    assert errors(result, queries, points).max() < 0.01


@pytest.mark.parametrize("algorithm", [*PROMISES, "fourier", "lsh"])
def test_threads_change_nothing(algorithm):
    points = blobs(8000 if algorithm != "lattice" else 300_000)[0]
    one, three = (
        mean_shift_step(points[:20_000], points, 0.5, algorithm=algorithm, n_jobs=n) for n in (1, 3)
    )
    np.testing.assert_array_equal(one.means, three.means)


@pytest.mark.parametrize(
    ("options", "columns", "cause"),
    [
        ({"algorithm": "lattice"}, 4, "up to 3 columns"),
        ({"algorithm": "lattice", "kernel": "epanechnikov"}, 2, "Gaussian"),
        ({"algorithm": "lattice", "accuracy": 1e-6}, 2, "accurate"),
        ({"algorithm": "fourier", "kernel": "epanechnikov"}, 2, "Gaussian"),
        ({"algorithm": "ifgt"}, 9, "up to 8 columns"),
        ({"algorithm": "ifgt", "kernel": "epanechnikov"}, 2, "Gaussian"),
        ({"algorithm": "lsh", "kernel": "epanechnikov"}, 2, "Gaussian"),
        ({"algorithm": engines.LSH(n_cuts=99)}, 2, "n_cuts"),
        ({"algorithm": engines.Fourier(0)}, 2, "n_components"),
        ({"algorithm": engines.DualTree(tau=-1)}, 2, "tau"),
    ],
)
def test_refusals(options, columns, cause):
    with pytest.raises(ValueError, match=cause):
        mean_shift_step(np.ones((3, columns)), np.ones((3, columns)), 1.0, **options)


def test_lattice_refuses_to_fill_the_memory(rng):
    points = rng.uniform(0, 1e6, (100_000, 3))
    with pytest.raises(ValueError, match="GB"):
        mean_shift_step(points, points, 1.0, algorithm="lattice")


def test_queries_must_match_the_points():
    with pytest.raises(ValueError, match="3 columns"):
        mean_shift_step(np.ones((1, 3)), np.ones((1, 2)), 1.0)
    with pytest.raises(ValueError, match="queries contains NaN"):
        mean_shift_step([[np.nan]], [[1.0]], 1.0)


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("count", [3, 20])
def test_a_few_queries_beyond_the_lattice(rng, columns, count):
    points, weights = rng.normal(size=(6000, columns)), 10 ** rng.uniform(-4, 4, 6000)
    queries = 9 + rng.exponential(30, (count, columns))
    result = mean_shift_step(queries, points, 1.0, sample_weight=weights, algorithm="lattice")
    assert errors(result, queries, points, 1.0, weights).max() < 1e-4


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_lattice_keeps_its_accuracy_down_a_clusters_tail(columns, rng):
    for spread in 0.0, 0.1, 0.5, 1.0:
        points = rng.uniform(0, 5, columns) + spread * rng.normal(size=(50, columns))
        queries = points[0] + rng.uniform(-6.5, 6.5, (3000, columns))
        means = mean_shift_step(queries, points, 1.0, algorithm="lattice").means
        errors = means - queries - oracle.step(queries, points)[0]
        assert np.linalg.norm(errors, axis=1).max() <= 0.01
