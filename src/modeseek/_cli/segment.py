"""``modeseek segment``: the names of each image's outputs, and a line on each."""

import warnings
from pathlib import Path
from typing import Any

from .._image.segment_file import check_options, segment_file
from .._support.outputs import keep_input
from .._support.wording import counted
from .console import Console

# What each flag's files are called in a folder.
_NAMES = {
    "output": "{}.labels.tif",
    "filtered": "{}.filtered.tif",
    "regions": "{}.regions.csv",
    "plot": "{}.plot.png",
}
_OF_THE_FILE = ("mask", "bands", "series", "nodata", "tile_size")


def segment_each(flags: dict[str, Any], console: Console) -> int:
    """One image's failure does not stop the others."""
    names, flags = flags.pop("images"), {"output": "."} | flags
    patterns = {flag: flags.pop(flag) for flag in _NAMES if flag in flags}
    options: Any = {name: value for name, value in flags.items() if name not in _OF_THE_FILE}
    check_options(flags.get("mask"), flags.get("tile_size"), options)
    plans = [{f: _target(f, given, name) for f, given in patterns.items()} for name in names]
    _check_targets([*names, flags.get("mask", names[0])], plans)
    lines = []
    for name, plan in zip(names, plans, strict=True):
        arguments: dict[str, Any] = plan | flags
        try:
            with warnings.catch_warnings(record=True) as said:
                warnings.simplefilter("always", UserWarning)
                count = segment_file(name, verbose=console.shows_progress, **arguments)
        except (ValueError, OSError, MemoryError) as error:
            console.error(error, prefix=f"{name}: ")
            continue
        lines.append(f"{name}: {counted(count, 'region')} in {plan['output']}")
        for warning in said:
            console.warn(f"{name}: {warning.message}")
    if lines:
        console.summary(*lines)
    return 0 if len(lines) == len(names) else 1


def _target(flag: str, given: str, image: str) -> str:
    if Path(given).is_dir() or not Path(given).suffix or given.endswith("/"):
        given = str(Path(given) / _NAMES[flag])
    return given.replace("{}", Path(image).stem)


def _check_targets(names: list[str], plans: list[dict[str, str]]) -> None:
    inputs, taken = {Path(name).resolve() for name in names}, set()
    for target in (target for plan in plans for target in plan.values()):
        if (place := Path(target).resolve()) in inputs:
            keep_input(place, target)
        if place in taken:
            raise ValueError(
                f"{target} would be written twice; give a folder or a name with {{}} in it, and "
                "images with different names"
            )
        taken.add(place)
