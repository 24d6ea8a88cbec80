import numpy as np
import oracle
import pytest
from paper import PAPER
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from modeseek import MeanShiftPP


def definition(x, side):
    for _ in range(1000):
        cells = np.floor(x / side)
        adjacent = cdist(cells, cells, "chebyshev") <= 1
        x, before = adjacent @ x / adjacent.sum(axis=1, keepdims=True), x
        if np.linalg.norm(x - before, axis=1).max() <= 1e-3 * side:
            break
    return x


@pytest.mark.parametrize("columns", [1, 2, 3, 7, 30])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_its_definition(columns, seed):
    x, side = blobs(300, columns, apart=5, seed=seed)[0], 0.4 * columns**0.5
    ends, model = definition(x, side), MeanShiftPP(side).fit(x)
    np.testing.assert_allclose(model.shift(x), ends, atol=1e-9)
    assert adjusted_rand_score(oracle.join(ends, side), model.labels_) == 1


# On these the definition itself is more than 0.02 short of the paper's score.
SHORT = ["s4", "wireless"]


@pytest.mark.parametrize("name", SHORT)
def test_where_it_is_short_of_the_paper_so_is_its_definition(name, public):
    (x, truth), entry = public(name), PAPER[name]
    labels = oracle.join(definition(x, entry.grid), entry.grid)
    assert adjusted_rand_score(labels, MeanShiftPP(entry.grid).fit_predict(x)) == 1
    assert 0.02 < entry.mspp - normalized_mutual_info_score(truth, labels) < 0.035


@pytest.mark.parametrize("name", [name for name in PAPER if name not in SHORT])
def test_the_papers_scores(name, public):
    x, truth = public(name)
    labels = MeanShiftPP(PAPER[name].grid).fit_predict(x)
    assert normalized_mutual_info_score(truth, labels) >= PAPER[name].mspp - 0.02
