"""What is to be clustered."""

from dataclasses import dataclass
from typing import Any

from .._support.tallies import translate
from .._types import Array


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in the user's coordinates. For data that is not in memory, they are a sample of it."""

    rows: Array
    weights: Array | None = None

    def relabel(self, row_modes: Any, mode_labels: Array, threads: int) -> Any:
        """Each row's label, from its mode."""
        return translate(row_modes, mode_labels, threads)
