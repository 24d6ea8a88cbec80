"""The library's messages, with their parameters named as flags.

``known`` holds the parameters that have flags.
"""

import ast
import re
import shlex
from collections.abc import Collection

from .._support.wording import ParameterError

_IN_BACKTICKS = re.compile(r"`([A-Za-z_]+)(?:=([^`]+))?`")


def error_line(error: Exception, known: Collection[str]) -> str:
    text = str(error)
    if isinstance(error, ParameterError) and error.args[0] in known:
        text = f"{_flag(error.args[0])} {error.args[1]}"
    return in_flags(" ".join(text.split()), known) or "out of memory"


def in_flags(message: str, known: Collection[str]) -> str:
    """The library marks its names with backticks: `skip_rows=2` becomes --skip-rows 2."""

    def replaced(found: re.Match[str]) -> str:
        if found[1] == "AdaptiveMeanShift":
            return "cluster --adaptive"
        if found[1] not in known:
            return found[0]
        if found[2] is None:
            return _flag(found[1])
        try:
            value = ast.literal_eval(found[2])
        except (ValueError, SyntaxError):  # It is the user's own text.
            return found[0]
        if isinstance(value, bool):
            return _flag(found[1] if value else f"no_{found[1]}")
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        return f"{_flag(found[1])} {shlex.quote(text)}"

    return _IN_BACKTICKS.sub(replaced, message)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
