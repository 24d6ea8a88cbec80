"""What the commands say on standard error."""

import re
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

import numpy as np
from numba.core import event

from .._support.progress import progress_bar
from .._types import Progress


class Console(event.Listener):
    def __init__(self, quiet: bool) -> None:
        self._quiet, self._compiling = quiet, False

    def __enter__(self) -> Self:
        event.register("numba:compile", self)
        return self

    def __exit__(self, *details: Any) -> None:
        event.unregister("numba:compile", self)

    def on_start(self, started: Any) -> None:
        # Pipes get the notice only with a result, so that an error stays the only line.
        if not self._compiling and sys.stderr.isatty():
            self._notice()
        self._compiling = True

    def on_end(self, ended: Any) -> None:
        pass

    def _notice(self) -> None:
        from tqdm import tqdm

        if not self._quiet:
            tqdm.write("First run of this kind: compiling, so that the next is quick.", sys.stderr)

    def summary(self, *lines: str) -> None:
        if self._compiling and not sys.stderr.isatty():
            self._notice()
        for line in () if self._quiet else lines:
            print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)

    def error(self, line: str) -> None:
        from tqdm import tqdm

        tqdm.write("modeseek: error: " + " ".join(line.split()), sys.stderr)

    def warn(self, line: str) -> None:
        print("modeseek: warning:", line, file=sys.stderr)

    def progress(self, title: str) -> AbstractContextManager[Progress]:
        return progress_bar(title, not self._quiet and sys.stderr.isatty())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Any, most: int = 12) -> str:
    return ", ".join(map(str, items[:most])) + (", ..." if len(items) > most else "")


def as_flag(bandwidth: Any) -> str:
    """In full, so that passing it back gives the same clusters."""
    return ",".join(repr(float(value)).removesuffix(".0") for value in np.ravel(bandwidth))


def in_flags(message: str) -> str:
    """One of the library's messages, with its parameters and estimators named as flags."""
    message = re.sub(
        r"\b((?:max|min|n)(?:_[a-z]+)+)(=?)",
        lambda found: "--" + found[1].replace("_", "-") + " " * len(found[2]),
        message,
    )
    return message.replace("AdaptiveMeanShift", "--adaptive")


def new_figure(width: float = 7.5, height: float = 5.5) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=130, layout="constrained")


def save(figure: Any, path: Path) -> None:
    import warnings

    with warnings.catch_warnings(action="ignore"):  # Of glyphs that the font lacks.
        figure.savefig(path)
