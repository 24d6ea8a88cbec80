"""Following modes through scale space, against plain climbs in NumPy."""

import numpy as np
import oracle
import pytest
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari

from modeseek._fixed.bandwidth.samples import neighbour_distances
from modeseek._fixed.bandwidth.scale_space import follow_modes

BANDWIDTHS = 0.4 * 2 ** (np.arange(20) / 5)


def followed_plainly(points, weights, radius=None):
    modes, labels = points, np.arange(len(points))
    for bandwidth in BANDWIDTHS:
        ends = oracle.climb(modes, points, bandwidth, weights, radius=radius)
        _, first, groups = np.unique(oracle.join(ends, bandwidth), True, True)
        modes, labels = ends[first], groups[labels]
        yield labels


@pytest.mark.parametrize(("columns", "radius"), [(1, None), (2, None), (7, None), (3, 9.0)])
def test_it_finds_the_oracles_partitions(columns, radius, rng):
    points, weights = blobs(200, columns, apart=5)[0], rng.uniform(0.2, 5, 200)
    if radius:
        points *= radius / np.linalg.norm(points, axis=1, keepdims=True)
    found = list(follow_modes(points, weights, BANDWIDTHS, radius, 1))
    scores = list(map(ari, found, followed_plainly(points, weights, radius)))
    assert found[0].max() > found[-1].max()
    assert min(scores) > 0.9
    assert np.median(scores) == 1


def test_far_and_light_rows_stay_alone():
    points = np.r_[blobs(100)[0], [[1e100, 0], [500, 500]]]
    weights = np.r_[np.ones(101), 1e-200]
    labels = list(follow_modes(points, weights, BANDWIDTHS, None, 1))[-1]
    assert np.bincount(labels)[labels[-2:]].tolist() == [1, 1]


def test_threads_change_nothing():
    points = blobs(2000)[0]
    one, two = (list(follow_modes(points, np.ones(2000), BANDWIDTHS, None, n)) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize(("rows", "rank"), [(2, 1), (5, 9), (37, 3), (100, 1), (100, 24)])
def test_the_distances_that_set_the_narrowest_bandwidth(rows, rank, rng):
    points = rng.integers(30, size=(rows, 2)).astype(float)  # with ties
    expected = np.sort(cdist(points, points), axis=1)[:, min(rank, rows - 1)]
    assert np.sort(neighbour_distances(points, rank)) == pytest.approx(np.sort(expected))
