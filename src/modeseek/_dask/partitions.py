"""Rows that are spread over partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dask
import numpy as np

from .._stages.dataset import Dataset
from .._stages.transform import Transform
from .._support import checks
from .._support.arrays import without_zero_weights, writable
from .._support.tallies import translate
from .._types import Array

_FAN_IN = 8


class Part(NamedTuple):
    name: str  # for errors
    rows: Array
    weights: Array | None

    def points(self, transform: Transform) -> Array:
        if not len(self.rows):
            return np.empty((0, len(transform.scale)))
        return transform.transform(self.rows, name=self.name)

    def counted(self, points: Array, some: slice = slice(None)) -> tuple[Array, Array | None]:
        """Those of some rows' points that have weight, and their weights."""
        return without_zero_weights(points, None if self.weights is None else self.weights[some])


def part_of(name: str, rows: Any, weights: Any = None) -> Part:
    try:
        values = checks.table(name, rows) if len(rows) else np.empty(np.shape(rows))
        return Part(name, values, checks.weights(weights, len(values), allow_all_zero=True))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from error


@dataclass(frozen=True, eq=False)
class Partitions(Dataset):
    """Its own rows are only a sample, for the bandwidth and the origin."""

    parts: list[Any] = field(default_factory=list)  # each a delayed ``Part``

    def n_rows(self, total_weight: float) -> int:
        """Only their weight is known."""
        return round(total_weight)

    def relabel(self, row_modes: Any, mode_labels: Array, threads: int) -> list[Any]:
        return delayed_labels(row_modes, mode_labels)


def delayed_labels(modes_by_part: list[Any], mode_labels: Array) -> list[Any]:
    shared = dask.delayed(mode_labels)
    return [dask.delayed(labels_of)(modes, shared) for modes in modes_by_part]


def labels_of(modes: Array, mode_labels: Array) -> Array:
    return translate(writable(modes), writable(mode_labels))


def add_in_a_tree(add: Callable[[list[Any]], Any], items: Sequence[Any]) -> Any:
    """The order is fixed, so the sum does not depend on which task finishes first."""
    while True:
        items = [
            dask.delayed(add)(list(items[i : i + _FAN_IN])) for i in range(0, len(items), _FAN_IN)
        ]
        if len(items) == 1:
            return items[0]
