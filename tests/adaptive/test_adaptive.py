"""AdaptiveMeanShift, on data whose clusters are known by construction."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, topics
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import AdaptiveMeanShift, load, plot
from modeseek._cli.main import main


def unequal(rng):
    spreads, centres = np.array([0.01, 0.01, 0.3, 3]), np.array([[0, 0], [0.1, 0], [3, 0], [0, 25]])
    truth = np.arange(2000) % 4
    return centres[truth] + spreads[truth, None] * rng.normal(size=(2000, 2)), truth


def in_other_units(rng):
    x, truth = blobs(600, 4, apart=12)
    return np.c_[x * (1, 1e-3, 1, 1e4), np.full(600, 7.0)], truth


def with_outliers(rng):
    x, truth = blobs(600, 8)
    x[:2] = 1e12 * rng.normal(size=(2, 8))
    return x + 1e6, truth


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: make_circles(1500, noise=0.05, factor=0.5, random_state=0),
        lambda rng: make_moons(600, noise=0.06, random_state=0),
        lambda rng: blobs(3000, 2, 15, apart=7),
        lambda rng: blobs(1500, 40, 8),
        lambda rng: blobs(9000, 1, 3),
        unequal,
        in_other_units,
        with_outliers,
    ],
)
def test_the_clusters_are_found(make, rng):
    x, truth = make(rng)
    assert ari(truth, AdaptiveMeanShift().fit_predict(x)) > 0.97


def test_one_gaussian_is_one_cluster(rng):
    shapes = [(n, d) for n in (50, 200, 600, 1500) for d in (1, 2, 3, 5, 10, 50)]
    single = [
        AdaptiveMeanShift().fit_predict(rng.normal(size=shape)).max() == 0 for shape in shapes
    ]
    assert np.mean(single) >= 0.9


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        ([1], [1]),
        ([1, 1, 1], [3]),
        ([0, 0.5, 1, 8, 9], [3, 2]),
        ([0, 0.1, 0.2, 8, 8.1, 8.2], [3, 3]),
    ],
)
@pytest.mark.parametrize("columns", [1, 9])
def test_a_handful_of_rows(values, sizes, columns):
    x = np.outer(values, np.ones(columns))
    model = AdaptiveMeanShift().fit(x)
    assert model.cluster_sizes_.tolist() == sizes
    assert_array_equal(model.predict(x + 0.01), model.labels_)


@pytest.mark.parametrize("seed", range(5))
def test_few_embeddings(seed):
    x, truth = topics([5, 4, 4], seed=seed)
    assert_array_equal(AdaptiveMeanShift(metric="cosine").fit_predict(x) == 0, truth == 0)
    assert ari(truth, AdaptiveMeanShift(metric="cosine").fit_predict(x)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_repeated_document(seed):
    x, truth = topics([50] * 8, seed=seed)
    rows = np.r_[np.arange(400), np.full(400, 17)]
    assert ari(truth[rows], AdaptiveMeanShift(metric="cosine").fit_predict(x[rows])) == 1


def test_a_pile_beside_a_cluster(rng):
    labels = AdaptiveMeanShift().fit_predict(np.r_[np.zeros((500, 2)), rng.normal(50, 5, (500, 2))])
    assert ari(np.arange(1000) < 500, labels) == 1


def test_weights_show_the_clusters_of_a_histogram():
    grid = np.argwhere(np.ones((60, 30))).astype(float)
    counts = sum(np.exp(-np.square(grid - (x, 15)).sum(axis=1) / 72) for x in (15, 44))
    labels = AdaptiveMeanShift().fit_predict(grid, sample_weight=np.ceil(1000 * counts))
    assert ari((grid[:, 0] < 30)[counts > 0.1], labels[counts > 0.1]) > 0.95


def test_wide_float32_embeddings_stay_float32():
    x, truth = topics([60] * 5, columns=1536)
    model = AdaptiveMeanShift(metric="cosine").fit(x.astype(np.float32))
    assert ari(truth, model.labels_) == 1
    assert model._fitted.space.points.dtype == np.float32
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


def test_places_across_the_date_line(rng):
    x, truth = unequal(rng)
    places = (60, 180) + x * (1e-3, 2e-3)
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    assert ari(truth, AdaptiveMeanShift(metric="haversine").fit_predict(places)) > 0.97


@pytest.mark.parametrize("columns", [2, 12])
def test_order_threads_and_repeats_change_nothing(columns, rng):
    x = blobs(9000, columns, 6, apart=4)[0]
    weights = rng.integers(0, 3, len(x))
    model = AdaptiveMeanShift(n_jobs=1).fit(x, sample_weight=weights)
    rows = rng.permutation(np.repeat(np.arange(len(x)), weights))
    repeated = AdaptiveMeanShift(n_jobs=3).fit(x[rows])
    assert_array_equal(repeated.labels_, model.labels_[rows])
    assert_array_equal(repeated.probabilities_, model.probabilities_[rows])
    assert_array_equal(repeated.predict(x), model.labels_)


@pytest.mark.parametrize("columns", [2, 6])
def test_centres_are_near_the_true_modes(columns):
    x, truth = blobs(4000, columns)
    model = AdaptiveMeanShift().fit(x)
    means = np.array([x[truth == truth[row]].mean(axis=0) for row in model.exemplars_])
    typical_row = np.sqrt(columns)
    assert np.linalg.norm(model.cluster_centers_ - means, axis=1).max() < 0.6 * typical_row


def test_the_attributes_describe_the_clusters():
    x, truth = blobs(2000, count=5, apart=6)
    model = AdaptiveMeanShift().fit(x)
    assert_array_equal(model.labels_[model.exemplars_], np.arange(5))
    assert_array_equal(model.cluster_sizes_, np.sort(np.bincount(model.labels_))[::-1])
    means = np.array([x[truth == truth[row]].mean(axis=0) for row in model.exemplars_])
    assert np.linalg.norm(model.cluster_centers_ - means, axis=1).max() < 1
    assert ((model.cluster_stability_ > 0.5) & (model.cluster_stability_ <= 1)).all()
    radii, strengths = np.linalg.norm(x - means[model.labels_], axis=1), model.probabilities_
    assert strengths[radii < 1].mean() > 0.95
    assert 0 < strengths[radii > 2.5].mean() < 0.5


def test_levels_nest_and_equal_a_fit():
    x = blobs(3000, count=8, apart=6)[0]
    model = AdaptiveMeanShift().fit(x)
    assert_array_equal(model.cut(8), model.labels_)
    for n in range(1, 20):
        coarse, fine = model.cut(n), model.cut(n + 1)
        assert coarse.max() == n - 1
        assert len(set(zip(coarse, fine, strict=True))) == n + 1
    assert_array_equal(AdaptiveMeanShift(n_clusters=3).fit_predict(x), model.cut(3))
    with pytest.warns(UserWarning, match="of the 3000 clusters"):
        model.cut(3000)


def test_pieces_of_the_graph_merge_by_distance(rng):
    centres = np.array([[0, 0], [50, 0], [1000, 0], [1000, 60]])
    model = AdaptiveMeanShift().fit(centres[np.arange(800) % 4] + rng.normal(size=(800, 2)))
    assert ari(np.arange(800) % 4 < 2, model.cut(2)) == 1


def test_min_cluster_size(rng):
    x = np.r_[blobs(900, count=3)[0], rng.normal(100, 1, (30, 2))]
    assert AdaptiveMeanShift().fit(x).cluster_sizes_[-1] == 30
    assert AdaptiveMeanShift(min_cluster_size=50).fit(x).cluster_sizes_.tolist() == [330, 300, 300]


def test_noise(rng):
    x, truth = make_moons(2000, noise=0.05, random_state=0)
    model = AdaptiveMeanShift(noise=True).fit(np.r_[x, rng.uniform(-3, 4, (200, 2))])
    assert np.mean(model.labels_[2000:] == -1) > 0.8
    assert ari(truth, model.labels_[:2000]) > 0.9
    assert model.cluster_sizes_.sum() == np.count_nonzero(model.labels_ >= 0)
    assert_array_equal(model.cut(1) == -1, model.probabilities_ == 0)
    assert model.predict([[50, 50], [1e30, 0], [0, 1]]).tolist()[:2] == [-1, -1]

    words = AdaptiveMeanShift(metric="cosine", noise=True).fit(topics([100] * 4)[0])
    assert (words.predict(rng.normal(size=(20, 384))) == -1).all()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_neighbors", 1),
        ("n_neighbors", 10**6),
        ("n_neighbors", "many"),
        ("n_clusters", 0),
        ("min_cluster_size", -1),
        ("noise", "yes"),
        ("metric", "other"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        AdaptiveMeanShift(**{name: value}).fit(blobs(20)[0])


def test_a_bad_row_is_named():
    x = topics([20, 20])[0]
    x[33] = 0
    with pytest.raises(ValueError, match="row 33 of X is all zeros"):
        AdaptiveMeanShift(metric="cosine").fit(x)


def test_progress(capsys):
    AdaptiveMeanShift(verbose=True).fit(blobs(500, 8)[0])
    assert "100%" in capsys.readouterr().err


def test_the_pictures():
    from matplotlib.figure import Figure

    x, truth = topics([60] * 14)
    model = AdaptiveMeanShift(metric="cosine").fit(x)
    ax = plot.hierarchy(model, ax=Figure().add_subplot())
    assert sorted(bar.get_width() for bar in ax.patches) == sorted(model.cluster_sizes_)
    noisy = x + np.random.default_rng(0).normal(size=x.shape) * 0.07
    assert plot.clusters(noisy, truth, ax=Figure().add_subplot()).get_xlabel() == "layout 1"
    with pytest.raises(ValueError, match="AdaptiveMeanShift"):
        plot.hierarchy(AdaptiveMeanShift())


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x, truth = make_circles(1000, noise=0.04, factor=0.4, random_state=0)
    pd.DataFrame(x, columns=["x", "y"]).to_csv("in.csv", index=False)
    flags = ["--adaptive", "-o", "out.csv", "--centers", "centers.csv", "--save-model", "model"]
    assert main(["cluster", "in.csv", *flags]) == 0
    out = pd.read_csv("out.csv")
    assert ari(truth, out["cluster"]) == 1
    assert_allclose(out["probability"], load("model").probabilities_, atol=1e-4)
    assert list(pd.read_csv("centers.csv"))[:5] == ["cluster", "x", "y", "size", "stability"]
    assert main(["predict", "model", "in.csv", "-o", "again.csv"]) == 0
    assert list(pd.read_csv("again.csv")) == list(out)
    assert (
        main(
            ["cluster", "in.csv", "--adaptive", "--n-clusters", "5", "--noise", "-o", "out.parquet"]
        )
        == 0
    )
    assert set(duckdb.read_parquet("out.parquet").fetchnumpy()["cluster"]) == {-1, 0, 1, 2, 3, 4}
    for wrong, cause in (
        (["--rescale"], "needs --adaptive"),
        (["--adaptive", "--bandwidth", "1"], "does not go"),
    ):
        with pytest.raises(SystemExit):
            main(["cluster", "in.csv", *wrong])
        assert cause in capsys.readouterr().err


def test_a_city_and_its_countryside(public):
    places = public("mopsi_joensuu", scaled=False)[0]
    model = AdaptiveMeanShift(metric="haversine").fit(places)
    kilometres = np.hypot(*((model.cluster_centers_ - (62.6, 29.76)) * (111, 51)).T)
    assert model.cluster_sizes_[0] < len(places) / 4
    assert (kilometres < 5).sum() >= 10
    assert (kilometres > 15).sum() >= 10
