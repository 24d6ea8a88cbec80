"""A sample's adaptive clusters, against which those of one bandwidth are checked."""

from typing import NamedTuple

import numpy as np

from .._stages.clustering import Doubt
from .._stages.dataset import Dataset
from .._stages.finders import AdaptiveFinder
from .._stages.fit import fit
from .._types import Array
from .doubts import doubt
from .levels import Levels
from .stability import agreement, dust_limit

# These were set with the public labelled sets in view.
_DISAGREEMENT = 0.4  # an adjusted Rand index
_STABLE = 0.4  # Less stable adaptive clusters may be chance, and show nothing.
_LOST_SHARE = 0.05  # of the rows, in stable adaptive clusters that one bandwidth turns to dust
_FEWEST_ROWS = 100  # With fewer, finding no adaptive clusters says little.


class SecondOpinion(NamedTuple):
    labels: Array
    weights: Array
    stable: Array  # for each cluster

    @classmethod
    def of(cls, levels: Levels) -> "SecondOpinion":
        sample, settings = levels.sample, levels.settings
        rows = sample.rows / levels.top if settings.metric == "euclidean" else sample.rows
        data = Dataset(rows, sample.weights)
        finder = AdaptiveFinder.of(
            data, metric=settings.metric, n_jobs=settings.n_jobs, random_state=settings.random_state
        )
        found = fit(data, finder)
        return cls(found.labels, sample.weights, found.details["cluster_stability_"] >= _STABLE)

    @property
    def n_clusters(self) -> int:
        return len(self.stable)

    def agreement(self, labels: Array) -> float:
        return agreement(labels, self.labels, self.weights)

    def doubts_about(self, labels: Array) -> tuple[Doubt, ...]:
        if seen := self._fault(labels):
            return doubt(f"No single bandwidth suits this data. {seen} Try AdaptiveMeanShift.")
        return ()

    def _fault(self, labels: Array) -> str | None:
        shares, count = self.weights / self.weights.sum(), labels.max() + 1
        if self.agreement(labels) < _DISAGREEMENT and len(labels) >= _FEWEST_ROWS:
            in_largest = np.bincount(self.labels, shares * (labels == 0))
            if in_largest.sum() > 0.5 and self.n_clusters > 1:
                parts = np.sort(in_largest[self.stable])
                if parts[:-1].sum() < 0.2:
                    return None
                return (
                    f"The best gives one giant cluster, with {in_largest.sum():.0%} of the rows, "
                    "in which neighbours show smaller ones."
                )
            if count > self.n_clusters:
                return (
                    f"The best gives {count} clusters where neighbours show {self.n_clusters}, so "
                    "a ridge, such as a ring or a band, has probably been cut into arcs."
                )
            return f"The best gives {count} clusters, and neighbours show {self.n_clusters} others."
        is_dust = np.bincount(labels)[labels] < dust_limit(len(labels))
        sizes, as_dust = (
            np.bincount(self.labels, shares),
            np.bincount(self.labels, shares * is_dust),
        )
        if (lost := sizes[self.stable & (as_dust > 0.75 * sizes)].sum()) > _LOST_SHARE:
            return f"The best turns sparse clusters, with {lost:.0%} of the rows, to dust."
        return None
