"""Many wide rows, kept in eight bits and searched along their principal axes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import AdaptiveMeanShift
from modeseek._adaptive.spaces import compaction
from modeseek._spatial.compact_points import CompactPoints
from modeseek._spatial.neighbour_search import build_index


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    monkeypatch.setattr(compaction, "FEWEST_POINTS", 500)


def embedded(rng, rows=1500, columns=100):
    """Five clusters in ten hidden columns, with a little noise in all."""
    hidden, truth = blobs(rows, 10)
    return hidden @ rng.normal(size=(10, columns)) + 0.3 * rng.normal(size=(rows, columns)), truth


def is_compact(model):
    return isinstance(model._fitted.space.points, CompactPoints)


@pytest.mark.parametrize("columns", [64, 77, 384])
def test_the_neighbours_and_their_distances(rng, columns):
    x = (embedded(rng, 1001, columns)[0] + 50).astype(np.float32)
    points = compaction.empty_compact_points(x, len(x), 1)
    points[:] = x
    steps = np.abs(x - points.mean).max(axis=1, keepdims=True) / 127
    assert (np.abs(points.take(np.arange(len(x))) - x) <= 0.51 * steps).all()
    index = build_index(points)
    found, distances = index.query_own(20), cdist(x[index.order], x[index.order])
    nearest = np.argsort(distances, axis=1)[:, 1:11]
    assert (nearest[:, :, None] == found.indices[:, None]).any(axis=2).mean() > 0.93
    assert_allclose(found.distances, np.take_along_axis(distances, found.indices, 1), rtol=0.05)
    assert_array_equal(build_index(points, 2).query_own(20, 2).indices, found.indices)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_whole_fit(rng, metric, monkeypatch):
    x, truth = embedded(rng)
    model = AdaptiveMeanShift(metric=metric).fit(x[:1200])
    monkeypatch.undo()
    plain = AdaptiveMeanShift(metric=metric).fit(x[:1200])
    assert is_compact(model)
    assert not is_compact(plain)
    assert ari(model.labels_, plain.labels_) > 0.99
    assert ari(truth, model.predict(x)) > 0.99
    assert model.embed().shape == (1200, 2)


def test_near_copies_and_a_far_row(rng):
    x, truth = embedded(rng)
    rows = np.vstack([x, x[:1] + 1e-6 * rng.normal(size=(60, 100)), x[:1] + 1e9])
    model = AdaptiveMeanShift().fit(rows)
    assert is_compact(model)
    assert ari(np.r_[truth, [truth[0]] * 60], model.labels_[:-1]) > 0.99


def test_small_clusters_outside_the_principal_axes(rng):
    """The axes come from other rows."""
    x = embedded(rng)[0].astype(np.float32)
    rare = np.arange(90) % 3
    rows = np.vstack([x, x[0] + rng.normal(size=(3, 100))[rare] + 0.3 * rng.normal(size=(90, 100))])
    points = compaction.empty_compact_points(x, len(rows), 1)
    points[:] = rows
    index = build_index(points)
    found = index.order[index.query(rows[len(x) :], 10).indices]
    assert found.min() >= len(x)
    assert (rare[found - len(x)] == rare[:, None]).all()


@pytest.mark.parametrize("apart", [0, 1e4])
def test_rows_that_would_lose_their_neighbours_stay_whole(rng, apart):
    """Noise in every column; and that in clusters so far apart that eight bits would round it."""
    x = apart * rng.normal(size=(4, 80))[np.arange(800) % 4] + rng.normal(size=(800, 80))
    assert not is_compact(AdaptiveMeanShift().fit(x))
