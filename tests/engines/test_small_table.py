"""Direct sums over a small table, and the engine behind them."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose
from samples import blobs

from modeseek import engines
from modeseek.engines._choose import choose
from modeseek.engines._contract import Problem
from modeseek.engines._small_table import SmallTableEngine


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (17, 1), (700, 2), (333, 3), (150, 13)])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_gives_the_oracles_sums_near_and_far(rows, columns, weighted, rng):
    points = blobs(rows, columns)[0] + 1e6
    weights = 10 ** rng.uniform(-3, 3, rows) if weighted else None
    offsets = rng.normal(size=(200, columns)) * np.geomspace(0.01, 30, 200)[:, None]
    queries = points[rng.integers(rows, size=200)] + offsets
    result = SmallTableEngine(Problem(points, weights), engines.Exact()).evaluate(queries)
    steps, logs = oracle.step(queries, points, weights=weights)
    assert_allclose(result.steps, steps, atol=2e-4)
    assert_allclose(result.log_weight, logs, atol=2e-4)


def test_the_chosen_engine_is_prepared_only_for_a_large_batch(monkeypatch):
    prepared, prepare = [], engines.Lattice._prepare
    monkeypatch.setattr(
        engines.Lattice, "_prepare", lambda *given: prepared.append(1) or prepare(*given)
    )
    points = blobs(700)[0]
    engine = choose(None, Problem(points), 6 * len(points)).prepare()
    engine.steps(points)
    assert not prepared
    many = np.tile(points, (5, 1)) + 0.1
    assert_allclose(engine.steps(many), oracle.step(many, points)[0], atol=0.01)
    assert prepared == [1]


@pytest.mark.parametrize(
    "options", [{"accuracy": 1e-6}, {"weights": np.geomspace(1, 1e12, 100)}, {"density_only": True}]
)
def test_it_is_not_used_where_float32_could_fall_short(options):
    points = blobs(100)[0]
    assert SmallTableEngine.suits(Problem(points))
    assert not SmallTableEngine.suits(Problem(points, **options))
