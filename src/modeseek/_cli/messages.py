"""The library's messages, with their parameters named as flags.

``known`` holds the parameters that have flags.
"""

import ast
import re
import shlex
from collections.abc import Collection

_IN_BACKTICKS = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")
# The message of a bad argument starts with its name.
_SUBJECT = re.compile(r"(?:^|(?<=: ))([a-z_]+)()(?= must | is for | is not for | does not go )")
_COUNT_OR_LIMIT = re.compile(r"(?<= )((?:max|min|n)(?:_[a-z]+)+)(=?)(?=[ \d]|[.,;]( |$)|$)")


def in_flags(message: str, known: Collection[str]) -> str:
    """For errors and warnings, which the estimators give too and which name parameters plainly."""

    def replaced(found: re.Match[str]) -> str:
        return _flag(found[1]) + " " * len(found[2]) if found[1] in known else found[0]

    return named_in_flags(_COUNT_OR_LIMIT.sub(replaced, _SUBJECT.sub(replaced, message)), known)


def named_in_flags(message: str, known: Collection[str]) -> str:
    """Only the parameters in backticks: `skip_rows=2` becomes --skip-rows 2."""

    def replaced(found: re.Match[str]) -> str:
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
