"""Bandwidth matrices, the selectors, bounds and grids."""

import numpy as np
import oracle
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import integrate, stats

from modeseek import BandwidthWarning, KernelDensity, plot


@pytest.mark.parametrize("columns", [1, 2, 5])
@pytest.mark.parametrize("rtol", [1e-3, 1e-8])
def test_a_bandwidth_matrix(columns, rtol, rng):
    root = rng.normal(size=(columns, columns)) * 10.0 ** np.arange(columns)[:, None]
    x, queries = (rng.normal(size=(n, columns)) @ root.T * 3 for n in (400, 50))
    offsets = np.linalg.solve(root, (queries[:, None] - x).reshape(-1, columns).T)
    kernels = np.exp(-0.5 * (offsets**2).sum(axis=0)).reshape(50, 400)
    expected = kernels.mean(axis=1) / abs(np.linalg.det(root)) / (2 * np.pi) ** (columns / 2)
    model = KernelDensity(root @ root.T, rtol=rtol).fit(x)
    assert_allclose(np.exp(model.score_samples(queries)), expected, rtol=rtol)
    draws = KernelDensity(root @ root.T).fit(x[:1]).sample(20_000, 0) - x[0]
    assert_allclose(np.cov(np.linalg.solve(root, draws.T)), np.eye(columns), atol=0.05)


@pytest.mark.parametrize(
    "matrix", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], np.eye(3), [[1, 0], [0, np.nan]]]
)
def test_a_bad_matrix(matrix):
    with pytest.raises(ValueError, match="bandwidth matrix"):
        KernelDensity(matrix).fit([[0, 0]])


def best_bandwidth(means, spreads, n):
    """The one with the least asymptotic error, for an equal mixture of normals."""
    spread = np.hypot.outer(spreads, spreads)
    z = np.subtract.outer(means, means) / spread
    roughness = np.mean(stats.norm.pdf(z) * (z**4 - 6 * z**2 + 3) / spread**5)
    return (2 * np.sqrt(np.pi) * roughness * n) ** -0.2


@pytest.mark.parametrize(("rule", "error"), [("isj", 0.15), ("cv", 0.6)])
@pytest.mark.parametrize(
    ("means", "spreads"), [([0], [1]), ([-30, 30], [1, 1]), ([-2, 0, 2], [0.3] * 3)]
)
def test_selectors_come_near_the_best(rule, error, means, spreads, rng):
    which = np.arange(10_000) % len(means)
    x = rng.normal(np.take(means, which), np.take(spreads, which))[:, None]
    found = KernelDensity(rule).fit(x).bandwidth_
    assert abs(np.log(found / best_bandwidth(means, spreads, len(x)))) < error


def test_cv_maximises_the_likelihood_with_copies_left_out(rng):
    x = rng.normal(size=(150, 1))
    found = KernelDensity("cv").fit(np.repeat(x, 5, axis=0)).bandwidth_
    trials = np.geomspace(0.05, 2, 300)
    kernels = stats.norm.pdf(x - x.T, scale=trials[:, None, None]) * (1 - np.eye(150))
    with np.errstate(divide="ignore"):
        assert found == pytest.approx(
            trials[np.log(kernels.sum(axis=2)).sum(axis=1).argmax()], rel=0.03
        )


@pytest.mark.parametrize("rule", ["isj", "cv"])
def test_selectors_on_rounded_and_constant_columns(rule, rng):
    x = np.c_[np.round(rng.normal(0, 10, 5000)), np.ones(5000)]
    assert 0.55 < KernelDensity(rule).fit(x).bandwidth_[0] < 8


def test_isj_says_when_it_has_no_solution():
    with pytest.warns(BandwidthWarning, match="Silverman"):
        KernelDensity("isj").fit([[0]] * 500 + [[1]])


def test_the_edge_of_an_exponential_sample(rng):
    model = KernelDensity(0.1, bounds=[(0, None)]).fit(rng.exponential(size=(20_000, 1)))
    assert 0.85 < np.exp(model.score_samples([[0]]))[0] < 1
    assert model.score_samples([[-1e-9]])[0] == -np.inf


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("bandwidth", [0.1, 3.0, [[0.2, 0.1], [0.1, 0.1]]])
@pytest.mark.parametrize("bounds", [[(0, 1), (0, 1)], [(None, 1), None]])
def test_a_bounded_density_integrates_to_one_and_its_samples_follow_it(
    kernel, bandwidth, bounds, rng
):
    model = KernelDensity(bandwidth, kernel=kernel, bounds=bounds).fit(rng.random((40, 2)) ** 2)
    (xs, ys), density = model.grid((80, 60))
    along_x = integrate.trapezoid(density, ys)
    assert integrate.trapezoid(along_x, xs) == pytest.approx(1, abs=3e-3)
    draws = model.sample(4000, 0)[:, 0]
    assert draws.max() <= 1
    cumulative = integrate.cumulative_trapezoid(along_x, xs, initial=0)
    assert stats.kstest(np.interp(draws, xs, cumulative), "uniform").statistic < 0.03


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ([(0, 1)], "each of the 2 columns"),
        ([(1, 0), None], "low below"),
        ([(0, 0.4), None], "row 1 of X has 0.5"),
    ],
)
def test_bad_bounds(bounds, cause):
    with pytest.raises(ValueError, match=cause):
        KernelDensity(1.0, bounds=bounds).fit([[0, 0], [0.5, 0]])


def test_grid(rng):
    x = rng.normal(size=(300, 2)) * (1, 5)
    model = KernelDensity([0.3, 1]).fit(x)
    (xs, ys), density = model.grid((30, 20))
    kernels = stats.norm.pdf(xs[:, None, None], x[:, 0], 0.3) * stats.norm.pdf(ys[:, None], x[:, 1])
    assert_allclose(density, kernels.mean(axis=2), rtol=1e-3, atol=1e-6 * density.max())
    assert model.grid(8)[1].shape == (8, 8)
    assert plot.density(model, x, ax=Figure().add_subplot()).collections
    with pytest.raises(ValueError, match="shape"):
        model.grid((10**6, 10**6))


@pytest.mark.parametrize(("columns", "side"), [(1, 400), (2, 30), (3, 9)])
@pytest.mark.parametrize("rtol", [1e-3, 1e-5])
def test_a_grid_of_many_rows_is_within_rtol_of_the_peak(rng, columns, side, rtol):
    x, weights = rng.standard_t(5, (10_000, columns)), rng.uniform(1, 5, 10_000)
    axes, density = KernelDensity(0.4, rtol=rtol).fit(x, sample_weight=weights).grid(side)
    places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, columns)
    integral = weights.sum() * (0.4 * np.sqrt(2 * np.pi)) ** columns
    truth = np.exp(oracle.step(places, x, 0.4, weights)[1]) / integral
    assert np.abs(density.ravel() - truth).max() <= rtol * truth.max()
