"""Far more rows than two small Dask workers can hold. It needs 5 GB of temporary disk."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from common import Data, blobs, duration, main, race, show, timed, warm
from distributed import Client, LocalCluster
from mixtures import embeddings
from sklearn.metrics import adjusted_rand_score

import modeseek
from modeseek.distributed import AdaptiveMeanShift, MeanShift

ROWS = 4_000_000  # in a partition
_SECONDS_TO_LIVE = 60  # By then the rows are being labelled.


@contextmanager
def two_workers(memory: str) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=memory,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def large(data: Data) -> None:
    pool, rng = blobs(5 * ROWS, 2), np.random.default_rng(0)
    # Before the cluster starts, since beside it this takes over twice as long.
    seconds, local = warm(lambda: modeseek.MeanShift(0.1, n_jobs=1).fit(pool), 10)
    rate = len(pool) / seconds
    with tempfile.TemporaryDirectory() as folder, two_workers("1GB"):
        blocks = []
        for k in range(50):
            start, path = k % 5 * ROWS, Path(folder) / f"{k}.npy"
            np.save(path, pool[start : start + ROWS] + rng.uniform(-0.002, 0.002, (ROWS, 2)))
            blocks.append(
                da.from_delayed(dask.delayed(np.load)(path, mmap_mode="c"), (ROWS, 2), float)
            )

        os.sync()

        def cluster_and_label(x: da.Array) -> MeanShift:
            model = MeanShift(0.1).fit(x)
            assert model.labels_.max().compute() == len(model.cluster_sizes_) - 1
            return model

        tables = [da.concatenate(blocks[:count]) for count in (5, 50)]
        runs, rows = race(*(partial(cluster_and_label, x) for x in tables), seconds=40), []
        for x, (seconds, model) in zip(tables, runs, strict=True):
            labels = local.predict(x[:200_000].compute()), model.labels_[:200_000].compute()
            share, score = len(x) / seconds / 2 / rate, adjusted_rand_score(*labels)
            rows.append([f"{len(x):,}", duration(seconds), f"{share:.2f}", f"{score:.4f}"])
        print(f"In memory, on one core: {rate / 1e6:.0f} million rows a second.\n")
        show(
            ["Rows", "Fit and label", "Rate per core, over that in memory", "ARI against it"], rows
        )


def many_columns(data: Data) -> None:
    """10,000,000 cells in 20 files."""
    with tempfile.TemporaryDirectory() as folder:
        x, paths = data.cytometry(10**7), [Path(folder) / f"{k}.npy" for k in range(20)]
        for path, rows in zip(paths, np.split(x, len(paths)), strict=True):
            np.save(path, rows)
        local_seconds, local = timed(partial(modeseek.MeanShift(0.5).fit_predict, x), 0)
        blocks = [da.from_delayed(dask.delayed(np.load)(path), rows.shape, float) for path in paths]
        with two_workers("2GB"):
            model = MeanShift(0.5)
            seconds, labels = timed(lambda: model.fit_predict(da.concatenate(blocks)).compute(), 0)
    cells = [
        duration(seconds),
        duration(local_seconds),
        f"{adjusted_rand_score(local, labels):.4f}",
    ]
    header = [
        "Fit and label",
        "In memory, on two threads",
        "ARI against it",
        "Clusters",
        "In memory",
    ]
    show(header, [[*cells, len(model.cluster_sizes_), local.max() + 1]])


def adaptive(data: Data) -> None:
    """10,000,000 embeddings in files sorted by topic, and mnist70k."""

    def row(name: str, x: da.Array, truth: np.ndarray, metric: str) -> tuple[list[str], np.ndarray]:
        model = AdaptiveMeanShift(metric=metric)
        seconds, labels = timed(lambda: model.fit_predict(x).compute(), 0)
        return [name, duration(seconds), f"{adjusted_rand_score(truth, labels):.4f}"], labels

    with tempfile.TemporaryDirectory() as folder, two_workers("2GB") as client:
        blocks, truth = [], []
        for topic, rows in embeddings(10**7, 128):
            for part in np.array_split(rows, 1 + len(rows) // 200_000):
                np.save(path := Path(folder) / f"{len(blocks)}.npy", part)
                blocks.append(da.from_delayed(dask.delayed(np.load)(path), part.shape, part.dtype))
                truth.append(np.full(len(part), topic))
        topics = da.concatenate(blocks), np.concatenate(truth), "cosine"
        first, labels = row("10,000,000 × 128", *topics)
        victim = next(iter(client.run(os.getpid).values()))
        threading.Timer(_SECONDS_TO_LIVE, os.kill, [victim, signal.SIGKILL]).start()
        second, again = row("with a worker killed", *topics)
        assert victim not in client.run(os.getpid).values()
        with np.load(data.folder / "labelled/mnist70k.npz") as digits:
            x, y = digits["X"], digits["y"]
        third, _ = row("mnist70k in 8 partitions", da.from_array(x, (8750, -1)), y, "euclidean")
    show(["Rows", "Fit and label", "ARI"], [first, second, third])
    print(f"\nThe killed worker changed {np.count_nonzero(labels != again)} labels.")


if __name__ == "__main__":
    main(large, many_columns, adaptive)
