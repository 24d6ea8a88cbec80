"""The clusters of all candidates in one numbering, so that one pass serves them all."""

from typing import Any

import numpy as np

from ..._types import Array
from ..candidates.base import Candidate

_STRAYS = 5  # Fewer rows do not count as a candidate's worst cluster.


class Clusters:
    """Each candidate's follow those of the one before, from its start."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.counts = [candidate.n_clusters for candidate in candidates]
        self.starts, self.n_all = np.cumsum(self.counts) - self.counts, sum(self.counts)
        self.of_cells = np.array([c.of_cells for c in candidates]) + self.starts[:, None]
        self.of_sample = np.array([c.of_sample for c in candidates]) + self.starts[:, None]

    def members(self, labels: Array) -> Any:
        """A sparse matrix [cluster, item] of ones, from labels [candidate, item]."""
        from scipy.sparse import csc_array

        edges, ones = np.arange(labels.shape[1] + 1) * len(labels), np.ones(labels.size, np.float32)
        return csc_array((ones, labels.T.ravel(), edges), (self.n_all, labels.shape[1]))

    def sample_sums(self, values: Array | None = None) -> Array:
        """For each cluster, of values [candidate, sampled row]."""
        weights = None if values is None else values.ravel()
        return np.bincount(self.of_sample.ravel(), weights, self.n_all)

    def total(self, values: Array) -> Array:
        """For each candidate, over its clusters."""
        return np.add.reduceat(values, self.starts)

    def mean(self, values: Array, sizes: Array) -> Array:
        return self.total(values * sizes) / self.total(sizes)

    def least(self, values: Array, sizes: Array) -> Array:
        largest = np.repeat(np.maximum.reduceat(sizes, self.starts), self.counts)
        counts = sizes >= np.minimum(_STRAYS, largest)
        return np.minimum.reduceat(np.where(counts, values, np.inf), self.starts)
