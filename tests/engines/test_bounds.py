"""The dual tree's guarantees, on seeded random problems."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest
from samples import SHAPES, cloud, queries_around

import modeseek
from modeseek import KernelDensity, engines, mean_shift_step

GRID = list(itertools.product(SHAPES, range(1, 9)))


def problems(shape, columns):
    """Points, queries, weights and a bandwidth, with a tolerance from 1e-1 to 1e-4."""
    for power in range(1, 5):
        rng = np.random.default_rng([SHAPES.index(shape), columns, power])
        points = cloud(shape, 2500, columns, rng) * rng.choice([0.05, 0.3, 1])
        queries = np.concatenate([points[:300], queries_around(points, rng)])
        offset, bandwidth = rng.choice([0, 0, 1e9]), rng.uniform(0.5, 3)
        weights = 10 ** rng.uniform(-6, 6, len(points)) if rng.random() < 0.5 else None
        yield (
            points * bandwidth + offset,
            queries * bandwidth + offset,
            weights,
            bandwidth,
            0.1**power,
        )


@pytest.mark.parametrize(("shape", "columns"), GRID)
def test_error_is_within_the_bound_and_the_bound_within_accuracy(shape, columns):
    for points, queries, weights, h, accuracy in problems(shape, columns):
        result = mean_shift_step(
            queries, points, h, sample_weight=weights, algorithm="dualtree", accuracy=accuracy
        )
        steps = oracle.step(queries, points, h, weights)[0]
        error = np.linalg.norm(result.means - queries - steps, axis=1) / h
        assert (error <= result.error_bound).all()
        assert (result.error_bound <= accuracy).all()


@pytest.mark.parametrize(("shape", "columns"), GRID)
def test_posters_relative_bound(shape, columns):
    for points, queries, weights, h, tau in problems(shape, columns):
        result = mean_shift_step(
            queries, points, h, sample_weight=weights, algorithm=engines.DualTree(tau=tau)
        )
        steps = oracle.step(queries, points, h, weights)[0]
        error = result.means - queries - steps
        assert (np.abs(error).sum(1) <= tau * np.abs(queries + steps).sum(1)).all()
        assert (np.linalg.norm(error, axis=1) / h <= result.error_bound).all()


@pytest.mark.parametrize(("shape", "columns"), GRID)
def test_density_is_within_rtol(shape, columns):
    for points, queries, weights, h, rtol in problems(shape, columns):
        model = KernelDensity(h, rtol=rtol, algorithm="dualtree").fit(points, sample_weight=weights)
        logs = oracle.step(queries, points, h, weights)[1] - columns * np.log(
            np.sqrt(2 * np.pi) * h
        )
        logs -= np.log(len(points) if weights is None else weights.sum())
        assert np.abs(np.expm1(model.score_samples(queries) - logs)).max() <= rtol


@pytest.mark.extra  # It compiles a changed copy of the loops, which is slow.
def test_loosened_rules_are_caught(tmp_path):
    """The tests above, run on a copy of the package whose rules prune too much, must fail."""
    copy = tmp_path / "modeseek"
    shutil.copytree(Path(modeseek.__file__).parent, copy, ignore=shutil.ignore_patterns("*.nb?"))
    rules = copy / "_loops" / "rules.py"
    text = rules.read_text(encoding="utf-8")
    for old, new in [
        ("scale = 0.5 * most * variance", "scale = 0.005 * most * variance"),
        ("math.log(tau / (1 + tau)", "math.log(1000 * tau / (1 + tau)"),
    ]:
        assert old in text
        text = text.replace(old, new)
    rules.write_text(text, encoding="utf-8")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", __file__, "-k", "clustered-1 or clustered-2", "--tb=no"],
        env={**os.environ, "PYTHONPATH": str(tmp_path), "PYTEST_ADDOPTS": ""},
        capture_output=True,
        text=True,
    )
    for test in "error_is_within", "posters_relative", "density_is_within":
        assert any("FAILED" in line and test in line for line in run.stdout.splitlines()), (
            run.stdout
        )


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("accuracy", [0.01, 0.001])
def test_local_expansions_keep_their_bound(rng, monkeypatch, columns, accuracy):
    from modeseek._loops import expansion

    points = np.vstack([rng.normal(0, 0.8, (9000, columns)), rng.normal(2.5, 0.3, (3000, columns))])
    weights = 10 ** rng.uniform(0, 3, len(points))
    crowds = rng.uniform(-6, 6, (8, 1, columns)) + rng.uniform(-0.45, 0.45, (8, 150, columns))
    queries, expanded = np.vstack([*crowds, points[:3000]]), []
    monkeypatch.setattr(
        expansion,
        "expand",
        lambda *a, real=expansion.expand: (expanded.append(len(a[4])), real(*a)),
    )
    options = {"sample_weight": weights, "accuracy": accuracy, "algorithm": "dualtree"}
    step = mean_shift_step(queries + 1e4, points + 1e4, 1.0, **options)
    assert sum(expanded) >= 4
    some = slice(None, None, 5)
    truth = queries[some] + oracle.step(queries[some], points, 1.0, weights)[0] + 1e4
    assert np.all(np.linalg.norm(step.means[some] - truth, axis=1) <= step.error_bound[some])
    assert step.error_bound.max() <= accuracy
