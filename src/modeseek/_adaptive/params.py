"""The options of an adaptive fit, checked."""

from dataclasses import dataclass
from typing import Self

from .._metrics import EUCLIDEAN, Metric, metric_named
from .._support import checks
from .._support.devices import OWN_LOOPS, check_device
from .._support.threads import thread_count
from .._support.wording import ParameterError
from .._types import State

MOST_NEIGHBORS = 1000


@dataclass(frozen=True)
class AdaptiveParams:
    """None is "auto"."""

    n_neighbors: int | None = None
    metric: Metric = EUCLIDEAN
    n_clusters: int | None = None
    min_cluster_size: float | None = None
    noise: bool = False
    rescale: bool | None = None
    n_jobs: int | None = None
    device: str = OWN_LOOPS
    random_state: int = 0
    precomputed: bool = False  # X holds distances, which are taken as Euclidean ones.

    @classmethod
    def checked(
        cls,
        *,
        n_neighbors: object = "auto",
        metric: object = "euclidean",
        n_clusters: object = None,
        min_cluster_size: object = "auto",
        noise: object = False,
        rescale: object = "auto",
        n_jobs: object = None,
        device: object = "cpu",
        random_state: object = 0,
    ) -> Self:
        """From the public parameters."""
        precomputed = isinstance(metric, str) and metric == "precomputed"
        params = cls(
            None
            if checks.is_auto(n_neighbors)
            else checks.whole("n_neighbors", n_neighbors, 2, MOST_NEIGHBORS),
            EUCLIDEAN if precomputed else metric_named(metric),
            None if n_clusters is None else checks.whole("n_clusters", n_clusters),
            checks.positive_or_auto("min_cluster_size", min_cluster_size),
            checks.flag("noise", noise),
            None if checks.is_auto(rescale) else checks.flag("rescale", rescale),
            checks.jobs(n_jobs),
            check_device(device),
            checks.seed(random_state),
            precomputed,
        )
        if params.rescale and (precomputed or params.metric.is_spherical):
            raise ParameterError("rescale", f"does not go with metric={metric!r}")
        return params

    def to_parameters(self) -> State:
        """The public ones that give these."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        metric = "precomputed" if given.pop("precomputed") else self.metric.name
        return given | {"metric": metric}

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)
