"""The random-feature guarantees, over 200 seeds of independent frequencies."""

import numpy as np
import oracle
import pytest
from samples import blobs

from modeseek import DensitySketch

H, SEEDS = 0.8, range(200)
X = blobs(60, count=2, spread=0.4, apart=4)[0]
GRID = np.stack(np.meshgrid(*np.linspace(X.min(0), X.max(0), 25).T), axis=-1).reshape(-1, 2)


def sketches(features):
    return (
        DensitySketch(H, n_components=features, sampler="monte-carlo", random_state=s).fit(X)
        for s in SEEDS
    )


def truth(at):
    """The density, its gradient and its Hessian at one place."""
    z = (X - at) / H
    k = np.exp(-0.5 * (z**2).sum(1)) / (2 * np.pi * H**2 * len(X))
    return k.sum(), k @ z / H, ((z.T * k) @ z - k.sum() * np.eye(2)) / H**2


@pytest.mark.parametrize("delta", [0.5, 0.05])
def test_density_bounds_fail_no_more_often_than_delta(delta):
    exact, diameter = np.array([truth(at)[0] for at in GRID]), np.linalg.norm(np.ptp(X, axis=0))
    at_a_point, anywhere = [], []
    for sketch in sketches(200):
        errors = np.abs(sketch.density(GRID) - exact)
        at_a_point.append(errors / sketch.error_bound(delta))
        anywhere.append(errors.max() / sketch.error_bound(delta, diameter=diameter))
    assert (np.array(at_a_point) > 1).mean(axis=0).max() <= delta
    assert np.mean(np.array(anywhere) > 1) <= delta
    assert np.max(at_a_point) > 0.4  # Nor are they absurdly loose.
    assert np.max(anywhere) > 0.15


def test_errors_fall_as_one_over_the_root_of_d():
    sizes, at = [100, 400, 1600], X[:1]

    def error(sketch):
        found = sketch.density(at), sketch.gradient(at), sketch.hessian(at)
        return [np.sum((a[0] - b) ** 2) for a, b in zip(found, truth(at[0]), strict=True)]

    errors = np.sqrt(
        [np.mean([error(sketch) for sketch in sketches(size)], axis=0) for size in sizes]
    )
    np.testing.assert_allclose(np.polyfit(np.log(sizes), np.log(errors), 1)[0], -0.5, atol=0.06)


def test_the_sketchs_mode_lies_within_its_radius():
    modes, held = np.unique(oracle.climb(X, X, H, tol=1e-12).round(8), axis=0), 0
    for sketch in sketches(3000):
        radii, at = sketch.mode_radius(modes, X), modes.copy()
        for _ in range(6):
            at -= np.linalg.solve(sketch.hessian(at), sketch.gradient(at)[..., None])[..., 0]
        assert np.abs(sketch.gradient(at)).max() < 1e-10
        assert (np.linalg.norm(at - modes, axis=1) <= radii).all()
        held += np.isfinite(radii).sum()
    assert held > 200
    assert np.isinf(DensitySketch(H, n_components=3).fit(X).mode_radius(modes, X)).all()


@pytest.mark.parametrize("diameter", [0, 10])
def test_components_needed(diameter):
    needed = DensitySketch(H).fit(X).components_needed(0.02, diameter=diameter)
    bounds = [
        DensitySketch(H, n_components=n).fit(X).error_bound(diameter=diameter)
        for n in (needed, needed - 1)
    ]
    assert bounds[0] <= 0.02 < bounds[1]
