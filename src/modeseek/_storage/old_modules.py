"""Modules that the pickles of earlier releases name, and where ``pickle`` finds their contents.

Importing ``modeseek`` registers them. What they stand for is imported only if a pickle asks.
"""

import pkgutil
import sys
from types import ModuleType
from typing import Any

_MOVED = {
    "_explore.exploration": "_table.exploration",
    "_partitioned.summaries": "_dask.partitions",
    "_stages.mode_set": "_fixed.mode_set",
    "_stages.settings": "_fixed.settings",
    "_stages.transform": "_core.transform",
}
_PIPELINE = "ascent basins blurring field finish modes random_features settings space"
_MOVED |= dict.fromkeys(
    ["_support.cells", "_partitioned.engine", "_partitioned.fit"]
    + [f"_pipeline.{name}" for name in _PIPELINE.split()],
    "_storage.version0",
)


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        old = self.__name__.removeprefix("modeseek.")
        if name.startswith("__") or old not in _MOVED:
            raise AttributeError(name)
        home = pkgutil.resolve_name(f"modeseek.{_MOVED[old]}")
        return home.stand_in(name) if hasattr(home, "stand_in") else getattr(home, name)


def register() -> None:
    # The package is there for a pickle whose first class is an Exploration.
    for name in *_MOVED, "_explore":
        sys.modules[f"modeseek.{name}"] = _OldModule(f"modeseek.{name}")
