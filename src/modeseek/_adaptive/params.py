"""The options of an adaptive fit, checked."""

from dataclasses import dataclass
from typing import Self

from .._stages.transform import METRICS
from .._support import checks
from .._support.devices import OWN_LOOPS, check_device
from .._support.threads import thread_count

MOST_NEIGHBORS = 1000


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


@dataclass(frozen=True)
class AdaptiveParams:
    """None is "auto"."""

    n_neighbors: int | None = None
    metric: str = "euclidean"
    n_clusters: int | None = None
    min_cluster_size: float | None = None
    noise: bool = False
    rescale: bool | None = None
    n_jobs: int | None = None
    device: str = OWN_LOOPS
    random_state: int = 0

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
        params = cls(
            None
            if _is_auto(n_neighbors)
            else checks.whole("n_neighbors", n_neighbors, 2, MOST_NEIGHBORS),
            checks.choice("metric", metric, METRICS),
            None if n_clusters is None else checks.whole("n_clusters", n_clusters),
            None
            if _is_auto(min_cluster_size)
            else checks.positive("min_cluster_size", min_cluster_size),
            checks.flag("noise", noise),
            None if _is_auto(rescale) else checks.flag("rescale", rescale),
            checks.jobs(n_jobs),
            check_device(device),
            checks.seed(random_state),
        )
        if params.rescale and params.metric != "euclidean":
            raise ValueError(f"rescale does not go with metric={params.metric!r}")
        return params

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)
