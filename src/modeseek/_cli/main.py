"""The entry point: every failure is one line and a status."""

import gc
import importlib
import os
import sys

from .flags import parse


def program() -> int:
    """``main``, as a whole process. Collecting Numba's garbage would slow a short run."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    return status


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    try:
        from .console import Console

        command = importlib.import_module(f"{__package__}.{options['command']}")
        with Console(options.get("quiet", False)) as console:
            return command.run(options, console) or 0
    except KeyboardInterrupt:
        print("modeseek: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print("modeseek: error:", " ".join(str(error).split()) or "out of memory", file=sys.stderr)
        return 1
