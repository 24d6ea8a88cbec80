"""Small inputs that other mean-shift tools get wrong, in every algorithm that they apply to."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from modeseek import KernelDensity, MeanShift, MeanShiftPP, RandomFeatureMeanShift

GAUSSIAN = ["auto", "exact", "dualtree", "summary", "lattice", "fourier", "ifgt", "lsh"]
every = pytest.mark.parametrize("algorithm", GAUSSIAN)
flat = pytest.mark.parametrize("algorithm", ["auto", "exact", "dualtree"])


def column(values):
    return np.array(values, float)[:, None]


def window(bandwidth, algorithm):
    return MeanShift(bandwidth, kernel="epanechnikov", algorithm=algorithm)


@every
def test_gaussian_modes(algorithm):
    model, close = MeanShift(1, algorithm=algorithm), 1e-6
    assert_allclose(
        model.fit(column([0, 3])).cluster_centers_, column([0.036756, 2.963244]), atol=close
    )
    assert_allclose(model.fit(column([0, 1.5])).cluster_centers_, [[0.75]], atol=close)


@every
def test_repeated_values(algorithm):
    model = MeanShift(algorithm=algorithm).fit(column([0.1] * 3 + [5] * 4))
    assert_allclose(model.cluster_centers_, column([5, 0.1]), atol=1e-3)


@every
@pytest.mark.parametrize("rows", [1, 12])
def test_constant_data(algorithm, rows):
    model = MeanShift(algorithm=algorithm).fit(column([0.1] * rows))
    assert_allclose(model.cluster_centers_, [[0.1]], atol=1e-4)


@every
@pytest.mark.parametrize("bandwidth", ["auto", "scott", 1.0])
def test_constant_column_changes_nothing(algorithm, bandwidth):
    x, model = blobs(300)[0], MeanShift(bandwidth, algorithm=algorithm)
    assert_array_equal(model.fit_predict(np.c_[x, np.full(300, 0.1)]), model.fit_predict(x))


@every
def test_tiny_sample(algorithm):
    labels = MeanShift(algorithm=algorithm).fit_predict(column([0, 0.1, 0.2, 8, 8.1, 8.2]))
    assert_array_equal(labels, [0, 0, 0, 1, 1, 1])


@flat
def test_lost_cluster(algorithm):
    x = np.repeat(column([10.47, 10.48, 10.49, 0]), 5, axis=1)
    assert_array_equal(window(1, algorithm).fit(x).cluster_sizes_, [3, 1])


@flat
def test_large_offset(algorithm):
    centres = window(2, algorithm).fit(1.7e9 + column([0, 1, 10, 11])).cluster_centers_
    assert_array_equal(centres - 1.7e9, column([0.5, 10.5]))


@every
@pytest.mark.parametrize("bandwidth", ["auto", 1.0, 1e-3])
def test_far_outlier(algorithm, bandwidth):
    x = blobs(3000)[0] * (1 if bandwidth == "auto" else bandwidth)
    model = MeanShift(bandwidth, algorithm=algorithm)
    assert_array_equal(model.fit_predict(np.r_[x, [[1e12, 1e12]]]), [*model.fit_predict(x), 4])


@every
def test_float32(algorithm):
    x = np.tile(np.float32([59.91, 10.75]), (5000, 1))
    assert_allclose(
        MeanShift(0.0005, algorithm=algorithm).fit(x).cluster_centers_, x[:1], atol=1e-6, rtol=0
    )


@every
def test_extreme_bandwidths(algorithm, rng):
    x = rng.normal(size=(300, 2))
    assert len(MeanShift(1e-12, algorithm=algorithm).fit(x).cluster_centers_) == 300
    centres = MeanShift(1e12, algorithm=algorithm).fit(x).cluster_centers_
    assert_allclose(centres, x.mean(axis=0, keepdims=True), atol=1e-5)


@flat
def test_label_by_basin(algorithm):
    model = window(4.2, algorithm).fit(column([0, 6, 9, 10, 12, 13, 14, 15]))
    assert_allclose(model.cluster_centers_[model.labels_[1]], 12.1667, atol=1e-4)


@pytest.mark.parametrize("min_cluster_size", [1, 40])
@pytest.mark.parametrize(
    "model",
    [
        *(MeanShift(0.3, algorithm=algorithm) for algorithm in GAUSSIAN),
        MeanShift(0.8, kernel="epanechnikov"),
        MeanShift(0.3, blurring=True, tol=0.01),
        MeanShiftPP(0.3),
        RandomFeatureMeanShift(0.3),
        RandomFeatureMeanShift(0.3, blurring=True),
    ],
    ids=repr,
)
def test_predict_agrees(model, min_cluster_size, rng):
    x, weights = blobs(3000, apart=4)[0], rng.integers(0, 3, 3000)
    x[:20] *= 5
    labels = model.set_params(min_cluster_size=min_cluster_size).fit_predict(
        x, sample_weight=weights
    )
    assert (labels == -1).any() == (min_cluster_size > 1)
    assert_array_equal(model.predict(x), labels)
    assert_array_equal(model.predict(x[::-7]), labels[::-7])


@pytest.mark.parametrize(
    "model",
    [
        *(MeanShift(1.0, algorithm=algorithm) for algorithm in GAUSSIAN),
        MeanShift(1.0, kernel="epanechnikov"),
        MeanShift(1.0, blurring=True),
        MeanShiftPP(1.0),
        RandomFeatureMeanShift(1.0),
    ],
    ids=repr,
)
def test_far_query(model):
    model.fit(column([0, 0.1, 0.2, 10, 10.1]))
    assert_array_equal(model.predict(column([-1000, 1010])), [0, 1])
    assert np.isfinite(model.shift(column([-1000, 1010]))).all()


@flat
def test_weights(algorithm):
    model = window(5, algorithm).fit(column([0, 4]), sample_weight=[3, 1])
    assert_allclose(model.cluster_centers_, [[1]])


@every
@pytest.mark.parametrize("bandwidth", ["auto", "scott", 0.7])
def test_weights_are_repeated_rows(algorithm, bandwidth, rng):
    x, weights = blobs(300, apart=6)[0], rng.integers(0, 4, 300)
    weighted = MeanShift(bandwidth, algorithm=algorithm).fit(x, sample_weight=weights)
    repeated = MeanShift(bandwidth, algorithm=algorithm).fit(np.repeat(x, weights, axis=0))
    assert_array_equal(np.repeat(weighted.labels_, weights), repeated.labels_)
    assert_array_equal(weighted.cluster_sizes_, repeated.cluster_sizes_)
    assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_, atol=2e-3)


@flat
def test_per_column_bandwidth(algorithm):
    model = window((1, 100), algorithm).fit([(0, 0), (0, 50), (5, 0), (5, 50)])
    assert_allclose(model.cluster_centers_, [(0, 25), (5, 25)])


@every
def test_date_line(algorithm):
    model = MeanShift(100, metric="haversine", algorithm=algorithm)
    centres = model.fit([(10, 179.9999), (10, -179.9999)]).cluster_centers_
    assert_allclose(np.abs(centres), [(10, 180)], atol=1e-6, rtol=0)


@every
def test_directions(algorithm):
    model = MeanShift(0.3, metric="cosine", algorithm=algorithm).fit(
        [(1, 0), (9, 0), (0, 2), (0, 7)]
    )
    assert_allclose(
        model.cluster_centers_[model.labels_], [(1, 0), (1, 0), (0, 1), (0, 1)], atol=1e-3
    )


@pytest.mark.parametrize("bandwidth", ["auto", 3.0])
def test_blobs_in_32_columns(bandwidth):
    x, truth = blobs(2000, 32, count=20, apart=25)
    assert adjusted_rand_score(truth, MeanShift(bandwidth).fit_predict(x)) == 1


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("bandwidth", ["auto", 0.3])
def test_unit_vectors_in_384_columns(bandwidth, metric, rng):
    truth = np.arange(500) % 5
    x = rng.normal(size=(5, 384))[truth] + 0.5 * rng.normal(size=(500, 384))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert adjusted_rand_score(truth, MeanShift(bandwidth, metric=metric).fit_predict(x)) == 1


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_scale_of_the_data(columns):
    x = blobs(500, columns, apart=6)[0]
    small, large = MeanShift().fit(x), MeanShift().fit(1000 * x)
    assert_array_equal(small.labels_, large.labels_)
    assert_allclose(1000 * small.bandwidth_, large.bandwidth_)


def test_unequal_units(rng):
    truth = np.arange(450) % 3
    centres = np.array([(25, 30_000, 0.2), (45, 80_000, 0.5), (65, 35_000, 0.8)])
    x = centres[truth] + rng.normal(size=(450, 3)) * (3, 6000, 0.05)
    assert adjusted_rand_score(truth, MeanShift().fit_predict(x)) == 1


@every
def test_iteration_cap(algorithm):
    x, truth = blobs(3000)
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        model = MeanShift(1.0, max_iter=1, algorithm=algorithm).fit(x)
    assert model.n_iter_ == 1
    assert adjusted_rand_score(truth, model.labels_) > 0.95


@pytest.mark.parametrize("estimator", [MeanShift, RandomFeatureMeanShift, KernelDensity])
@pytest.mark.parametrize("bandwidth", ["auto", "scott", 1.0])
@pytest.mark.parametrize(
    ("x", "weights", "cause"),
    [
        ([[0], [np.nan]], None, "NaN.*row 1"),
        ([[0], [np.nan]], [1, 0], "NaN.*row 1"),
        ([[-np.inf], [0]], None, "infinity.*row 0"),
        ([[0], [1]], [1, np.nan], "sample_weight contains NaN"),
        ([[0], [1]], [1, np.inf], "sample_weight contains infinity"),
        ([[0], [1]], [1, -1], "negative"),
        ([[0], [1]], [0, 0], "all zero"),
        ([[0], [1]], [1], "each of the 2 rows"),
        (np.empty((0, 2)), None, "0 sample"),
        ([0, 1], None, "2D"),
        (np.ma.masked_equal([[0], [1]], 1), None, "masked"),
    ],
)
def test_bad_values(estimator, bandwidth, x, weights, cause):
    with pytest.raises(ValueError, match=cause):
        estimator(bandwidth).fit(x, sample_weight=weights)


def test_density_in_the_tails():
    grid = [(i, j) for i in range(10) for j in range(10)]
    for algorithm in "auto", "exact", "dualtree", "lattice":
        logs = KernelDensity(0.05, algorithm=algorithm).fit(grid).score_samples([(4.5, 4.5)])
        assert_allclose(logs, [-99.0653], atol=1e-4)
