"""``modeseek predict``"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._io.outputs import Outputs
from .._support import checks
from . import models, reading, report
from .console import Console, counted, listed


def run(options: dict[str, Any], console: Console) -> None:
    fitted, names = models.load(options["model"], checks.jobs(options.get("n_jobs")))
    n_columns = fitted.centers.shape[1]
    defaults = {"metric": fitted.predictor.transform.metric} | ({"columns": names} if names else {})
    with Outputs() as outputs:
        drafts = report.Drafts.reserve(outputs, options, options["table"], options["model"])
        table = reading.read_table(options["table"], options)
        if table.places and defaults["metric"] == "haversine":  # The file knows its coordinates.
            defaults.pop("columns", None)
        given = reading.read(table, defaults | options)
        if len(given.names) != n_columns:
            raise ValueError(
                f"the model takes {counted(n_columns, 'column')}, not {len(given.names)} "
                f"({listed(given.names)}); name them, in its order, with --columns"
            )
        drafts.check(given)
        labels = fitted.predictor.predict(given.rows)
        # The model's exemplars are rows of the table that it was fitted to.
        details = {name: value for name, value in fitted.details.items() if name != "exemplars_"}
        if "probabilities_" in details:
            details["probabilities_"] = fitted.predictor.strengths(given.rows, labels)
        found = replace(fitted, labels=labels, details=details)
        notes, clusters = report.write(drafts, given, found, "quiet" in options)
    in_clusters = labels[labels >= 0]
    notes.append(
        f"{counted(len(in_clusters), 'row')} in {len(np.unique(in_clusters)):,} of the model's "
        f"{counted(len(fitted.sizes), 'cluster')}."
    )
    if unlabelled := len(labels) - len(in_clusters):
        notes.append(f"{counted(unlabelled, 'row')} in none: cluster -1.")
    console.summary(*notes, *clusters)
