"""``modeseek cluster``"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .._bandwidth.resolve import resolve_bandwidth
from .._io import write_tables
from .._io.outputs import PICTURES, Outputs, keep_input
from .._io.tables import open_table
from .._pipeline.model import Clusters
from .._pipeline.settings import Settings
from .._pipeline.variants import mean_shift_model
from .._types import Array
from . import reading, report
from .console import Console, counted, new_figure, save


def run(options: dict[str, Any], console: Console) -> None:
    source = Path(options["table"])
    if (
        source.is_dir()
        or "scheduler" in options
        or (not source.exists() and set("*?[") & set(str(source)))
    ):
        from . import partitions

        return partitions.run(options, console)
    settings = Settings.checked(**options)
    keep_input(options["table"], *map(options.get, ("output", "centers", "plot")))
    with Outputs() as outputs:
        output = outputs.draft(options.get("output"), write_tables.SUFFIXES)
        centers = outputs.optional(options.get("centers"), write_tables.SUFFIXES)
        picture = outputs.optional(options.get("plot"), PICTURES)
        with open_table(options["table"], reading.dialect(options)) as table:
            rows, weights, kept, names, notes = reading.read(table, options)
            write_tables.check_fits(table, output)
            bandwidth = resolve_bandwidth(options.get("bandwidth", "auto"), rows, weights, settings)
            model = mean_shift_model(rows, weights, bandwidth, settings)
            with console.progress("Clustering") as progress:
                found = model.fit(rows, weights, progress)
            if (name := report.add_labels(table, found.labels, kept)) != "cluster":
                notes.append(f"The table has a cluster column already, so the new one is {name}.")
            write_tables.write(table, output)
        if centers:
            report.write_centers(centers, names, found)
        if picture:
            _draw(picture, rows, names, found, settings.metric)
    noise = int(np.count_nonzero(found.labels < 0))
    report.summarise(console, notes, model, found, bandwidth, len(rows), noise)


def _draw(path: Path, rows: Array, names: list[str], found: Clusters, metric: str) -> None:
    from .. import plot
    from .._pipeline.geometry import on_sphere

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
