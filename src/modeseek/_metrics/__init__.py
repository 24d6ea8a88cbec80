"""The metrics. To add one, subclass ``Metric`` in a file of its own, and list it here."""

from .._support import checks
from .._support.geo import named_degrees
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


def metric_for(data: object, name: object) -> object:
    """The metric's name, or that of haversine's twin if a frame's names put the longitude first."""
    is_haversine = isinstance(name, str) and name == HAVERSINE.name
    columns = getattr(data, "column_names", getattr(data, "columns", ())) if is_haversine else ()
    is_swapped = len(columns) == 2 and named_degrees(list(map(str, columns))) == [1, 0]
    return LONGITUDE_FIRST.name if is_swapped else name
