"""``modeseek sweep``"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._bandwidth.sweep import sweep
from .._io import write_tables
from .._io.outputs import PICTURES, Outputs, keep_input
from .._io.table import from_columns
from .._stages.settings import Settings
from . import reading
from .console import Console, as_flag, counted, in_flags, new_figure, save


def run(options: dict[str, Any], console: Console) -> None:
    settings = Settings.checked(**options)
    keep_input(options["table"], options.get("output"), options.get("plot"))
    with Outputs() as outputs:
        output = outputs.draft(options.get("output"), write_tables.SUFFIXES)
        picture = outputs.optional(options.get("plot"), PICTURES)
        given = reading.read(reading.read_table(options["table"], options), options)
        settings, names = replace(settings, metric=given.metric), given.names
        with console.progress("Sweeping") as progress:
            result = sweep(given.rows, given.weights, settings, progress)
        widths = result.bandwidths.reshape(len(result.bandwidths), -1)
        chosen = (widths == result.best).all(axis=1)
        titles = [f"bandwidth_{name}" for name in names] if np.ndim(result.best) else ["bandwidth"]
        values = [*widths.T, result.n_clusters, result.stability.round(3), chosen.astype(int)]
        titles += ["n_clusters", "stability", "best"]
        write_tables.write(from_columns(titles, values), output)
        if picture:
            from .. import plot

            figure = new_figure(7, 4.5)
            plot.sweep(result, ax=figure.add_subplot())
            save(figure, picture)
    clusters = counted(int(result.n_clusters[chosen][0]), "cluster")
    notes = [*given.notes, *reading.skipped_note(len(given.kept) - len(given.rows))]
    console.summary(*notes, f"Most stable: {clusters} with --bandwidth {as_flag(result.best)}")
    for doubt in result.doubts:
        console.warn(in_flags(doubt.message))
