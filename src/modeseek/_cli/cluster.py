"""``modeseek cluster``"""

from pathlib import Path
from typing import Any

import numpy as np

from .._bandwidth.resolve import resolve_bandwidth
from .._io import write_tables
from .._io.outputs import Outputs
from .._io.tables import open_table
from .._stages.dataset import Dataset
from .._stages.finders import mean_shift_finder
from .._stages.fit import fit
from .._stages.settings import Settings
from . import models, reading, report
from .console import Console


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
    with Outputs() as outputs:
        drafts = report.Drafts.reserve(outputs, options, options["table"])
        with open_table(options["table"], reading.dialect(options)) as table:
            given = reading.read(table, options)
            write_tables.check_fits(table, drafts.output)
            data = Dataset(given.rows, given.weights)
            bandwidth = resolve_bandwidth(options.get("bandwidth", "auto"), data, settings)
            with console.progress("Clustering") as progress:
                found = fit(data, mean_shift_finder(bandwidth, settings), progress)
            notes = report.write(drafts, table, given, found)
        if drafts.model:
            models.save(drafts.model, "MeanShift", found, bandwidth, given.names, options)
    noise = int(np.count_nonzero(found.labels < 0))
    report.summarise(console, notes, found, bandwidth, len(given.rows), noise)
