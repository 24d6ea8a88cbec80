"""A check of the sweep's partitions against adaptive mean shift on the same sample."""

from typing import NamedTuple

import numpy as np

from ..._adaptive.fit import fit_adaptive
from ..._adaptive.params import AdaptiveParams
from ..._core.dataset import Dataset
from ..._core.findings import Finding
from ..._types import Array
from .diagnostics import bandwidth_warning
from .levels import Levels
from .stability import agreement, dust_limit

# These were tuned on the public labelled sets.
_DISAGREEMENT = 0.4  # an adjusted Rand index
_STABLE = 0.6  # Less stable adaptive clusters may be chance, and are ignored.
_LOST_SHARE = 0.1  # of the rows, in stable adaptive clusters that one bandwidth breaks up
_FEWEST_ROWS = 100  # With fewer, finding no adaptive clusters says little.


class SecondOpinion(NamedTuple):
    labels: Array
    weights: Array
    stable: Array  # for each cluster

    @classmethod
    def of(cls, levels: Levels) -> "SecondOpinion":
        sample, settings = levels.sample, levels.settings
        rows = sample.rows / levels.top if not settings.metric.is_spherical else sample.rows
        data = Dataset(rows, sample.weights)
        found = fit_adaptive(data, AdaptiveParams(metric=settings.metric, n_jobs=settings.n_jobs))
        # Background rows get a cluster too, but their low probabilities discount them.
        assert found.probabilities is not None and found.stability is not None
        return cls(found.labels, sample.weights * found.probabilities, found.stability >= _STABLE)

    @property
    def n_clusters(self) -> int:
        return len(self.stable)

    def agreement(self, labels: Array) -> float:
        return agreement(labels, self.labels, self.weights)

    def findings_on(self, labels: Array, long_lived: bool) -> tuple[Finding, ...]:
        if seen := self._fault(labels, long_lived):
            return bandwidth_warning(
                f"No single bandwidth suits this data. {seen} Try `AdaptiveMeanShift`."
            )
        return ()

    def _fault(self, labels: Array, long_lived: bool) -> str | None:
        """Long-lived clusters stand against the adaptive ones, apart from a giant and fragments."""
        disagrees = self.agreement(labels) < _DISAGREEMENT and len(labels) >= _FEWEST_ROWS
        if disagrees and (giant := self._giant(labels, long_lived)):
            return giant
        if disagrees and not long_lived:
            if (count := labels.max() + 1) > self.n_clusters:
                return (
                    f"The best gives {count} clusters where neighbours show {self.n_clusters}, so "
                    "a ridge, such as a ring or a band, has probably been cut into arcs."
                )
            return f"The best gives {count} clusters, and neighbours show {self.n_clusters} others."
        if disagrees:  # Then any cluster that counts is a rightful part of an adaptive one.
            counts = np.bincount(labels)[labels] >= dust_limit(len(labels))
            labels = np.where(counts, labels.max() + 1, labels)
        if (lost := self._broken_share(labels)) > _LOST_SHARE:
            return f"The best breaks up sparse or long clusters that hold {lost:.0%} of the rows."
        return None

    def _giant(self, labels: Array, long_lived: bool) -> str | None:
        shares = self.weights / self.weights.sum()
        largest = np.bincount(labels, shares).argmax()
        in_largest = np.bincount(self.labels, shares * (labels == largest))
        smaller_parts = np.sort(in_largest[self.stable])[:-1].sum()
        is_divided = self.n_clusters > 1 and not (long_lived and smaller_parts < 2 * _LOST_SHARE)
        if in_largest.sum() <= 0.5 or not is_divided:
            return None
        return (
            f"The best gives one giant cluster, with {in_largest.sum():.0%} of the rows, "
            "in which neighbours show smaller ones."
        )

    def _broken_share(self, labels: Array) -> float:
        """Of the rows, in stable adaptive clusters of which no third stays together."""
        shares, count = self.weights / self.weights.sum(), labels.max() + 1
        pairs, which = np.unique(self.labels * count + labels, return_inverse=True)
        largest_piece = np.zeros(self.n_clusters)
        np.maximum.at(largest_piece, pairs // count, np.bincount(which, shares))
        sizes = np.bincount(self.labels, shares)
        return float(sizes[self.stable & (largest_piece < sizes / 3)].sum())
