"""What every way of finding modes shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.clustering import Clustering
from .._core.dataset import BACKGROUND, Dataset
from .._core.findings import Finding, Severity
from .._core.transform import Transform
from .._support.tallies import tally
from .._types import Array, Progress
from .mode_set import ModeSet
from .settings import Settings

# Data within this many bandwidths of its middle has one mode, at its mean. An engine's error could
# be larger than the data, so the mean is taken instead of the climbs' ends.
_TINY_SPREAD = 0.02


@dataclass(frozen=True, eq=False)
class ModeFinder(ABC):
    """The steps of ``fit``. Most finders need to write only ``climb``."""

    bandwidth: float | Array
    settings: Settings

    @abstractmethod
    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        """The modes of points whose weights are all positive, and each point's mode."""

    def make_transform(self, data: Dataset) -> Transform:
        # Projected onto a flat map, a region needs a 2-D lattice rather than the sphere's 3-D one.
        kernel = self.settings.kernel
        distortion = kernel.map_distortion * self.settings.accuracy
        return Transform.around(data, self.bandwidth, self.settings.metric, kernel, distortion)

    def find_modes(
        self, data: Dataset, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Any]:
        """The modes, and each row's mode. A row of weight 0 gets one but affects no density."""
        points, weights = transform.transform(data.rows, self.settings.threads), data.weights
        modes, row_modes = self._find_modes_of_any_weights(points, weights, transform, progress)
        if not self.settings.min_density:
            return modes, row_modes
        dense = ~modes.assigner.is_sparse(points, self.settings.min_density)
        members = tally(
            row_modes[dense], None if weights is None else weights[dense], len(modes.weights)
        )
        row_modes[~dense] = BACKGROUND
        return replace(modes, member_weights=members.astype(modes.weights.dtype)), row_modes

    def _find_modes_of_any_weights(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        if weights is None or weights.all():
            return self._find_modes_of_positive_weights(points, weights, transform, progress)
        counted = weights > 0
        row_modes = np.empty(len(points), np.int32)
        modes, row_modes[counted] = self._find_modes_of_positive_weights(
            points[counted], weights[counted], transform, progress
        )
        weightless = points[~counted]
        row_modes[~counted] = modes.modes_of(weightless, self.settings.threads)
        remembered = modes.remembered.with_more(weightless, row_modes[~counted])
        return replace(modes, remembered=remembered), row_modes

    def _find_modes_of_positive_weights(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        modes, row_modes = self.climb(points, weights, transform, progress)
        sample = points[:: max(1, len(points) // 64)]  # tested first, to skip the full pass
        if all(np.abs(some).max() < _TINY_SPREAD for some in (sample, points)):
            mean = np.average(points, axis=0, weights=weights)
            modes = replace(modes, positions=np.tile(mean, (len(modes.positions), 1)))
        if weights is None:
            modes = replace(modes, weights=modes.weights.astype(np.intp))
        return modes, row_modes

    def describe(self, data: Dataset, clustering: Clustering, row_modes: Any) -> Clustering:
        predictor, modes = clustering.predictor, clustering.predictor.modes
        log_density = modes.assigner.log_density_at_modes(modes, clustering.peaks)
        return replace(
            clustering,
            bandwidth=self.bandwidth,
            log_density=log_density - predictor.log_normaliser(),
            algorithm=modes.algorithm,
            n_iter=modes.n_iter,
        )

    def findings(self, clustering: Clustering) -> tuple[Finding, ...]:
        if clustering.predictor.modes.converged:
            return ()
        message = (
            f"Some rows were still moving after `max_iter={self.settings.max_iter}` steps, so "
            "there may be too many clusters."
        )
        return (Finding(message, Severity.CONVERGENCE, "max_iter", "Raise `max_iter`."),)
