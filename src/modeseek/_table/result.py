"""A clustered table, and what is said of each of its clusters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from .._core.findings import Finding
from .._support.wording import listed
from .._types import Array
from .describe import cluster_table, descriptions
from .extents import Centers, Extents
from .model import Model
from .rows import Input


@dataclass(frozen=True, eq=False)
class Result:
    given: Input
    model: Model
    findings: list[Finding]

    @cached_property
    def labels(self) -> Array:
        """Of all the table's rows."""
        return self.given.for_all_rows(self.model.found.labels, -1)

    @cached_property
    def extents(self) -> Extents:
        found = self.model.found
        extents = Extents.of(
            self.given, found.labels, Centers.of(self.model), found.predictor.threads
        )
        if found.exemplars is None:
            return extents
        return replace(extents, exemplars=np.flatnonzero(self.given.kept)[found.exemplars] + 1)

    def clusters(self) -> pa.Table:
        given = self.given
        columns = given.describing(with_degrees=True)
        return cluster_table(
            given.typed, columns, self.labels, given.all_weights, given.roles.outcomes
        )

    def traits(self, clusters: Array) -> list[list[str]]:
        given = self.given
        return descriptions(
            given.typed,
            given.describing(),
            self.labels,
            given.all_weights,
            clusters,
            given.roles.outcomes,
        )

    def summary(self) -> list[Finding]:
        """The findings, and the largest clusters."""
        traits = self.traits(self.extents.largest())
        return self.findings + on_largest(self.model, self.extents, traits)


def on_largest(model: Model, extents: Extents, traits: list[list[str]]) -> list[Finding]:
    sizes = [f"{size:.10g}" for size in extents.weights[extents.largest(13)]]
    lines = [f"Sizes: {listed(sizes) or 'none'}"]
    for i, cluster in enumerate(extents.largest()):
        lines.append(extents.describe(model, cluster))
        lines += [f"  {'; '.join(own)}" for own in traits[i : i + 1] if own]
    return list(map(Finding, lines))
