"""200,000,000 rows on two Dask workers of 1 GB each. It needs 3.2 GB of temporary disk."""

import os
import tempfile
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from common import Data, blobs, duration, main, race, show, warm
from distributed import Client, LocalCluster
from sklearn.metrics import adjusted_rand_score

import modeseek
from modeseek.distributed import MeanShift

ROWS = 4_000_000  # in a partition


def large(data: Data) -> None:
    pool, rng = blobs(5 * ROWS, 2), np.random.default_rng(0)
    # Before the cluster starts, since beside it this takes over twice as long.
    seconds, local = warm(lambda: modeseek.MeanShift(0.1, n_jobs=1).fit(pool), 10)
    rate = len(pool) / seconds
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):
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


if __name__ == "__main__":
    main(large)
