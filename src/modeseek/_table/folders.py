"""The job on a folder or a pattern of files: on Dask, with one partition for each file."""

import functools
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from .._core.findings import Finding, Severity
from .._support.extras import require
from .._support.outputs import Outputs, keep_input
from .._support.progress import progress_bar
from .._support.wording import counted, listed
from .._types import Array
from . import job
from .earlier_roles import roles_like
from .extents import Centers, Extents
from .formats import numbers, write as table_files
from .formats.cell_types import as_text
from .formats.folders import File, find_files
from .formats.read import read_table
from .formats.table import Column, Dialect, Kind, Table
from .kinds import TypedTable, type_columns
from .methods import Adaptive, OneBandwidth
from .model import Account
from .names import numbered
from .prepare import Preparation
from .result import on_largest
from .roles import Selection
from .rows import Input, Omissions
from .write import Drafts, Targets, write_centers

if TYPE_CHECKING:
    from .._dask.partitions import Part

_SAMPLED_FILES, _SAMPLED_ROWS = 8, 20_000  # at most from each, and at least from all


class _Reader(NamedTuple):
    """Reads each file by the roles and the preparation that a sample of them has settled."""

    dialect: Dialect
    selection: Selection
    preparation: Preparation
    missing: str

    def __call__(self, file: File) -> Input | None:
        if not len(table := read_table(file.path, self.dialect, may_be_empty=True)):
            return None
        try:
            typed = type_columns(_with_keys(table, file))
            roles = roles_like(self.preparation, typed, self.selection)
            return self.preparation.apply(typed, roles, self.missing)
        except ValueError as error:
            raise ValueError(f"{file.path}: {error}") from None


def is_several_files(source: str) -> bool:
    path = Path(source)
    return path.is_dir() or (not path.exists() and bool(set("*?[") & set(source)))


def run(
    source: str,
    dialect: Dialect,
    selection: Selection,
    method: Adaptive | OneBandwidth,
    targets: Targets,
    *,
    scheduler: str | None = None,
    verbose: bool = False,
) -> list[Finding]:
    dask = require("dask", "dask", "A folder of tables")
    files, others = find_files(source)
    options = vars(targets) | vars(method.settings)
    for name in "plot", "outlines", "report", "blurring", "min_density":
        if options.get(name):
            raise ValueError(f"`{name}` takes a single table, not several files")
    if targets.output in (None, "-"):
        raise ValueError("several files need a folder as `output`, where Parquet files are written")
    for file in files:
        keep_input(file.path, targets.centers, targets.save_model)
    with Outputs() as outputs, _scheduler(scheduler, method.settings.threads):
        folder = outputs.folder(str(targets.output))
        drafts = Drafts.reserve(outputs, replace(targets, output=None), None)
        typed = _sample(files, dialect, with_keys=selection.columns is not None)
        roles, preparation = method.plan(typed, selection)
        if roles.embeds:
            raise ValueError("texts are clustered from a single table, not from several files")
        sample = preparation.apply(typed, roles, "fill")  # Each file names its own faulty rows.
        drafts.check(sample)
        missing, weights = dialect.missing or method.missing, selection.weights
        read = _Reader(dialect, Selection(weights=weights), preparation, missing)
        n_columns = sample.rows.shape[1]
        parts = [dask.delayed(functools.partial(_part, file, read, n_columns))() for file in files]
        with progress_bar("Clustering", verbose) as progress:
            fitted = method.fit(sample, progress, parts)
        # Without the labels, which are as long as the data.
        model = replace(fitted, found=replace(fitted.found, labels=None))
        shared, writes = dask.delayed(Centers.of(model), traverse=False), []
        for i, (file, labels) in enumerate(zip(files, fitted.found.labels, strict=True)):
            target = folder / f"part-{i:05d}-{Path(file.path).stem}.parquet"
            writes.append(
                dask.delayed(functools.partial(_write, file, target, read))(labels, shared)
            )
        counts, all_extents, of_files = zip(*filter(None, dask.compute(*writes)), strict=True)
        n_noise, *omitted = np.sum(counts, axis=0).tolist()
        extents = functools.reduce(Extents.followed_by, all_extents)

        on_input = [Finding(f"{counted(len(files), 'file')}.")]
        on_input += job.findings_on_input(replace(sample, omissions=Omissions(*omitted)))
        on_input += [finding for own in of_files for finding in own]
        if others:
            message = f"not read, as their names are not those of tables: {listed(others)}"
            on_input.append(Finding(message, Severity.INPUT))
        findings = job.all_findings(method, model, extents.n_rows, on_input, n_noise)
        if drafts.centers:
            write_centers(drafts.centers, sample, model, extents)
        if drafts.model:
            clusters = np.arange(len(extents.weights))
            sizes = pa.table({"cluster": clusters, "size": model.found.sizes})
            notes = [[finding.text() for finding in own] for own in (findings, on_input)]
            account = Account(clusters[:0], list(map(numbered, clusters.tolist())), sizes, *notes)
            model.save(drafts.model, lambda: account)
    return findings + on_largest(model, extents, [])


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


def _sample(files: list[File], dialect: Dialect, with_keys: bool) -> TypedTable:
    """Rows from the first file to the last, as one table. A folder's name is clustered only if the
    user names its key."""
    spread = np.linspace(0, len(files) - 1, _SAMPLED_FILES, dtype=int).tolist()
    first, parts = None, list[list[Column]]()
    for i in dict.fromkeys([*spread, *range(len(files))]):
        is_enough = i not in spread and sum(len(part[0]) for part in parts) >= _SAMPLED_ROWS
        if first and (is_enough or first.table.places):  # The first file sets the CRS.
            break
        if len(table := read_table(files[i].path, dialect, may_be_empty=True)):
            typed = type_columns(_with_keys(table, files[i]) if with_keys else table)
            first = first or typed
            parts.append([_some_cells(typed, name) for name in first.table.names])
    if first is None:
        raise ValueError("the files have no rows")
    joined = [
        pa.chunked_array(own if len({c.type for c in own}) == 1 else map(_large_text, own))
        for own in zip(*parts, strict=True)
    ]
    typed = type_columns(replace(first.table, columns=joined, mixed={}, warnings=[]))
    for j, column in enumerate(first.columns):  # Each file numbers its own rows.
        if column.kind == Kind.ROW_NUMBER:
            typed.columns[j] = typed.columns[j]._replace(kind=column.kind)
    return typed


def _some_cells(typed: TypedTable, name: str) -> Column:
    """As numbers, where they are, since files may write those differently."""
    rows = np.arange(0, len(typed.table), 1 + len(typed.table) // _SAMPLED_ROWS)
    if name not in typed.table.names:
        return pa.nulls(len(rows))
    j = typed.table.names.index(name)
    if (read := typed.columns[j].numbers) and not read.problem:
        return pa.array(read.values[rows], from_pandas=True)
    cells = typed.table.columns[j].take(rows)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _large_text(cells: Column) -> Column:
    return as_text(cells).cast(pa.large_string())


def _part(file: File, read: _Reader, n_columns: int) -> "Part":
    from .._dask.partitions import Part

    if given := read(file):
        return Part(file.path, given.rows.astype(float, copy=False), given.weights)
    return Part(file.path, np.empty((0, n_columns)), None)


def _write(
    file: File, target: Path, read: _Reader, labels: Array, centers: Centers
) -> tuple[list[int], Extents, list[Finding]] | None:
    """Return the counts of noise and of omissions, the extents, and the file's warnings."""
    if not (given := read(file)):
        return None
    table = given.table.with_column("cluster", given.for_all_rows(labels, -1))
    # All parts must have one schema, and only these are known to be numbers in every file.
    cells = list(table.columns)
    for j, values in table.measured.items():
        if numbers.is_text(cells[j]):
            cells[j] = pa.array(values, mask=np.isnan(values))
    table_files.write(replace(table, columns=cells, separator=None), target)
    warnings = [Finding(f"{file.path}: {text}", Severity.INPUT) for text in table.warnings]
    counts = [int(np.count_nonzero(labels < 0)), *given.omissions]
    return counts, Extents.of(given, labels, centers), warnings
