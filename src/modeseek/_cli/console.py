"""What the commands say on standard error."""

import sys
from collections.abc import Collection
from typing import Self

from numba.core import event

from .._core.findings import Finding
from .messages import error_line, in_flags


class Console(event.Listener):
    def __init__(self, quiet: bool, parameters: Collection[str]) -> None:
        """``parameters`` are those that the command has flags for."""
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

    def worded(self, finding: Finding) -> str:
        return in_flags(finding.text(self._parameters), self._parameters)

    def report(self, findings: list[Finding]) -> None:
        self.summary(*(self.worded(finding) for finding in findings if not finding.is_warning))
        for finding in findings:
            if finding.is_warning:
                self.warn(finding.text(self._parameters))

    def summary(self, *lines: str) -> None:
        if self._compiling and not sys.stderr.isatty():
            self._notice()
        for line in () if self.quiet else lines:
            print("".join(c if c.isprintable() else " " for c in line), file=sys.stderr)

    def error(self, error: Exception, prefix: str = "") -> None:
        print(f"modeseek: error: {prefix}{error_line(error, self._parameters)}", file=sys.stderr)

    def warn(self, line: str) -> None:
        print("modeseek: warning:", in_flags(line, self._parameters), file=sys.stderr)
