"""A clustered table, and what is said of each of its clusters."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from .._core.findings import Finding
from .._support.wording import listed
from .._types import Array
from . import names, outliers
from .describe import cluster_table, descriptions
from .extents import Centers, Extents
from .model import Account, Model
from .outcomes import Outcome
from .rows import Input
from .traits import Profiles, Trait

_KEYWORDS = 8
_MOST_NAMED = 2_000  # Smaller clusters are only numbered.


@dataclass(frozen=True, eq=False)
class Result:
    given: Input
    model: Model
    findings: list[Finding]
    on_input: list[Finding]  # those of them that no edit of the clusters changes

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

    @cached_property
    def profiles(self) -> Profiles:
        given = self.given
        return Profiles(given.typed, given.describing(), self.labels, given.all_weights)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [Outcome.of(self.given.typed.columns[j]) for j in self.given.roles.outcomes]

    @cached_property
    def keywords(self) -> list[list[str]]:
        """For each cluster; none without a column of texts."""
        terms, n_clusters = self.given.terms, len(self.model.found.sizes)
        found = terms.keywords(self.labels, _KEYWORDS) if terms else []
        return found + [[]] * (n_clusters - len(found))

    @cached_property
    def _known_traits(self) -> dict[int, list[Trait]]:
        return {}

    def traits(self, cluster: int) -> list[Trait]:
        if cluster not in self._known_traits:
            has_words = self.given.roles.metric.is_geographic or bool(self.keywords[cluster])
            self._known_traits[cluster] = self.profiles.traits(cluster, or_faint=not has_words)
        return self._known_traits[cluster]

    def descriptions(self, clusters: Array) -> dict[int, list[str]]:
        def own(cluster: int) -> list[str]:
            words = [trait.text for trait in self.traits(cluster)]
            if keywords := self.keywords[cluster]:
                words.insert(0, f"words: {', '.join(keywords)}")
            if self.given.roles.metric.is_geographic:
                words.insert(0, "around {:.5f}, {:.5f}".format(*self.model.found.centers[cluster]))
            return words

        traits = list(map(own, clusters.tolist()))
        return descriptions(traits, self.outcomes, self.labels, self.given.all_weights, clusters)

    @cached_property
    def names(self) -> list[str]:
        if self.model.names:
            return self.model.names
        found = self.model.found

        def options(cluster: int) -> list[str]:
            if self.given.roles.metric.is_geographic:
                return names.from_place(*found.centers[cluster])
            if keywords := self.keywords[cluster]:
                return names.from_keywords(keywords)
            if len(found.sizes) == 1:
                return ["All rows"]
            return names.from_traits(self.traits(cluster)) if cluster < _MOST_NAMED else []

        every = list(map(options, range(len(found.sizes))))
        return names.distinct(every, self.model.given_names())

    def name_column(self) -> pa.Array:
        """Each row's cluster's name; null for a row in none."""
        return pa.array(self.names, pa.string()).take(pa.array(self.labels, mask=self.labels < 0))

    def added_columns(self) -> dict[str, pa.Array]:
        """For each of the table's rows, what an exploration has to say of it."""
        given, found = self.given, self.model.found
        confidence = outliers.confidence(found.predictor, given.rows, found.labels)
        unusual = np.full(len(self.labels), "", object)
        unusual[given.kept] = outliers.unusual_columns(
            found.predictor, given.preparation, given.rows, found.labels
        )
        return {
            "cluster": pa.array(self.labels),
            "cluster_name": self.name_column(),
            "confidence": pa.array(given.for_all_rows(confidence.round(4), 0.0)),
            "unusual": pa.array(unusual, pa.string()),
        }

    def clusters(self) -> pa.Table:
        given, clusters = self.given, np.unique(self.labels[self.labels >= 0])
        columns, words = given.describing(with_degrees=True), self.descriptions(clusters)
        table = cluster_table(
            given.typed, columns, self.labels, given.all_weights, words, given.roles.outcomes
        )
        return table.add_column(1, "name", pa.array(self.names, pa.string()).take(clusters))

    def account(self) -> Account:
        notes = ([finding.text() for finding in own] for own in (self.findings, self.on_input))
        return Account(self.labels, self.names, self.clusters(), *notes)

    def summary(self) -> list[Finding]:
        """The findings, and the largest clusters."""
        given, largest = self.given, self.extents.largest()
        has_place = given.roles.metric.is_geographic  # The line above gives it.
        words = [own[has_place:] for own in self.descriptions(largest).values()]
        return self.findings + on_largest(self.model, self.extents, words)


def on_largest(model: Model, extents: Extents, traits: list[list[str]]) -> list[Finding]:
    sizes = [f"{size:.10g}" for size in extents.weights[extents.largest(13)]]
    lines = [f"Sizes: {listed(sizes) or 'none'}"]
    for i, cluster in enumerate(extents.largest()):
        lines.append(extents.describe(model, cluster))
        lines += [f"  {'; '.join(own)}" for own in traits[i : i + 1] if own]
    return list(map(Finding, lines))
