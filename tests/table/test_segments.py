"""Outcomes, a given number of segments, and the checks on next month's table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import members
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek import explore
from modeseek._cli.main import main


@pytest.fixture(scope="module")
def club():
    return explore(members()[0].dropna())


@pytest.fixture
def later():
    return members(300, seed=1)[0].dropna().reset_index(drop=True)


def test_an_outcome_makes_no_cluster_and_is_reported(rng, tmp_path):
    table, truth = members(600)
    left = rng.random(600) < np.array([0.7, 0.3, 0.05])[truth]
    outcomes = {"left": np.where(left, "Yes", "No"), "won": left * 1, "tip": 100 * left + truth}
    found = explore(table.assign(**outcomes), outcome=list(outcomes))
    assert_array_equal(found.labels, explore(table).labels)
    rates = pd.Series(left).groupby(found.labels).mean()
    tips = pd.Series(outcomes["tip"]).groupby(found.labels).median()
    assert_allclose(found.clusters["left_rate"], rates)
    assert_allclose(found.clusters["won_rate"], rates)
    for text, rate, tip in zip(found.clusters["description"].to_pylist(), rates, tips, strict=True):
        assert f"left Yes in {rate:.0%} (overall {left.mean():.0%})" in text
        assert f"tip median {tip:.0f}" in text
    assert_array_equal(found.predict(table.dropna()), found.labels[table["hours"].notna()])
    with pytest.raises(ValueError, match="`outcome` takes numbers or categories"):
        explore(table.assign(name=table["member"].map("no. {} x".format)), outcome="name")


def test_segments_of_a_continuum_are_even_and_called_slices(rng):
    size = rng.normal(size=(1500, 1))
    table = np.exp(size + rng.normal(0, 0.5, (1500, 3)))
    found = explore(table, n_clusters=5)
    assert found.notes[0].startswith("5 clusters in 1,500 rows. They only slice a continuum")
    assert np.bincount(found.labels).max() < 0.35 * 1500
    again = explore(table[:1200], n_clusters=5).predict(table[1200:])
    assert ari(found.labels[1200:], again) > 0.7


def test_real_clusters_are_not_called_slices():
    table, truth = members(600)
    found = explore(table, n_clusters=3)
    assert ari(truth, found.labels) > 0.99
    assert found.notes[0] == "3 clusters in 600 rows."
    assert "The rows fall into 3; further" in explore(table, n_clusters=5).notes[0]


def test_a_row_that_fits_no_cluster_gets_none(club, later):
    assert np.mean(club.predict(later) < 0) < 0.02
    later.loc[0, "hours"], later.loc[1, "classes"] = 60, 900
    later.loc[2, ["spend", "classes", "hours", "tier"]] = 4000, 30, 2, "bronze"
    assert_array_equal(club.predict(later)[:3], -1)
    assert club.predict(later[:1]) == -1


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("spend", lambda column: column * 100, "changed its unit"),
        ("spend", lambda column: column / 1000, "changed its unit"),
        ("hours", lambda column: column * 60, "changed its unit"),
        ("hours", lambda column: np.nan, "is blank"),
        ("classes", lambda column: "", "is blank"),
        ("tier", lambda column: None, "is blank"),
        ("tier", lambda column: column.str[0], "has other values"),
    ],
)
def test_a_changed_column_is_refused_by_name(club, later, name, change, cause):
    with pytest.raises(ValueError, match=f"'{name}'.* {cause}"):
        club.predict(later.assign(**{name: change(later[name])}))


def test_a_file_of_one_cluster_is_labelled_and_its_shares_reported(club, later):
    gold = later[later["tier"] == "gold"]
    with pytest.warns(UserWarning, match=r"shares that moved most: cluster \d, 3\d% to (99|100)%"):
        assert len(set(club.predict(gold)) - {-1}) == 1


def test_gaps_and_unseen_categories_are_reported(club, later):
    expected = club.predict(later)
    later.loc[:3, "tier"], later.loc[10:12, "hours"] = "platinum", np.nan
    with pytest.warns(UserWarning) as said:
        assert_array_equal(club.predict(later), expected)
    text = " ".join(str(warning.message) for warning in said)
    assert "In tier, 4 rows had an unseen category, taken for a gap: platinum." in text
    assert "3 rows had a gap" in text


def test_a_renamed_column_is_mapped(club, later, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    renamed, expected = later.rename(columns={"spend": "paid"}), club.predict(later)
    with pytest.raises(ValueError, match=r"no column 'spend'.*spend=NEW"):
        club.predict(renamed)
    assert_array_equal(club.predict(renamed, columns={"spend": "paid"}), expected)
    modeseek.save(club, "club.model")
    renamed.to_csv("in.csv", index=False)
    assert main(["predict", "club.model", "in.csv", "--columns", "spend=paid", "-o", "o.csv"]) == 0
    assert_array_equal(pd.read_csv("o.csv")["cluster"], expected)
