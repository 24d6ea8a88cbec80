"""The entry point: every failure is one line and a status."""

import gc
import importlib
import os
import signal
import sys
from typing import Any

from .flags import parse

_STOPPING = (signal.SIGINT, signal.SIGTERM)


class _Terminated(KeyboardInterrupt):
    """SIGTERM unwinds as Ctrl-C does, so that drafts are removed."""


def _stop(number: int, frame: Any) -> None:
    for stopping in _STOPPING:  # A second signal would cut the cleaning up short.
        signal.signal(stopping, signal.SIG_IGN)
    raise _Terminated if number == signal.SIGTERM else KeyboardInterrupt


def program() -> int:
    """``main``, as a whole process. Collecting Numba's garbage would slow a short run."""
    gc.set_threshold(2_000_000)
    for stopping in _STOPPING:
        if signal.getsignal(stopping) != signal.SIG_IGN:
            signal.signal(stopping, _stop)
    status = main(owns_process=True)
    gc.freeze()
    return status


class _Unfindable:
    @staticmethod
    def find_spec(name: str, *details: Any) -> None:
        if name in ("pandas", "scipy.linalg"):
            raise ModuleNotFoundError(name)


def _skip_needless_imports(reads_tables: bool) -> None:
    """Arrow looks once for pandas, and Numba for BLAS. Nothing here uses them that way, and
    importing them takes longer than most whole runs."""
    sys.meta_path.insert(0, _Unfindable)
    importlib.import_module("numba.np.arraymath")
    if reads_tables:
        importlib.import_module("pyarrow").array([0])
    sys.meta_path.remove(_Unfindable)


def main(arguments: list[str] | None = None, owns_process: bool = False) -> int:
    flags, parameters = parse(arguments)
    try:
        from . import commands
        from .console import Console

        if owns_process:
            _skip_needless_imports(reads_tables="table" in flags)
        command = getattr(commands, flags.pop("command"))
        with Console(flags.pop("quiet", False), parameters) as console:
            return command(flags, console) or 0
    except _Terminated:
        print("modeseek: terminated", file=sys.stderr)
        return 143
    except KeyboardInterrupt:
        print("modeseek: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, ImportError) as error:
        from .messages import error_line

        print("modeseek: error:", error_line(error, parameters), file=sys.stderr)
        return 1
