"""A column that is only carried through comes out as it went in."""

import csv
import datetime
import decimal
import itertools

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

TEXTS = [
    ["1.10", "1E10", "2.5"],
    ["007", "12", "+3"],
    ["12345678901234567890", "1", "2"],
    ["0.12345678901234567890", "0.5", "1.5"],
    ["=1+1", "#DIV/0!", "@x", "http://a.example/", "<r>a</r>"],
    ["NA", "nan", "null", "1"],
    ["a,b", 'say "hi"', "two\nlines", "tab\there", " padded ", "é漢"],
    ["true", "2024-01-02", "12:30"],
]
GEO = ["gpkg", "geojson"]


def write(path, columns):
    names, rows = list(columns), list(zip(*columns.values(), strict=True))
    if path.endswith("sv"):
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t" if "tsv" in path else ",").writerows([names, *rows])
    elif path.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in [names, *rows]:
            book.active.append(row)
        for cell in itertools.chain(*book.active.rows):
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
        book.save(path)
    elif path.endswith("parquet"):
        parquet.write_table(pa.table(columns), path)
    else:
        pyogrio, shapely = pytest.importorskip("pyogrio"), pytest.importorskip("shapely")
        points = shapely.to_wkb(shapely.points(columns["lon"], columns["lat"]))
        data = pa.table(columns | {"shape": points})
        pyogrio.write_arrow(
            data, path, geometry_name="shape", geometry_type="Point", crs="EPSG:4326"
        )


def read(path):
    if path.endswith("sv"):
        with open(path, newline="", encoding="utf-8") as file:
            names, *rows = csv.reader(file, delimiter="\t" if "tsv" in path else ",")
    elif path.endswith("xlsx"):
        sheet = openpyxl.load_workbook(path).active
        assert not any(cell.data_type == "f" or cell.hyperlink for r in sheet.rows for cell in r)
        names, *rows = sheet.values
    elif path.endswith("parquet"):
        return parquet.read_table(path).to_pydict()
    else:
        options = {"DATE_AS_STRING": "YES"} if path.endswith("json") else {}
        return pytest.importorskip("pyogrio").read_arrow(path, **options)[1].to_pydict()
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def pairs():
    for pair in itertools.product(["csv", "tsv", "parquet", "xlsx", *GEO], repeat=2):
        yield pytest.param(*pair, marks=[pytest.mark.extra] if set(pair) & set(GEO) else [])


@pytest.mark.parametrize(("source", "target"), list(pairs()))
def test_each_pair_of_formats(run, source, target):
    if target in GEO:
        pytest.importorskip("pyogrio")
    rng, n = np.random.default_rng(list((source + target).encode())), 14
    columns = {"lat": rng.uniform(0, 1, n).round(6).tolist(), "lon": [20.5] * n}
    for j, pool in enumerate(TEXTS):
        columns[f"text {j}"] = rng.permutation(np.resize(pool, n)).tolist()
    columns["whole"] = rng.integers(-(10**9), 10**9, n).tolist()
    columns["real"] = (rng.normal(size=n).round(9) + 0.0).tolist()
    columns["gaps"] = [None, *columns["text 0"][1:]]
    write(f"in.{source}", columns)
    status, _, error = run(
        None, "--metric", "haversine", "-o", f"out.{target}", name=f"in.{source}"
    )
    assert status == 0, error
    result = read(f"out.{target}")
    for name, values in columns.items():
        if target.endswith("sv"):
            values = ["" if value is None else str(value) for value in values]
        assert result[name] == values, name


TYPED = pa.table(
    {
        "x": [0.5, 9.5],
        "X": [0.1 + 0.2, float("nan")],
        "zoned": pa.array([0, 10**18 + 1], pa.timestamp("ns", "Asia/Kolkata")),
        "naive": pa.array([10**18, 10**18 + 10**9], pa.timestamp("ns")),
        "day": [datetime.date(2024, 2, 29), datetime.date(1850, 1, 1)],
        "duration": pa.array([90, None], pa.duration("s")),
        "category": pa.array(["b", "a"]).dictionary_encode(),
        "decimal": [decimal.Decimal("12345678901234567890.5"), decimal.Decimal("1.5")],
        "large": pa.array([2**64 - 1, 1], pa.uint64()),
        "list": [[1, 2], []],
        "bytes": [b"\xff\x00", None],
        "flag": [True, False],
    }
)


def test_parquet_keeps_every_type(run):
    parquet.write_table(TYPED, "in.parquet")
    assert run(None, "--columns", "x", "-o", "out.parquet", name="in.parquet")[0] == 0
    before, after = (pd.read_parquet(f"{name}.parquet") for name in ("in", "out"))
    pd.testing.assert_frame_equal(after.drop(columns="cluster"), before)


def test_pandas_gets_its_frame_back(run):
    frame = pd.DataFrame(
        {"x": [0.5, 9.5], "size": pd.Categorical(["s", "l"], ["s", "m", "l"], ordered=True)},
        pd.Index(["p", "q"], name="key"),
    )
    frame.to_parquet("in.parquet")
    run(None, "-o", "out.parquet", name="in.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), frame.assign(cluster=[0, 1]))


def test_what_a_format_lacks_is_written_as_text(run):
    parquet.write_table(TYPED, "in.parquet")
    for target in "out.csv", "out.xlsx":
        assert run(None, "--columns", "x", "-o", target, name="in.parquet")[0] == 0
    text, sheet = read("out.csv"), read("out.xlsx")
    for result in text, sheet:
        assert result["zoned"] == ["1970-01-01 05:30:00+0530", "2001-09-09 07:16:40.000000001+0530"]
        assert result["decimal"][0] == "12345678901234567890.5"
        assert result["large"][0] == "18446744073709551615"
        assert (result["list"], result["bytes"][0]) == (["[1, 2]", "[]"], "ff00")
    assert (text["X"], text["duration"]) == (["0.30000000000000004", "nan"], ["90 s", ""])
    assert sheet["X"] == [0.1 + 0.2, "nan"]
    assert sheet["naive"][0] == datetime.datetime(2001, 9, 9, 1, 46, 40)
    assert sheet["day"] == [datetime.datetime(2024, 2, 29), "1850-01-01"]
    assert sheet["duration"] == [datetime.timedelta(seconds=90), None]


def test_a_sheet_keeps_its_errors_and_mixed_columns(run):
    with xlsxwriter.Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for r, row in enumerate([["x", "ratio"], [0.5, 2.5], [1.5, "12"], [2.5, True], [9.5]]):
            sheet.write_row(r + 2, 1, row)
        sheet.write_formula(6, 2, "=1/0", None, "#DIV/0!")
    for target in "out.csv", "out.xlsx":
        assert run(None, "--columns", "x", "-o", target, name="in.xlsx")[0] == 0
    assert read("out.xlsx")["ratio"] == [2.5, "12", True, "#DIV/0!"]
    assert read("out.csv")["ratio"] == ["2.5", "12", "True", "#DIV/0!"]


def test_a_repeated_name_is_told_of(run):
    summary = run("x,a,a\n0.5,p,q\n", "-o", "out.parquet")[2]
    assert "'a' is written as 'a_2'" in summary
    assert read("out.parquet")["a_2"] == ["q"]
