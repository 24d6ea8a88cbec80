"""Editing an exploration, its names, and its table."""

import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, members
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.metrics import adjusted_rand_score as ari, roc_auc_score

from modeseek import ClusterWarning, explore, load, save
from modeseek._cli.main import main


@pytest.fixture(scope="module")
def five():
    x, truth = blobs(1000, 3, count=5, apart=12)
    kept = np.arange(1000) < 1000 - 100 * truth  # for sizes that differ
    table = pd.DataFrame(x[kept], columns=["width", "depth", "height"])
    table.loc[3] = np.nan
    return table, explore(table)


def stored(found):
    return pickle.loads(pickle.dumps(found))


def test_each_edit_gives_the_partition_that_it_names(five, monkeypatch):
    table, found = five
    before = found.labels.copy()
    monkeypatch.setattr("modeseek._table.methods.Explore.fit", None)
    assert_array_equal(found.cut(9).labels, found.predict(table, 9))
    assert_array_equal(found.cut(2).cut(5).labels, before)
    assert ari(found.merge(1, 4, 3).labels, np.where(np.isin(before, (3, 4)), 1, before)) == 1
    halved = found.split(2).labels
    assert ari(halved[before != 2], before[before != 2]) == 1
    halves = set(halved[before == 2])
    assert len(halves) == 2
    assert not halves & set(halved[before != 2])
    assert_array_equal(found.split(2).merge(*halves).labels, before)
    assert ari(found.merge(0, 4).split(0).labels, before) == 1
    assert_array_equal(found.labels, before)


@pytest.mark.parametrize("seed", range(3))
def test_everything_follows_any_run_of_edits(five, seed):
    (table, found), rng = five, np.random.default_rng(seed)
    copy = stored(found := found.cut(8))
    for step in range(4):
        pair = rng.choice(len(found.names), 2, replace=False)
        found, copy = (
            own.merge(*pair).split(1).rename({2: f"No. {step}"}) for own in (found, copy)
        )
    sizes = np.bincount(found.labels + 1)[1:]
    assert found.labels[3] == -1
    assert sorted(sizes, reverse=True) == sizes.tolist()
    for own in found, copy, stored(found):
        assert_array_equal(own.labels, found.labels)
        assert_array_equal(own.predict(table), found.labels)
        assert own.clusters["size"].to_pylist() == sizes.tolist()
        assert own.clusters["name"].to_pylist() == own.names
        assert len(set(own.names)) == 8
        assert own.names[2] == "No. 3"
        assert own.notes[0] == "8 clusters in 792 rows."
    medians = table["depth"].groupby(found.labels).median()[1:]
    assert_allclose(found.clusters["depth_median"], medians)
    assert is_valid_linkage(found.model.linkage_)
    assert pd.crosstab(found.labels, found.cut(3).labels).gt(0).sum(axis=1).max() == 1


def test_a_name_lasts_while_its_cluster_does(five):
    found = five[1].rename({4: "Smallest", 3: "Small"})
    rows = found.labels == 4
    for edited in found.merge(0, 1), found.split(0), found.cut(30).cut(5):
        assert edited.names[edited.labels[rows][0]] == "Smallest"
    assert found.merge("Small", "Smallest").names[0] == "Small + Smallest"
    assert "Smallest" not in found.split("Smallest").names
    assert found.rename({"Small": "Smallest", 4: "Small"}).names[3:] == ["Smallest", "Small"]
    assert five[1].names[4] != "Smallest"


def test_a_name_that_is_given_again_is_not_had_twice(five):
    found = five[1].rename({0: "A"}).split(0).rename({0: "A"}).cut(5)
    assert found.names.count("A") == 1


def test_a_stored_one_gets_its_clusters_back_whole(five):
    found = stored(five[1])
    assert found.cut(2).cut(5).clusters.to_pydict() == found.clusters.to_pydict()
    assert sum(name.startswith(f"part of {found.names[0]}") for name in found.split(0).names) == 2


def test_a_cluster_between_others_and_one_around_another(rng):
    found = explore({"a": rng.normal(np.repeat([0, 10, 20], [210, 200, 190]))})
    assert re.fullmatch(
        r"a (9|10)\.\d \((above|below) cluster \d's [-\d.]+\)",
        found.clusters["description"][1].as_py(),
    )
    ring = explore({"a": rng.normal(np.repeat([0, 10, 20], [200, 150, 200]))}).merge(0, 1)
    assert re.match(r"a quartiles -?0\.\d to (19|20)\.\d ", ring.clusters["description"][0].as_py())


@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: {"x": x}, lambda x: pd.DataFrame(x, copy=False)]
)
def test_a_later_change_to_the_table_changes_no_description(wrap):
    prices = np.array([1, 1.1, 1.2, 1.3, 9, 9.1, 9.2])
    found = explore(wrap(prices))
    prices *= 100
    assert " 9.1" in found.clusters["description"][1].as_py()


def test_wrong_edits_name_their_cause(five):
    found = five[1].rename({0: "Big"})
    for edit, cause in [
        (lambda: found.split(5), "cluster must be"),
        (lambda: found.merge(-1, 0), "cluster must be"),
        (lambda: found.merge(1, 1), "two or more different"),
        (lambda: found.cut(0), "n_clusters must be"),
        (lambda: found.rename({"big": "x"}), "no cluster is called 'big'"),
        (lambda: found.rename({1: "Big"}), "would share the name"),
        (lambda: found.rename({1: " "}), "not blank"),
        (lambda: explore({"x": [1.0] * 9 + [5.0] * 9}).split(0), "single mode"),
        (lambda: stored(found).to_frame(), "lacks its table"),
    ]:
        with pytest.raises(ValueError, match=cause):
            edit()
    with pytest.warns(ClusterWarning, match="of the 900 clusters"):
        found.cut(900)


def test_an_edited_model_labels_and_names_rows_on_the_command_line(five, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, found = five
    edited = found.merge(1, 2).split(1).rename({0: "Bulk buyers", 3: 'Säure, "x"'})
    save(edited, "model")
    table.to_csv("in.csv")
    assert load("model").names == edited.names
    assert main(["predict", "model", "in.csv", "-o", "out.csv"]) == 0
    for frame in pd.read_csv("out.csv"), load("model").to_frame(table), edited.to_frame():
        assert_array_equal(frame["cluster"], edited.labels)
        assert frame["cluster_name"].fillna("").tolist() == [
            [*edited.names, ""][label] for label in edited.labels
        ]


@pytest.mark.filterwarnings("ignore:18 rows had a gap")
def test_the_frame_is_of_the_kind_that_came_and_keeps_its_own_columns(tmp_path):
    table = members(300)[0].astype({"tier": "category"}).assign(confidence="high")
    table.index = table.index[::-1]
    found = explore(table)
    frame = found.to_frame()
    pd.testing.assert_frame_equal(frame.iloc[:, :-4], table)
    assert list(frame)[-4:] == ["cluster", "cluster_name", "confidence_2", "unusual"]
    assert_array_equal(frame["cluster"], found.labels)
    assert_array_equal(explore(frame).labels, found.labels)  # The added columns are not clustered.
    table.to_csv(tmp_path / "in.csv", index=False)
    arrow = found.to_frame(tmp_path / "in.csv")
    assert arrow["spend"].type == pa.float64()
    assert_allclose(arrow["confidence_2"], frame["confidence_2"])


@pytest.mark.extra
def test_polars(five):
    polars, (table, found) = pytest.importorskip("polars"), five
    for frame in (
        explore(polars.from_pandas(table)).to_frame(),
        found.to_frame(polars.from_pandas(table)),
    ):
        assert isinstance(frame, polars.DataFrame)
        assert_array_equal(frame["cluster"], found.labels)


def test_confidence_is_low_where_rows_are_misplaced():
    x, truth = blobs(1500, 2, count=2)
    means = np.array([x[truth == own].mean(axis=0) for own in (0, 1)])
    found = explore(x - means[truth] + np.outer(truth, [4, 0]))
    is_right = (found.labels == truth) == (np.mean(found.labels == truth) > 0.5)
    confidence = found.to_frame()["confidence"].to_numpy()
    assert 0 <= confidence.min() < confidence.max() <= 1
    assert roc_auc_score(is_right, confidence) > 0.75
    merged = found.merge(0, 1).to_frame()["confidence"].to_numpy()
    assert merged[~is_right].mean() > confidence[~is_right].mean() + 0.1


def test_unusual_names_the_columns_of_an_outlier(rng):
    groups, sizes = np.arange(1200) % 3, rng.normal(size=1200)
    table = pd.DataFrame(rng.normal(size=(1200, 4)) + 12 * groups[:, None], columns=list("abcd"))
    table["height"], table["weight"] = 8 * groups + 3 * sizes + rng.normal(0, 0.2, (2, 1200))
    table["kind"] = np.array(["x", "y", "z"])[groups]
    new = table[:4].copy()
    for frame in table, new:
        frame.loc[0, "c"] -= 9
    new.loc[1, ["a", "d"]] += (300, 100)
    found = explore(table)
    unusual = found.to_frame()["unusual"]
    assert unusual[0] == "c"
    assert (unusual != "").mean() < 0.01
    frame = stored(found).to_frame(new.assign(c=new["c"] + 0.01))
    assert frame["unusual"].tolist() == ["c", "a, d", "", ""]
    assert frame.loc[1, ["cluster", "confidence"]].tolist() == [-1, 0]


def test_a_description_names_the_flag_that_parts_two_segments(rng):
    groups = np.arange(900) % 3
    table = pd.DataFrame(rng.normal(size=(900, 5)) + 9.0 * (groups == 2)[:, None]).add_prefix("x")
    table = table.assign(**{f"k{j}": np.where(groups == 2, "a", "b") for j in range(3)})
    for name in "member", "has_card", "logs_in":
        table[name] = (groups == 1).astype(int)
    found = explore(table)
    assert ari(groups, found.labels) == 1
    for group in 0, 1:
        description = found.clusters["description"][found.labels[group]].as_py()
        assert f"member {group} in 100%" in description


def test_survey_answers_and_tied_medians_are_described(rng):
    from modeseek import describe_clusters

    scale = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
    groups = np.arange(600) % 2
    answers = scale[rng.integers(3, size=600) + 2 * groups]
    assert describe_clusters({"q": answers}, groups)["description"].to_pylist() == [
        "q Disagree (below the rest's Agree)",
        "q Agree (above the rest's Disagree)",
    ]
    claims = np.where(np.arange(600) % 10 == 1, np.arange(600) % 7, 0)
    assert describe_clusters({"claims": claims}, groups)["description"][1].as_py() == (
        f"claims mean {claims[groups == 1].mean():.2f} (above the rest's 0.00)"
    )


def test_a_cluster_across_the_date_line_is_put_there(rng):
    places = np.r_[rng.normal((-18, 180), 1, (200, 2)), rng.normal((40, 20), 1, (100, 2))]
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    fiji = explore(pd.DataFrame(places, columns=["lat", "lon"])).clusters.to_pylist()[0]
    assert abs(fiji["lon_median"]) > 179.7
    assert_allclose(fiji["lon_q75"] - fiji["lon_q25"], 1.35, atol=0.3)
    assert fiji["name"][6:10] in ("S 17", "S 18")


@pytest.mark.extra
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_description_of_the_mixed_tables_is_empty(data_folder):
    for path in (data_folder / "labelled" / "mixed").iterdir():
        found = explore(path, ignore=["label"])
        descriptions = found.clusters["description"].to_pylist()
        assert all(descriptions)
        assert "no column sets it apart" not in descriptions, path.name
