"""Fast mean shift: clustering, density estimation and image segmentation.

Names are imported on first use, so that the command line starts without loading scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._bandwidth.doubts import BandwidthWarning as BandwidthWarning
    from ._estimators.adaptive import AdaptiveMeanShift as AdaptiveMeanShift
    from ._estimators.density import KernelDensity as KernelDensity
    from ._estimators.grid import MeanShiftPP as MeanShiftPP
    from ._estimators.mean_shift import MeanShift as MeanShift
    from ._estimators.random_features import RandomFeatureMeanShift as RandomFeatureMeanShift
    from ._estimators.sketch import DensitySketch as DensitySketch
    from ._estimators.step import Step as Step
    from ._estimators.step import mean_shift_step as mean_shift_step
    from ._estimators.stored import load as load
    from ._estimators.stored import save as save
    from ._estimators.sweep import BandwidthSweep as BandwidthSweep
    from ._estimators.sweep import bandwidth_sweep as bandwidth_sweep
    from ._explore.exploration import Exploration as Exploration
    from ._explore.exploration import explore as explore
    from ._files.maps import save_map as save_map
    from ._files.segment import segment_file as segment_file
    from ._image.segment import mean_shift_filter as mean_shift_filter
    from ._image.segment import region_table as region_table
    from ._image.segment import segment as segment
    from ._stages.clustering import ClusterWarning as ClusterWarning
    from ._tables.describe import describe_clusters as describe_clusters
    from ._tables.matching import match_labels as match_labels

__version__ = "0.3.0"

_HOMES = {
    "AdaptiveMeanShift": "_estimators.adaptive",
    "BandwidthSweep": "_estimators.sweep",
    "BandwidthWarning": "_bandwidth.doubts",
    "ClusterWarning": "_stages.clustering",
    "DensitySketch": "_estimators.sketch",
    "Exploration": "_explore.exploration",
    "KernelDensity": "_estimators.density",
    "MeanShift": "_estimators.mean_shift",
    "MeanShiftPP": "_estimators.grid",
    "RandomFeatureMeanShift": "_estimators.random_features",
    "Step": "_estimators.step",
    "bandwidth_sweep": "_estimators.sweep",
    "describe_clusters": "_tables.describe",
    "explore": "_explore.exploration",
    "load": "_estimators.stored",
    "match_labels": "_tables.matching",
    "mean_shift_filter": "_image.segment",
    "mean_shift_step": "_estimators.step",
    "region_table": "_image.segment",
    "save": "_estimators.stored",
    "save_map": "_files.maps",
    "segment": "_image.segment",
    "segment_file": "_files.segment",
}
_MODULES = ("compat", "distributed", "engines", "plot")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
