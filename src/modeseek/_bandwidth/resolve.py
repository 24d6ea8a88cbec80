"""From the ``bandwidth`` argument to numbers."""

from typing import Any

from .._stages.dataset import Dataset
from .._stages.settings import Settings
from .._support import checks
from .._types import Array
from .rules import RULES, rule_of_thumb
from .sweep import sweep


def resolve_bandwidth(bandwidth: Any, data: Dataset, settings: Settings) -> float | Array:
    rows, weights = data.rows, data.weights
    if not isinstance(bandwidth, str):
        return checks.bandwidths(bandwidth, rows.shape[1])
    if bandwidth not in ("auto", *RULES):
        raise ValueError(
            "bandwidth must be a number, one number for each column, 'auto', 'scott' or "
            f"'silverman'; got {bandwidth!r}"
        )
    if bandwidth == "auto":
        return sweep(rows, weights, settings).best
    return rule_of_thumb(bandwidth, rows, weights, settings.metric, settings.kernel)
