import numpy as np
import pytest
from numpy.testing import assert_array_equal
from samples import blobs, gps_stops
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import MeanShift, bandwidth_sweep


@pytest.mark.parametrize("scale", [(1, 1, 1), (1, 500, 0.01)])
def test_the_result_is_consistent(scale):
    x, truth = blobs(900, 3, count=6, apart=8)
    x *= scale
    result, model = bandwidth_sweep(x), MeanShift().fit(x)
    assert np.shape(result.best) == (() if scale[1] == 1 else (3,))
    assert (np.diff(result.bandwidths, axis=0) > 0).all()
    assert_array_equal(model.bandwidth_, result.best)
    assert_array_equal(MeanShift(model.bandwidth_).fit_predict(x), model.labels_)
    assert_array_equal(result.labels(result.best), model.labels_)
    assert ari(truth, model.labels_) > 0.99
    assert result.n_clusters[result.stability.argmax()] == 6
    for level in 3, -1:
        assert result.labels(result.bandwidths[level]).max() + 1 == result.n_clusters[level]


@pytest.mark.parametrize(
    "shape", [(100, 2), (2000, 2), (50_000, 2), (1000, 1), (1000, 5), (300, 300)]
)
def test_a_single_blob_is_one_cluster(shape, rng):
    assert MeanShift().fit_predict(rng.normal(size=shape)).max() == 0


def test_a_rounded_blob_is_one_cluster(rng):
    assert MeanShift().fit_predict(np.round(2 * rng.normal(size=(5000, 2)))).max() == 0


def test_coordinates_along_a_road_are_not_rescaled(rng):
    truth = np.arange(1200) % 12
    model = MeanShift().fit(np.c_[8 * truth, np.zeros(1200)] + rng.normal(size=(1200, 2)))
    assert np.ndim(model.bandwidth_) == 0
    assert ari(truth, model.labels_) > 0.99


def test_row_order_changes_nothing(rng):
    x = blobs(800, apart=5)[0]
    assert bandwidth_sweep(x).best == bandwidth_sweep(rng.permutation(x)).best


@pytest.mark.parametrize("options", [{"kernel": "epanechnikov"}, {"blurring": True}])
def test_other_variants_get_their_own_bandwidth(options):
    x, truth = blobs(400, apart=14)
    assert ari(truth, MeanShift(**options).fit_predict(x)) > 0.99


@pytest.mark.parametrize("factor", [1e-120, 1e120])
def test_extreme_scales(factor):
    x, truth = blobs(300)
    assert ari(truth, MeanShift().fit_predict(x * factor)) == 1


@pytest.mark.parametrize("bandwidth", [25, "auto"])
@pytest.mark.parametrize("stray", [False, True])
def test_gps_stops(bandwidth, stray):
    fixes, _, stops = gps_stops()
    if stray:  # No flat map holds this one too.
        fixes[0] = 0
    model = MeanShift(bandwidth, metric="haversine", min_cluster_size=100).fit(fixes)
    metres = np.linalg.norm((model.cluster_centers_[:, None] - stops) * (111_195, 55_597), axis=2)
    assert sorted(metres.argmin(axis=1)) == list(range(60))
    assert metres.min(axis=1).max() < 5


def test_the_flat_map_agrees_with_the_sphere(rng):
    places = (-75, 179.9) + blobs(2000, count=8, apart=4)[0] * (0.01, 0.04)
    flat, round_ = (
        MeanShift(700, metric="haversine", accuracy=a).fit(places) for a in (0.01, 1e-6)
    )
    assert flat._fitted.transform.frame is not None
    assert round_._fitted.transform.frame is None
    assert ari(flat.labels_, round_.labels_) > 0.999
    np.testing.assert_allclose(flat.cluster_centers_, round_.cluster_centers_, atol=1e-4)
    np.testing.assert_allclose(flat.cluster_log_density_, round_.cluster_log_density_, atol=1e-3)
    far = rng.uniform(-80, 80, (20, 2))
    assert np.mean(flat.predict(far) == round_.predict(far)) >= 0.9
