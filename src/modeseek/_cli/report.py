"""How the result of ``modeseek cluster`` is told, for one table or many."""

from pathlib import Path
from typing import Any

import numpy as np

from .._io import write_tables
from .._io.tables import Table
from .._pipeline.model import Clusters, Model
from .._types import Array
from .console import Console, as_flag, counted, listed


def add_labels(table: Table, labels: Array, kept: Array) -> str:
    """Return the new column's name."""
    column, name = np.full(len(kept), -1), write_tables.unused_name(table.names, "cluster")
    column[kept] = labels
    write_tables.add_column(table, name, column)
    return name


def write_centers(path: Path, names: list[str], found: Clusters) -> None:
    cluster, size, density = (
        write_tables.unused_name(names, n) for n in ("cluster", "size", "log_density")
    )
    values = [np.arange(len(found.sizes)), *found.centers.T, found.sizes, found.log_density]
    write_tables.write_columns(path, [cluster, *names, size, density], values)


def summarise(
    console: Console,
    notes: list[str],
    model: Model,
    found: Clusters,
    bandwidth: Any,
    rows: int,
    noise: int,
) -> None:
    console.summary(
        *notes,
        f"{counted(len(found.sizes), 'cluster')} in {counted(rows, 'row')}, with bandwidth "
        f"{as_flag(bandwidth)} and the {model.algorithm} engine.",
        f"Sizes: {listed([f'{size:.10g}' for size in found.sizes[:13]]) or 'none'}",
        *([f"{counted(noise, 'row')} in smaller clusters: cluster -1."] if noise else []),
    )
    if not model.converged:
        console.warn(
            f"some rows were still moving after {model.settings.max_iter} steps; raise --max-iter"
        )
