"""Rows that are spread over partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed

from .._core.dataset import Dataset
from .._core.transform import Transform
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
        """Drop the points of weight 0, and return the rest with their weights. ``some`` gives the
        rows that ``points`` came from."""
        return without_zero_weights(points, None if self.weights is None else self.weights[some])


def part_of(name: str, rows: Any, weights: object = None) -> Part:
    try:
        values = checks.table(name, rows) if len(rows) else np.empty(np.shape(rows))
        return Part(name, values, checks.weights(weights, len(values), allow_all_zero=True))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from error


@dataclass(frozen=True, eq=False)
class Partitions(Dataset):
    """A dataset on Dask. ``rows`` is only a sample, for choosing the bandwidth and the origin."""

    parts: list[Delayed] = field(default_factory=list)  # each a delayed ``Part``

    def n_rows(self, total_weight: float) -> int:
        """The rows are never counted, so their total weight stands in."""
        return round(total_weight)

    def relabel(self, row_modes: list[Delayed], mode_labels: Array, threads: int) -> list[Delayed]:
        return delayed_labels(row_modes, mode_labels)


def delayed_labels(modes_by_part: list[Delayed], mode_labels: Array) -> list[Delayed]:
    shared = dask.delayed(mode_labels)
    return [dask.delayed(labels_of)(modes, shared) for modes in modes_by_part]


def labels_of(modes: Array, mode_labels: Array) -> Array:
    return translate(writable(modes), writable(mode_labels))


def add_in_a_tree(add: Callable[[list[Any]], Any], items: Sequence[Delayed]) -> Delayed:
    """A tree reduction in a fixed order, so the sum does not depend on which task finishes
    first."""
    while True:
        items = [
            dask.delayed(add)(list(items[i : i + _FAN_IN])) for i in range(0, len(items), _FAN_IN)
        ]
        if len(items) == 1:
            return items[0]
