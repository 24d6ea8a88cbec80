"""``modeseek cluster``"""

from pathlib import Path
from typing import Any

import numpy as np

from .._adaptive.fit import fit_adaptive
from .._adaptive.params import AdaptiveParams
from .._bandwidth.fit import fit_with_bandwidth
from .._io.outputs import Outputs
from .._stages.clustering import Clustering
from .._stages.dataset import Dataset
from .._stages.finders import mean_shift_finder
from .._stages.settings import Settings
from .._types import Progress
from . import models, reading, report
from .console import Console

_UNEQUAL = "The columns' spreads differ widely."
_RESCALED = "Columns were rescaled, each by its spread; --no-rescale keeps their units."


def run(options: dict[str, Any], console: Console) -> None:
    source = Path(options["table"])
    if (
        source.is_dir()
        or "scheduler" in options
        or (not source.exists() and set("*?[") & set(str(source)))
    ):
        from . import partitions

        return partitions.run(options, console)
    Settings.checked(**options)  # A bad flag is refused before the table is read.
    with Outputs() as outputs:
        drafts = report.Drafts.reserve(outputs, options, options["table"])
        given = reading.read(reading.read_table(options["table"], options), options)
        drafts.check(given)
        options = options | {"metric": given.metric}
        with console.progress("Clustering") as progress:
            found = _cluster(Dataset(given.rows, given.weights), options, progress)
        notes, clusters = report.write(drafts, given, found, "quiet" in options)
        if "adaptive" in options and found.predictor.rescaled:
            notes.append(_RESCALED if "rescale" in options else f"{_UNEQUAL} {_RESCALED}")
        if drafts.model:
            estimator = "AdaptiveMeanShift" if "adaptive" in options else "MeanShift"
            models.save(drafts.model, estimator, found, given.names, options)
    noise = int(np.count_nonzero(found.labels < 0))
    report.summarise(console, notes, found, len(given.rows), noise, clusters)


def _cluster(data: Dataset, options: dict[str, Any], progress: Progress) -> Clustering:
    if "adaptive" in options:
        given = {name: options[name] for name in AdaptiveParams.__annotations__ if name in options}
        return fit_adaptive(data, AdaptiveParams.checked(**given), progress)
    bandwidth, settings = options.get("bandwidth", "auto"), Settings.checked(**options)
    return fit_with_bandwidth(bandwidth, data, settings, mean_shift_finder, progress)
