"""The k nearest neighbours, against all the distances in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import SHAPES, cloud
from scipy.spatial.distance import cdist

from modeseek._spatial.neighbour_search import build_index


@pytest.mark.parametrize("seed", range(30))
def test_small_tables_are_exact(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([21, 50, 700, 1500]), rng.choice([1, 2, 3, 4, 5, 9, 33])
    points = cloud(SHAPES[seed % len(SHAPES)], rows, columns, rng).astype(np.float32).astype(float)
    index, k = build_index(points), int(min(rows - 1, rng.choice([1, 7, 8, 20, 45])))
    ordered, queries = points[index.order], rng.normal(size=(40, columns)) * 3
    own = cdist(ordered, ordered) + np.diag(np.full(rows, np.inf))
    for found, distances in (
        (index.query_own(k), own),
        (index.query(queries, k), cdist(queries, ordered)),
    ):
        # Products lose digits in proportion to the square of a cell's width.
        slack = 1e-6 * np.ptp(points) ** 2 * columns if columns > 4 else 1e-12
        nearest = np.sort(distances, axis=1)[:, :k] ** 2
        assert_allclose(found.distances**2, nearest, rtol=1e-4, atol=slack)
        assert_allclose(
            np.take_along_axis(distances, found.indices, 1) ** 2, nearest, rtol=1e-4, atol=2 * slack
        )
        assert (np.diff(np.sort(found.indices, axis=1)) > 0).all()


def test_a_large_table_is_nearly_exact_on_any_threads(rng):
    points = rng.normal(size=(20_000, 6)) @ rng.normal(size=(6, 24))
    index = build_index(points)
    found, ordered = index.query_own(10), points[index.order]
    truth = np.argsort(cdist(ordered[::100], ordered), axis=1)[:, 1:11]
    assert (truth[:, :, None] == found.indices[::100, None]).any(axis=2).mean() > 0.97
    assert_array_equal(build_index(points, 3).query_own(10, 3).indices, found.indices)


def test_more_neighbours_than_the_nearest_cells_hold(rng):
    index = build_index(rng.normal(size=(9000, 5)))
    assert np.isfinite(index.query(np.zeros((2, 5)), 6000).distances).all()
