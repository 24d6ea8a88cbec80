"""Converting the ``bandwidth`` argument to numbers."""

from typing import Any, NamedTuple

import numpy as np

from .._stages.clustering import Doubt
from .._stages.dataset import Dataset
from .._stages.settings import Settings
from .._support import checks
from .._support.progress import silent
from .._types import Array, Progress
from .rules import RULES, rule_of_thumb
from .selectors import SELECTORS
from .sweep import sweep


class Choice(NamedTuple):
    bandwidth: float | Array
    stability: float | None = None  # of the partition, if "auto" chose
    doubts: tuple[Doubt, ...] = ()


def resolve_bandwidth(
    bandwidth: Any,
    data: Dataset,
    settings: Settings,
    progress: Progress = silent,
    matrix: bool = False,
) -> Choice:
    """``matrix`` is whether the caller takes a covariance matrix."""
    rows, weights = data.rows, data.weights
    if not isinstance(bandwidth, str):
        check = checks.covariance if matrix and np.ndim(bandwidth) == 2 else checks.bandwidths
        return Choice(check(bandwidth, rows.shape[1]))
    if bandwidth == "auto":
        result = sweep(rows, weights, settings, progress)
        return Choice(result.best, result.best_stability, result.doubts)
    if bandwidth in RULES:
        return Choice(rule_of_thumb(bandwidth, rows, weights, settings.metric, settings.kernel))
    if bandwidth in SELECTORS:
        selected, doubts = SELECTORS[bandwidth](rows, weights, settings)
        return Choice(selected, None, doubts)
    raise ValueError(
        "bandwidth must be a number, one number for each column, 'auto', 'scott', 'silverman', "
        f"'isj' or 'cv'; got {bandwidth!r}"
    )
