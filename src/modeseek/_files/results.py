"""The files and the summary that tell a clustering, for one table or many."""

from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._io import point_clouds, vector_files, write_tables
from .._io.outputs import PICTURES, Outputs, keep_input
from .._io.table import Places, Table, distinct_names, from_columns, unused_name
from .._stages.clustering import Clustering
from .._support.wording import counted, listed, no_formula
from .._types import Array
from . import pictures, profiles
from .outlines import write_outlines
from .profiles import Extents
from .reading import Input, skipped_note

CENTER_SUFFIXES = (*write_tables.SUFFIXES, *vector_files.DRIVERS)


@dataclass(frozen=True)
class Targets:
    """The names of the files to write. Without ``output``, the rows go to standard output."""

    output: str | None = None
    centers: str | None = None
    plot: str | None = None
    save_model: str | None = None
    outlines: str | None = None


class Summary(NamedTuple):
    """What a job has to tell its user."""

    lines: list[str]
    warnings: list[str]


class Drafts(NamedTuple):
    """Where the outputs are written until all of them are complete."""

    output: Path
    centers: Path | None
    plot: Path | None
    model: Path | None
    outlines: Path | None

    @classmethod
    def reserve(cls, outputs: Outputs, targets: Targets, *inputs: str) -> "Drafts":
        for source in inputs:
            keep_input(source, *astuple(targets))
        return cls(
            outputs.draft(targets.output, (*CENTER_SUFFIXES, *point_clouds.SUFFIXES)),
            outputs.optional(targets.centers, CENTER_SUFFIXES),
            outputs.optional(targets.plot, (*PICTURES, ".html")),
            outputs.optional(targets.save_model, suffixes=None),
            outputs.optional(targets.outlines, vector_files.DRIVERS),
        )

    def check(self, given: Input) -> None:
        """Refuse, before the work, an output that cannot be made."""
        write_tables.check_fits(given.table, self.output)
        check_centers(self.centers, given)
        check_centers(self.outlines, given)
        if self.plot:
            pictures.check(self.plot, given)


def write(drafts: Drafts, given: Input, found: Clustering, quiet: bool) -> tuple[list[str], ...]:
    """Write the rows, the centres and the picture.

    Return the summary's notes on the table, and its lines on the largest clusters.
    """
    notes = [*given.notes, *skipped_note(len(given.kept) - len(given.rows))]
    table = with_result(given.table, "cluster", found.labels, given.kept, missing=-1)
    if (name := table.names[-1]) != "cluster":
        notes.append(f"The table has a cluster column already, so the new one is {name}.")
    if (strengths := found.details.get("probabilities_")) is not None:
        table = with_result(table, "probability", strengths.round(4), given.kept, missing=0.0)
    write_tables.write(table, drafts.output)
    notes += _renamed(table, drafts.output)
    if quiet and not (drafts.centers or drafts.plot or drafts.outlines):
        return notes, []
    scale, threads = found.predictor.transform.scale, found.predictor.threads
    extents = Extents.of(given, found.labels, found.centers, scale, threads)
    if "exemplars_" in found.details:
        rows = np.flatnonzero(given.kept)[found.details["exemplars_"]]
        extents = replace(extents, exemplars=rows + 1)
    if drafts.centers:
        write_centers(drafts.centers, given, found, extents)
    if drafts.plot:
        pictures.draw(drafts.plot, given, found, extents, drafts.outlines is not None)
    if drafts.outlines and given.table.places:
        xy, table = given.rows[:, pictures.coordinates(given)], _center_table(given, found, extents)
        write_outlines(drafts.outlines, table, xy, found.labels, given.table.places)
    described = extents.largest()
    traits = profiles.traits(given, found.labels, described)
    lines = []
    for cluster, own in zip(described, traits, strict=True):
        lines.append(profiles.describe(found, extents, given.metric, cluster))
        lines += [f"  {'; '.join(own)}"] if own else []
    return notes, lines


def _renamed(table: Table, path: Path) -> list[str]:
    if path.suffix not in (".parquet", *vector_files.DRIVERS):
        return []
    names = distinct_names(table.names, ignore_case=path.suffix == ".gpkg")
    return [
        f"A {path.suffix} file cannot repeat a name, so a column {old!r} is written as {new!r}."
        for old, new in zip(table.names, names, strict=True)
        if old != new
    ]


def with_result(table: Table, name: str, values: Array, kept: Array, missing: float) -> Table:
    """Add a column with values for the rows that were kept."""
    column = np.full(len(kept), missing)
    column[kept] = values
    return table.with_column(name, column)


def _center_places(given: Input) -> Places | None:
    """Centres have places if the coordinates were among the clustered columns."""
    places = given.table.places
    if places is None or not set(places.columns[:2]) <= set(given.chosen):
        return None
    columns = [1 + given.chosen.index(j) for j in places.columns if j in given.chosen]
    return Places(columns, places.crs, places.geographic)


def check_centers(path: Path | None, given: Input) -> None:
    if path and path.suffix in vector_files.DRIVERS:
        vector_files.check_fits(Table(given.names, [], places=_center_places(given)), path)


def write_centers(path: Path, given: Input, found: Clustering, extents: Extents) -> None:
    table = _center_table(given, found, extents)
    write_tables.write(replace(table, places=_center_places(given)), path)


def _center_table(given: Input, found: Clustering, extents: Extents) -> Table:
    more = {"size": found.sizes}
    if "cluster_stability_" in found.details:
        more["stability"] = found.details["cluster_stability_"].round(4)
    else:
        more["log_density"] = found.details["cluster_log_density_"]
    is_vector = len(given.names) > len(given.chosen)  # Its entries' names are not the user's own.
    names = [
        unused_name(given.names, "cluster"),
        *map(no_formula if is_vector else str, given.names),
    ]
    table = from_columns(names, [np.arange(len(found.sizes)), *found.centers.T])
    for name, values in (more | extents.columns(given.metric)).items():
        table = table.with_column(name, values)
    return table


def summary(
    notes: list[str], found: Clustering, rows: int, noise: int, clusters: list[str]
) -> Summary:
    details = found.details
    if "bandwidth_" in details:
        method = (
            f"bandwidth {in_full(details['bandwidth_'])} and the {details['algorithm_']} engine"
        )
    else:
        method = "adaptive bandwidths"
    lines = [
        *notes,
        f"{counted(len(found.sizes), 'cluster')} in {counted(rows, 'row')}, with {method}.",
        f"Sizes: {listed([f'{size:.10g}' for size in found.sizes[:13]]) or 'none'}",
        *([f"{counted(noise, 'row')} in no cluster: cluster -1."] if noise else []),
        *clusters,
    ]
    return Summary(lines, [doubt.message for doubt in found.doubts])


def in_full(bandwidth: float | Array) -> str:
    """With all its digits, so that passing it back gives the same clusters."""
    return ",".join(repr(float(value)).removesuffix(".0") for value in np.ravel(bandwidth))
