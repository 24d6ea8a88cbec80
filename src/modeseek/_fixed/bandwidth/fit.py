"""A fixed-bandwidth fit: resolve the ``bandwidth`` argument, fit, and add the diagnostics."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..._core.clustering import Clustering
from ..._core.dataset import Dataset
from ..._core.findings import Finding
from ..._support import checks
from ..._support.progress import portion, silent
from ..._support.wording import ParameterError
from ..._types import Array, Progress
from ..fit import fit
from ..mode_finder import ModeFinder
from ..settings import Settings
from . import diagnostics
from .rules import RULES, rule_of_thumb
from .selectors import SELECTORS
from .sweep import sweep

_CHOOSING_SHARE = 0.8  # of the progress bar


class ChosenBandwidth(NamedTuple):
    bandwidth: float | Array
    stability: float | None = None  # of the partition, if "auto" chose
    findings: tuple[Finding, ...] = ()


def resolve_bandwidth(
    bandwidth: Any,
    data: Dataset,
    settings: Settings,
    progress: Progress = silent,
    matrix: bool = False,
) -> ChosenBandwidth:
    """``matrix`` is whether the caller takes a covariance matrix."""
    rows, weights = data.rows, data.weights
    if not isinstance(bandwidth, str):
        check = checks.covariance if matrix and np.ndim(bandwidth) == 2 else checks.bandwidths
        return ChosenBandwidth(check(bandwidth, rows.shape[1]))
    if bandwidth == "auto":
        result = sweep(rows, weights, settings, progress)
        return ChosenBandwidth(result.best, result.best_stability, result.findings)
    if bandwidth in RULES:
        return ChosenBandwidth(
            rule_of_thumb(bandwidth, rows, weights, settings.metric, settings.kernel)
        )
    if bandwidth in SELECTORS:
        selected, findings = SELECTORS[bandwidth](rows, weights, settings)
        return ChosenBandwidth(selected, None, findings)
    raise ParameterError(
        "bandwidth",
        "must be a number, one number for each column, 'auto', 'scott', 'silverman', "
        f"'isj' or 'cv'; got {bandwidth!r}",
    )


def fit_with_bandwidth(
    bandwidth: object,
    data: Dataset,
    settings: Settings,
    make_finder: Callable[..., ModeFinder],
    progress: Progress,
    matrix: bool = False,
) -> Clustering:
    """``make_finder`` takes the bandwidth as numbers, and the settings."""
    choice = resolve_bandwidth(
        bandwidth, data, settings, portion(progress, 0, _CHOOSING_SHARE), matrix
    )
    automatic = choice.stability is not None
    rest = portion(progress, _CHOOSING_SHARE if automatic else 0, 1)
    found = fit(data, make_finder(choice.bandwidth, settings), rest)
    reasons = choice.findings or diagnostics.of_result(data, found, automatic)
    return replace(found, bandwidth_stability=choice.stability, findings=found.findings + reasons)
