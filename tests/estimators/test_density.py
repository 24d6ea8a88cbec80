import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV

from modeseek import KernelDensity


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
@pytest.mark.parametrize("columns", [1, 3])
def test_agrees_with_scikit_learn(kernel, columns, rng):
    x, weights = rng.normal(size=(3000, columns)), rng.uniform(0.5, 2, 3000)
    ours = KernelDensity(0.8, kernel=kernel, rtol=0).fit(x, sample_weight=weights)
    theirs = neighbors.KernelDensity(bandwidth=0.8, kernel=kernel).fit(x, sample_weight=weights)
    assert_allclose(ours.score_samples(x[:200]), theirs.score_samples(x[:200]), atol=1e-8)
    assert_allclose(ours.score(x[:200]), theirs.score(x[:200]))


@pytest.mark.parametrize("rule", ["scott", "silverman"])
@pytest.mark.parametrize("weighted", [False, True])
def test_rules_agree_with_scipy(rule, weighted, rng):
    x = rng.normal(size=(500, 3)) * (1, 1000, 0.01)
    weights = rng.dirichlet(np.ones(500)) if weighted else None
    expected = np.sqrt(np.diag(stats.gaussian_kde(x.T, rule, weights).covariance))
    assert_allclose(KernelDensity(rule).fit(x, sample_weight=weights).bandwidth_, expected)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_samples_have_the_kernels_spread(kernel):
    model = KernelDensity((1, 10), kernel=kernel).fit([[0, 0], [1000, 0]], sample_weight=[3, 1])
    draws = model.sample(40_000, random_state=0)
    near = draws[draws[:, 0] < 500]
    assert_allclose(len(near) / len(draws), 0.75, atol=0.01)
    assert_allclose(
        near.std(0), np.array([1, 10]) / (1 if kernel == "gaussian" else 6**0.5), rtol=0.02
    )


@pytest.mark.parametrize("columns", [2, 3, 50])
def test_cosine_is_von_mises_fisher(columns, rng):
    pole, model = np.eye(columns)[0], KernelDensity(0.4, metric="cosine")
    draws = model.fit([7 * pole]).sample(5000, random_state=0)
    truth = stats.vonmises_fisher(pole, 1 / 0.4**2)
    assert_allclose(model.score_samples(3 * draws), truth.logpdf(draws), atol=1e-4)
    assert stats.ks_2samp(draws[:, 0], truth.rvs(5000, random_state=rng)[:, 0]).pvalue > 1e-3


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov"])
def test_haversine_is_per_square_metre(kernel, rng):
    metres = rng.normal(size=(300, 2)) * 40
    degrees = (60, 25) + np.degrees(metres / 6_371_008.8) / (1, 0.5)
    flat = KernelDensity(30, kernel=kernel).fit(metres).score_samples(metres)
    curved = (
        KernelDensity(30, kernel=kernel, metric="haversine").fit(degrees).score_samples(degrees)
    )
    assert_allclose(curved, flat, atol=2e-3)


def test_grid_search(rng):
    search = GridSearchCV(KernelDensity(), {"bandwidth": [0.003, 0.3, 30]})
    assert search.fit(rng.normal(size=(300, 1))).best_params_ == {"bandwidth": 0.3}
