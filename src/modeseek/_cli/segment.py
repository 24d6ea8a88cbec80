"""``modeseek segment``"""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from .._image.segment import mean_shift_filter, region_table, segment
from .._io import images
from .._io.outputs import PICTURES, Outputs, keep_input
from .._types import Array
from .console import Console, counted, new_figure, save

_TABLES = (".csv", ".tsv", ".parquet", ".xlsx")
# Each flag's formats, and what its files are called in a folder.
_OUTPUTS = {
    "output": (images.LABEL_SUFFIXES, "{}.labels.tif"),
    "filtered": (images.LABEL_SUFFIXES, "{}.filtered.tif"),
    "regions": (_TABLES, "{}.regions.csv"),
    "plot": (PICTURES, "{}.plot.png"),
}


def run(options: dict[str, Any], console: Console) -> int:
    names = options["images"]
    # An empty run checks the flags.
    segment(np.zeros((1, 1)), mask=[[False]], **_accepted(segment, options, "mask"))
    plans = [{flag: _target(options, flag, name) for flag in _OUTPUTS} for name in names]
    _check_targets([*names, options.get("mask", names[0])], plans)
    mask = images.read_mask(options["mask"]) if "mask" in options else None
    failures, lines = 0, []
    with console.progress("Segmenting") as progress:
        for done, (name, plan) in enumerate(zip(names, plans, strict=True), 1):
            try:
                found = counted(_one(name, plan, mask, options), "region")
                lines.append(f"{name}: {found} in {plan['output']}")
            except (ValueError, OSError, MemoryError) as error:
                failures += 1
                console.error(f"{name}: {str(error) or 'out of memory'}")
            progress(done / len(names))
    if lines:
        console.summary(*lines)
    return 1 if failures else 0


def _accepted(function: Any, options: dict[str, Any], *but: str) -> dict[str, Any]:
    wanted = set(inspect.signature(function).parameters) - set(but)
    return {name: value for name, value in options.items() if name in wanted}


def _target(options: dict[str, Any], flag: str, image: str) -> str | None:
    given, stem = options.get(flag, "." if flag == "output" else None), Path(image).stem
    if given is None:
        return None
    if Path(given).is_dir() or not Path(given).suffix or given.endswith("/"):
        given = str(Path(given) / _OUTPUTS[flag][1])
    return given.replace("{}", stem)


def _check_targets(names: list[str], plans: list[dict[str, str | None]]) -> None:
    inputs, taken = {Path(name).resolve() for name in names}, set()
    for target in (target for plan in plans for target in plan.values() if target):
        if (place := Path(target).resolve()) in inputs:
            keep_input(place, target)
        if place in taken:
            raise ValueError(
                f"{target} would be written twice; give a folder or a name with {{}} in it, and "
                "images with different names"
            )
        taken.add(place)


def _one(
    name: str, plan: dict[str, str | None], mask: Array | None, options: dict[str, Any]
) -> int:
    image = images.read_image(name)
    if mask is not None and mask.shape != image.pixels.shape[:-1]:
        raise ValueError(f"its shape is {image.pixels.shape[:-1]}, but the mask's is {mask.shape}")
    mask = image.mask if mask is None else mask if image.mask is None else mask & image.mask
    layout = {**options, "channel_axis": -1, "alpha": image.alpha, "mask": mask}
    with Outputs() as outputs:
        for target in filter(None, plan.values()):
            Path(target).parent.mkdir(exist_ok=True)
        drafts = {
            flag: outputs.draft(target, _OUTPUTS[flag][0])
            for flag, target in plan.items()
            if target
        }
        labels = segment(image.pixels, **_accepted(segment, layout))
        images.write_labels(drafts["output"], labels)
        if "filtered" in drafts:
            smooth = mean_shift_filter(image.pixels, **_accepted(mean_shift_filter, layout))
            images.write_image(drafts["filtered"], smooth, image.alpha)
        if "regions" in drafts:
            from .._io import write_tables
            from .._io.table import from_columns

            table = region_table(labels, image.pixels, channel_axis=-1)
            write_tables.write(from_columns(table, table.values()), drafts["regions"])
        if "plot" in drafts:
            _draw(drafts["plot"], image.pixels[..., : -1 if image.alpha else None], labels)
    return int(labels.max())


def _draw(path: Path, pixels: Array, labels: Array) -> None:
    from .. import plot

    height = float(np.clip(4.6 * labels.shape[-2] / labels.shape[-1], 1.5, 6.5))
    figure = new_figure(14, height + 0.5)
    titles = {
        "original": "Original",
        "means": "Mean colours",
        "borders": counted(int(labels.max()), "region"),
    }
    for ax, (style, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        plot.regions(pixels, labels, style=style, ax=ax).set_title(title)
    save(figure, path)
