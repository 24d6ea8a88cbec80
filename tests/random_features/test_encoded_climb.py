"""Equation 14 and Theorem 6 of *Random Feature Mean-Shift*."""

import numpy as np
import pytest
from samples import blobs

from modeseek import DensitySketch, RandomFeatureMeanShift

X = blobs(150, count=3, spread=0.5, apart=6)[0]


@pytest.mark.parametrize("gradient", ["zeroth-order", "analytic"])
@pytest.mark.parametrize("blurring", [False, True])
@pytest.mark.parametrize("kernel", ["gaussian", "matern52"])
def test_encodings_end_where_the_rows_do(gradient, blurring, kernel):
    shared = {"bandwidth": 1.0, "kernel": kernel, "random_state": 3}
    options = {"gradient": gradient, "blurring": blurring, "max_iter": 30}
    sketch = DensitySketch(**shared).fit(X)
    ends = sketch.climb(sketch.transform(X), seeds=sketch.seeds(X), **options)
    expected = sketch.transform(RandomFeatureMeanShift(**shared, **options).fit(X).shifted_points_)
    assert np.linalg.norm(ends - expected, axis=1).max() < 1e-3
    assert np.linalg.norm(sketch.transform(X) - expected, axis=1).mean() > 0.3


def closest_approach(steps, smoothing):
    """The least, over the steps, of the mean squared distance from the sketch's mode."""
    x = np.random.default_rng(0).normal(size=(200, 2)) * 0.5
    sketch, mode = DensitySketch(1.0).fit(x), np.zeros((1, 2))
    for _ in range(8):
        mode -= np.linalg.solve(sketch.hessian(mode)[0], sketch.gradient(mode)[0])
    model = RandomFeatureMeanShift(
        1.0, learning_rate=0.3 / steps**0.5, smoothing=smoothing, max_iter=steps, safeguard=False
    )
    paths = np.array(model.fit(x).trajectories(x))
    return np.square(paths - mode).sum(axis=2).mean(axis=0).min()


def test_theorem_6():
    """A mode with a full Hessian has θ = ½, so the bound is O(1/√T + μ²d²)."""
    steps = np.array([4, 16, 64, 256])
    errors = np.array([closest_approach(int(count), 1e-3) for count in steps])
    assert (errors[1:] * steps[1:] ** 0.5 <= 1.3 * errors[0] * steps[0] ** 0.5).all()
    floors = [closest_approach(2000, smoothing) for smoothing in (0.02, 0.2)]
    assert np.log10(floors[1] / floors[0]) == pytest.approx(2, abs=0.3)


def test_orthogonal_frequencies_in_one_column():
    sketch = DensitySketch(1.0, n_components=4000, sampler="orthogonal").fit([[0]])
    assert sketch.density([[1]])[0] == pytest.approx(0.242, abs=0.02)


def test_bad_encodings():
    with pytest.raises(ValueError, match="encoded must be rows of 300"):
        DensitySketch(1.0).fit(X).climb(X)
