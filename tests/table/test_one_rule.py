"""Every entry gives a table the same roles and findings, and its advice can be followed there."""

import io
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet
from samples import blobs, gps_stops, members, topics
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek._cli.main import main

METHODS = [[], ["--adaptive"], ["--bandwidth", "auto"]]
ON_THE_TABLE = re.compile(r"(Clustered on the m|Carried along|Skipped|the geometry)[^.\n]*")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def said(capsys):
    def command(*arguments, status=0):
        assert main(list(arguments)) == status, capsys.readouterr().err
        return capsys.readouterr().err

    return command


def statements(text):
    return sorted(found[0] for found in ON_THE_TABLE.finditer(text))


@pytest.mark.parametrize("folder", [False, pytest.param(True, marks=pytest.mark.extra)])
def test_the_same_roles_and_findings_everywhere(said, folder):
    if folder:
        pytest.importorskip("dask")
    table = members(400)[0].assign(cluster=3, probability=np.linspace(0, 1, 400))
    Path("in").mkdir()
    broken = pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(
        {"geo": "{}"}
    )
    parquet.write_table(broken, source := "in/t.parquet")
    skip, n_gaps = (
        ("--missing", "skip"),
        table[["spend", "classes", "hours"]].isna().any(axis=1).sum(),
    )
    with pytest.warns(UserWarning, match="the geometry is not used"):
        found = modeseek.explore(source, missing="skip")
    expected = statements("\n".join(found.notes))
    assert [text for text in expected if "geometry" not in text] == [
        "Carried along, being a date or a time: joined",
        "Carried along, being a year: year",
        "Carried along, being an earlier result: cluster, probability",
        "Carried along, being an id: member",
        "Clustered on the measurements spend, classes, hours",
        f"Skipped {n_gaps} rows with a missing value: cluster -1",
    ]
    assert len(expected) == 7
    entries = [["explore", source], ["sweep", source]]
    for i, method in enumerate(METHODS):
        entries += [["cluster", source, *method, "--save-model", f"m{i}"]]
        entries += [["predict", f"m{i}", source]]
        entries += [["cluster", "in", *method, "-o", f"out{i}"]] * folder
    for entry in entries:
        assert statements(said(*entry, *skip)) == expected, entry


def test_cluster_gives_what_explore_gives(said):
    members(400)[0].to_csv("in.csv", index=False)
    summaries = [said(verb, "in.csv", "-o", f"{verb}.csv") for verb in ("explore", "cluster")]
    assert Path("explore.csv").read_text() == Path("cluster.csv").read_text()
    assert summaries[0].splitlines()[-8:] == summaries[1].splitlines()[-8:]
    assert_array_equal(pd.read_csv("cluster.csv")["cluster"], modeseek.explore("in.csv").labels)


def test_the_centres_of_prepared_columns_are_in_the_tables_units(said):
    table, truth = members(900)
    table.to_csv("in.csv", index=False)
    said("cluster", "in.csv", "-o", "o.csv", "--centers", "c.csv", "--plot", "p.png")
    rows, centers = pd.read_csv("o.csv"), pd.read_csv("c.csv")
    assert ari(truth, rows["cluster"]) > 0.95
    for name in "spend", "classes", "hours":
        by_cluster = rows.groupby("cluster")[name]
        assert (centers[name] >= by_cluster.quantile(0.05) - 0.5).all()
        assert (centers[name] <= by_cluster.quantile(0.95) + 0.5).all()


def test_one_bandwidth_is_the_estimators_on_the_same_columns(said):
    x = blobs(300, 2, 3, apart=8)[0]
    ids = {"customer_id": np.arange(300)[::-1] * 7919, "year": 2000 + np.arange(300) % 20}
    pd.DataFrame(ids | {"a": x[:, 0], "b": x[:, 1]}).to_csv("in.csv", index=False)
    said("cluster", "in.csv", "--bandwidth", "auto", "-o", "o.csv")
    assert_array_equal(pd.read_csv("o.csv")["cluster"], modeseek.MeanShift().fit_predict(x))


@pytest.mark.parametrize("method", METHODS)
def test_degrees_and_vectors_outrank_other_numbers(said, method, rng):
    places, speeds = gps_stops()[0][:300], rng.normal(size=300)
    table = pd.DataFrame({"speed": speeds, "lon": places[:, 1], "lat": places[:, 0]})
    table.to_parquet("gps.parquet")
    assert "by haversine, in lat, lon." in said("cluster", "gps.parquet", *method)
    as_numbers = said("cluster", "gps.parquet", *method, "--metric", "euclidean")
    assert re.search(r"the measurements (speed, )?lon, lat\.", as_numbers)
    table.assign(vector=list(topics([150, 150], 8)[0])).to_parquet("text.parquet")
    assert "by cosine, in vector." in said("cluster", "text.parquet", *method)


@pytest.mark.extra
@pytest.mark.parametrize("method", METHODS)
def test_a_cytometers_time_is_set_aside(said, method):
    events = np.c_[1000 + 20 * blobs(300, 2, 3, apart=8)[0], np.linspace(0, 9e4, 300)]
    with open("in.fcs", "wb") as file:
        channels = ["FL1-A", "FL2-A", "Time"]
        pytest.importorskip("flowio").create_fcs(file, events.ravel().tolist(), channels)
    assert "measurements FL1-A, FL2-A." in said("cluster", "in.fcs", *method)


@pytest.mark.extra
@pytest.mark.parametrize("method", [*METHODS[:2], ["--bandwidth", "50"]])
@pytest.mark.parametrize(("first", "second"), [(3067, 3857), (3067, 4326), (4326, 3067)])
def test_points_are_reprojected_to_the_crs_of_the_fit(said, method, first, second):
    geopandas, _ = pytest.importorskip("geopandas"), pytest.importorskip("dask")
    metres, truth = blobs(300, 2, 5, spread=15, apart=600)
    points = geopandas.GeoSeries.from_xy(*(metres + np.array([4e5, 67e5])).T, crs=3067)
    Path("both").mkdir()
    points.to_crs(first).to_file("both/a.gpkg")
    points.to_crs(second).to_file("both/b.gpkg")
    said("cluster", "both/a.gpkg", *method, "-o", "a.csv", "--save-model", "model")
    said("predict", "model", "both/b.gpkg", "-o", "b.gpkg", "--outlines", "outlines.gpkg")
    labels, written = pd.read_csv("a.csv")["cluster"], geopandas.read_file("b.gpkg")
    assert ari(truth, labels) == 1
    assert_array_equal(written["cluster"], labels)
    assert written.crs.to_epsg() == second
    outlines = geopandas.read_file("outlines.gpkg").to_crs(3067)
    assert outlines.geometry[labels].distance(points, align=False).max() < 0.1
    if not method:
        assert_array_equal(modeseek.load("model").predict(points.to_crs(second)), labels)
    said("cluster", "both", *method, "-o", "out")
    parts = [pd.read_parquet(part)["cluster"] for part in sorted(Path("out").iterdir())]
    assert ari(np.tile(truth, 2), np.concatenate(parts)) == 1


@pytest.mark.extra
def test_a_folders_roles_do_not_rest_on_its_first_file(said):
    pytest.importorskip("dask")
    table, truth = members(900)
    table = table.assign(truth=truth).sort_values("classes")
    Path("in").mkdir()
    for i in range(30):
        table[30 * i :][:30].drop(columns="truth").to_csv(f"in/{i:02}.csv", index=False)
    assert table["classes"][:30].nunique() == 1
    summary = said("cluster", "in", "-o", "out", "--save-model", "model")
    assert "measurements spend, classes, hours." in summary
    labels = pd.read_parquet("out")["cluster"]
    assert ari(table["truth"], labels) > 0.95
    assert_array_equal(modeseek.load("model").predict(table), labels)


@pytest.fixture
def far_east():
    """Its longitudes could not be latitudes."""
    degrees = blobs(300, 2, 3, spread=1e-4, apart=1e-2)[0] + (35, 139)
    return pd.DataFrame(degrees, columns=["lat", "lon"])


def test_names_decide_in_a_sweep(far_east):
    usual, swapped = (
        modeseek.bandwidth_sweep(frame, metric="haversine")
        for frame in (far_east, far_east[["lon", "lat"]])
    )
    assert swapped.best == pytest.approx(usual.best, rel=0.2)
    assert ari(usual.labels(), pickle.loads(pickle.dumps(swapped)).labels()) == 1


@pytest.mark.extra
@pytest.mark.parametrize("name", ["MeanShift", "AdaptiveMeanShift"])
def test_names_decide_on_dask(far_east, name, said):
    frame = pytest.importorskip("dask.dataframe").from_pandas(far_east[["lon", "lat"]], 2)
    model = getattr(modeseek.distributed, name)(metric="haversine").fit(frame)
    labels = model.labels_.compute()
    assert_allclose(model.cluster_centers_[labels], far_east[["lon", "lat"]], atol=1e-3)
    modeseek.save(model, "model")
    far_east.to_csv("in.csv", index=False)
    said("predict", "model", "in.csv", "-o", "out.csv")
    assert_array_equal(pd.read_csv("out.csv")["cluster"], labels)


@pytest.mark.parametrize("order", [["lat", "lon"], ["lon", "lat"]])
@pytest.mark.parametrize(("bandwidth", "metric"), [(50, "haversine"), (1e-3, "euclidean")])
def test_north_is_up(far_east, order, bandwidth, metric):
    model = modeseek.MeanShift(bandwidth, metric=metric).fit(frame := far_east[order])
    left, right = Figure().subplots(1, 2)
    modeseek.plot.density(model, frame, ax=left)
    modeseek.plot.clusters(frame, model.labels_, model.cluster_centers_, ax=right)
    for ax in left, right:
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("lon", "lat")
        assert_allclose([*ax.get_xlim(), *ax.get_ylim()], [139, 139, 35, 35], atol=0.1)
        assert_allclose(ax.collections[-1].get_offsets(), [[139, 35]] * 3, atol=0.1)


@pytest.mark.parametrize("cells", [["high"] * 60, ["1,134"] * 60, [None] * 59 + ["1"]])
@pytest.mark.parametrize("missing", [None, "error"])
def test_predict_advises_only_what_it_takes(said, cells, missing, rng):
    table = pd.DataFrame({"a": rng.normal(size=60), "b": np.arange(60) % 2 * 9.5 + rng.random(60)})
    modeseek.save(found := modeseek.explore(table), "model")
    table.assign(b=cells).to_csv("new.csv", index=False)
    flags = ["--missing", missing] * bool(missing)
    try:
        found.predict("new.csv", missing=missing)
    except ValueError as error:
        for name, value in re.findall(r"`(\w+)=([^`]+)`", str(error)):
            assert len(found.predict("new.csv", **{name: eval(value)})) == 60
        assert "columns" not in str(error)
        assert "`" not in said("predict", "model", "new.csv", *flags, status=1)
    else:
        assert not re.search("`|--ignore|--no-prepare", said("predict", "model", "new.csv", *flags))


def test_weights_and_missing_in_python(rng):
    table = pd.DataFrame({"x": np.r_[rng.normal(size=40), rng.normal(20, 1, 20)]})
    table["w"], table.loc[0, "x"] = np.repeat([1.0, 5.0], [40, 20]), np.nan
    assert modeseek.explore(table, weights="w").clusters["size"].to_pylist() == [100, 39]
    with pytest.raises(ValueError, match="row 1, column 'x': the value is missing"):
        modeseek.explore(table, weights="w", missing="error")


@pytest.mark.parametrize("command", ["explore", "cluster --bandwidth 1"])
def test_a_command_starts_without_scikit_learn(command):
    code = "from modeseek._cli.main import *; assert main() == 0; "
    code += "assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    arguments = [sys.executable, "-c", code, *command.split(), "-"]
    done = subprocess.run(
        arguments, input=b"x\n1.5\n1.6\n9\n9.1\n", capture_output=True, check=True
    )
    assert pd.read_csv(io.BytesIO(done.stdout))["cluster"].tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--tol 1 --n-clusters 2", "--tol does not go with --n-clusters"),
        ("--rescale", "--rescale needs --adaptive"),
        ("--adaptive --no-prepare", "--prepare does not go with --adaptive"),
        ("--random-state 1", "--random-state needs --bandwidth"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(run, flags, cause):
    status, _, error = run("x\n1.5\n", *flags.split(), verb=["cluster"])
    assert status == 2
    assert cause in error
