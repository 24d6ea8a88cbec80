"""With default settings nothing private is written out, and nothing of the user's is lost."""

import csv
import logging
import os
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from unittest import mock

import numba
import numpy as np
import pandas as pd
import pytest
import tifffile
import xlsxwriter
from PIL import Image
from samples import members, topics

import modeseek
from modeseek._cli.main import main
from modeseek._loops.cache import _CheckedFiles

TABLE = "a,b\n1,1\n1,2\n9,9\n9,8\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def people():
    table = members(300)[0]
    table["member"] += 7_654_000_000
    table["email"] = [f"p{i}@example.org" for i in range(300)]
    table["name"] = [f"Person{i}" for i in range(300)]
    return table


def report_of(found):
    found.save_report("report.html")
    return Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("columns", [None, ["spend", "hours"]])
def test_a_report_and_a_model_hold_no_identifier_or_ignored_column(columns):
    found = modeseek.explore(people(), columns, ignore=["tier"])
    for written in report_of(found), pickle.dumps(found).decode("latin-1"):
        for private in "example.org", "Person1", "7654", "7,654", "bronze":
            # Digits turn up anywhere by chance, so they are sought beside their column's name.
            assert (f"member: {private}" if private[0] == "7" else private) not in written
    assert not [name for name in found.clusters.column_names if name.startswith(("member", "tier"))]


def test_show_lets_a_column_into_the_report(capsys):
    people().to_csv("in.csv", index=False)
    assert main(["explore", "in.csv", "--report", "r.html", "--show", "name,member"]) == 0
    page = Path("r.html").read_text("utf-8")
    assert "name: Person1" in page
    assert "member: 7654" in page
    assert "example.org" not in page
    with pytest.raises(ValueError, match="`show` cannot name it"):
        modeseek.explore(people(), ignore="name", show="name")


def test_the_text_beside_vectors_is_shown_and_an_identifier_is_not():
    table = people()[["email"]].assign(text=[f"my card {i} is lost" for i in range(300)])
    table["vector"] = list(topics([150, 150], 16)[0])
    page = report_of(modeseek.explore(table))
    assert "my card 1 is lost" in page
    assert "example.org" not in page
    assert "is lost" not in report_of(modeseek.explore(table, ignore=["text"]))


def test_only_abandoned_drafts_are_removed(run):
    ours = Path(".modeseek-0123456789ab")
    theirs = [Path(".modeseek-notes"), Path(".modeseek-locked"), Path(".modeseek-abcdefabcdef")]
    for folder in ours, *theirs:
        folder.mkdir()
        (folder / (".lock" if folder in (ours, theirs[1]) else "notes.txt")).touch()
        os.utime(folder, (0, 0))
    assert run(TABLE, "-o", "out.csv")[0] == 0
    assert not ours.exists()
    assert all(any(folder.iterdir()) for folder in theirs)


@pytest.mark.parametrize("sheets", [["Budget"], ["Sheet1", "Budget"]])
def test_a_workbook_with_other_sheets_is_kept(run, sheets):
    with xlsxwriter.Workbook("out.xlsx") as book:
        for name in sheets:
            book.add_worksheet(name).write(0, 0, 1)
    before = Path("out.xlsx").read_bytes()
    status, _, error = run(TABLE, "-o", "out.xlsx")
    assert status == 1
    assert "other sheets (Budget)" in error
    assert Path("out.xlsx").read_bytes() == before


def test_a_geopackage_with_other_layers_is_kept(run):
    with closing(sqlite3.connect("out.gpkg")) as database, database:
        database.execute("CREATE TABLE gpkg_contents (table_name)")
        database.execute("INSERT INTO gpkg_contents VALUES ('out'), ('roads')")
    before = Path("out.gpkg").read_bytes()
    for flag in "-o", "--centers":
        assert "other layers (roads)" in run(TABLE, flag, "out.gpkg")[2]
    assert Path("out.gpkg").read_bytes() == before


@pytest.mark.parametrize("name", ["out.xlsx", pytest.param("out.gpkg", marks=pytest.mark.extra)])
def test_an_earlier_output_or_an_empty_file_is_replaced(run, name):
    if name.endswith("gpkg"):
        pytest.importorskip("pyogrio")
    Path(name).touch()
    for _ in range(2):
        assert run(TABLE.replace("a,b", "lat,lon"), "--metric", "haversine", "-o", name)[0] == 0


@pytest.mark.parametrize("command", ["explore", "cluster", "sweep"])
def test_the_file_on_standard_input_is_not_replaced(command, capsys):
    Path("c.csv").write_text(TABLE)
    with open("c.csv") as given, mock.patch.object(sys, "stdin", given):
        assert main([command, "-", "-o", "c.csv"]) == 1
    assert "c.csv is the input" in capsys.readouterr().err
    assert Path("c.csv").read_text() == TABLE


def test_reading_leaves_other_libraries_as_they_were(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 50)
    loggers = list(map(logging.getLogger, ["tifffile", "imagecodecs", "rasterio"]))
    levels = [logger.level for logger in loggers]
    Image.new("L", (20, 20)).save("in.png")
    Path("bad.png").write_bytes(b"no picture")
    modeseek.segment_file("in.png", "out.png")
    with pytest.raises(ValueError, match="cannot read"):
        modeseek.segment_file("bad.png", "out.png")
    assert Image.MAX_IMAGE_PIXELS == 50
    assert [logger.level for logger in loggers] == levels == [logging.NOTSET] * 3


def test_a_long_cell_is_read_and_the_limit_of_csv_stays():
    Path("in.csv").write_text(f'a,note\n1,"{"x" * 200_000}"\n2,y\n')
    code = """
import csv
limit = csv.field_size_limit()
from modeseek._cli.main import main
assert main(["cluster", "in.csv", "--bandwidth", "1", "-o", "out.csv"]) == 0
assert csv.field_size_limit() == limit
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_world_file_without_the_extra_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "rasterio", None)
    Image.new("L", (20, 20)).save("in.png")
    Path("in.pgw").write_text("1\n0\n0\n-1\n500\n500\n")
    with pytest.raises(ValueError, match=r"pip install 'modeseek\[geo\]'"):
        modeseek.segment_file("in.png", "out.tif")


def test_a_tiff_of_several_series_needs_one_chosen():
    with tifffile.TiffWriter("in.tif") as file:
        file.write(np.zeros((20, 20), np.uint8))
        file.write(np.zeros((30, 24), np.uint8))
    with pytest.raises(ValueError, match="choose one, as with `series=1`"):
        modeseek.segment_file("in.tif", "out.npy")
    modeseek.segment_file("in.tif", "out.npy", series=2)
    assert np.load("out.npy").shape == (30, 24)


@pytest.mark.parametrize("name", ["=cmd", "+1", "-1", "@sum", " =cmd"])
@pytest.mark.parametrize("cells", [[1, 2, 8, 9], ["a", "a", "b", "b"]])
def test_composed_text_never_begins_like_a_formula(name, cells):
    described = modeseek.describe_clusters({name: cells}, [0, 0, 1, 1]).to_pandas()
    assert all(name in text for text in described["description"])
    texts = [cell for row in csv.reader(described.to_csv(index=False).splitlines()) for cell in row]
    assert not [text for text in texts if text.lstrip().startswith(tuple("=+-@"))]


def test_carried_names_stay_as_they_came(run):
    assert run(TABLE.replace("a,b", "=a,b"), "--centers", "centres.csv")[1][0][0] == "=a"
    assert pd.read_csv("centres.csv").columns[1] == "=a"


def test_a_full_disk_after_an_upgrade_of_numba_leaves_no_stale_code(tmp_path, monkeypatch):
    _CheckedFiles(str(tmp_path), "loop", 0).save("signature", "old code")
    monkeypatch.setattr(numba, "__version__", "99")
    files = _CheckedFiles(str(tmp_path), "loop", 0)
    with mock.patch.object(files, "_save_data", side_effect=OSError), pytest.raises(OSError):
        files.save("signature", "new code")
    assert files.load("signature") is None
    files.save("signature", "new code")
    assert files.load("signature") == "new code"


@pytest.mark.parametrize("method", [[], ["--bandwidth", "50"]])
def test_predict_keeps_out_what_the_fit_ignored(method, capsys):
    people().dropna().to_csv("in.csv", index=False)
    assert main(["cluster", "in.csv", *method, "--ignore", "tier", "--save-model", "model"]) == 0
    people().dropna().rename(columns={"tier": "Tier"}).assign(pay=["ample", "meagre"] * 141).to_csv(
        "new.csv"
    )
    capsys.readouterr()
    flags = "-o", "out.csv", "--report", "r.html", "--ignore", "pay"
    assert main(["predict", "model", "new.csv", *flags]) == 0
    written = Path("r.html").read_text("utf-8") + capsys.readouterr().err
    assert "bronze" not in written
    assert "meagre" not in written
