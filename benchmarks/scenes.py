"""Generated satellite scenes from the command line: time, memory, and Orfeo ToolBox beside us."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rasterio
from common import Data, duration, main, ratio, show
from sklearn.metrics import adjusted_rand_score

FIELD = 100  # pixels along a side
MEMORY_CAP = 2 * 10**9


def fields(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """With wavy borders, so that none follows a seam."""
    down = (rows[:, None] + 50 + 25 * np.sin(columns / 37)).astype(int) // FIELD
    return down * 1000 + (columns + 50 + 25 * np.sin(rows[:, None] / 41)).astype(int) // FIELD


def write_scene(path: Path, side: int) -> None:
    rng = np.random.default_rng(0)
    colours = rng.uniform(500, 4000, (4, 1000 * (side // FIELD + 2))).astype(np.float32)
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 6e6)}
    with rasterio.open(path, "w", "GTiff", side, side, 4, dtype="uint16", tiled=True, **place) as f:
        for top in range(0, side, 256):
            bands = colours[:, fields(np.arange(top, min(top + 256, side)), np.arange(side))]
            bands += 70 * rng.standard_normal(bands.shape, np.float32)
            f.write(bands.astype(np.uint16), window=((top, top + bands.shape[1]), (0, side)))


def measured(command: list, labels: Path, capped: bool = True) -> tuple[float, float, float]:
    """Seconds, the most memory resident, and the ARI of a corner against the fields."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    start = time.perf_counter()
    child = subprocess.Popen(command, preexec_fn=cap if capped else None, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0, command
    with rasterio.open(labels) as file:
        found = file.read(1, window=((0, 2000), (0, 2000)))
    truth = fields(np.arange(2000), np.arange(2000))
    return seconds, usage.ru_maxrss * 1024, adjusted_rand_score(truth.ravel(), found.ravel())


def ours(folder: Path, *flags: str) -> tuple[float, float, float]:
    command = [sys.executable, "-m", "modeseek", "segment", folder / "in.tif", "-q", *flags]
    return measured([*command, "-o", folder / "out.tif"], folder / "out.tif")


def large(data: Data) -> None:
    """With all defaults and every core, and the address space capped at 2 GB."""

    def rows(folder: Path):
        for side in 2000, 20_000:
            write_scene(folder / "in.tif", side)
            if side == 2000:  # To compile.
                ours(folder, "--tile-size", "512")
            seconds, memory, score = ours(folder)
            cells = duration(seconds), f"{1e9 * seconds / side**2:.0f} ns", f"{memory / 1e9:.2f} GB"
            yield [f"{side:,}² × 4", *cells, f"{score:.3f}"]

    with tempfile.TemporaryDirectory() as folder:
        show(["Scene", "Time", "Per pixel", "Resident", "ARI"], rows(Path(folder)))


def orfeo(data: Data) -> None:
    """On one thread, with the same windows: 7 pixels, and 7 units of our stretch."""
    if not shutil.which("otbcli_LargeScaleMeanShift"):
        return print("Orfeo ToolBox is not installed.")
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_scene(folder / "in.tif", 2000)
        options = "-spatialr 7 -ranger 290 -minsize 32 -mode raster -mode.raster.out"
        command = ["otbcli_LargeScaleMeanShift", "-in", folder / "in.tif", *options.split()]
        results = {
            "modeseek": ours(folder, "--merging", "0", "--n-jobs", "1"),
            "LargeScaleMeanShift": measured([*command, folder / "o.tif"], folder / "o.tif", False),
        }
    first = results["modeseek"][0]
    rows = ([k, duration(t), ratio(t / first), f"{ari:.3f}"] for k, (t, _, ari) in results.items())
    return show(["2,000² × 4", "Time", "Ratio", "ARI"], rows)


if __name__ == "__main__":
    main(large, orfeo)
