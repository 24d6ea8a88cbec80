"""From a raw table to clusters."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from samples import gps_stops, members, topics
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import AdaptiveMeanShift, ClusterWarning, explore, load, save
from modeseek._cli.main import main

STORED = Path(__file__).parents[1] / "formats" / "explorations"


@pytest.fixture(scope="module")
def club():
    table, truth = members()
    return table, truth, explore(table)


def test_segments_are_found_and_the_choices_told(club):
    _, truth, found = club
    assert ari(truth, found.labels) > 0.98
    assert sorted(found.clusters["tier_commonest"].to_pylist()) == ["bronze", "gold", "silver"]
    notes = "\n".join(found.notes)
    for said in (
        "measurements spend, classes, hours.",
        "being an id: member.",
        "the categories tier.",
        "without groups: newsletter.",
        "being a year: year.",
        "being a date or a time: joined.",
        "89 rows had a gap",
    ):
        assert said in notes


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_coin_flips_make_no_clusters(seed):
    with pytest.warns(ClusterWarning):
        found = explore(members(kinds=1, seed=seed)[0])
    assert found.notes[0].startswith("No clusters")
    assert not found.labels.any()


def test_every_form_of_a_table_gives_the_same(club, tmp_path):
    table, _, found = club
    table.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for form in tmp_path / "a.csv", tmp_path / "a.jsonl", pa.Table.from_pandas(table):
        assert_array_equal(explore(form).labels, found.labels)
    assert ari(explore(table[::-1]).labels[::-1], found.labels) == 1


def test_columns_and_ignore_override(club):
    table, truth, _ = club
    assert "spend, classes." in explore(table, ignore=["Hours"]).notes[1]
    by_tier = explore(table, ["tier"])
    assert ari(truth, by_tier.labels) == 1
    assert by_tier.predict(pd.DataFrame({"tier": ["gold", "lead"]}))[1] == -1
    with pytest.raises(ValueError, match="'joined' is a date"):
        explore(table, ["spend", "joined"])
    with pytest.raises(ValueError, match="member is an id, year is a year"):
        explore(table[["member", "year"]])


def test_next_month(club, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table, truth, found = club
    later, later_truth = members(300, seed=1)
    later.loc[:9, "tier"] = "platinum"
    later.loc[0, ["spend", "classes", "hours"]] = np.nan
    table.to_csv("march.csv", index=False)
    later[later.columns[::-1]].to_csv("april.csv", index=False)
    assert main(["explore", "march.csv", "-o", "out.csv", "--save-model", "model"]) == 0
    assert "--ignore leaves some out" in capsys.readouterr().err
    assert_array_equal(pd.read_csv("out.csv")["cluster"], found.labels)
    assert main(["predict", "model", "april.csv", "-o", "new.parquet"]) == 0
    labels = pd.read_parquet("new.parquet")["cluster"].to_numpy()
    assert labels[0] == -1
    assert ari(np.r_[truth, later_truth[1:]], np.r_[found.labels, labels[1:]]) > 0.98
    save(found, "again")
    for copy in load("model"), load("again"), pickle.loads(pickle.dumps(found)):
        assert_array_equal(copy.predict(later), labels)
        assert_array_equal(copy.predict(table), found.labels)
        assert copy.clusters.to_pydict() == found.clusters.to_pydict()


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.name)
@pytest.mark.filterwarnings("ignore:18 rows had a gap")
def test_the_stored_fixtures(path):
    found = pickle.loads(path.read_bytes()) if path.suffix == ".pickled" else load(path)
    assert_array_equal(found.model.labels_, found.labels[found.labels >= 0])
    later, truth = members(300, seed=1)
    assert ari(truth, found.predict(later)) > 0.97
    assert found.clusters["size"].to_pylist() == np.bincount(found.labels).tolist()
    assert found.names[1] == ("Regulars" if int(path.stem) >= 9 else "Cluster 1")
    merged = found.rename({0: "First"}).merge(1, 2)
    assert_array_equal(merged.labels, found.labels == 0)
    assert merged.names[1] == "First"


@pytest.mark.parametrize("name", ["in.parquet", "in.jsonl"])
def test_a_column_of_vectors(name, run):
    x, truth = topics([40] * 4, columns=48)
    table = pd.DataFrame({"text": [f"note {i}" for i in range(160)], "vector": list(x.round(6))})

    def write():
        if "parquet" in name:
            table.to_parquet(name)
        else:
            table.to_json(name, orient="records", lines=True)

    write()
    expected = AdaptiveMeanShift(metric="cosine").fit_predict(x.round(6))
    assert_array_equal(explore(name).labels, expected)
    _, rows, _ = run(None, "--save-model", "model", name=name, verb=("cluster", "--adaptive"))
    assert [int(row[2]) for row in rows[1:]] == expected.tolist()
    assert ari(truth, expected) > 0.95
    assert run(None, name, name="model", verb=("predict",))[1][5][2] == rows[5][2]

    table["length"] = np.arange(160.0) % 7
    write()
    assert "by cosine, in vector." in run(None, name=name)[2]
    assert "measurements length." in run(None, "--columns", "length", name=name)[2]
    table.at[3, "vector"] = x[3, :5]
    write()
    with pytest.raises(ValueError, match="row 4, column 'vector': the vector has 5 values"):
        explore(name)


def test_latitude_and_longitude():
    places = gps_stops()[0][:3000]
    found = explore({"speed": np.arange(3000) % 50, "lon": places[:, 1], "lat": places[:, 0]})
    assert found.model.metric == "haversine"
    assert_array_equal(found.labels, AdaptiveMeanShift(metric="haversine").fit_predict(places))


@pytest.mark.extra
def test_cytometry(tmp_path, rng):
    flowio, truth = pytest.importorskip("flowio"), np.arange(3000) % 4
    stains = np.c_[truth % 2, truth // 2] * rng.lognormal(9, 0.5, (3000, 2)) + rng.normal(
        0, 60, (3000, 2)
    )
    events = np.c_[rng.normal(5e4, 5e3, 3000), stains, np.linspace(0, 90, 3000)]
    with open(tmp_path / "cells.fcs", "wb") as file:
        flowio.create_fcs(
            file,
            events.ravel().tolist(),
            ["FSC-A", "FL1-A", "FL2-A", "Time"],
            ["", "CD4", "CD8", ""],
        )
    found = explore(tmp_path / "cells.fcs")
    assert ari(truth, found.labels) > 0.99
    assert "(arcsinh): CD4, CD8." in "".join(found.notes)
    (tmp_path / "cells.dat").write_bytes(whole := (tmp_path / "cells.fcs").read_bytes())
    with pytest.raises(ValueError, match="it is an FCS file"):
        explore(tmp_path / "cells.dat")
    (tmp_path / "cells.fcs").write_bytes(whole[:300])
    with pytest.raises(ValueError, match="cannot read"):
        explore(tmp_path / "cells.fcs")


def test_the_penguins(data_folder):
    table = pd.read_csv(data_folder / "more" / "penguins.csv")
    labels = explore(table.drop(columns="species")).labels
    assert ari(table["species"], labels) >= 0.6
    assert_array_equal(labels < 0, table["body_mass_g"].isna())


def test_a_row_of_totals_is_in_no_cluster(rng):
    values = rng.normal(10, 1, (60, 2)) + 9 * (np.arange(60) % 2)[:, None]
    values[5, 0] = np.nan
    found = explore(np.vstack([values, np.nansum(values, axis=0)]))
    assert_array_equal(found.labels, [*explore(values).labels, -1])
    assert any("1 row of totals" in note for note in found.notes)
    assert not any("total" in note for note in explore(values).notes)
