"""The files that tell a clustering. They appear together, or not at all."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._core.findings import Finding
from .._report.tiles import Tiles
from .._support.outputs import PICTURES, Outputs, keep_input
from .._support.wording import no_formula
from .extents import Extents
from .formats import point_clouds, vector_files, write as table_files
from .formats.table import Table, distinct_names, from_columns, unused_name
from .model import EXPLORATION, Model
from .outlines import write_outlines
from .result import Result
from .rows import Input

CENTER_SUFFIXES = (*table_files.SUFFIXES, *vector_files.DRIVERS)
_OF_NUMBERS = (".npy", *point_clouds.SUFFIXES)


@dataclass(frozen=True)
class Targets:
    """The names of the files to write. "-" is standard output."""

    output: str | None = None
    centers: str | None = None
    plot: str | None = None
    save_model: str | None = None
    outlines: str | None = None
    report: str | None = None
    tiles: str | None = None  # no file, but the base map that a page offers

    @property
    def files(self) -> list[str | None]:
        return [name for role, name in vars(self).items() if role != "tiles"]


class Drafts(NamedTuple):
    """Where the outputs are written until all of them are complete."""

    output: Path | None
    centers: Path | None
    plot: Path | None
    model: Path | None
    outlines: Path | None
    report: Path | None
    tiles: Tiles | None

    @classmethod
    def reserve(cls, outputs: Outputs, targets: Targets, source: object) -> "Drafts":
        if isinstance(source, str | os.PathLike):
            keep_input(os.fspath(source), *targets.files)
        return cls(
            outputs.optional(targets.output, (*CENTER_SUFFIXES, *point_clouds.SUFFIXES)),
            outputs.optional(targets.centers, CENTER_SUFFIXES),
            outputs.optional(targets.plot, (*PICTURES, ".html")),
            outputs.optional(targets.save_model, suffixes=None),
            outputs.optional(targets.outlines, vector_files.DRIVERS),
            outputs.optional(targets.report, (".html",)),
            None if targets.tiles is None else Tiles.named(targets.tiles),
        )

    def check(self, given: Input) -> None:
        """Refuse, before the work, an output that cannot be made."""
        if self.output:
            table_files.check_fits(given.table, self.output)
        for path in filter(None, (self.centers, self.outlines)):
            if path.suffix in vector_files.DRIVERS:
                vector_files.check_fits(Table(given.names, [], places=given.places), path)

    def write(self, result: Result, worded: Callable[[Finding], str]) -> Result:
        """Return the result, with any findings on the writing."""
        given, model, notes = result.given, result.model, []
        if self.output:
            notes = _write_rows(self.output, result)
        if self.centers:
            write_centers(self.centers, given, model, result.extents)
        if self.outlines and given.places:
            table = _center_table(given, model, result.extents)
            xy = given.values[:, given.places.columns[:2]]
            write_outlines(self.outlines, table, xy, model.found.labels, given.places)
        pages = [path for path in (self.plot, self.report) if path and path.suffix == ".html"]
        if self.plot and self.plot not in pages:
            from .pictures import draw

            draw(self.plot, result)
        if pages:
            from .report import report

            page = report(result, worded, self.tiles, outlines=self.outlines is not None)
            for path in pages:
                path.write_text(page, "utf-8")
        if self.model:
            model.save(self.model, result.account)
        result.findings.extend(map(Finding, notes))
        return result


def _write_rows(path: Path, result: Result) -> list[str]:
    table, notes = result.given.table.with_column("cluster", result.labels), []
    if (name := table.names[-1]) != "cluster":
        notes.append(f"The table has a cluster column already, so the new one is {name}.")
    if (result.model.edits.names or result.model.has_keywords) and path.suffix not in _OF_NUMBERS:
        table = table.with_column("cluster_name", result.name_column())
    strengths = result.model.found.probabilities
    if strengths is not None and result.model.estimator != EXPLORATION:
        rounded = strengths.round(4).astype(float)
        table = table.with_column("probability", result.given.for_all_rows(rounded, 0.0))
    table_files.write(table, path)
    if path.suffix in (".parquet", *vector_files.DRIVERS):
        names = distinct_names(table.names, ignore_case=path.suffix == ".gpkg")
        notes += [
            f"A {path.suffix} file cannot repeat a name, so a column {old!r} is written as {new!r}."
            for old, new in zip(table.names, names, strict=True)
            if old != new
        ]
    return notes


def write_centers(path: Path, given: Input, model: Model, extents: Extents) -> None:
    table, places = _center_table(given, model, extents), given.places
    if places:  # They follow the column of the clusters' numbers.
        table = replace(table, places=replace(places, columns=[1 + j for j in places.columns]))
    table_files.write(table, path)


def _center_table(given: Input, model: Model, extents: Extents) -> Table:
    found, own_names = model.found, set(given.typed.table.names)
    names = [name if name in own_names else no_formula(name) for name in given.names]
    table = from_columns(
        [unused_name(names, "cluster"), *names], [np.arange(len(found.sizes)), *model.centers.T]
    )
    more = {"size": found.sizes}
    if found.stability is not None:
        more["stability"] = found.stability.round(4)
    elif found.log_density is not None:
        more["log_density"] = found.log_density
    for name, values in (more | extents.columns(given.roles.metric)).items():
        table = table.with_column(name, values)
    return table
