"""Files that were misread, or that gave a traceback."""

import datetime
import io
import os
import subprocess
import sys
import warnings
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from modeseek import KernelDensity, MeanShift, load, save


def test_sparks_far_timestamps(run):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1, 0, 0, 0, 7)]
    table = pa.table({"x": [1.5, 9.5], "until": times})
    parquet.write_table(
        table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert run(None, "-o", "out.parquet", name="in.parquet")[0] == 0
    assert parquet.read_table("out.parquet")["until"].to_pylist() == times


def test_a_path_beside_escaped_quotes(run):
    rows = run("x,y,path,said\n" + r'1.5,2,C:\tmp\a,"say \"hi\" \\ \n"' + "\n")[1]
    assert rows[1][2:4] == [r"C:\tmp\a", r'say "hi" \ \n']


@pytest.mark.parametrize(
    ("offset", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "compression")]
)
def test_a_zip_that_cannot_be_opened(run, offset, value, cause):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("in.csv", "x\n1\n")
    data = bytearray(buffer.getvalue())
    data[data.index(b"PK\x01\x02") + offset] = value
    status, _, error = run(bytes(data), name="in.zip")
    assert (status, error.count("\n")) == (1, 1)
    assert cause in error


def test_a_model_that_declares_a_huge_array(tmp_path):
    save(MeanShift(1.0).fit([[0], [9]]), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), header)
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        for name, data in (members | {"0.npy": huge.getvalue()}).items():
            archive.writestr(name, data)
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model")


def test_a_stray_cell_on_another_sheet(run):
    book = openpyxl.Workbook()
    book.active["C7"] = "check this"
    for row in ["x"], [1.5], [9.5]:
        (book["data"] if "data" in book else book.create_sheet("data")).append(row)
    book.save("in.xlsx")
    assert run(None, name="in.xlsx")[1][1:] == [["1.5", "0"], ["9.5", "1"]]


def test_the_next_write_clears_the_drafts_of_a_killed_one(run):
    code = "from modeseek._support.outputs import Outputs\n"
    code += "with Outputs() as o: o.draft('other.csv', None).touch(); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as writer:
        writer.stdout.readline()
        run("x\n1.5\n", "-o", "out.csv")
        assert len(os.listdir()) == 3
        writer.kill()
    run(None, "-o", "out.csv")
    assert sorted(os.listdir()) == ["in.csv", "out.csv"]


@pytest.mark.parametrize("rule", ["scott", "silverman", "isj", "cv"])
@pytest.mark.parametrize("step", [1, 0.25])
def test_a_density_of_rounded_values_is_smooth(rng, rule, step):
    values = np.round(rng.normal(0, 2, (20_000, 1))) * step
    with warnings.catch_warnings(action="error"):
        (places,), density = KernelDensity(rule).fit(values).grid(400)
    inner = np.diff(density[np.abs(places) < 5 * step])
    assert np.count_nonzero(np.diff(np.sign(inner))) == 1
    assert KernelDensity(0.1 * step).fit(values).bandwidth_ == 0.1 * step
