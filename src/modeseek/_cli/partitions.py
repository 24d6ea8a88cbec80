"""``modeseek cluster`` on a folder or a pattern, with one partition for each file."""

import glob
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._dask.fit import fit_partitions
from .._dask.partitions import Part
from .._io import write_tables
from .._io.outputs import Outputs, keep_input
from .._io.tables import open_table
from .._stages.settings import Settings
from .._types import Array
from . import models, reading, report
from .console import Console, counted

_SUFFIXES = (".parquet", ".pq", ".csv", ".tsv")


def run(options: dict[str, Any], console: Console) -> None:
    import dask

    settings, files = Settings.checked(**options), _files(options["table"])
    for flag in "plot", "blurring", "adaptive", "min_density":
        if flag in options:
            raise ValueError(f"--{flag.replace('_', '-')} takes a single table, not several files")
    if "output" not in options:
        raise ValueError("several files need -o FOLDER, where Parquet files are written")
    for file in files:
        keep_input(file, options.get("centers"), options.get("save_model"))
    with Outputs() as outputs, _scheduler(options.get("scheduler"), settings.threads):
        folder = outputs.folder(options["output"])
        centers = outputs.optional(options.get("centers"), write_tables.SUFFIXES)
        model = outputs.optional(options.get("save_model"), suffixes=None)
        # The first file settles the columns for all.
        first = next(filter(None, (_read(file, options) for file in files)), None)
        if first is None:
            raise ValueError(f"the files in {options['table']} have no rows")
        options = {**options, "columns": first.names}
        parts = [dask.delayed(_part)(file, options) for file in files]
        with console.progress("Clustering") as progress:
            bandwidth = options.get("bandwidth", "auto")
            found = fit_partitions(parts, bandwidth, settings, progress)
        targets = (
            folder / f"part-{i:05d}-{Path(file).stem}.parquet" for i, file in enumerate(files)
        )
        writes = (
            dask.delayed(_write)(*task, options)
            for task in zip(files, found.labels, targets, strict=True)
        )
        rows, noise, skipped = np.sum(dask.compute(*writes), axis=0).tolist()
        if centers:
            report.write_centers(centers, first.names, found)
        if model:  # Without the labels, which are as long as the data.
            unlabelled = replace(found, labels=None)
            models.save(model, "distributed.MeanShift", unlabelled, first.names, options)
    notes = [f"{counted(len(files), 'file')}.", *first.notes[: None if first.kept.all() else -1]]
    if skipped:
        notes.append(f"Skipped {counted(skipped, 'row')} with a missing value.")
    report.summarise(console, notes, found, rows, noise)


def _files(name: str) -> list[str]:
    """By their absolute names, which workers must be able to open."""
    if Path(name).is_dir():
        found = [
            p
            for p in Path(name).rglob("*")
            if not any(s[0] in "._" for s in p.relative_to(name).parts)
        ]
        found = [path for path in found if path.suffix.lower() in _SUFFIXES]
    else:
        found = (
            [Path(name)]
            if Path(name).exists()
            else list(map(Path, glob.glob(name, recursive=True)))
        )
    if not (files := sorted(str(path.absolute()) for path in found if path.is_file())):
        raise ValueError(f"there is no Parquet or CSV file in {name}")
    return files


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


def _read(file: str, options: dict[str, Any]) -> reading.Input | None:
    with open_table(file, reading.dialect(options), may_be_empty=True) as table:
        try:
            return reading.read(table, options, may_be_empty=True) if table.length() else None
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None


def _part(file: str, options: dict[str, Any]) -> Part:
    found = _read(file, options)
    return (
        Part(file, found.rows, found.weights)
        if found
        else Part(file, np.empty((0, len(options["columns"]))), None)
    )


def _write(file: str, labels: Array, target: Path, options: dict[str, Any]) -> list[int]:
    """Return the rows that were clustered, that are noise, and that were skipped."""
    with open_table(file, reading.dialect(options), may_be_empty=True) as table:
        if not table.length():
            return [0, 0, 0]
        kept = reading.read(table, options, may_be_empty=True).kept
        chosen, weights = reading.chosen_columns(table, options)
        report.add_column(table, "cluster", labels, kept, missing=-1)
        # Only these are known to be numbers in every file, and all parts must have one schema.
        write_tables.write(table, target, numbers=chosen + weights)
    return [len(labels), int(np.count_nonzero(labels < 0)), len(kept) - len(labels)]
