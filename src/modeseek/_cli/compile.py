"""``modeseek compile``: run a small job of every kind, so that their loops are in the cache."""

import itertools
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._io import images
from .._loops.cache import cache_folder
from .._support.tallies import translate
from .._types import Array
from . import cluster, predict, segment, sweep
from .console import Console

Job = Callable[[], Any]
# Loops are compiled for one, two, three and more columns, and trees differ from five on.
_COLUMNS = (1, 2, 3, 4, 6)


def run(options: dict[str, Any], console: Console) -> None:
    if (folder := cache_folder()) is None:
        raise ValueError("no folder for the cache can be written; name one in NUMBA_CACHE_DIR")
    with tempfile.TemporaryDirectory() as scratch, console.progress("Compiling") as progress:
        jobs = [*_table_jobs(Path(scratch)), *_image_jobs(Path(scratch)), *_library_jobs()]
        for done, job in enumerate(jobs, 1):
            with warnings.catch_warnings(action="ignore"):
                job()
            progress(done / len(jobs))
    if not options.get("quiet"):
        print(f"Compiled into {folder}")


class _Silent(Console):
    def warn(self, line: str) -> None:
        pass

    def error(self, line: str) -> None:
        raise ValueError(line)


def _command(module: Any, **options: Any) -> Job:
    return partial(module.run, options, _Silent(quiet=True))


def _blobs(rows: int, columns: int, count: int = 3, spread: float = 1.0) -> Array:
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 12 * count, (count, columns))
    return centres[rng.integers(count, size=rows)] + rng.normal(0, spread, (rows, columns))


def _table_jobs(folder: Path) -> Iterator[Job]:
    output, model, numbers = str(folder / "out.csv"), str(folder / "model"), itertools.count()

    def table(rows: Array) -> str:
        np.save(path := folder / f"{next(numbers)}.npy", rows)
        return str(path)

    def fit_and_predict(rows: Array, **options: Any) -> Iterator[Job]:
        yield _command(cluster, table=table(rows), output=output, save_model=model, **options)
        yield _command(predict, table=table(rows[:6000] + 0.01), output=output, model=model)

    for columns in _COLUMNS:
        small, large = _blobs(300, columns), _blobs(12_000, columns)
        yield _command(sweep, table=table(small), output=output)
        yield from fit_and_predict(small, adaptive=True, noise=True)
        yield from fit_and_predict(np.vstack([small, small[:100]]), adaptive=True)
        yield from fit_and_predict(np.vstack([large, large[:6000], large[:1] + 99]), bandwidth=1.0)
        yield _command(predict, table=table(large[:1] - 99), output=output, model=model)
        yield from fit_and_predict(_blobs(6000, columns, 300, 0.2), bandwidth=1.0)
        variants: list[dict[str, Any]] = [
            {"kernel": "epanechnikov"},
            {"kernel": "epanechnikov", "algorithm": "dualtree"},
            {"blurring": True},
            {"min_density": 2.0},
            {"accuracy": 1e-6},
            *({"algorithm": name} for name in ("exact", "dualtree", "fourier", "ifgt", "lsh")),
        ]
        for options in variants:
            yield from fit_and_predict(small, bandwidth=2.0, **options)
    for columns in 2, 6:
        yield from fit_and_predict(_blobs(300, columns) * 1e5, bandwidth=1.0, algorithm="fourier")
        yield from fit_and_predict(
            _blobs(12_000, columns, 60, 0.3), bandwidth=1.0, algorithm="dualtree"
        )
    yield from fit_and_predict(_blobs(12_000, 2), bandwidth=2.0, algorithm="dualtree")
    for columns in 4, 6:  # One hump, and one with near copies.
        hump = _blobs(300, columns, 1)
        yield from fit_and_predict(np.vstack([hump, hump[:1] + 1e-4 * hump[:40]]), adaptive=True)
    yield from fit_and_predict(_blobs(8000, 20), adaptive=True, metric="cosine")
    yield from fit_and_predict(_blobs(6000, 2, spread=0.01), metric="haversine")
    picture = str(folder / "plot.png")
    yield _command(
        cluster, table=table(_blobs(300, 20, 30)), output=output, bandwidth=5.0, plot=picture
    )
    # A folder's partitions keep their rows' modes in as few bits as they can.
    for dtype in np.int8, np.int16:
        yield partial(translate, np.zeros(1, dtype), np.zeros(1, np.intp))
    for rule in "isj", "cv":
        yield _command(cluster, table=table(_blobs(300, 2)), output=output, bandwidth=rule)


def _image_jobs(folder: Path) -> Iterator[Job]:
    outputs = {"output": str(folder / "labels.tif"), "regions": str(folder / "regions.csv")}
    for bands, dtype in (1, "u1"), (2, "u1"), (3, "u1"), (3, "u2"), (5, "u1"):
        path = folder / f"{bands}{dtype}.tif"
        pixels = np.sort(_blobs(80 * 80, bands), axis=0).clip(0).reshape(80, 80, bands)
        images.write_image(path, (6 * pixels).astype(dtype))
        joint = {"filtered": str(folder / "filtered.tif"), "spatial_bandwidth": 14.0}
        for options in (
            joint,
            joint | {"tile_size": 32},
            {"method": "color", "min_size": 2},
            {"method": "rfms"},
            {"method": "objects"},
        ):
            yield _command(segment, images=[str(path)], **outputs, **options)


def _library_jobs() -> Iterator[Job]:
    """For what no command does."""
    from .. import compat
    from .._estimators.density import KernelDensity
    from .._estimators.grid import MeanShiftPP
    from .._estimators.random_features import RandomFeatureMeanShift
    from .._estimators.sketch import DensitySketch

    for columns in _COLUMNS:
        rows = _blobs(300, columns)
        for model in (
            RandomFeatureMeanShift(2.0, max_iter=2),
            MeanShiftPP(2.0),
            DensitySketch(2.0),
            compat.MeanShift(),
        ):
            yield partial(model.fit, rows)
        yield partial(KernelDensity(2.0).fit(rows).score_samples, rows)
