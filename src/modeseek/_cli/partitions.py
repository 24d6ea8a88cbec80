"""``modeseek cluster`` on a folder or a pattern, with one partition for each file."""

import functools
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .._dask.fit import fit_partitions
from .._dask.partitions import Part
from .._io import columns, numbers, write_tables
from .._io.outputs import Outputs, keep_input
from .._io.table import Table
from .._stages.settings import Settings
from .._support.extras import require
from .._types import Array
from . import models, profiles, reading, report
from .console import Console, counted, listed
from .folders import File, find_files
from .profiles import Extents


def run(options: dict[str, Any], console: Console) -> None:
    dask = require("dask", "dask", "A folder of tables")
    settings = Settings.checked(**options)
    files, others = find_files(options["table"])
    for flag in "plot", "blurring", "adaptive", "min_density":
        if flag in options:
            raise ValueError(f"--{flag.replace('_', '-')} takes a single table, not several files")
    if "output" not in options:
        raise ValueError("several files need -o FOLDER, where Parquet files are written")
    for file in files:
        keep_input(file.path, options.get("centers"), options.get("save_model"))
    with Outputs() as outputs, _scheduler(options.get("scheduler"), settings.threads):
        folder = outputs.folder(options["output"])
        centers = outputs.optional(options.get("centers"), report.CENTER_SUFFIXES)
        model = outputs.optional(options.get("save_model"), suffixes=None)
        # The first file settles the columns for all.
        first = next(filter(None, (_read(file, options) for file in files)), None)
        if first is None:
            raise ValueError(f"the files in {options['table']} have no rows")
        report.check_centers(centers, first)
        options = {**options, "columns": first.names, "metric": first.metric}
        settings = replace(settings, metric=first.metric)
        parts = [dask.delayed(functools.partial(_part, file, options))() for file in files]
        with console.progress("Clustering") as progress:
            bandwidth = options.get("bandwidth", "auto")
            found = fit_partitions(parts, bandwidth, settings, progress)
        shared = dask.delayed(found.centers), dask.delayed(found.predictor.transform.scale)
        writes = []
        for i, (file, labels) in enumerate(zip(files, found.labels, strict=True)):
            target = folder / f"part-{i:05d}-{Path(file.path).stem}.parquet"
            write = functools.partial(_write, file, target, options)
            writes.append(dask.delayed(write)(labels, *shared))
        counts, parts_extents = zip(*filter(None, dask.compute(*writes)), strict=True)
        rows, noise, skipped = np.sum(counts, axis=0).tolist()
        extents = functools.reduce(Extents.followed_by, parts_extents)
        if centers:
            report.write_centers(centers, first, found, extents)
        if model:  # Without the labels, which are as long as the data.
            unlabelled = replace(found, labels=None)
            models.save(model, "distributed.MeanShift", unlabelled, first.names, options)
    notes = [f"{counted(len(files), 'file')}.", *first.notes, *reading.skipped_note(skipped)]
    clusters = [profiles.describe(found, extents, first.metric, c) for c in extents.largest()]
    report.summarise(console, notes, found, rows, noise, clusters)
    if others:
        console.warn(f"not read, as their names are not those of tables: {listed(others)}")


def _scheduler(address: str | None, threads: int) -> Any:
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


def _read(file: File, options: dict[str, Any]) -> reading.Input | None:
    table = reading.read_table(file.path, options, may_be_empty=True)
    if not len(table):
        return None
    if "columns" in options:  # A folder's name is clustered only if the user asks.
        table = _with_keys(table, file)
    try:
        given = reading.read(table, options, may_be_empty=True)
    except ValueError as error:
        raise ValueError(f"{file.path}: {error}") from None
    return given._replace(table=_with_keys(given.table, file))


def _part(file: File, options: dict[str, Any]) -> Part:
    if given := _read(file, options):
        return Part(file.path, given.rows, given.weights)
    return Part(file.path, np.empty((0, len(options["columns"]))), None)


def _write(
    file: File, target: Path, options: dict[str, Any], labels: Array, centers: Array, scale: Array
) -> tuple[list[int], Extents] | None:
    """Return the counts of rows that were clustered, are noise and were skipped; and extents."""
    if not (given := _read(file, options)):
        return None
    table = report.with_result(given.table, "cluster", labels, given.kept, missing=-1)
    # All parts must have one schema, and only these are known to be numbers in every file.
    typed = list(table.columns)
    for j, values in zip(table.measured, columns.values(table, table.measured), strict=True):
        if numbers.is_text(typed[j]):
            typed[j] = pa.array(values, mask=np.isnan(values))
    write_tables.write(replace(table, columns=typed, separator=None), target)
    counts = [len(labels), int(np.count_nonzero(labels < 0)), len(given.kept) - len(labels)]
    return counts, Extents.of(given, labels, centers, scale)
