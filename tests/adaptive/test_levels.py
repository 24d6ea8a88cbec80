"""Levels, soft membership, pictures and matched numbers."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, topics
from scipy.cluster.hierarchy import dendrogram, fcluster, is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.neighbors import NearestNeighbors
from stored import MANY

from modeseek import AdaptiveMeanShift, ClusterWarning, MeanShift, load, match_labels, plot, save
from modeseek._cli.main import main


@pytest.fixture(scope="module", params=[2, 8])
def nested(request):
    """Three groups of four blobs, and the model of four fifths of them."""
    x, fine = blobs(3000, request.param, 4, apart=8)
    coarse = np.arange(3000) % 3
    x += blobs(3, request.param, 3, spread=0, apart=150)[0][coarse]
    return AdaptiveMeanShift().fit(x[:2400]), x, {3: coarse, 12: 4 * coarse + fine}


def test_both_true_levels_are_listed_and_predicted(nested):
    model, x, truths = nested
    assert len(model.levels_) <= 6
    assert {3, 12, len(model.cluster_sizes_)} <= set(model.levels_)
    for n, truth in truths.items():
        assert_array_equal(model.predict(x[:2400], n), model.cut(n))
        assert ari(truth, np.r_[model.cut(n), model.predict(x[2400:], n_clusters=n)]) > 0.99


@pytest.mark.parametrize("n", [None, 1, 3, 20])
def test_shares_sum_to_one_and_agree_with_predict(nested, n):
    model, x, _ = nested
    shares = model.predict_proba(x, n)
    assert shares.shape == (len(x), n or len(model.cluster_sizes_))
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1), model.predict(x, n))


def test_shares_are_even_on_a_border(rng):
    x = np.r_[rng.normal(size=(3000, 1)), rng.normal(5, 1, (3000, 1))]
    largest = AdaptiveMeanShift().fit(x).predict_proba(np.linspace(0, 5, 2000)[:, None]).max(axis=1)
    assert largest[0] == largest[-1] == 1
    assert largest[800:1200].min() < 0.65


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_shares_in_many_dimensions_follow_the_true_posterior(metric, rng):
    centres = 0.55 * rng.normal(size=(4, 50))
    truth = np.arange(3000) % 4
    x = centres[truth] + rng.normal(size=(3000, 50))
    model = AdaptiveMeanShift(metric=metric).fit(x[:2400])
    shares, posterior = model.predict_proba(x[2400:]), -cdist(x[2400:], centres, "sqeuclidean") / 2
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(shares.argmax(axis=1), model.predict(x[2400:]))
    assert spearmanr(shares.max(axis=1), softmax(posterior, axis=1).max(axis=1))[0] > 0.8


def test_an_outlier_leaves_the_shares_alone(rng):
    x = rng.normal(size=(900, 10)) + 8 * np.eye(10)[np.arange(900) % 3]
    model = AdaptiveMeanShift().fit(np.vstack([x, x[:1] + 1e12]))
    assert np.median(model.predict_proba(x).max(axis=1)) > 0.99


def test_rings_in_many_columns_keep_their_whole_shares(rng):
    x = (
        make_circles(1500, noise=0.02, factor=0.4, random_state=0)[0]
        @ np.linalg.qr(rng.normal(size=(9, 2)))[0].T
    )
    assert AdaptiveMeanShift(rescale=False).fit(x).predict_proba(x * 1.001).max(axis=1).min() > 0.99


def test_too_many_clusters_warn(nested):
    for method in nested[0].predict, nested[0].predict_proba:
        with pytest.warns(ClusterWarning, match="of the 9999 clusters"):
            method(nested[1][:5], 9999)


def test_scipy_cuts_the_linkage_as_cut_does(nested):
    model = nested[0]
    assert is_valid_linkage(model.linkage_) and is_monotonic(model.linkage_)
    assert len(dendrogram(model.linkage_, no_plot=True)["leaves"]) == model.leaf_labels_.max() + 1
    for n in range(2, 25):
        assert ari(model.cut(n), fcluster(model.linkage_, n, "maxclust")[model.leaf_labels_]) == 1


def test_the_levels_do_not_depend_on_the_one_asked_for(nested):
    asked = AdaptiveMeanShift(n_clusters=5).fit(nested[1][:2400])
    assert_array_equal(asked.levels_, nested[0].levels_)


def test_small_islands_do_not_use_up_the_count(rng):
    x, truth = blobs(3000, 2, 3, apart=6)
    islands = blobs(100, 2, 4, spread=0.3, apart=30)[0] + 60
    labels = AdaptiveMeanShift(n_clusters=3).fit_predict(np.r_[x, islands])
    assert ari(truth, labels[:3000]) > 0.95


def test_a_single_mode():
    model = AdaptiveMeanShift().fit([[1.0], [1.0]])
    assert model.linkage_.shape == (0, 4)
    assert model.levels_.tolist() == [1]
    assert model.embed().shape == (2, 2)


def test_the_picture_keeps_clusters_together_and_numbers_them(tmp_path):
    x, truth = topics([60] * 9)
    model = AdaptiveMeanShift(metric="cosine").fit(x)
    places = model.embed()
    nearest = NearestNeighbors(n_neighbors=5).fit(places)
    assert np.mean(truth[nearest.kneighbors()[1]] == truth[:, None]) > 0.99
    texts = plot.clusters(places, model.labels_, ax=Figure().add_subplot()).texts
    under = model.labels_[nearest.kneighbors([text.xy for text in texts])[1][:, 0]]
    assert [text.get_text() for text in texts] == list(map(str, under)) == list("012345678")
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").embed(), places)
    marks = plot.hierarchy(model, ax=Figure().add_subplot()).texts
    assert set(map(str, model.levels_)) <= {n for m in marks for n in m.get_text().split(", ")}


def test_a_released_model_has_all_but_the_picture():
    model = load(Path(__file__).parents[1] / "formats/60cd86a/adaptive_many.modeseek")
    assert len(model.cluster_sizes_) in model.levels_
    assert_array_equal(model.predict_proba(MANY, 2).argmax(axis=1), model.cut(2))
    assert is_valid_linkage(model.linkage_)
    with pytest.raises(ValueError, match="fit it again"):
        model.embed()


def test_the_command(nested, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", nested[1])
    assert main(["cluster", "x.npy", "--adaptive", "--save-model", "model", "-o", "out.csv"]) == 0
    assert ", ".join(map(str, load("model").levels_)) in capsys.readouterr().err
    flags = ["--n-clusters", "3", "-o", "three.csv", "--centers", "centers.csv"]
    assert main(["predict", "model", "x.npy", *flags]) == 0
    assert_array_equal(pd.read_csv("three.csv")["cluster"], load("model").cut(3))
    assert pd.read_csv("centers.csv")["size"].tolist() == [1000] * 3
    save(MeanShift(5.0).fit(nested[1]), "other")
    assert main(["predict", "other", "x.npy", *flags]) == 1
    assert "--n-clusters needs" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(20))
def test_matching_keeps_as_many_rows_as_any_renumbering(seed):
    rng = np.random.default_rng(seed)
    previous, labels = rng.choice([-1, 0, 3, 7], 15), rng.choice([-1, 0, 1, 2, 5], 15)
    matched = match_labels(previous, labels)
    assert ari(labels, matched) == 1
    assert_array_equal(matched == -1, labels == -1)
    most = max(
        sum(
            np.sum((labels == new) & (previous == old))
            for new, old in zip([0, 1, 2, 5], order, strict=True)
        )
        for order in itertools.permutations([0, 3, 7, 99])
    )
    assert np.sum((matched == previous) & (labels >= 0)) == most
    for number in set(matched) - {-1}:
        assert number > previous.max() or (previous[matched == number] == number).any()
