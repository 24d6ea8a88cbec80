"""Data, timing and tables for the benchmarks. Run each script with the data folder as argument."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[1]
PICTURES = ROOT / "docs" / "images"
sys.path += [str(ROOT / "tests"), str(ROOT / "training")]

import oracle  # noqa: E402
from paper import PAPER  # noqa: E402

__all__ = ["PAPER", "oracle"]


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def raw(self, name: str) -> tuple[np.ndarray, Any]:
        """A table's columns, and its published labels if it has any."""
        frame = pd.read_csv(next(self.folder.glob(f"*/{name}.csv")))
        labels = frame.pop("label").to_numpy() if "label" in frame else None
        return np.ascontiguousarray(frame.to_numpy(float)), labels

    def scaled(self, name: str) -> tuple[np.ndarray, Any]:
        rows, labels = self.raw(name)
        return standardised(rows), labels

    def cytometry(self, rows: int, seed: int = 0) -> np.ndarray:
        """Any number of cells in 7 columns: those of a real sample, drawn again with noise."""
        cells = standardised(
            np.load(self.folder / "labelled/cells/hipc_w2_1.npz")["X"].astype(float)
        )
        rng = np.random.default_rng(seed)
        return cells[rng.integers(len(cells), size=rows)] + rng.normal(0, 0.12, (rows, 7))

    def photos(self) -> list[Path]:
        return sorted((self.folder / "bsds" / "images").glob("*.jpg"))


def main(*sections: Callable[[Data], None]) -> None:
    """Run the sections that the command line names, or all, with one thread for every library."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/benchmarks.md")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(by_name)}")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.sections or by_name:
            print(f"\n## {name}\n", flush=True)
            by_name[name](Data(arguments.data))


def standardised(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def blobs(rows: int, columns: int, seed: int = 0) -> np.ndarray:
    return standardised(make_blobs(rows, columns, centers=20, random_state=seed)[0])


def timed(function: Callable[[], Any], seconds: float = 2.0) -> tuple[float, Any]:
    """The best time of as many runs as fit into ``seconds``, and the result."""
    best, begun = np.inf, time.perf_counter()
    while best == np.inf or time.perf_counter() - begun < seconds:
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
    return best, result


def warm(function: Callable[[], Any], seconds: float = 2.0) -> tuple[float, Any]:
    """As ``timed``, after a first run that compiles."""
    function()
    return timed(function, seconds)


def race(*functions: Callable[[], Any], seconds: float = 6.0) -> list[tuple[float, Any]]:
    """Each function's best time and its result. They take turns, to see the same machine."""
    best: list[tuple[float, Any]] = [(np.inf, None)] * len(functions)
    functions[0]()  # Ours comes first, and compiles.
    begun = time.perf_counter()
    while time.perf_counter() - begun < seconds:
        turn = [timed(function, 0.1) for function in functions]
        best = [min(pair, key=lambda run: run[0]) for pair in zip(best, turn, strict=True)]
    return best


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def ratio(value: float) -> str:
    return f"{value:,.0f}×" if value >= 20 else f"{value:.2f}×" if value < 2 else f"{value:.1f}×"


def markdown(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterable[str]:
    yield "| " + " | ".join(header) + " |"
    yield "|" + "---|" * len(header)
    for row in rows:
        yield "| " + " | ".join(map(str, row)) + " |"


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for line in markdown(header, rows):
        print(line, flush=True)


def peak_memory(function: Callable[[], Any]) -> float:
    """Bytes allocated at the peak of a call. The loops allocate nothing, so NumPy's are all."""
    import tracemalloc

    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
