"""The rows and weights to be clustered."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.tallies import translate
from .._types import Array

# The mode of a point that is in no cluster. -1 means that its mode is not known yet.
BACKGROUND = -2


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in the user's coordinates. For data that is not in memory, they are a sample of it."""

    rows: Array
    weights: Array | None = None

    def n_rows(self, total_weight: float) -> int:
        """The number of rows with nonzero weight."""
        return len(self.rows) if self.weights is None else int(np.count_nonzero(self.weights))

    def relabel(self, row_modes: Any, mode_labels: Array, threads: int) -> Any:
        """Each row's label, from its mode."""
        return labels_of_modes(row_modes, mode_labels, threads)


def labels_of_modes(modes: Array, mode_labels: Array, threads: int = 1) -> Array:
    """Map modes to labels. ``BACKGROUND`` (-2) indexes the appended entries, and so gets -1."""
    return translate(modes, np.append(mode_labels, [-1, -1]), threads)
