"""Numbers and lists in messages.

A message names a parameter in backticks, with any value as Python writes it: `skip_rows=2`. The
command line turns that into its flag.
"""

import math
from collections.abc import Sequence


class ParameterError(ValueError):
    """Its arguments are the parameter's name, and the rest of the sentence."""

    def __str__(self) -> str:
        return " ".join(self.args)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 12, between: str = ", ") -> str:
    return between.join(map(str, [*items[:most], *["..."] * (len(items) > most)]))


def elided(text: str, most: int) -> str:
    """Without its middle if it is longer, as names often differ only at their end."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[1 - most // 3 :]}"


def shortened(number: float, scale: float | None = None) -> str:
    """With three digits of the scale, which by default is the number itself."""
    scale = abs(number) if scale is None else scale
    if not 1e-5 < scale < 1e15 or not abs(number) < 1e15:
        return f"{number:.4g}"
    grouping = "," if abs(number) >= 10_000 else ""
    return f"{number:z{grouping}.{max(0, 2 - math.floor(math.log10(scale)))}f}"


def no_formula(name: str) -> str:
    """A user's name, for the start of a text that a spreadsheet might be given."""
    return f"'{name}'" if name.lstrip().startswith(("=", "+", "-", "@")) else name
