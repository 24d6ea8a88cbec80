"""The stages of a fit, and each short cut alone against the plain climb."""

import dataclasses
import pickle
from dataclasses import replace

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import barely_apart, blobs
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import engines
from modeseek._core.dataset import Dataset
from modeseek._fixed.climbing.climber import Climber
from modeseek._fixed.finders import mean_shift_finder
from modeseek._fixed.fit import fit
from modeseek._fixed.operator import MeanShiftOperator
from modeseek._fixed.settings import Settings
from modeseek._kernels import KERNELS, SHORTCUTS
from modeseek.engines._contract import Problem
from modeseek.engines._lattice import LatticeEngine

# For each short cut, data on which it comes into play: rows, columns and the clusters' spread.
SUITED = {
    "cell_corners": (6000, 2, 0.8),
    "shared_paths": (1500, 2, 1.5),
    "extrapolation": (1500, 2, 2.0),
    "votes": (3000, 5, 0.8),
}
TESTED_APART = {"independent_parts"}  # in test_parts.py


def counted_fit(monkeypatch, x, shortcuts, kernel="gaussian", bandwidth=1.0):
    """The clustering, and the pairs of a query and a point that it cost."""
    pairs, steps = [], MeanShiftOperator.steps

    def counting(self, queries, precise=False):
        pairs.append(len(queries) * len(self.problem.points))
        return steps(self, queries, precise)

    settings = Settings(KERNELS[kernel], algorithm=engines.Exact(), shortcuts=frozenset(shortcuts))
    with monkeypatch.context() as patch:
        patch.setattr(MeanShiftOperator, "steps", counting)
        return fit(Dataset(x), mean_shift_finder(bandwidth, settings)), sum(pairs)


@pytest.mark.parametrize("shortcut", sorted(SHORTCUTS - TESTED_APART))
@pytest.mark.parametrize("seed", [0, 1])
def test_a_short_cut_saves_steps_and_changes_no_cluster(shortcut, seed, monkeypatch):
    rows, columns, spread = SUITED[shortcut]
    x = blobs(rows, columns, spread=spread, apart=5 * spread + 2, seed=seed)[0]
    plain, plain_cost = counted_fit(monkeypatch, x, [])
    quick, cost = counted_fit(monkeypatch, x, [shortcut])
    assert cost < 0.95 * plain_cost
    assert np.mean(quick.labels == plain.labels) >= 0.999
    assert_allclose(quick.centers, plain.centers, atol=2e-3)


@pytest.mark.parametrize("shortcut", sorted(KERNELS["epanechnikov"].shortcuts - TESTED_APART))
def test_the_short_cuts_of_the_flat_window(shortcut, monkeypatch):
    x = blobs(8000, spread=0.5, apart=4)[0]
    plain, plain_cost = counted_fit(monkeypatch, x, [], "epanechnikov", 1.5)
    quick, cost = counted_fit(monkeypatch, x, [shortcut], "epanechnikov", 1.5)
    assert cost < 0.95 * plain_cost
    assert ari(quick.labels, plain.labels) >= 0.999


def test_the_plain_climb_is_mean_shift(monkeypatch):
    x = blobs(500, spread=1.5, apart=6)[0]
    assert ari(counted_fit(monkeypatch, x, [])[0].labels, oracle.cluster(x)) == 1


@pytest.mark.parametrize("blurring", [False, True])
def test_no_stage_changes_what_it_is_given(blurring, rng):
    x, weights = blobs(3000)[0], rng.integers(0, 3, 3000).astype(float)
    data = Dataset(x.copy(), weights.copy())
    clustering = fit(data, mean_shift_finder(1.0, replace(Settings(), blurring=blurring)))
    assert_array_equal(data.rows, x)
    assert_array_equal(data.weights, weights)

    predictor = clustering.predictor
    before = pickle.dumps(predictor.to_state())
    queries = rng.uniform(-30, 30, (200, 2))
    for method in predictor.predict, predictor.shift, predictor.trajectories:
        method(queries)
    assert pickle.dumps(predictor.to_state()) == before
    for value in data, clustering, predictor, predictor.modes, predictor.modes.assigner:
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, None)


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_compiled_climb_takes_the_same_steps_as_the_general_one(columns, monkeypatch):
    x = np.r_[blobs(5000, columns, spread=2.0, apart=6)[0], np.full((1, columns), 40.0)]
    finder = mean_shift_finder(0.7, Settings(algorithm=engines.Lattice()))
    queries = np.random.default_rng(0).uniform(-25, 25, (300, columns))  # Some leave the lattice.
    compiled = fit(Dataset(x), finder)
    compiled_ends = compiled.predictor.shift(queries)
    monkeypatch.setattr(LatticeEngine, "field", lambda self: None)
    general = fit(Dataset(x), finder)
    assert_array_equal(compiled.labels, general.labels)
    assert compiled.n_iter == general.n_iter
    assert_allclose(compiled_ends, general.predictor.shift(queries), atol=1e-9)


def test_rough_steps_hide_no_small_cluster():
    """There are more rows than the first batches take, and the small clusters come last."""
    large, truth = blobs(70_000, 6, spread=0.5, apart=12)
    sizes, beside = [3, 10, 40], large[truth == 0].mean(axis=0) + 5.5 * np.eye(6)[:3]
    small = beside.repeat(sizes, axis=0) + np.random.default_rng(0).normal(0, 0.1, (53, 6))
    x = np.r_[large, small]
    found = fit(Dataset(x), mean_shift_finder(1.0, Settings()))
    assert ari(found.labels, np.r_[truth, np.repeat([4, 5, 6], sizes)]) == 1
    assert_allclose(oracle.step(found.centers, x)[0], 0, atol=1e-3)


@pytest.mark.parametrize(("seed", "columns"), [(4, 4), (45, 5), (54, 8), (62, 8), (120, 4)])
def test_rows_beside_a_weak_mode_keep_their_cluster(seed, columns):
    """With these seeds a vote by the nearest few paths alone crosses a saddle."""
    x = barely_apart(35_000 if seed % 8 >= 4 else 6000, columns, seed)
    problem = Problem(x, threads=2)
    plain = Climber(
        MeanShiftOperator.build(problem, engines.Exact(), 0, None), Settings(shortcuts=frozenset())
    )
    reached = plain.assign_modes(x[:1500])
    for random_state in 0, 1:
        found = fit(Dataset(x), mean_shift_finder(1.0, Settings(random_state=random_state)))
        assert ari(found.labels[:1500], plain.modes.groups[reached]) >= 0.99
