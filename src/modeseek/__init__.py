"""Fast mean shift: clustering, density estimation and image segmentation.

Names are imported on first use, so that the command line starts without loading scikit-learn.
"""

import importlib
from typing import TYPE_CHECKING, Any

from ._storage import old_modules as _old_modules

if TYPE_CHECKING:
    from ._core.findings import (
        BandwidthWarning as BandwidthWarning,
        ClusterWarning as ClusterWarning,
    )
    from ._estimators.adaptive import AdaptiveMeanShift as AdaptiveMeanShift
    from ._estimators.density import KernelDensity as KernelDensity
    from ._estimators.grid import MeanShiftPP as MeanShiftPP
    from ._estimators.mean_shift import MeanShift as MeanShift
    from ._estimators.random_features import RandomFeatureMeanShift as RandomFeatureMeanShift
    from ._estimators.sketch import DensitySketch as DensitySketch
    from ._estimators.step import Step as Step, mean_shift_step as mean_shift_step
    from ._estimators.stored import load as load, save as save
    from ._estimators.sweep import (
        BandwidthSweep as BandwidthSweep,
        bandwidth_sweep as bandwidth_sweep,
    )
    from ._image.segment import (
        mean_shift_filter as mean_shift_filter,
        region_table as region_table,
        segment as segment,
    )
    from ._image.segment_file import segment_file as segment_file
    from ._table.describe import describe_clusters as describe_clusters
    from ._table.exploration import Exploration as Exploration, explore as explore
    from ._table.maps import save_map as save_map
    from ._table.matching import match_labels as match_labels

__version__ = "0.3.0"

_CONTENTS = {
    "_core.findings": "BandwidthWarning ClusterWarning",
    "_estimators.adaptive": "AdaptiveMeanShift",
    "_estimators.density": "KernelDensity",
    "_estimators.grid": "MeanShiftPP",
    "_estimators.mean_shift": "MeanShift",
    "_estimators.random_features": "RandomFeatureMeanShift",
    "_estimators.sketch": "DensitySketch",
    "_estimators.step": "Step mean_shift_step",
    "_estimators.stored": "load save",
    "_estimators.sweep": "BandwidthSweep bandwidth_sweep",
    "_image.segment": "mean_shift_filter region_table segment",
    "_image.segment_file": "segment_file",
    "_table.describe": "describe_clusters",
    "_table.exploration": "Exploration explore",
    "_table.maps": "save_map",
    "_table.matching": "match_labels",
}
_HOMES = {name: module for module, names in _CONTENTS.items() for name in names.split()}
_MODULES = ("compat", "distributed", "engines", "plot")
__all__ = list(_HOMES)
_old_modules.register()


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
