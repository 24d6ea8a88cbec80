"""The two ways of clustering a file, each with its checked parameters."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from .._adaptive.fit import fit_adaptive
from .._adaptive.params import AdaptiveParams
from .._bandwidth.fit import fit_with_bandwidth
from .._metrics import Metric
from .._stages.clustering import Clustering
from .._stages.dataset import Dataset
from .._stages.finders import mean_shift_finder
from .._stages.settings import Settings
from .._support.wording import listed
from .._types import Progress, State


@dataclass(frozen=True)
class OneBandwidth:
    settings: Settings
    bandwidth: str | float | list[float] = "auto"
    estimator: ClassVar[str] = "MeanShift"

    def with_metric(self, metric: Metric) -> Self:
        return replace(self, settings=replace(self.settings, metric=metric))

    def fit(self, data: Dataset, progress: Progress) -> Clustering:
        return fit_with_bandwidth(self.bandwidth, data, self.settings, mean_shift_finder, progress)

    def fit_partitions(self, parts: list[Any], progress: Progress) -> Clustering:
        from .._dask.fit import fit_partitions

        return fit_partitions(parts, self.bandwidth, self.settings, progress)

    def notes(self, found: Clustering) -> list[str]:
        return []

    def parameters(self) -> State:
        """Those of the estimator that would do the same."""
        algorithm = self.settings.algorithm._name if self.settings.algorithm else "auto"
        return self.settings.to_state() | {"bandwidth": self.bandwidth, "algorithm": algorithm}


@dataclass(frozen=True)
class Adaptive:
    settings: AdaptiveParams
    estimator: ClassVar[str] = "AdaptiveMeanShift"

    def with_metric(self, metric: Metric) -> Self:
        return replace(self, settings=replace(self.settings, metric=metric))

    def fit(self, data: Dataset, progress: Progress) -> Clustering:
        return fit_adaptive(data, self.settings, progress)

    def fit_partitions(self, parts: list[Any], progress: Progress) -> Clustering:
        from .._dask.adaptive import fit_partitions

        return fit_partitions(parts, self.settings, progress)

    def notes(self, found: Clustering) -> list[str]:
        notes = []
        if found.predictor.space.rescaled:
            why = "" if self.settings.rescale else ", as their units seem to differ"
            notes.append(
                f"The columns were rescaled by their spreads{why}; `rescale=False` keeps them."
            )
        if len(levels := found.predictor.levels()) > 1:
            notes.append(f"Levels worth a look, with `n_clusters`: {listed(levels)}")
        return notes

    def parameters(self) -> State:
        return self.settings.to_parameters()


Method = OneBandwidth | Adaptive
