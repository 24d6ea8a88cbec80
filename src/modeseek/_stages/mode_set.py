"""The stage that finds modes: what it gives (``ModeSet``), and what a way of doing it provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._support.cell_index import CellIndex
from .._support.neighbours import nearest
from .._support.threads import chunks, run
from .._types import Array, Progress, State
from .dataset import Dataset
from .merge import join_nearby
from .settings import Settings
from .transform import Transform

# Data within this many bandwidths of its middle has one mode, at its mean. An engine's error could
# be larger than the data, so the mean is taken instead of the climbs' ends.
_TINY_SPREAD = 0.02


class ModeAssigner(ABC):
    """How points reach the modes of a fitted density. Points are in bandwidths."""

    kind: ClassVar[str]  # its name in saved models
    _by_kind: ClassVar[dict[str, type["ModeAssigner"]]] = {}

    def __init_subclass__(cls) -> None:
        assert cls.kind not in cls._by_kind, f"{cls.__name__} needs a kind of its own"
        cls._by_kind[cls.kind] = cls

    @abstractmethod
    def log_density(self, points: Array) -> Array:
        """log Σ w·k over the fitted rows."""

    @abstractmethod
    def iter_steps(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """After each step of their climb, which points moved and where to."""

    @abstractmethod
    def to_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self: ...

    def end_points(self, points: Array) -> Array:
        ends = points.copy()
        for rows, positions in self.iter_steps(points):
            ends[rows] = positions
        return ends

    def look_up(self, points: Array, remembered: "RememberedRows") -> Array:
        """Each point's mode if it is known without a climb, or -1."""
        return remembered.look_up(points)

    def assign(self, points: Array, modes: "ModeSet") -> Array:
        """Each point's mode, by a climb."""
        return modes.nearest_reached(self.end_points(points))

    def log_density_at_modes(self, modes: "ModeSet", chosen: Array) -> Array:
        return self.log_density(modes.positions[chosen])

    def log_normaliser(self, transform: Transform, settings: Settings) -> float:
        """The log of the kernel's integral, in the user's units."""
        return transform.log_integral(settings.kernel)


class RememberedRows(NamedTuple):
    """Hashes of the fitted rows that climbed, and their modes.

    Climbs share their paths, so in another batch a row on a border could end elsewhere. With
    these, ``predict`` on the fitted rows gives the fitted labels.
    """

    rows: CellIndex
    modes: Array  # int32

    @classmethod
    def of(cls, distinct_points: Array, modes: Array) -> "RememberedRows":
        return cls(CellIndex(room=2), np.empty(0, np.int32)).with_more(distinct_points, modes)

    def look_up(self, points: Array) -> Array:
        return self.rows.look_up(points, self.modes)

    def with_more(self, points: Array, modes: Array) -> "RememberedRows":
        rows = self.rows.copy()
        _, new = rows.add(points)
        return RememberedRows(rows, np.concatenate([self.modes, modes[new].astype(np.int32)]))


@dataclass(frozen=True, eq=False)
class ModeSet:
    """Where the climbs ended, in bandwidths. One mode may be listed more than once."""

    positions: Array
    scores: Array  # Of the modes that are merged, the one with the highest is the centre.
    weights: Array  # of the rows that reached each; whole numbers if the rows had no weights
    assigner: ModeAssigner
    remembered: RememberedRows
    algorithm: str
    n_iter: int
    converged: bool = True

    @property
    def reached(self) -> Array:
        """The modes that a fitted row reached. Short cuts may have found others."""
        return np.flatnonzero(self.weights)

    def nearest_reached(self, positions: Array) -> Array:
        reached = self.reached
        return reached[nearest(self.positions[reached], positions)]

    def map_to_fitted_modes(self, positions: Array) -> Array:
        """For these modes followed by some that the fit did not find, the mode that each counts as:
        itself, or the nearest that a fitted row reached."""
        known = len(self.positions)
        return np.append(np.arange(known), self.nearest_reached(positions[known:]))

    def look_up(self, points: Array) -> Array:
        return self.assigner.look_up(points, self.remembered)

    def modes_of(self, points: Array, threads: int = 1) -> Array:
        """Each point's mode: looked up if it is known, and otherwise by a climb."""
        if not len(points):
            return np.empty(0, np.int32)
        batch = int(np.clip(len(points) // threads, 1 << 18, 1 << 23))
        parts = run(lambda rows: self.look_up(points[rows]), chunks(len(points), batch), threads)
        modes = np.concatenate(parts) if len(parts) > 1 else parts[0]
        if len(rows := np.flatnonzero(modes < 0)):
            unknown = points.take(rows, axis=0)
            ids, first = CellIndex().add(unknown)
            modes[rows] = self.assigner.assign(unknown.take(first, axis=0), self).take(ids)
        return modes

    def to_state(self) -> State:
        return {
            "positions": self.positions,
            "scores": self.scores,
            "weights": self.weights,
            "kind": self.assigner.kind,
            "assigner": self.assigner.to_state(),
            "remembered_rows": self.remembered.rows.to_state(),
            "remembered_modes": self.remembered.modes,
            "algorithm": self.algorithm,
            "n_iter": self.n_iter,
            "converged": self.converged,
        }

    @classmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> "ModeSet":
        assigner_type = ModeAssigner._by_kind[state["kind"]]
        return cls(
            state["positions"],
            state["scores"],
            state["weights"],
            assigner_type.from_state(state["assigner"], transform, settings),
            RememberedRows(
                CellIndex.from_state(state["remembered_rows"]), state["remembered_modes"]
            ),
            state["algorithm"],
            state["n_iter"],
            state["converged"],
        )


@dataclass(frozen=True, eq=False)
class ModeFinder(ABC):
    """A way of finding modes. Most need only ``climb``."""

    bandwidth: float | Array
    settings: Settings

    @abstractmethod
    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        """The modes of points whose weights are all positive, and each point's mode."""

    def make_transform(self, data: Dataset) -> Transform:
        # On a flat map of a region the lattice needs two columns, where the sphere has three.
        kernel = self.settings.kernel
        distortion = kernel.map_distortion * self.settings.accuracy
        return Transform.around(data, self.bandwidth, self.settings.metric, kernel, distortion)

    def find_modes(
        self, data: Dataset, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Any]:
        """The modes, and each row's. A row of weight 0 shapes nothing, but gets a mode too."""
        points, weights = transform.transform(data.rows, self.settings.threads), data.weights
        if weights is None or weights.all():
            return self._find_modes_of_positive_weights(points, weights, transform, progress)
        counted = weights > 0
        row_modes = np.empty(len(points), np.int32)
        modes, row_modes[counted] = self._find_modes_of_positive_weights(
            points[counted], weights[counted], transform, progress
        )
        weightless = points[~counted]
        row_modes[~counted] = modes.modes_of(weightless, self.settings.threads)
        remembered = modes.remembered.with_more(weightless, row_modes[~counted])
        return replace(modes, remembered=remembered), row_modes

    def _find_modes_of_positive_weights(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        modes, row_modes = self.climb(points, weights, transform, progress)
        sample = points[:: max(1, len(points) // 64)]  # tested first, to skip the full pass
        if all(np.abs(some).max() < _TINY_SPREAD for some in (sample, points)):
            mean = np.average(points, axis=0, weights=weights)
            modes = replace(modes, positions=np.tile(mean, (len(modes.positions), 1)))
        if weights is None:
            modes = replace(modes, weights=modes.weights.astype(np.intp))
        return modes, row_modes

    def merge_modes(self, modes: ModeSet) -> Array:
        """For each of ``modes.reached``, its group, numbered from 0."""
        return join_nearby(modes.positions[modes.reached])
