import itertools

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from paper import PAPER, PLANAR, transcription
from samples import blobs
from sklearn.metrics import adjusted_rand_score as ari, normalized_mutual_info_score as nmi

from modeseek import DensitySketch, RandomFeatureMeanShift
from modeseek._fixed.merge import join_nearby

SAMPLERS = ["halton", "sobol", "monte-carlo", "orthogonal"]
KERNELS = {
    "gaussian": lambda x, r: np.exp(-(r**2) / 2),
    "laplacian": lambda x, r: np.exp(-np.abs(x).sum(-1)),
    "cauchy": lambda x, r: np.prod(1 / (1 + x**2), axis=-1),
    "matern32": lambda x, r: (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r),
    "matern52": lambda x, r: (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r),
}


@pytest.mark.parametrize("blurring", [False, True])
@pytest.mark.parametrize("smoothing", [1e-6, 0.3])
def test_each_step_is_algorithm_1(blurring, smoothing, rng):
    """A step is along its random direction u, and as long as the transcription's for that u."""
    x, eta = rng.normal(size=(2000, 2)), 0.05
    options = {"learning_rate": eta, "max_iter": 3, "blurring": blurring, "safeguard": False}
    model = RandomFeatureMeanShift(0.8, smoothing=smoothing, **options).fit(x)
    paths = np.array(model.trajectories(x))
    directions = drawn_directions(model, x)
    assert_allclose([directions.mean(), directions.std()], [0, 1], atol=0.03)
    assert abs(np.corrcoef(directions[0, :, 0], directions[1, :, 0])[0, 1]) < 0.08
    frequencies = DensitySketch(0.8).fit(x).frequencies_
    expected = transcription(x, frequencies, eta, smoothing, directions, blurring)
    assert np.quantile(np.abs(paths[:, -1] - expected), 0.98) < 1e-4
    assert_allclose(model.shifted_points_, paths[:, -1])


def drawn_directions(model, x):
    from modeseek._loops.hashing import mix
    from modeseek._spatial.cell_index import fingerprints

    fitted, directions = model._fitted, []
    keys = fingerprints(fitted.transform.transform(x))
    for step in range(model.max_iter):
        assigner = fitted.modes.assigner
        params = assigner.step_params(assigner.waves(step), step)
        first = mix.py_func(keys ^ params.salt)
        directions.append(params.normals[np.c_[first, mix.py_func(first)] % len(params.normals)])
    return np.array(directions)


def test_analytic_steps_follow_mean_shift():
    x = blobs(500)[0]
    model = RandomFeatureMeanShift((1, 2), n_components=20_000, gradient="analytic", max_iter=1)
    steps = model.fit(x).shifted_points_ - x
    assert np.quantile(np.abs(steps - oracle.step(x, x, np.array([1, 2]))[0]), 0.9) < 0.05


@pytest.mark.parametrize(("kernel", "sampler"), list(itertools.product(KERNELS, SAMPLERS)))
def test_features_estimate_their_kernel(kernel, sampler, rng):
    offsets, h = rng.normal(size=(40, 3)), np.array([0.5, 1, 2])
    sketch = DensitySketch(h, n_components=20_000, kernel=kernel, sampler=sampler).fit([[0, 0, 0]])
    products = sketch.transform(offsets * h) @ sketch.transform([[0, 0, 0]])[0].conj()
    assert_allclose(
        products.real, KERNELS[kernel](offsets, np.linalg.norm(offsets, axis=1)), atol=0.02
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_density_is_normalised(kernel):
    half = np.sinh(np.linspace(0, 9, 1200))
    axis = np.r_[-half[:0:-1], half]
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    volume = np.trapezoid(
        np.trapezoid(KERNELS[kernel](grid, np.linalg.norm(grid, axis=-1)), axis), axis
    )
    peak = DensitySketch((2, 3), kernel=kernel).fit([[5, 5]]).density([[5, 5]])
    assert_allclose(peak, 1 / (6 * volume), rtol=1e-3)


@pytest.mark.parametrize("gradient", ["zeroth-order", "analytic"])
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel_finds_clear_clusters(kernel, gradient):
    x, truth = blobs(600, count=3, apart=14)
    model = RandomFeatureMeanShift(1.5, n_components=1000, kernel=kernel, gradient=gradient)
    assert ari(truth, model.fit_predict(x)) > 0.9


def test_safeguard_keeps_points_from_flying_off():
    x = blobs(2000, count=30, apart=6)[0]
    safe, bare = (
        np.linalg.norm(np.diff(model.fit(x).trajectories(x), axis=1), axis=2).max()
        for model in (
            RandomFeatureMeanShift(0.7, n_components=50, safeguard=s) for s in (True, False)
        )
    )
    assert safe <= 0.7 + 1e-9 < 10 < bare


def test_seeds_and_threads():
    x = blobs(30_000)[0]
    one, two, other = (
        RandomFeatureMeanShift(1.0, max_iter=3, n_jobs=n, random_state=s).fit(x).shifted_points_
        for n, s in [(1, 0), (2, 0), (1, 1)]
    )
    assert_array_equal(one, two)
    assert not np.allclose(one, other)


@pytest.mark.parametrize("columns", [1, 2, 3, 6])
@pytest.mark.parametrize("seed", range(4))
def test_components(columns, seed):
    ends = (
        np.random.default_rng(seed).normal(size=(1500, columns))
        * [60, 3, 1.2, 0, 0, 0.4][columns - 1]
    )
    assert ari(oracle.join(ends), join_nearby(ends)) == 1


def test_sketches_merge(rng):
    x, weights = rng.normal(size=(300, 2)) + 1e6, rng.random(300)
    whole = DensitySketch(0.5).fit(x, sample_weight=weights)
    merged = DensitySketch(0.5)
    for part in slice(0, 100), slice(100, 300):
        merged.merge(DensitySketch(0.5).partial_fit(x[part], sample_weight=weights[part]))
    streamed = DensitySketch(0.5).partial_fit(x[:7], sample_weight=weights[:7])
    streamed.partial_fit(x[7:], sample_weight=weights[7:])
    features = whole.transform(x)
    expected = (features.conj() @ (weights @ features)).real / weights.sum() / (2 * np.pi * 0.25)
    for sketch in whole, merged, streamed:
        assert_allclose(sketch.density(x), expected, atol=1e-8)
    with pytest.raises(ValueError, match="same bandwidth"):
        whole.merge(DensitySketch(0.5, random_state=1).fit(x))


def test_translation_and_gradient(rng):
    x, offsets = rng.normal(size=(2, 50, 3))
    sketch = DensitySketch(0.7).fit(x)
    assert_allclose(sketch.translate(sketch.transform(x), offsets), sketch.transform(x + offsets))
    slopes = [(sketch.density(x + e) - sketch.density(x - e)) / 2e-5 for e in 1e-5 * np.eye(3)]
    assert_allclose(sketch.gradient(x), np.transpose(slopes), atol=1e-8)


@pytest.mark.parametrize("name", PLANAR)
def test_the_papers_scores(name, public):
    (x, truth), entry = public(name), PAPER[name]
    models = [
        RandomFeatureMeanShift(**entry.rfms_settings(), random_state=seed) for seed in range(5)
    ]
    assert np.mean([nmi(truth, model.fit_predict(x)) for model in models]) >= entry.rfms - 0.02
