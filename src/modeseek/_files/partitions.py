"""Clustering a folder or a pattern of files on Dask, with one partition for each file."""

import functools
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from .._io import columns, numbers, tables, write_tables
from .._io.folders import File, find_files
from .._io.outputs import Outputs, keep_input
from .._io.table import Dialect, Table
from .._storage.fitted import save_clustering
from .._support.extras import require
from .._support.progress import progress_bar
from .._support.wording import counted, listed
from .._types import Array
from . import profiles, reading, results
from .methods import Method, OneBandwidth
from .profiles import Extents
from .reading import Selection
from .results import Summary, Targets

if TYPE_CHECKING:
    from .._dask.partitions import Part


class _Reader(NamedTuple):
    dialect: Dialect
    selection: Selection


def is_several_files(source: str) -> bool:
    path = Path(source)
    return path.is_dir() or (not path.exists() and bool(set("*?[") & set(source)))


def cluster_files(
    source: str,
    dialect: Dialect,
    selection: Selection,
    method: Method,
    targets: Targets,
    *,
    scheduler: str | None = None,
    verbose: bool = False,
) -> Summary:
    dask = require("dask", "dask", "A folder of tables")
    files, others = find_files(source)
    settings, single = (
        method.settings,
        {"plot": bool(targets.plot), "outlines": bool(targets.outlines)},
    )
    if isinstance(method, OneBandwidth):
        single |= {
            "blurring": method.settings.blurring,
            "min_density": method.settings.min_density > 0,
        }
    if refused := [name for name, value in single.items() if value]:
        raise ValueError(f"`{refused[0]}` takes a single table, not several files")
    if targets.output is None:
        raise ValueError("several files need a folder as `output`, where Parquet files are written")
    for file in files:
        keep_input(file.path, targets.centers, targets.save_model)
    tables.limit_threads(settings.n_jobs)
    with Outputs() as outputs, _scheduler(scheduler, settings.threads):
        folder = outputs.folder(targets.output)
        centers = outputs.optional(targets.centers, results.CENTER_SUFFIXES)
        model = outputs.optional(targets.save_model, suffixes=None)
        # The first file settles the columns for all.
        reader = _Reader(dialect, selection)
        first = next(filter(None, (_read(file, reader) for file in files)), None)
        if first is None:
            raise ValueError(f"the files in {source} have no rows")
        results.check_centers(centers, first)
        reader = _Reader(dialect, replace(selection, columns=first.names, metric=first.metric))
        method = method.with_metric(first.metric)
        parts = [dask.delayed(functools.partial(_part, file, reader))() for file in files]
        with progress_bar("Clustering", verbose) as progress:
            found = method.fit_partitions(parts, progress)
        shared = dask.delayed(found.centers), dask.delayed(found.predictor.transform.scale)
        writes = []
        for i, (file, labels) in enumerate(zip(files, found.labels, strict=True)):
            target = folder / f"part-{i:05d}-{Path(file.path).stem}.parquet"
            write = functools.partial(_write, file, target, reader)
            writes.append(dask.delayed(write)(labels, *shared))
        counts, parts_extents, of_files = zip(*filter(None, dask.compute(*writes)), strict=True)
        rows, noise, skipped = np.sum(counts, axis=0).tolist()
        extents = functools.reduce(Extents.followed_by, parts_extents)
        if centers:
            results.write_centers(centers, first, found, extents)
        if model:  # Without the labels, which are as long as the data.
            estimator, unlabelled = f"distributed.{method.estimator}", replace(found, labels=None)
            save_clustering(model, estimator, method.parameters(), unlabelled, first.names)
    notes = [f"{counted(len(files), 'file')}.", *first.notes, *reading.skipped_note(skipped)]
    notes += method.notes(found)
    clusters = [profiles.describe(found, extents, first.metric, c) for c in extents.largest()]
    summary = results.summary(notes, found, rows, noise, clusters)
    summary.warnings.extend(warning for own in of_files for warning in own)
    if others:
        summary.warnings.append(
            f"not read, as their names are not those of tables: {listed(others)}"
        )
    return summary


def _scheduler(address: str | None, threads: int) -> AbstractContextManager:
    import dask

    if address is None:  # The loops release the interpreter's lock, so threads are enough.
        return dask.config.set(scheduler="threads", num_workers=threads)
    from distributed import Client

    with ExitStack() as stack:
        client = stack.enter_context(Client(address, timeout=10))
        if not client.scheduler_info()["workers"]:
            raise ValueError(f"the scheduler at {address} has no workers")
        return stack.pop_all()


def _with_keys(table: Table, file: File) -> Table:
    for key, value in file.keys.items():
        if key not in table.names:
            table = table.with_column(key, pa.repeat(value, len(table)))
    return table


def _read(file: File, reader: _Reader) -> reading.Input | None:
    table = tables.read_table(file.path, reader.dialect, may_be_empty=True)
    if not len(table):
        return None
    if reader.selection.columns:  # A folder's name is clustered only if the user asks.
        table = _with_keys(table, file)
    try:
        given = reading.read(table, reader.selection, may_be_empty=True)
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from None
    return given._replace(table=_with_keys(given.table, file))


def _part(file: File, reader: _Reader) -> "Part":
    from .._dask.partitions import Part

    if given := _read(file, reader):
        return Part(file.path, given.rows, given.weights)
    return Part(file.path, np.empty((0, len(reader.selection.columns or ()))), None)


def _write(
    file: File, target: Path, reader: _Reader, labels: Array, centers: Array, scale: Array
) -> tuple[list[int], Extents, list[str]] | None:
    """Return the counts of rows that were clustered, are noise and were skipped; extents; and the
    file's warnings."""
    if not (given := _read(file, reader)):
        return None
    table = results.with_result(given.table, "cluster", labels, given.kept, missing=-1)
    # All parts must have one schema, and only these are known to be numbers in every file.
    typed = list(table.columns)
    for j, values in zip(table.measured, columns.values(table, table.measured), strict=True):
        if numbers.is_text(typed[j]):
            typed[j] = pa.array(values, mask=np.isnan(values))
    write_tables.write(replace(table, columns=typed, separator=None), target)
    counts = [len(labels), int(np.count_nonzero(labels < 0)), len(given.kept) - len(labels)]
    warnings = [f"{file.path}: {warning}" for warning in given.table.warnings]
    return counts, Extents.of(given, labels, centers, scale), warnings
