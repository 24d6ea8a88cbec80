"""A fixed-bandwidth fit: resolve the ``bandwidth`` argument, fit, and add the diagnostics."""

from collections.abc import Callable
from dataclasses import replace

from .._stages.clustering import Clustering
from .._stages.dataset import Dataset
from .._stages.fit import fit
from .._stages.mode_finder import ModeFinder
from .._stages.settings import Settings
from .._support.progress import portion
from .._types import Progress
from . import doubts
from .resolve import resolve_bandwidth

_CHOOSING_SHARE = 0.8  # of the progress bar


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
    reasons = choice.doubts or doubts.of_result(data, found, automatic)
    details = found.details | {"stability_": choice.stability}
    return replace(found, details=details, doubts=found.doubts + reasons)
