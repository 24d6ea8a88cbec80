"""Files as people have them: each gives the clean file's result, or a message that helps."""

import bz2
import gzip
import lzma
import re
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

POINTS = pd.read_csv(Path(__file__).parents[2] / "examples" / "points.csv")
SHUFFLED = POINTS.sample(frac=1, random_state=0)
ROWS = "".join(f"p{i},{i // 4 * 50 + i / 10},{i % 4 / 10}\n" for i in range(8))
CLEAN = "name,x,y\n" + ROWS
LABELS = list("00001111")


def labels(rows):
    return [row[-1] for row in rows[1:]]


def in_r_layout(path):
    lines = (
        f'"{i + 1}" {x} {y}' for i, (_, x, y) in zip(SHUFFLED.index, SHUFFLED.values, strict=True)
    )
    Path(path).write_text('"x" "y"\n' + "\n".join(lines))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("in.parquet", SHUFFLED.to_parquet),
        ("in.csv", SHUFFLED.to_csv),
        ("in.txt", in_r_layout),
        ("in.csv", lambda path: SHUFFLED.to_csv(path, index_label="Unnamed: 0")),
        ("in.csv", lambda path: SHUFFLED.iloc[5:].reset_index().to_csv(path, index=False)),
        ("in.csv", lambda path: SHUFFLED.to_csv(path, index_label="sample")),
        ("in.xlsx", lambda path: POINTS.assign(n=POINTS.index + 501).to_excel(path, index=False)),
    ],
)
def test_a_row_number_is_left_out(run, name, save):
    save(name)
    _, _, summary = run(None, name=name, verb=["cluster", "--bandwidth", "auto"])
    assert "measurements x, y." in summary
    assert "being a row number" in summary
    assert "\n7 clusters" in "\n" + summary


def test_a_row_number_is_used_only_if_it_is_named(run):
    table = "n,x\n" + "".join(f"{i},0.5\n" for i in range(9))
    assert "measurements n, x." in run(table, "--columns", "n,x")[2]
    assert "no column can be clustered: n is a row number" in run(table.replace("0.5", "a"))[2]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("customer_id", [17, 4, 950, 31], "an id"),
        ("season", [2007, 2009, 2008, 2007], "a year"),
        ("date", [45_100.5, 45_020, 45_300, 45_001], "a serial date"),
        ("when", [20240105, 20231231, 20240229, 20240106], "a serial date"),
        ("time", [1_700_000_000, 1_700_000_900, 1_700_000_010, 1_700_050_000], "a serial date"),
        ("mass", [3750, 3800, 2050, 4100], None),
        ("humid", [17, 4, 95, 31], None),
    ],
)
def test_what_is_no_measurement_is_carried_along(run, name, values, kind):
    summary = run(pd.DataFrame({name: values, "x": [0.5, 1, 2, 0]}).to_csv(index=False))[2]
    assert re.findall(rf"along, being ([\w ]+): {name}", summary) == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("table", "flags", "centre"),
    [
        ("n;x;y\np1;1.134;452\np2;1.134;452\n", ["--decimal", ","], 1134),
        ("n;x;y\np1;1.134;452\np2;1.134;452\n", ["--decimal", "."], 1.134),
        ("n;x;y\np1;1.134;0,5\np2;1.134;0,5\n", [], 1134),
        ("n;x;y\np1;1.134;0.5\np2;1.134;0.5\n", [], 1.134),
        ("n;x;y\np1;1.134,5;1\np2;1.134,5;1\n", [], 1134.5),
        ("n;x;y\np1;1\u00a0134;1\np2;1'134;1\n", [], 1134),
        ('n,x,y\np1,"1,134",0.5\np2,1134,0.5\n', [], 1134),
        ('n,x,y\np1,"-1,234,567",1\np2,"-1,234,567",1\n', [], -1234567),
        ("n,x,y\np1,1.134,1\np2,1.134,1\n", [], 1.134),
    ],
)
def test_grouped_digits_give_the_right_number(run, table, flags, centre):
    assert run(table, *flags, "--centers", "c.csv")[0] == 0
    assert pd.read_csv("c.csv")["x"].tolist() == pytest.approx([centre])


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        ("n;x;y\np1;1.134;452\np2;987;45\n", [], "'1.134' may have grouped digits"),
        ("n\tx\ty\np1\t1.134\t452\np2\t987\t45\n", [], "'1.134' may have grouped digits"),
        ('n,x\np1,"1,134"\np2,987\n', [], "'1,134' may have grouped digits"),
        ("name,x\n" + "a,1\n" * 5 + "b,2,3\n" * 9, [], "line 1 ('name, x') has 2 fields"),
        ("name,x\n" + "a,1\n" * 9 + "b,2,3\n" * 5, [], "line 11 ('b, 2, 3') has 3 fields"),
        (CLEAN.replace("p5", "p,5"), [], "line 7 ('p, 5, 50.5, 0.1') has 4 fields"),
        (CLEAN.replace("p0", "p,0"), [], "line 2 ('p, 0, 0.0, 0.0') has 4 fields"),
        (CLEAN.replace("\np2", "\n\n\np2").replace("p5", "p,5"), [], "line 9"),
        ('x,name\n1,a\n2,"b\n3,c\n4,d,e\n', [], "line 3 has a cell that starts with a quote"),
        ('{"type": "FeatureCollection", "features": []}', [], "GeoJSON"),
        ("lat,lon\n52.5,13.4,34\n52.6,13.5,36\n", [], "line 1 ('lat, lon') has 2 fields"),
        ('n,x\n"a",1.5\n"The "Oak" inn",1.6\n', [], "line 3 has a cell that starts with a quote"),
        (CLEAN.replace("p0,0.0,0.0", "p0"), [], "line 2 ('p0') has 1 field, but line 3 has 3"),
        ("a,b,c\n1.5,2,3\n", ["--metric", "haversine"], "--columns LATITUDE,LONGITUDE"),
        (CLEAN, ["--separator", "::"], "one plain character"),
    ],
)
def test_a_refusal_names_the_cause(run, table, flags, cause):
    status, rows, error = run(table, *flags)
    assert (status, rows, error.count("\n")) == (1, [], 1)
    assert cause in error


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        (CLEAN + "\ngain = 3\nmode, fast\n", [], "line 11"),
        ("name,x,y\n,mm,mm\n" + ROWS, [], "line 2"),
        ("name,x,y\n-,[m],[m]\n" + ROWS, ["--columns", "x,y"], "line 2"),
        ("sample,position,position\n" + CLEAN, ["--columns", "x,y"], "line 2"),
        (",position,\n" + CLEAN, [], "line 2"),
        ("@relation a\n@attribute n {a,b,c}\n@attribute x real\n@DATA\n" + ROWS, [], "ARFF"),
        (CLEAN, ["--columns", "x,name", "--missing", "skip"], "'name' holds text"),
        ("Gain,2,dB\nOperator,A,B\n\n" + CLEAN, [], "line 4 ('name, x, y') looks like a header"),
        ("1,2\n" + CLEAN, [], "line 1"),
    ],
)
def test_the_flag_in_a_refusal_works(run, table, flags, cause):
    status, _, error = run(table, *flags)
    assert status == 1
    assert cause in error
    advice = shlex.split(re.search(r"pass (--\S+ \S+)", error)[1])
    status, rows, summary = run(table, *flags, *advice)
    assert (status, labels(rows)) == (0, LABELS), summary


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_compressed_text(run, suffix):
    if suffix == "zip":
        with zipfile.ZipFile("in.csv.zip", "w") as archive:
            archive.writestr("inner/table.csv", CLEAN)
    else:
        module = {"gz": gzip, "bz2": bz2, "xz": lzma}[suffix]
        Path(f"in.csv.{suffix}").write_bytes(module.compress(CLEAN.encode()))
    assert labels(run(None, name=f"in.csv.{suffix}")[1]) == LABELS
    whole = Path(f"in.csv.{suffix}").read_bytes()
    status, _, error = run(whole[:-20], name=f"in.csv.{suffix}")
    assert (status, error.count("\n")) == (1, 1)


def test_an_archive_of_several_files(run):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    assert "zip archive of 2 files" in run(None, name="in.zip")[2]


def test_no_row_is_lost_to_a_stray_quote(run, rng):
    for separator in ",\t;":
        for column in 0, 2:
            cells = [["a", f"{i}.5", "b"] for i in range(30)]
            first, second = sorted(rng.choice(30, 2, replace=False))
            cells[first][column], cells[second][column] = '"open', 'shut"'
            table = "\n".join(separator.join(row) for row in [["p", "x", "q"], *cells])
            assert [row[:-1] for row in run(table)[1][1:]] == cells


def test_quotes_escaped_with_a_backslash(run):
    rows = run('n,x\n"a",1.5\n"say \\"hi\\", ok",1.6\n')[1]
    assert [row[0] for row in rows] == ["n", "a", 'say "hi", ok']


def test_tabs_beside_commas(run):
    rows = run("Time, s\tForce, N\n1,5\t2,5\n1,6\t2,4\n9,1\t8,2\n")[1]
    assert (rows[0], labels(rows)) == (["Time, s", "Force, N", "cluster"], list("001"))


def test_rows_before_a_loggers_first_fix_are_no_title(run):
    rows = run("10:00,,\n10:01,,\n10:02,52.5,13.4\n10:03,52.6,13.4\n", "--missing", "skip")[1]
    assert labels(rows) == ["-1", "-1", "0", "0"]


@pytest.mark.parametrize(
    "names", ["pickup_longitude,pickup_latitude", "decimalLongitude,decimalLatitude", "X,Y"]
)
def test_longitude_first(run, names):
    run(f"{names},h\n-73.98,40.75,3\n", "--metric", "haversine", "--centers", "c.csv")
    assert pd.read_csv("c.csv").iloc[0, 1:3].tolist() == pytest.approx([40.75, -73.98])


def test_what_was_assumed_is_said(run):
    assert "52.134 is 52134" in run("a;b\n52.134;2,5\n48.100;8,2\n")[2]
    assert "grouped" not in run("a,b\n52.134,2.5\n0.0,8.2\n")[2]
    summary = run("p,N/S,q\n33.8,S,70.2\n", "--metric", "haversine")[2]
    assert "p is taken for latitude" in summary


@pytest.mark.parametrize("names", ["N/S,lon,E/W", "lat_dir,lon,lon_dir", ",lon,hemisphere"])
def test_hemispheres_are_applied(run, names):
    table = f"lat,{names},heading\n33.8,S,70.2,W,N\n33.8,N,70.2,W,S\n33.8,S,70.2,W,S\n"
    assert labels(run(table, "--centers", "c.csv")[1]) == list("010")
    np.testing.assert_allclose(
        pd.read_csv("c.csv")[["lat", "lon"]], [[-33.8, -70.2], [33.8, -70.2]]
    )


def test_a_wide_table(run, rng):
    frame = pd.DataFrame(rng.normal(size=(20, 1536)) / 100).add_prefix("e")
    frame.iloc[12:] += 1
    assert labels(run(frame.to_csv(index=False))[1]) == ["0"] * 12 + ["1"] * 8


@pytest.mark.extra
def test_every_table_of_a_folder_is_read(run):
    pytest.importorskip("dask")
    Path("in").mkdir()
    Path("in/jan.csv").write_text(CLEAN)
    Path("in/feb.CSV.gz").write_bytes(gzip.compress(CLEAN.encode()))
    Path("in/mar.txt").write_text(CLEAN.replace(",", "\t"))
    Path("in/notes.md").write_text("Not a table")
    status, _, summary = run(None, "-o", "out", "--centers", "c.csv", name="in")
    assert (status, len(pd.read_parquet("out"))) == (0, 24)
    assert "notes.md" in summary
    run(CLEAN + ROWS * 2, "--centers", "whole.csv")
    shared = ["size", "share", "spread"]
    np.testing.assert_allclose(pd.read_csv("c.csv")[shared], pd.read_csv("whole.csv")[shared], 1e-3)


@pytest.mark.extra
def test_partition_columns_are_kept(run):
    pytest.importorskip("dask")
    frame = POINTS.assign(city=np.where(POINTS.index % 2, "São Paulo", "a/b"), year=2020)
    frame.to_parquet("in", partition_cols=["city", "year"], index=False)
    assert "measurements x, y." in run(None, "-o", "out", name="in")[2]
    result = pd.read_parquet("out").drop(columns="cluster").sort_values(["x", "y"])
    assert result.values.tolist() == frame.sort_values(["x", "y"]).values.tolist()
