"""Ten million rows, awkward data, the choice of engine, prediction, start-up and Ctrl-C."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, Data, blobs, duration, main, peak_memory, race, ratio, show, timed, warm
from headline import exact_labels
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from modeseek import BandwidthWarning, MeanShift


def fit(x: np.ndarray, h: float, n_jobs: int = 1, **options) -> MeanShift:
    return MeanShift(h, n_jobs=n_jobs, **options).fit(x)


def large(data: Data) -> None:
    million, rng = blobs(10**6, 2), np.random.default_rng(0)
    tight = rng.uniform(0, 10_000, (5000, 3)).repeat(200, axis=0) + rng.normal(0, 0.03, (10**6, 3))
    tight, ten_million = rng.permutation(tight), blobs(10**7, 2)
    cases = {
        "1,000,000 × 2": (million, 1),
        "with a row at 1e12": (np.r_[million, [[1e12, 1e12]]], 1),
        "5,000 clusters across 100,000 bandwidths": (tight[:, :2].copy(), 1),
        "the same in 3 columns": (tight, 1),
        "10,000,000 × 2": (ten_million, 1),
        "with two threads": (ten_million, 2),
    }
    fits = [partial(fit, x, 0.1, threads) for x, threads in cases.values()]
    # Apart, since a virtual machine takes back memory that lies idle, and is slow to return it.
    results = race(*fits[:-2], seconds=12) + race(*fits[-2:], seconds=20)
    show(
        ["Data", "Clusters", "Time", "Against the first", "Extra memory over the input's"],
        (
            [
                name,
                len(model.cluster_sizes_),
                duration(seconds),
                ratio(seconds / results[0][0]),
                ratio(peak_memory(again) / x.nbytes),
            ]
            for (name, (x, _)), again, (seconds, model) in zip(
                cases.items(), fits, results, strict=True
            )
        ),
    )


def parts(data: Data) -> None:
    """Each case against a simpler one, with its agreement with exact steps from sampled rows."""

    def separated(count: int, columns: int) -> np.ndarray:
        side = 30 * count ** (1 / 3) if columns == 3 else 40
        return make_blobs(
            200 * count, columns, centers=count, center_box=(0, side), random_state=0
        )[0]

    def row(name: str, simple: np.ndarray, hard: np.ndarray, h: float, **options) -> list:
        fit(hard, h, **options)
        (base, _), (seconds, model) = race(
            *(partial(fit, x, h, **options) for x in (simple, hard)), seconds=3
        )
        if options:  # On a sphere, in metres.
            latitude, longitude = np.radians(hard.T)
            ring = np.cos(latitude)
            hard = (
                6_371_009
                * np.c_[ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)]
            )
        sample, truth = exact_labels(hard, h)
        score = adjusted_rand_score(truth, model.labels_[sample])
        return [name, duration(base), duration(seconds), ratio(seconds / base), f"{score:.4f}"]

    fixes = pd.read_parquet(data.folder / "places/geolife.parquet").to_numpy(copy=True)
    beijing = fixes[(np.abs(fixes - (40, 116.4)) < 1).all(axis=1)]
    moves = np.array([[0, 0], [8, -114], [0, -190], [-73, 35]])
    continents = fixes + moves[np.arange(len(fixes)) * 4 // len(fixes)]
    rows = [
        row("All of geolife, against Beijing", beijing, fixes, 50, metric="haversine"),
        row("On four continents", beijing, continents, 50, metric="haversine"),
        *(
            row(
                f"1,000 clusters in {d} columns, against 100",
                separated(100, d),
                separated(1000, d),
                h,
            )
            for d, h in [(3, 1), (16, 2), (64, 4)]
        ),
    ]
    show(["Data", "The simpler", "Time", "Ratio", "ARI"], rows)


def predict(data: Data) -> None:
    def row(rows: int, columns: int, h: float) -> list:
        old, new = np.split(blobs(2 * rows, columns), 2)
        fitting, model = warm(partial(fit, old, h))
        fit(old, h).predict(new)  # To compile.
        first = timed(partial(model.predict, new), 0)[0]
        return [f"{rows:,} × {columns}", duration(fitting), duration(first)]

    cases = (10**6, 2, 0.1), (10**6, 3, 0.13), (10**5, 8, 0.3)
    show(["Data", "fit", "First predict, on as many new rows"], (row(*case) for case in cases))


def auto(data: Data) -> None:
    results = []
    warnings.simplefilter("ignore", BandwidthWarning)  # Some of these are far too narrow.
    for rows, columns, h in itertools.product(
        (300, 3000, 30_000), (1, 2, 3, 8, 32), (0.02, 0.1, 0.5)
    ):
        x, h = blobs(rows, columns, seed=1), h * max(1, columns / 3) ** 0.7
        # The exact engine takes minutes on the largest of these, and is nowhere near the best.
        names = ["auto", "dualtree"] + ["exact"] * (rows < 30_000 or columns > 3)
        names += ["lattice"] * (columns <= 3)
        runs = race(*(partial(fit, x, h, algorithm=name) for name in names), seconds=0.9)
        times = [seconds for seconds, _ in runs]
        best = 1 + np.argmin(times[1:])
        case = f"{rows:,} × {columns}, h = {h:.2g}"
        results.append((times[0] / times[best], case, runs[0][1].algorithm_, names[best]))
    print(f"The worst five of {len(results)} cases.\n")
    worst = sorted(results, reverse=True)[:5]
    show(["Data", "Chosen", "Best", "Cost"], ([*rest, ratio(cost)] for cost, *rest in worst))


def start_up(data: Data) -> None:
    def process(*command: str, cache: str = "") -> bytes:
        environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stderr

    program = str(Path(sys.executable).with_name("modeseek"))
    cluster = partial(process, program, "cluster", str(ROOT / "examples/points.csv"))

    def first_run() -> None:
        with tempfile.TemporaryDirectory() as empty:
            assert b"compiling" in cluster(cache=empty)

    with tempfile.TemporaryDirectory() as cache:
        results = race(
            partial(cluster, cache=cache),
            first_run,
            partial(process, sys.executable, "-c", "import sklearn.cluster"),
            partial(process, program, "--help"),
            seconds=30,
        )
    later, first, peer, usage = (seconds for seconds, _ in results)
    rows = {
        "import sklearn.cluster": peer,
        "--help": usage,
        "cluster examples/points.csv": later,
        "its first run": first,
    }
    show(["Process", "Time", "Ratio"], ([k, duration(v), ratio(v / peer)] for k, v in rows.items()))


def interrupt(data: Data) -> None:
    def row(rows: int, columns: int, algorithm: str) -> list:
        x, delays = blobs(rows, columns), []
        fit(x[:20_000], 0.3, algorithm=algorithm)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for after in 0.1, 0.5, 1.0, 2.0:
            start = time.perf_counter()
            signal.setitimer(signal.ITIMER_REAL, after)
            try:
                while True:
                    fit(x, 0.02 * columns, 2, algorithm=algorithm)
            except KeyboardInterrupt:
                delays.append(time.perf_counter() - start - after)
        return [f"{rows:,} × {columns}", algorithm, duration(max(delays))]

    cases = (10**7, 2, "auto"), (10**7, 2, "dualtree"), (10**6, 32, "auto"), (10**6, 32, "exact")
    show(["Data", "Engine", "Longest wait after Ctrl-C"], (row(*case) for case in cases))


if __name__ == "__main__":
    main(large, parts, predict, auto, start_up, interrupt)
