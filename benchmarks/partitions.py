"""200,000,000 rows on two Dask workers of 1 GB each. It needs 3.2 GB of temporary disk."""

import os
import tempfile
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from common import Data, blobs, duration, main, show, timed, warm
from distributed import Client, LocalCluster
from sklearn.metrics import adjusted_rand_score

import modeseek
from modeseek.distributed import MeanShift

ROWS = 4_000_000  # in a partition


def large(data: Data) -> None:
    pool, rng = blobs(5 * ROWS, 2), np.random.default_rng(0)
    seconds, local = warm(lambda: modeseek.MeanShift(0.1, n_jobs=1).fit(pool))
    rate = len(pool) / seconds
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit="1GB", host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster),
    ):  # fmt: skip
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

        def row(count: int) -> list:
            x = da.concatenate(blocks[:count])
            seconds, model = timed(lambda: cluster_and_label(x), 15)
            score = adjusted_rand_score(
                local.predict(x[:200_000].compute()), model.labels_[:200_000].compute()
            )
            return [
                f"{len(x):,}",
                duration(seconds),
                f"{len(x) / seconds / 2 / rate:.2f}",
                f"{score:.4f}",
            ]

        cluster_and_label(da.concatenate(blocks[:4]))
        print(f"In memory, on one core: {rate / 1e6:.0f} million rows a second.\n")
        show(
            ["Rows", "Fit and label", "Rate per core, over that in memory", "ARI against it"],
            map(row, (5, 50)),
        )


if __name__ == "__main__":
    main(large)
