"""The result of mode finding: the modes, and a way to assign new points to them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from .._core.remembered import RememberedRows
from .._core.transform import Transform
from .._spatial.cell_index import CellIndex
from .._spatial.nearest import nearest
from .._support.threads import chunks, run
from .._types import Array, State
from .settings import Settings


class ModeAssigner(ABC):
    """Takes new points, in the coordinates of the ``Transform``, up a density to their modes."""

    kind: ClassVar[str]  # its name in saved models
    _by_kind: ClassVar[dict[str, type["ModeAssigner"]]] = {}

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "kind"):
            assert cls.kind not in cls._by_kind, f"{cls.__name__} needs a kind of its own"
            cls._by_kind[cls.kind] = cls

    @abstractmethod
    def to_state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self: ...

    def look_up(self, points: Array, remembered: "RememberedRows") -> Array:
        """Each point's mode if it is known without a climb, or -1."""
        return remembered.look_up(points)

    @abstractmethod
    def log_density(self, points: Array) -> Array:
        """log Σ w·k over the fitted rows."""

    @abstractmethod
    def iter_steps(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """After each step of their climb, which points moved and where to."""

    def is_sparse(self, points: Array, min_density: float) -> Array:
        """Whether Σ w·K at each point is below ``min_density``."""
        return self.log_density(points) < np.log(min_density)

    def end_points(self, points: Array) -> Array:
        ends = points.copy()
        for rows, positions in self.iter_steps(points):
            ends[rows] = positions
        return ends

    def assign(self, points: Array, modes: "ModeSet") -> Array:
        return modes.nearest_reached(self.end_points(points))

    def log_density_at_modes(self, modes: "ModeSet", chosen: Array) -> Array:
        return self.log_density(modes.positions[chosen])

    def log_normaliser(self, transform: Transform, settings: Settings) -> float:
        """The log of the kernel's integral, in the user's units."""
        return transform.log_integral(settings.kernel)


@dataclass(frozen=True, eq=False)
class ModeSet:
    """Where the climbs ended, in bandwidths. One mode may be listed more than once."""

    positions: Array
    scores: Array  # When modes are merged, the one with the highest score becomes the centre.
    weights: Array  # total weight of the rows that reached each; integers if rows are unweighted
    assigner: ModeAssigner
    remembered: RememberedRows
    algorithm: str
    n_iter: int
    converged: bool = True
    # Like ``weights``, without the rows below ``min_density``. Only the fit needs it.
    member_weights: Array | None = None
    of_the_fit: State = field(default_factory=dict)  # data for use during the fit; it is not saved

    @property
    def reached(self) -> Array:
        """The modes that a fitted row reached. Cell corners, for one, may have found others."""
        return np.flatnonzero(self.weights)

    def nearest_reached(self, positions: Array) -> Array:
        reached = self.reached
        return reached[nearest(self.positions[reached], positions)]

    def map_to_fitted_modes(self, positions: Array) -> Array:
        """Map mode indices to fitted modes. ``positions`` starts with the fitted modes, which map
        to themselves; any later one maps to the nearest mode that a fitted row reached."""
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
        if len(rows := np.flatnonzero(modes == -1)):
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
            "remembered_rows": {"scale": 0.0, "keys": self.remembered.keys},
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
            RememberedRows(state["remembered_rows"]["keys"], state["remembered_modes"]),
            state["algorithm"],
            state["n_iter"],
            state["converged"],
        )
