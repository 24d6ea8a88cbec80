"""The metrics. To add one, subclass ``Metric`` in a file of its own, and list it here."""

from .._support import checks
from .base import Metric as Metric
from .cosine import Cosine
from .euclidean import Euclidean
from .haversine import Haversine, LongitudeFirst

EUCLIDEAN, COSINE, HAVERSINE = Euclidean(), Cosine(), Haversine()
METRICS: dict[str, Metric] = {metric.name: metric for metric in (EUCLIDEAN, COSINE, HAVERSINE)}
LONGITUDE_FIRST = LongitudeFirst()


def metric_named(name: object) -> Metric:
    if isinstance(name, str) and name == LONGITUDE_FIRST.name:
        return LONGITUDE_FIRST
    return METRICS[checks.choice("metric", name, METRICS)]
