"""On a real cluster of two worker processes, bound to the loopback address."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, gps_stops
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek._cli.main import main

distributed = pytest.importorskip("distributed")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

from modeseek.distributed import MeanShift  # noqa: E402

pytestmark = [
    pytest.mark.extra,
    pytest.mark.xdist_group("cluster"),
    pytest.mark.filterwarnings("ignore:Sending large graph"),
]


@contextmanager
def two_workers(**environment):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            env=environment,
        ) as cluster,
        distributed.Client(cluster) as connection,
    ):
        yield connection


@pytest.fixture(scope="module")
def client():
    with two_workers() as connection:
        yield connection


def uneven(x):
    n = len(x)
    return da.from_array(
        x, chunks=((0, n // 2, 1, 0, n // 3, n - n // 2 - n // 3 - 1), *x.shape[1:])
    )


def test_cold_workers_compile_together(tmp_path):
    x, truth = blobs(20_000, apart=20)
    with two_workers(NUMBA_CACHE_DIR=str(tmp_path)):
        assert ari(truth, MeanShift(1.0).fit_predict(uneven(x)).compute()) == 1
    assert list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(("columns", "apart", "h"), [(2, 3.5, 0.6), (3, 3.5, 0.8), (8, 6, 1.3)])
@pytest.mark.parametrize("ordered", [False, True])
def test_agrees_with_the_fit_in_memory(client, columns, apart, h, ordered):
    x, truth = blobs(100_000 if columns < 8 else 10_000, columns, count=6, apart=apart)
    x[:20] = 100 + 0.1 * x[:20]
    x = x[np.argsort(truth)] if ordered else x
    local, model = modeseek.MeanShift(h).fit(x), MeanShift(h).fit(uneven(x))
    labels = model.labels_.compute()
    assert ari(local.labels_, labels) >= 0.999
    assert_array_equal(model.cluster_sizes_, np.bincount(labels))
    assert 20 in model.cluster_sizes_
    assert len(model.cluster_sizes_) == len(local.cluster_sizes_)
    assert model.algorithm_ == local.algorithm_
    if not ordered:
        assert (
            ari(local.predict(x[:3000] + 0.2), model.predict(uneven(x[:3000] + 0.2)).compute())
            >= 0.995
        )


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (2, {}),
        (5, {}),
        (2, {"bandwidth": "scott"}),
        (2, {"bandwidth": 3, "kernel": "epanechnikov"}),
        (4, {"bandwidth": 0.2, "metric": "cosine"}),
        (2, {"bandwidth": 1, "algorithm": "dualtree", "min_cluster_size": 1000}),
    ],
)
def test_options_and_weights(columns, options, rng):
    x, weights = blobs(3000, columns, apart=14)[0], rng.integers(0, 4, 3000)
    x[:50] += 200
    local = modeseek.MeanShift(**options).fit(x, sample_weight=weights)
    with dask_threads():
        model = MeanShift(**options).fit(uneven(x), sample_weight=da.from_array(weights, 700))
        assert_array_equal(model.labels_.compute(), local.labels_)
    assert_allclose(model.cluster_sizes_, local.cluster_sizes_)
    assert_allclose(model.bandwidth_, local.bandwidth_)
    assert_allclose(
        model.cluster_centers_, local.cluster_centers_, atol=0.03 * np.max(local.bandwidth_)
    )


def dask_threads():
    import dask

    return dask.config.set(scheduler="threads")


def test_gps_frame():
    frame = pd.DataFrame(gps_stops()[0], columns=["lat", "lon"], index=np.arange(50_000) * 2)
    options = {"bandwidth": 25, "metric": "haversine", "min_cluster_size": 50}
    with dask_threads():
        labels = MeanShift(**options).fit_predict(dd.from_pandas(frame, 4)).compute()
    assert labels.index.equals(frame.index)
    assert ari(modeseek.MeanShift(**options).fit_predict(frame), labels) >= 0.999


@pytest.mark.parametrize("bandwidth", [1.0, "auto"])
@pytest.mark.parametrize("columns", [2, 5])
def test_a_nan_names_its_partition(client, bandwidth, columns):
    x = blobs(600, columns)[0]
    x[350, 1] = np.nan
    with pytest.raises(ValueError, match="partition 4 contains NaN, first in row 49"):
        MeanShift(bandwidth).fit(uneven(x))


def test_no_rows():
    with dask_threads(), pytest.raises(ValueError, match="no rows"):
        MeanShift(1.0).fit(da.zeros((0, 2)))


@pytest.mark.skipif(os.name != "posix", reason="kills a process")
@pytest.mark.parametrize(("columns", "bandwidth"), [(2, 1.0), (5, 1.0), (5, None)])
def test_a_killed_worker_changes_nothing(client, columns, bandwidth, tmp_path):
    def model():
        return MeanShift(bandwidth) if bandwidth else modeseek.distributed.AdaptiveMeanShift()

    def die_once(block, block_id=None):
        if block_id[0] == 4:
            calls = len(list(tmp_path.iterdir()))
            (tmp_path / str(calls)).touch()
            if calls == 1:  # In the second pass.
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    x = uneven(blobs(6000, columns, apart=6)[0])
    calm, shaken = (model().fit(rows) for rows in (x, x.map_blocks(die_once, meta=x._meta)))
    assert (tmp_path / "2").exists()
    assert_array_equal(shaken.cluster_centers_, calm.cluster_centers_)
    assert_array_equal(shaken.labels_.compute(), calm.labels_.compute())
    while len(client.scheduler_info()["workers"]) < 2:
        time.sleep(0.1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    x, truth = blobs(900)
    frame = pd.DataFrame({"id": [f"{i:04d}" for i in range(900)], "x": x[:, 0], "y": x[:, 1]})
    frame[:300].to_csv("in/a.csv", index=False)
    frame[300:600][["y", "id", "x"]].to_csv("in/b.csv", index=False, sep=";")
    frame[:0].to_csv("in/c.csv", index=False)
    frame[600:].to_parquet("in/d.parquet", index=False)
    return truth


@pytest.mark.parametrize("remote", [False, True])
def test_command_line(client, folder, remote):
    source = ["in/*.*", "--scheduler", client.scheduler.address] if remote else ["in"]
    assert main(["cluster", *source, "-o", "out", "--centers", "c.csv"]) == 0
    ids, labels = zip(
        *duckdb.sql("SELECT id, cluster FROM 'out/*.parquet'").fetchall(), strict=True
    )
    assert list(ids) == [f"{i:04d}" for i in range(900)]
    assert ari(folder, labels) == 1
    assert len(pd.read_csv("c.csv")) == 4
    assert main(["cluster", "in", "-o", "out"]) == 1


def test_a_bad_file_is_named(folder, capsys):
    Path("in/e.csv").write_text("id,x,y\n0001,1,2\n0002,oops,3\n")
    assert main(["cluster", "in", "--missing", "error", "-o", "out"]) == 1
    assert "e.csv: row 2, column 'x'" in capsys.readouterr().err
    assert os.listdir() == ["in"]


@pytest.mark.parametrize(("name", "cause"), [("in/a.csv", "input"), ("out/c.csv", "rows alone")])
def test_centres_in_the_wrong_place(folder, capsys, name, cause):
    Path("out").mkdir()
    assert main(["cluster", "in", "-o", "out", "--centers", name]) == 1
    assert cause in capsys.readouterr().err
    assert not os.listdir("out")


def test_an_interrupted_write_leaves_nothing(folder, monkeypatch):
    from modeseek._table.formats import write as write_tables

    def write(table, path, **options):
        if "part-00003" in path.name:
            raise KeyboardInterrupt
        original(table, path, **options)
        assert not Path("out").exists()

    original = write_tables.write
    monkeypatch.setattr(write_tables, "write", write)
    assert main(["cluster", "in", "-o", "out", "--n-jobs", "1"]) == 130
    assert os.listdir() == ["in"]


@pytest.mark.parametrize("source", ["csv", "parquet", "repeated", "sorted", "shuffled"])
@pytest.mark.parametrize("filtered", [False, True])
@pytest.mark.parametrize("columns", [2, 4])
def test_labels_join_their_frame(source, filtered, columns, tmp_path, rng):
    x, truth = blobs(600, columns)
    names = list("abcd"[:columns])
    frame = pd.DataFrame(x, columns=names).assign(truth=truth, w=1.0 + truth, note="text " * 200)
    if source in ("csv", "parquet"):
        for i in range(12):
            part = frame[50 * i : 50 * i + 50].reset_index(drop=True)
            getattr(part, f"to_{source}")(tmp_path / f"{i:02}.{source}", index=False)
        table = getattr(dd, f"read_{source}")(str(tmp_path / f"*.{source}"))
    else:
        frame.index = rng.permutation(600) if source == "shuffled" else rng.integers(40, size=600)
        table = dd.from_pandas(frame, 5, sort=source == "sorted")
    table = table[table["a"] > np.quantile(x[:, 0], 0.1)] if filtered else table
    model = MeanShift(2.0).fit(table[names], sample_weight=table["w"])
    joined = table.assign(cluster=model.labels_, again=model.predict(table[names])).compute()
    assert len(joined) == (540 if filtered else 600)
    assert ari(joined["truth"], joined["cluster"]) == ari(joined["truth"], joined["again"]) == 1
    assert_array_equal(model.cluster_sizes_, np.bincount(joined["cluster"], joined["w"]))
