"""Python reads a file as the command line does."""

import inspect

import pyarrow as pa
import pytest
from pyarrow import parquet

from modeseek import explore
from modeseek._cli.flags import parse
from modeseek._cli.main import main

PRICES = [1.0, 1.1, 1.2, 9.0, 9.1, 9.2]


def test_every_reading_flag_is_a_parameter():
    flags = parse(["explore", "in.csv"])[1] - {"-h", "help", "-o", "output", "-q", "quiet"}
    flags -= {"report", "tiles", "save_model", "no_header", "no_prepare"}
    parameters = set(inspect.signature(explore).parameters)
    assert {flag for flag in flags if flag[0] != "_"} <= parameters
    with pytest.raises(TypeError, match="encodng"):
        explore({"price": PRICES}).predict("in.csv", encodng="utf-8")


def test_the_advised_parameter_works(tmp_path):
    path = tmp_path / "in.csv"
    path.write_bytes(("Größe\n" + "\n".join(map(str, PRICES)) + "\n99\n").encode("cp1252"))
    with pytest.raises(ValueError, match="encoding='cp1252'"):
        explore(path)
    options = {"encoding": "cp1252", "skip_footer": 1}
    found = explore(path, **options)
    assert found.labels.tolist() == found.predict(path, **options).tolist() == [0, 0, 0, 1, 1, 1]


def test_an_option_that_cannot_apply_is_refused():
    with pytest.raises(ValueError, match="`skip_footer` says how to read a file"):
        explore({"price": PRICES}, skip_footer=1)
    with pytest.raises(ValueError, match="`decimal` must be"):
        explore("in.csv", decimal=";")


def write_with_broken_geometry(path):
    parquet.write_table(pa.table({"price": PRICES}, metadata={"geo": "{}"}), path)


def test_a_files_warnings_reach_python(tmp_path):
    write_with_broken_geometry(path := tmp_path / "in.parquet")
    with pytest.warns(UserWarning, match="the geometry is not used"):
        explore(path)


@pytest.mark.extra
def test_a_files_warnings_are_given_for_a_folder(tmp_path, capsys):
    pytest.importorskip("dask")
    (folder := tmp_path / "in").mkdir()
    parquet.write_table(pa.table({"price": PRICES}), folder / "a.parquet")
    write_with_broken_geometry(folder / "b.parquet")
    assert main(["cluster", str(folder), "--bandwidth", "1", "-o", str(tmp_path / "out")]) == 0
    assert "b.parquet: the geometry is not used" in capsys.readouterr().err
