"""What the commands say on standard error."""

import sys
from collections.abc import Collection
from typing import TYPE_CHECKING, Self

from numba.core import event

from .messages import in_flags, named_in_flags

if TYPE_CHECKING:
    from .._files.results import Summary


class Console(event.Listener):
    def __init__(self, quiet: bool, parameters: Collection[str]) -> None:
        """``parameters`` are those that have flags."""
        self.quiet, self._parameters, self._compiling = quiet, parameters, False

    def __enter__(self) -> Self:
        event.register("numba:compile", self)
        return self

    def __exit__(self, *details: object) -> None:
        event.unregister("numba:compile", self)

    def on_start(self, started: object) -> None:
        # Pipes get the notice only with a result, so that an error stays the only line.
        if not self._compiling and sys.stderr.isatty():
            self._notice()
        self._compiling = True

    def on_end(self, ended: object) -> None:
        pass

    def _notice(self) -> None:
        from tqdm import tqdm

        if not self.quiet:
            tqdm.write("First run of this kind: compiling, so that the next is quick.", sys.stderr)

    def expect_compiling(self) -> None:
        """Give no notice of it."""
        self._compiling = True

    @property
    def shows_progress(self) -> bool:
        return not self.quiet and sys.stderr.isatty()

    def with_flags(self, line: str) -> str:
        return named_in_flags(line, self._parameters)

    def report(self, summary: "Summary") -> None:
        self.summary(*summary.lines)
        for warning in summary.warnings:
            self.warn(warning)

    def summary(self, *lines: str) -> None:
        if self._compiling and not sys.stderr.isatty():
            self._notice()
        for line in () if self.quiet else lines:
            print(
                "".join(c if c.isprintable() else " " for c in self.with_flags(line)),
                file=sys.stderr,
            )

    def error(self, line: str) -> None:
        line = in_flags(" ".join(line.split()), self._parameters)
        print("modeseek: error:", line, file=sys.stderr)

    def warn(self, line: str) -> None:
        line = in_flags(line, self._parameters).replace("AdaptiveMeanShift", "--adaptive")
        print("modeseek: warning:", line, file=sys.stderr)
