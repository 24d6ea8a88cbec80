"""A small job of every kind, so that all loops are compiled into the cache."""

import itertools
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ._adaptive.params import AdaptiveParams
from ._adaptive.spaces.compaction import FEWEST_COLUMNS, FEWEST_POINTS
from ._fixed.bandwidth.sweep import sweep
from ._fixed.settings import Settings
from ._image.formats import images
from ._image.segment_file import segment_file
from ._loops.cache import cache_folder
from ._metrics import COSINE, EUCLIDEAN, HAVERSINE, Metric
from ._support.progress import progress_bar
from ._support.tallies import translate
from ._table import job
from ._table.formats.table import Dialect
from ._table.methods import Adaptive, Method, OneBandwidth, Predict
from ._table.model import Model
from ._table.roles import Selection
from ._table.write import Targets
from ._types import Array, State

Job = Callable[[], object]
# Loops are compiled for one, two, three and more columns, and trees differ from five on.
_COLUMNS = (1, 2, 3, 4, 6)
_VARIANTS: list[State] = [{"blurring": True}, {"min_density": 2.0}, {"accuracy": 1e-6}]
_VARIANTS += [{"kernel": "epanechnikov", "algorithm": name} for name in ("auto", "dualtree")]
_VARIANTS += [{"algorithm": a} for a in ("exact", "dualtree", "summary", "fourier", "ifgt", "lsh")]


def compile_all(verbose: bool = False) -> str:
    """Return the cache's folder."""
    if (folder := cache_folder()) is None:
        raise ValueError("no folder for the cache can be written; name one in NUMBA_CACHE_DIR")
    with tempfile.TemporaryDirectory() as scratch, progress_bar("Compiling", verbose) as progress:
        jobs = [*_table_jobs(Path(scratch)), *_image_jobs(Path(scratch)), *_library_jobs()]
        for done, each in enumerate(jobs, 1):
            with warnings.catch_warnings(action="ignore"):
                each()
            progress(done / len(jobs))
    return str(folder)


def _blobs(rows: int, columns: int, count: int = 3, spread: float = 1.0) -> Array:
    rng = np.random.default_rng(0)
    centres = rng.uniform(0, 12 * count, (count, columns))
    return centres[rng.integers(count, size=rows)] + rng.normal(0, spread, (rows, columns))


def _table_jobs(folder: Path) -> Iterator[Job]:
    targets, model = Targets(str(folder / "out.csv")), str(folder / "model")
    adaptive, plain = Adaptive(AdaptiveParams()), OneBandwidth(Settings(), 1.0)
    dual_tree = Settings.checked(algorithm="dualtree")

    def run(rows: Array, method: Method, selection: Selection, written: Targets) -> None:
        job.run(rows, Dialect(), selection, method, written).summary()

    def predict(rows: Array) -> Job:
        return lambda: run(rows, Predict(Model.load(model, None)), Selection(), targets)

    def fit(
        rows: Array, method: Method, metric: Metric | None = None, plot: str | None = None
    ) -> Iterator[Job]:
        written = replace(targets, save_model=model, plot=plot)
        yield partial(run, rows, method, Selection(metric=metric), written)
        yield predict(rows[:6000] + 0.01)

    for columns in _COLUMNS:
        small, large, hump = _blobs(300, columns), _blobs(12_000, columns), _blobs(300, columns, 1)
        for rows, metric in itertools.product((small, large[:1200]), (None, COSINE)[:columns]):
            yield partial(sweep, rows, None, Settings(metric=metric or EUCLIDEAN))
        yield from fit(small, plain)
        yield from fit(small, Adaptive(AdaptiveParams(noise=True)))
        yield from fit(np.vstack([small, small[:100]]), adaptive)
        yield from fit(np.vstack([hump, hump[:1] + 1e-4 * hump[:40]]), adaptive)  # near copies
        yield from fit(np.vstack([large, large[:6000], large[:1] + 99]), plain)
        yield predict(large[:1] - 99)
        yield from fit(_blobs(6000, columns, 300, 0.2), plain)
        for options in _VARIANTS:
            yield from fit(small, OneBandwidth(Settings.checked(**options), 2.0))
    for columns in 2, 6:
        fourier = OneBandwidth(Settings.checked(algorithm="fourier"), 1.0)
        yield from fit(_blobs(300, columns) * 1e5, fourier)
        yield from fit(_blobs(12_000, columns, 60, 0.3), OneBandwidth(dual_tree, 1.0))
    yield from fit(_blobs(12_000, 2), OneBandwidth(dual_tree, 2.0))
    yield from fit(_blobs(8000, 20), adaptive, COSINE)
    yield from fit(np.tile(_blobs(FEWEST_POINTS, 8), FEWEST_COLUMNS // 8), adaptive)
    yield from fit(_blobs(6000, 2, spread=0.01), OneBandwidth(Settings()), HAVERSINE)
    yield from fit(
        _blobs(300, 20, 30), OneBandwidth(Settings(), 5.0), plot=str(folder / "plot.png")
    )
    # A folder's partitions keep their rows' modes in as few bits as they can.
    for dtype in np.int8, np.int16:
        yield partial(translate, np.zeros(1, dtype), np.zeros(1, np.intp))
    for rule in "isj", "cv":
        yield from fit(_blobs(300, 2), OneBandwidth(Settings(), rule))


def _image_jobs(folder: Path) -> Iterator[Job]:
    for bands, dtype in (1, "u1"), (2, "u1"), (3, "u1"), (3, "u2"), (5, "u1"):
        path = folder / f"{bands}{dtype}.tif"
        pixels = np.sort(_blobs(80 * 80, bands), axis=0).clip(0).reshape(80, 80, bands)
        images.write_image(path, (6 * pixels).astype(dtype))
        segment = partial(segment_file, path, folder / "labels.tif", regions=folder / "regions.csv")
        for side in None, 32:
            yield partial(
                segment, filtered=folder / "smooth.tif", spatial_bandwidth=14.0, tile_size=side
            )
        for method, min_size in ("color", 2), ("rfms", None), ("objects", None):
            yield partial(segment, method=method, min_size=min_size)


def _library_jobs() -> Iterator[Job]:
    """For what no command does."""
    from . import compat
    from ._estimators.adaptive import AdaptiveMeanShift
    from ._estimators.density import KernelDensity
    from ._estimators.grid import MeanShiftPP
    from ._estimators.random_features import RandomFeatureMeanShift
    from ._estimators.sketch import DensitySketch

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
    yield AdaptiveMeanShift().fit(rows).embed
