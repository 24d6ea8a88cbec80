"""The automatic bandwidth on untidy data, and what is said when no bandwidth will do."""

import warnings

import numpy as np
import pandas as pd
import pytest
from paper import PAPER
from samples import blobs, topics
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import BandwidthWarning, MeanShift, bandwidth_sweep
from modeseek._cli.main import main

pytestmark = pytest.mark.filterwarnings("error::modeseek.BandwidthWarning")


def sizes(x, **options):
    return MeanShift(**options).fit(np.reshape(x, (len(x), -1))).cluster_sizes_.tolist()


@pytest.mark.parametrize(
    ("pile", "rest", "mean"), [(500, 500, 50), (100, 900, 1000), (5000, 14_000, 50)]
)
def test_a_pile_of_equal_rows(pile, rest, mean, rng):
    assert sorted(sizes(np.r_[np.zeros(pile), rng.normal(mean, 5, rest)])) == sorted([pile, rest])


def test_piles_and_a_stray():
    assert sizes([(3, 3)] * 500 + [(7, 9)] * 500 + [(3.1, 3)]) == [501, 500]


@pytest.mark.parametrize(("count", "columns"), [(17, 1), (17, 2), (60, 3), (17, 40)])
def test_many_piles(count, columns, rng):
    assert sizes(np.repeat(rng.normal(size=(count, columns)), 100, axis=0)) == [100] * count


def test_repeating_every_row_of_a_sample_changes_nothing():
    assert sizes(np.repeat(blobs(400)[0], 20, axis=0)) == [2000] * 4


def test_a_short_list():
    assert sizes([40, 41, 39, 41, 41, 42, 53, 51, 50, 76]) == [6, 3, 1]


@pytest.mark.parametrize("seed", range(3))
def test_few_embeddings(seed):
    assert sizes(topics([5, 4, 4], seed=seed)[0], metric="cosine") == [5, 4, 4]


@pytest.mark.parametrize("seed", range(5))
def test_rows_that_differ_only_in_length(seed):
    direction = np.random.default_rng(seed).normal(size=20)
    assert sizes(np.outer([1, 3, 7, -2, -5], direction), metric="cosine") == [3, 2]


def with_background(centres, size, spread, share, rng):
    truth = np.repeat(np.arange(len(centres)), size)
    members = centres[truth] + spread * rng.normal(size=(len(truth), centres.shape[1]))
    shape = int(len(truth) * share / (1 - share)), centres.shape[1]
    return np.r_[members, rng.uniform(members.min(0), members.max(0), shape)], truth


def scattered(count, apart, rng):
    side = int(np.ceil(count**0.5))
    return (np.argwhere(np.ones((side, side)))[:count] + rng.uniform(-0.3, 0.3, (count, 2))) * apart


def test_many_clusters(rng):
    x, truth = with_background(scattered(1500, 730, rng), 50, 15, 0.1, rng)
    assert ari(truth, MeanShift().fit_predict(x)[: len(truth)]) > 0.99


def test_many_clusters_in_many_columns(rng):
    x, truth = with_background(rng.uniform(-10, 10, (1000, 64)), 10, 1, 0, rng)
    assert ari(truth, MeanShift().fit_predict(x)) == 1


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_background(share, rng):
    x, truth = with_background(scattered(100, 100, rng), 50, 1, share, rng)
    model = MeanShift().fit(x)
    assert ari(truth, model.labels_[: len(truth)]) > 0.98
    assert model.bandwidth_ < 15  # The clusters lie 40 or more apart.


def test_stability():
    x = blobs()[0]
    assert MeanShift().fit(x).stability_ == pytest.approx(
        bandwidth_sweep(x).stability.max(), rel=0.03
    )
    assert MeanShift(1.0).fit(x).stability_ is None


def city_and_countryside(rng):
    city = rng.uniform(0, 1, (12, 2))[np.arange(3000) % 12] + 0.01 * rng.normal(size=(3000, 2))
    villages = rng.uniform(-60, 60, (10, 2))[np.arange(600) % 10] + rng.normal(size=(600, 2))
    return np.r_[city, villages]


@pytest.mark.parametrize(
    ("make", "options", "seen"),
    [
        (lambda rng: rng.normal(size=(500, 3)), {}, "No bandwidth gives stable clusters"),
        (city_and_countryside, {}, "No single bandwidth.*AdaptiveMeanShift"),
        (
            lambda rng: make_circles(1500, noise=0.03, factor=0.5, random_state=0)[0],
            {},
            "AdaptiveMeanShift",
        ),
        (lambda rng: 1000 * blobs()[0], {"bandwidth": 1.0}, "nearly every row alone"),
    ],
)
def test_a_doubt_is_said(make, options, seen, rng):
    with pytest.warns(BandwidthWarning, match=seen) as caught:
        MeanShift(**options).fit(make(rng))
    assert caught[0].filename == __file__


def test_the_command_says_it_too(tmp_path, capsys, rng):
    pd.DataFrame(city_and_countryside(rng), columns=["x", "y"]).to_csv(
        tmp_path / "in.csv", index=False
    )
    assert main(["cluster", str(tmp_path / "in.csv"), "--bandwidth", "auto"]) == 0
    assert "Try cluster --adaptive." in capsys.readouterr().err


def test_the_bar_moves_while_the_bandwidth_is_chosen(monkeypatch):
    from contextlib import nullcontext

    shares = []
    monkeypatch.setattr(
        "modeseek._estimators.base.progress_bar", lambda *_: nullcontext(shares.append)
    )
    MeanShift(verbose=True).fit(blobs(3000)[0])
    assert np.diff(np.unique([0, *shares])).max() < 0.3
    assert shares[-1] == 1


@pytest.mark.parametrize("name", ["columns/mnist10k", "text/banking77", "text/stackoverflow"])
def test_public_sets_that_no_bandwidth_fits(name, data_folder):
    x = np.load(data_folder / "labelled" / f"{name}.npz")["X"]
    with pytest.warns(BandwidthWarning, match="AdaptiveMeanShift"):
        MeanShift(metric="cosine" if "text" in name else "euclidean").fit(x)


def test_joensuu(public):
    with pytest.warns(BandwidthWarning, match="No single bandwidth.*AdaptiveMeanShift"):
        MeanShift(metric="haversine").fit(public("mopsi_joensuu", scaled=False)[0])


def test_the_labelled_tables(public):
    scores = []
    for name in [*PAPER, "d31", "r15", "aggregation", "hepta", "wine"]:
        x, truth = public(name, scaled=False)
        with warnings.catch_warnings(record=True, action="always") as caught:
            scores.append(ari(truth, MeanShift().fit_predict(x)))
        assert scores[-1] <= 0.8 or not caught, name
    assert np.mean(scores) >= 0.79
