import csv
import io
import os
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from modeseek._cli.main import main

matplotlib.use("agg")


@pytest.fixture(scope="session", autouse=True)
def _one_library_thread():
    """Idle BLAS and OpenMP threads spin, and starve the tests that run beside them."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data_folder():
    """The public data described in docs/benchmarks.md."""
    if not os.environ.get("MODESEEK_DATA"):
        pytest.skip("MODESEEK_DATA does not name the folder of public data")
    return Path(os.environ["MODESEEK_DATA"]).resolve()


@pytest.fixture(scope="session")
def public(data_folder):
    def load(name, scaled=True):
        frame = pd.read_csv(next(data_folder.glob(f"*/{name}.csv")))
        labels = frame.pop("label").to_numpy() if "label" in frame else None
        rows = frame.to_numpy(float)
        return ((rows - rows.mean(0)) / rows.std(0) if scaled else rows), labels

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command on a table; returns the status, the rows printed, and standard error."""
    monkeypatch.chdir(tmp_path)

    def command(table, *flags, name="in.csv", verb=("cluster", "--bandwidth", "2")):
        if table is not None:
            (tmp_path / name).write_bytes(table.encode() if isinstance(table, str) else table)
        try:
            status = main([verb[0], name, *verb[1:], *flags])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return status, list(csv.reader(io.StringIO(out))), err

    return command
