"""Runs the stages of a fixed-bandwidth fit. The adaptive fit is in ``_adaptive/fit.py``."""

from dataclasses import replace

from .._support.progress import silent
from .._types import Progress
from .clustering import Clustering, build_clusters
from .dataset import Dataset
from .mode_finder import ModeFinder


def fit(data: Dataset, finder: ModeFinder, progress: Progress = silent) -> Clustering:
    transform = finder.make_transform(data)
    modes, row_modes = finder.find_modes(data, transform, progress)
    groups = finder.merge_modes(modes)
    clustering = build_clusters(data, row_modes, modes, groups, transform, finder.settings)
    details = finder.describe(data, clustering, row_modes)
    progress(1.0)
    return replace(clustering, details=details, doubts=finder.doubts(clustering))
