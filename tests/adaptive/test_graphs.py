"""Precomputed distances and sparse rows."""

import faults
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, sparse_topics, topics
from scipy.sparse import csr_array, issparse, vstack
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics import adjusted_rand_score as ari, pairwise_distances
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from modeseek import AdaptiveMeanShift


def on_a_graph(**options):
    return AdaptiveMeanShift(metric="precomputed", **options)


@pytest.mark.parametrize("columns", [2, 10])
def test_in_a_pipeline(columns):
    x, truth = blobs(1500, columns, 5)
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=30), on_a_graph()).fit(x[:1200])
    assert ari(truth, np.r_[pipeline[-1].labels_, pipeline.predict(x[1200:])]) == 1
    assert_array_equal(pipeline[-1].labels_[pipeline[-1].exemplars_], np.arange(5))
    assert not hasattr(pipeline[-1], "cluster_centers_")


def test_a_matrix_equals_its_graph():
    x = blobs(500, 6, apart=5)[0]
    from_graph = on_a_graph().fit_predict(kneighbors_graph(x, 20, mode="distance"))
    assert_array_equal(on_a_graph().fit_predict(cdist(x, x)), from_graph)


@pytest.mark.parametrize("form", ["matrix", "graph"])
def test_equal_rows(form):
    x, truth = faults.whole_numbers(0, columns=2)
    given = cdist(x, x) if form == "matrix" else kneighbors_graph(x, 100, mode="distance")
    model = on_a_graph().fit(given)
    assert ari(truth, model.labels_) == 1
    assert_array_equal(model.predict(given), model.labels_)


def test_rows_that_list_only_their_copies():
    x, truth = faults.piles(0)
    assert ari(truth, on_a_graph().fit_predict(kneighbors_graph(x, 15, mode="distance"))) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_minus_the_cosines(dtype):
    x, truth = topics([50] * 4)
    distances = 1 - x.astype(dtype) @ x.astype(dtype).T
    assert distances.min() < 0
    assert ari(truth, on_a_graph().fit_predict(distances)) == 1


def test_one_triangle_equals_the_whole_matrix():
    x = blobs(300, 6, apart=5)[0]
    whole = cdist(x, x)
    expected = on_a_graph().fit_predict(whole)
    for given in np.triu(whole), np.tril(whole), csr_array(np.triu(whole)), pdist(x):
        assert_array_equal(on_a_graph().fit_predict(given), expected)


def test_an_empty_document_among_sparse_rows():
    x, truth = sparse_topics(700, 10_000, 200, 5)
    labels = AdaptiveMeanShift().fit_predict(vstack([normalize(x), 0 * x[:1]]))
    assert ari(truth, labels[:-1]) > 0.97


def test_hamming_and_periodic_distances(rng):
    truth = np.arange(600) % 3
    bits = rng.integers(2, size=(3, 40))[truth] ^ (rng.random((600, 40)) < 0.08)
    assert ari(truth, on_a_graph().fit_predict(cdist(bits, bits, "hamming"))) == 1
    hours = (8 * truth + rng.normal(0, 0.7, 600)) % 24
    assert ari(truth, on_a_graph().fit_predict(12 - abs(12 - abs(hours[:, None] - hours)))) > 0.98


def test_the_graph_of_one_hump():
    humps = (faults.hump(seed, (3, 50), (300, 1000)) for seed in range(20))
    graphs = (kneighbors_graph(x, 30, mode="distance") for x in humps)
    assert sum(on_a_graph().fit_predict(graph).max() > 0 for graph in graphs) <= 2


def test_rows_without_neighbours_or_weight():
    x, truth = blobs(400, 5)
    graph = kneighbors_graph(x, 15, mode="distance").tolil()
    graph[7] = 0
    model = on_a_graph().fit(graph, sample_weight=np.arange(400) != 9)
    assert np.flatnonzero(model.labels_ < 0).tolist() == [7]
    assert ari(np.delete(truth, 7), np.delete(model.labels_, 7)) == 1
    assert model.predict(graph.tocsr()[6:8]).tolist() == [model.labels_[6], -1]
    assert_allclose(model.predict_proba(graph.tocsr()[7:8]), 0.25)
    assert np.isfinite(model.embed()).all()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_bad_distances(form):
    good = cdist(*[blobs(60)[0]] * 2)
    with pytest.raises(ValueError, match="must be square"):
        on_a_graph().fit(form(good[:, :50]))
    with pytest.raises(ValueError, match="a column for each of the 60 fitted rows"):
        on_a_graph().fit(form(good)).predict(form(good[:, :50]))
    for value, cause in (-1, "negative"), (np.nan, "missing"):
        good[5, 8] = value
        with pytest.raises(ValueError, match=f"row 5 of X has a {cause} distance"):
            on_a_graph().fit(form(good))


def test_sparse_topics_with_repeated_and_empty_rows():
    x, truth = sparse_topics(1200, 10**6, 60, 6)
    model = AdaptiveMeanShift(metric="cosine").fit(vstack([x[:1000], x[[3] * 50], x[:1] * 0]))
    assert ari(np.r_[truth[:1000], [3] * 50, -1], model.labels_) > 0.99
    assert model.labels_[-1] == -1
    assert_array_equal(model.predict(x[:1000]), model.labels_[:1000])
    assert ari(truth[1000:], model.predict(x[1000:])) > 0.99
    assert issparse(model.cluster_centers_) and model.cluster_centers_.shape == (6, 10**6)
    assert_array_equal(
        (x[model.exemplars_] @ model.cluster_centers_.T).argmax(axis=1), np.arange(6)
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_sparse_search_is_exact(metric, rng):
    x = csr_array(rng.normal(size=(300, 30)) * (rng.random((300, 30)) < 0.4))
    model = AdaptiveMeanShift(metric=metric).fit(x[:250])
    found = model._fitted.space.nearest(x[250:], 5, 2).distances
    expected = np.sort(pairwise_distances(x[250:], x[:250], metric), axis=1)[:, :5]
    assert_allclose(found**2 / 2 if metric == "cosine" else found, expected, rtol=1e-5)


def test_what_sparse_rows_refuse():
    x = csr_array(blobs(50)[0])
    for options in {"metric": "haversine"}, {"rescale": True}:
        with pytest.raises(ValueError, match="does not go with sparse rows"):
            AdaptiveMeanShift(**options).fit(x)
    x.data[9] = np.nan
    with pytest.raises(ValueError, match="row 4 of X"):
        AdaptiveMeanShift().fit(x)
