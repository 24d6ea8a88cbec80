"""``modeseek cluster`` and ``modeseek sweep``."""

import csv
import io

import duckdb
import numpy as np
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook
from sklearn.metrics import normalized_mutual_info_score

from modeseek._table.formats import write as write_tables

ROWS = [
    ["007", "0.5", "1.25"],
    ["008", "0.75", "1.5"],
    ["009", "0.25", "1"],
    ["010", "20.5", "-30.5"],
    ["011", "20.25", "-30"],
]
CLEAN = "".join(",".join(row) + "\n" for row in [["id", "x", "y"], *ROWS])
HEADLESS = CLEAN.split("\n", 1)[1]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
LABELS = ["0", "0", "0", "1", "1"]


def test_rows_pass_through_unchanged(run):
    table = (
        'name,x,,x y,name\n"a, ""b""",1.50,=1+1,007,#1\n"two\n \nlines",1e0,,é,NULL\n#c,+9,  ,,\n'
    )
    status, rows, summary = run(table, "--columns", " X ")
    assert status == 0
    assert [row[:-1] for row in rows] == list(csv.reader(io.StringIO(table)))
    assert [row[-1] for row in rows] == ["cluster", "0", "0", "1"]
    assert "2 clusters in 3 rows" in summary
    assert "measurements x." in summary


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (CLEAN, []),
        (CLEAN.replace(",", ";"), []),
        (CLEAN.replace(",", "\t"), []),
        (CLEAN.replace(",", "|"), []),
        (CLEAN.replace(",", " "), ["--separator", " "]),
        (CLEAN.replace(",", ", "), []),
        (EUROPEAN, ["--decimal", ","]),
        (EUROPEAN, []),
        (EUROPEAN.split("\n", 1)[1], []),
        (EUROPEAN.replace(";", "\t"), []),
        (CLEAN.encode("utf-16"), []),
        (CLEAN.replace(",", " "), []),
        ("".join(f"{a:>6}{b:>9}{c:>9}\n" for a, b, c in [["id", "x", "y"], *ROWS]), []),
        ("# id x y\n" + HEADLESS.replace(",", " "), []),
        (
            CLEAN.replace(",", "\t").replace("007", '"7 inch').replace("010", 'a 10"'),
            ["--columns", "x,y"],
        ),
        (CLEAN.replace(",", "\t").replace("007", '"a" b'), []),
        ("id,x,y\n" + HEADLESS.replace("\n", ",\n"), []),
        ("id,x,y,\n" + HEADLESS, []),
        ("Gain,3\nMode,fast\n\n" + CLEAN, []),
        ("\ufeff" + CLEAN, []),
        (CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\r"), []),
        (CLEAN.encode("utf-16"), ["--encoding", "utf-16"]),
        ('"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1], []),
        (CLEAN.replace("\n", "\n\n"), []),
        (CLEAN.replace("\n", "\n,,\n"), []),
        (CLEAN.replace("\n", "\n  \n") + "\t", []),
        ("Survey of 2024\n\n" + CLEAN, []),
        ("Survey of 2024,,\n,,\n" + CLEAN, []),
        ("sep=;\n" + CLEAN.replace(",", ";"), []),
        ("1,2\n" + CLEAN, ["--skip-rows", "1"]),
        (HEADLESS, []),
        ("id,2020,2021\n" + HEADLESS, ["--header"]),
    ],
)
def test_the_same_table_saved_otherwise(run, table, flags):
    status, rows, summary = run(table, *flags, "--centers", "centers.csv")
    assert (status, [row[-1] for row in rows[1:]]) == (0, LABELS), summary
    centers = np.loadtxt("centers.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(
        centers[:, :4], [[0, 0.5, 1.25, 3], [1, 20.375, -30.25, 2]], atol=1e-3
    )


@pytest.mark.parametrize(
    ("table", "flags", "cause"),
    [
        (EUROPEAN, ["--decimal", "."], "--decimal ,"),
        (EUROPEAN, ["--decimal", ".", "--missing", "skip"], "--decimal ,"),
        (CLEAN, ["--decimal", ","], "--decimal ."),
        ("1,5;2,5\n3,5;4,5\n", ["--separator", ","], "--separator"),
        ("x\n1,5\n2,5\n", [], "--decimal ,"),
        ('x,y\n"1,23,456.5",2\n"2,234.5",3\n', [], "grouped digits"),
        ((CLEAN + "é,1,2").encode("cp1252"), [], "line 7 is not utf-8 text"),
        (CLEAN.encode("utf-16-le"), [], "--encoding"),
        (CLEAN, ["--encoding", "klingon"], "encoding"),
        (CLEAN.replace("0.75", "oops"), [], "row 2, column 'x': 'oops'"),
        (CLEAN.replace("0.75", ""), [], "row 2, column 'x': the value is missing"),
        (CLEAN.replace("0.75", "NaN"), [], "row 2, column 'x'"),
        (CLEAN.replace("0.75", "inf"), [], "row 2, column 'x': 'inf'"),
        (HEADLESS.replace("1.25", "oops"), [], "--no-header"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", [], "--header"),
        ("country,2020,2020\nFiji,1,2\nPeru,3,4\n", [], "--header"),
        ("nan,nan\n1,2\n3,4\n", [], "row 1, column 'column1': the value is missing"),
        (CLEAN, ["-o", "in.csv"], "is the input"),
        ("x,price\n1,$5\n2,$6\n", ["--columns", "x", "-o", "o.npy"], "plain numbers"),
        ("x,id\n1,9007199254740993\n", ["--columns", "x", "-o", "o.npy"], "15 digits"),
        (CLEAN + "012,1,2,3\n", [], "fields"),
        (CLEAN + "012,1\n", [], "row"),
        ("", [], "no rows"),
        ("x,y\n", [], "no rows"),
        ("a,b\nc,d\n", [], "no column can be clustered"),
        (None, [], "there is no file"),
        (CLEAN, ["--columns", "x,z"], "no column 'z'"),
        (CLEAN, ["--columns", "x,X"], "each once"),
        ("x,x\n1,2\n3,4\n", ["--columns", "x"], "2 columns are called"),
        (CLEAN, ["--weights", "y"], "row 4, column 'y': a weight is negative"),
        (CLEAN, ["--bandwidth", "-1"], "bandwidth must be positive"),
        (CLEAN, ["--bandwidth", "1,2,3"], "2 columns"),
        (CLEAN, ["--algorithm", "magic"], "algorithm must be one of"),
        (CLEAN, ["--max-iter", "many"], "--max-iter"),
        (CLEAN, ["--plot", "nowhere/p.png"], "no folder"),
        (CLEAN, ["--plot", "p.doc"], "must end in"),
        (CLEAN, ["--centers", "in.csv"], "is the input"),
        (CLEAN, ["--centers", "out.csv"], "two outputs"),
    ],
)
def test_an_error_is_one_line_and_leaves_everything_as_it_was(run, tmp_path, table, flags, cause):
    (tmp_path / "out.csv").write_text("earlier")
    status, rows, error = run(table, "-o", "out.csv", *flags)
    assert status != 0
    assert (rows, error.count("\n")) == ([], 1)
    assert cause in error
    assert {path.name for path in tmp_path.iterdir()} <= {"in.csv", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_missing_values_can_be_skipped(run):
    status, rows, summary = run(CLEAN.replace("0.75", "n/a") + "012,oops,1\n", "--missing", "skip")
    assert (status, [row[-1] for row in rows[1:]]) == (0, ["0", "-1", "0", "1", "1", "-1"])
    assert "Skipped 2 rows" in summary


def test_weights_and_an_earlier_result(run):
    _, rows, summary = run("x,w,cluster\n0,1,500\n0.1,1,0\n9,5,7\n", "--weights", "W")
    assert [row[-1] for row in rows] == ["cluster_2", "1", "1", "0"]
    assert "an earlier result: cluster." in summary


def test_a_row_of_totals_is_in_no_cluster(run):
    assert "total" not in run(CLEAN)[2]
    _, rows, summary = run(CLEAN + "Total,42.25,-56.75\n")
    assert [row[-1] for row in rows[1:]] == [*LABELS, "-1"]
    assert "1 row of totals" in summary


def test_a_measurement_may_be_named_like_a_result(run):
    summary = run("cluster_mass,cluster_2\n1,0\n9,1\n")[2]
    assert "measurements cluster_mass." in summary
    assert "an earlier result: cluster_2." in summary


def test_codes_stay_text_in_a_typed_format(run):
    assert run("x,code\n1,-007\n9,-12\n", "--columns", "x", "-o", "o.parquet")[0] == 0
    assert duckdb.sql("SELECT x, code FROM 'o.parquet'").fetchall() == [(1, "-007"), (9, "-12")]


def test_a_failure_while_writing_is_one_line(run, tmp_path, monkeypatch):
    monkeypatch.setattr(write_tables, "write", lambda table, path: (path / "below").touch())
    status, _, error = run(CLEAN, "-o", "out.csv")
    assert (status, error.count("\n")) == (1, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.parametrize("flags", [[], ["--columns", "lon,lat"]])
def test_latitude_is_found_by_name(run, flags):
    table = "Lon,speed,Lat\n179.99999,1,10\n-179.99999,50,10\n"
    assert [row[-1] for row in run(table, "--metric", "haversine", *flags)[1]] == [
        "cluster",
        "0",
        "0",
    ]


@pytest.mark.parametrize("suffix", ["tsv", "parquet", "xlsx"])
def test_formats_round_trip(run, suffix):
    table, name = (
        CLEAN.replace("id", '=it\'s "id"'.replace('"', "")).replace("008", "=1+1"),
        f"o[1]'.{suffix}",
    )
    assert run(table, "-o", name)[0] == 0
    rows = run(None, name=name)[1]
    assert [row[0] for row in rows] == ["=it's id", "007", "=1+1", "009", "010", "011"]
    assert [row[-1] for row in rows[1:]] == LABELS
    if suffix == "xlsx":
        assert CalamineWorkbook.from_path(name).get_sheet_by_index(0).to_python()[2] == [
            "=1+1",
            0.75,
            1.5,
            0,
        ]


def test_parquet_keeps_its_types(run):
    duckdb.sql("SELECT i::FLOAT x, DATE '2024-01-02' d, [i] l FROM range(3) t(i)").write_parquet(
        "a.parquet"
    )
    assert run(None, "-o", "b.parquet", name="a.parquet")[0] == 0
    assert list(map(str, duckdb.read_parquet("b.parquet").types)) == [
        "FLOAT",
        "DATE",
        "BIGINT[]",
        "BIGINT",
    ]


def test_npy(run):
    np.save("in.npy", np.array([[0, 0], [0, 1], [50, 50]], ">f4"))
    assert run(None, "-o", "out.npy", name="in.npy")[0] == 0
    assert np.load("out.npy").tolist() == [[0, 0, 0], [0, 1, 0], [50, 50, 1]]


def test_a_workbook_with_a_title_and_two_sheets(run):
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("Notes").write_column(0, 0, ["Nothing here", "or here"])
        sheet = book.add_worksheet("Data")
        for r, row in enumerate([["Survey"], [], ["x", "y"], [0, 0.5], [0, 1], [50, 50]]):
            sheet.write_row(r + 1, 1, row)
    assert "--sheet" in run(None, name="in.xlsx")[2]
    assert run(None, "--sheet", "data", name="in.xlsx")[1][1:] == [
        ["0", "0.5", "0"],
        ["0", "1", "0"],
        ["50", "50", "1"],
    ]


@pytest.mark.parametrize("name", ["in.parquet", "in.xlsx", "in.npy"])
def test_a_damaged_file(run, name):
    status, _, error = run(b"PAR1 not really", name=name)
    assert (status, error.count("\n")) == (1, 1)
    assert f"cannot read {name}" in error


def test_sweep_names_a_bandwidth_that_cluster_reproduces(run, tmp_path):
    status, rows, summary = run(CLEAN, "--plot", "sweep.png", verb=["sweep"])
    assert (status, rows[0]) == (0, ["bandwidth", "n_clusters", "stability", "best"])
    assert [row[1] for row in rows if row[-1] == "1"] == ["2"]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert (
        run(None, "--bandwidth", summary.split()[-1], "--plot", "c.svg")[1]
        == run(None, verb=["cluster", "--bandwidth", "auto"])[1]
    )


def test_s1(run, data_folder):
    rows = run(
        None, "--columns", "x1,x2", "--bandwidth", "45000", name=str(data_folder / "paper/s1.csv")
    )[1]
    truth, labels = np.array(rows[1:])[:, -2:].T
    assert len(set(labels)) == 15
    assert normalized_mutual_info_score(truth, labels) >= 0.98
