"""How the result of ``modeseek cluster`` is told, for one table or many."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._io import write_tables
from .._io.outputs import PICTURES, Outputs, keep_input
from .._io.tables import Table
from .._stages.clustering import Clustering
from .._types import Array
from .console import Console, as_flag, counted, in_flags, listed, new_figure, save
from .reading import Input


class Drafts(NamedTuple):
    """Where the outputs are written until all of them are complete."""

    output: Path
    centers: Path | None
    plot: Path | None
    model: Path | None

    @classmethod
    def reserve(cls, outputs: Outputs, options: dict[str, Any], *inputs: str) -> "Drafts":
        names = [options.get(flag) for flag in ("output", "centers", "plot", "save_model")]
        for source in inputs:
            keep_input(source, *names)
        return cls(
            outputs.draft(names[0], write_tables.SUFFIXES),
            outputs.optional(names[1], write_tables.SUFFIXES),
            outputs.optional(names[2], PICTURES),
            outputs.optional(names[3], suffixes=None),
        )


def write(drafts: Drafts, table: Table, given: Input, found: Clustering) -> list[str]:
    """Write the rows, the centres and the picture. Return the notes for the summary."""
    notes = list(given.notes)
    if (name := add_column(table, "cluster", found.labels, given.kept, missing=-1)) != "cluster":
        notes.append(f"The table has a cluster column already, so the new one is {name}.")
    if (strengths := found.details.get("probabilities_")) is not None:
        add_column(table, "probability", strengths.round(4), given.kept, missing=0.0)
    write_tables.write(table, drafts.output)
    if drafts.centers:
        write_centers(drafts.centers, given.names, found)
    if drafts.plot:
        _draw(drafts.plot, given.rows, given.names, found)
    return notes


def add_column(table: Table, name: str, values: Array, kept: Array, missing: float) -> str:
    """Add values for the rows that were kept. Return the new column's name."""
    column, name = np.full(len(kept), missing), write_tables.unused_name(table.names, name)
    column[kept] = values
    write_tables.add_column(table, name, column)
    return name


def write_centers(path: Path, names: list[str], found: Clustering) -> None:
    more = {"size": found.sizes}
    if "cluster_stability_" in found.details:
        more["stability"] = found.details["cluster_stability_"].round(4)
    else:
        more["log_density"] = found.details["cluster_log_density_"]
    cluster, *titles = (write_tables.unused_name(names, name) for name in ("cluster", *more))
    values = [np.arange(len(found.sizes)), *found.centers.T, *more.values()]
    write_tables.write_columns(path, [cluster, *names, *titles], values)


def summarise(
    console: Console,
    notes: list[str],
    found: Clustering,
    rows: int,
    noise: int,
) -> None:
    details = found.details
    if "bandwidth_" in details:
        method = (
            f"bandwidth {as_flag(details['bandwidth_'])} and the {details['algorithm_']} engine"
        )
    else:
        method = "adaptive bandwidths"
    console.summary(
        *notes,
        f"{counted(len(found.sizes), 'cluster')} in {counted(rows, 'row')}, with {method}.",
        f"Sizes: {listed([f'{size:.10g}' for size in found.sizes[:13]]) or 'none'}",
        *([f"{counted(noise, 'row')} in no cluster: cluster -1."] if noise else []),
    )
    for doubt in found.doubts:
        console.warn(in_flags(doubt.message))


def _draw(path: Path, rows: Array, names: list[str], found: Clustering) -> None:
    from .. import plot
    from .._stages.sphere import on_sphere

    metric = found.predictor.settings.metric
    figure, centers = new_figure(), found.centers
    ax = figure.add_subplot(title=counted(len(centers), "cluster"))
    if metric == "haversine":  # A map has north at the top.
        rows, centers, names = rows[:, ::-1], centers[:, ::-1], names[::-1]
        ax.set_aspect(1 / max(math.cos(math.radians(np.median(rows[:, 1]))), 0.05), "datalim")
    plot.clusters(
        on_sphere(rows, metric) if metric == "cosine" else rows,
        found.labels,
        centers,
        names=names,
        ax=ax,
    )
    save(figure, path)
