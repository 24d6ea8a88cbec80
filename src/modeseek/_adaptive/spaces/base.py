"""What a model asks of its kind of input."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..._spatial.neighbour_search import Neighbours
from ..._types import Array, Progress, State
from ..graph import Graph
from ..params import AdaptiveParams

Rows = Any  # an array, or a SciPy CSR array


class Fitted(NamedTuple):
    """Several rows may share a point, and the points are the graph's nodes in another order."""

    space: "Space"
    graph: Graph
    row_points: Array  # -1 for a row that has no weight or no neighbour
    first_rows: Array  # of each point
    keys: Array  # the hashes of the rows that have points...
    key_points: Array  # ...and those points
    are_tight: bool = False  # Most points stand for a tight group of rows, which may be a cluster.


class Space(ABC):
    """It holds the fitted points, which are numbered from 0."""

    kind: ClassVar[str]  # its name in saved models

    @classmethod
    @abstractmethod
    def fit(
        cls, rows: Rows, weights: Array | None, params: AdaptiveParams, progress: Progress
    ) -> Fitted:
        """Find the neighbours."""

    @abstractmethod
    def nearest(self, rows: Rows, k: int, threads: int) -> Neighbours:
        """The points nearest to new rows. A row that has none gets infinite distances."""

    @abstractmethod
    def own_neighbours(self, k: int, threads: int) -> Array:
        """Each point's nearest others."""

    @abstractmethod
    def coordinates(self) -> Array:
        """Of the points, in a Euclidean space whose distances resemble theirs."""

    def keys(self, rows: Rows, threads: int) -> Array | None:
        """Hashes, by which a fitted row is known again."""
        return None

    @abstractmethod
    def centers(self, positions: Array, members: Array, shares: Array) -> Rows | None:
        """In the user's coordinates. Each is the mean of some points, at ``positions``."""

    def largest_first(self, sizes: Array, positions: Array) -> Array:
        return np.argsort(-sizes, kind="stable")

    def scale(self, n_columns: int) -> Array:
        """Each column's divisor."""
        return np.ones(n_columns)

    @abstractmethod
    def to_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...
