import os
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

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
