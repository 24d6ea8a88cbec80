"""Adaptive mean shift on Dask."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import blobs, topics
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek._cli.main import main

da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
pytestmark = pytest.mark.extra


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr("modeseek._dask.adaptive.MOST_ROWS", 700)


def test_the_partitioning_changes_nothing(rng, tmp_path):
    x, truth = topics([1500, 900, 400, 200], columns=64)
    model = modeseek.distributed.AdaptiveMeanShift(metric="cosine").fit(da.from_array(x, (400, 64)))
    labels = model.labels_.compute()
    assert ari(truth, labels) == 1
    assert model.cluster_sizes_.tolist() == [1500, 900, 400, 200]
    order = rng.permutation(3000)
    other = modeseek.distributed.AdaptiveMeanShift(metric="cosine").fit(
        da.from_array(x[order], (1100, 64))
    )
    assert_array_equal(other.cluster_centers_, model.cluster_centers_)
    assert_array_equal(other.labels_.compute(), labels[order])
    modeseek.save(model, tmp_path / "model")
    assert modeseek.load(tmp_path / "model").predict(da.from_array(x), 2).max().compute() == 1


def test_a_frame_with_weights_on_workers():
    from distributed import Client

    x, truth = blobs(2000, 5)
    table = pd.DataFrame(x, index=np.arange(2000) % 9).add_prefix("x").assign(w=1.0 + truth)
    frame = dd.from_pandas(table, npartitions=3, sort=False)
    with Client(n_workers=1, threads_per_worker=1, dashboard_address=None):
        model = modeseek.distributed.AdaptiveMeanShift().fit(
            frame.drop(columns="w"), None, frame["w"]
        )
        labelled = frame.assign(cluster=model.labels_).compute()
    assert_array_equal(labelled["cluster"], 4 - labelled["w"])
    assert model.cluster_sizes_.tolist() == [2000, 1500, 1000, 500]


def test_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x, truth = topics([500] * 3, columns=64)
    (tmp_path / "in").mkdir()
    for i, rows in enumerate(np.split(x, 3)):
        pd.DataFrame({"vector": list(rows)}).to_parquet(f"in/{i}.parquet")
    flags = ["-o", "out", "--centers", "centers.csv", "--save-model", "model"]
    assert main(["cluster", "in", "--adaptive", *flags]) == 0
    labels = pd.read_parquet("out")["cluster"]
    assert ari(truth, labels) == 1
    assert main(["predict", "model", "in/1.parquet", "-o", "one.parquet"]) == 0
    assert_array_equal(pd.read_parquet("one.parquet")["cluster"], labels[500:1000])
