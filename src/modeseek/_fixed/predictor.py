"""The fitted model, which labels and scores new rows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._core.dataset import labels_of_modes
from .._core.transform import Transform
from .._types import Array, State
from .mode_set import ModeSet
from .operator import MeanShiftOperator
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its methods take and return the user's coordinates."""

    transform: Transform
    settings: Settings
    modes: ModeSet
    mode_labels: Array  # each mode's cluster, or -1

    def predict(self, rows: Array) -> Array:
        points, threads = self._points(rows), self.settings.threads
        if not self.settings.min_density:
            return labels_of_modes(self.modes.modes_of(points, threads), self.mode_labels, threads)
        labels = np.full(len(points), -1, np.intp)
        dense = ~self.modes.assigner.is_sparse(points, self.settings.min_density)
        labels[dense] = self.mode_labels[self.modes.modes_of(points[dense], threads)]
        return labels

    @property
    def threads(self) -> int:
        return self.settings.threads

    def log_normaliser(self) -> float:
        """Subtract this from log Σ w·k to get the log of a normalised density."""
        log_integral = self.modes.assigner.log_normaliser(self.transform, self.settings)
        return math.log(self.modes.weights.sum()) + log_integral

    def log_density(self, rows: Array) -> Array:
        """The unnormalised log density."""
        return self.modes.assigner.log_density(self._points(rows))

    def score_samples(self, rows: Array) -> Array:
        """The log of the normalised density, within ``KernelDensity``'s default error."""
        operator = self.modes.assigner.operator  # type: ignore[attr-defined]
        problem = replace(operator.problem, accuracy=1e-3, density_only=True)
        accurate = MeanShiftOperator.build(problem, None, len(rows), operator.radius)
        return accurate.sums(self._points(rows)).log_density - self.log_normaliser()

    def shift(self, rows: Array) -> Array:
        return self.transform.inverse_transform(self.modes.assigner.end_points(self._points(rows)))

    def trajectories(self, rows: Array) -> list[Array]:
        points = self._points(rows)
        owners, positions = [np.arange(len(points))], [points]
        for moved, moved_to in self.modes.assigner.iter_steps(points):
            owners.append(moved)
            positions.append(moved_to.copy())
        owner = np.concatenate(owners)
        by_owner = np.concatenate(positions)[np.argsort(owner, kind="stable")]
        path_ends = np.cumsum(np.bincount(owner))
        return np.split(self.transform.inverse_transform(by_owner), path_ends[:-1])

    def _points(self, rows: Array) -> Array:
        return self.transform.transform(rows, self.settings.threads)

    def to_state(self) -> State:
        return {
            "transform": self.transform.to_state(),
            "settings": self.settings.to_state(),
            "modes": self.modes.to_state(),
            "mode_labels": self.mode_labels,
        }

    @classmethod
    def from_state(cls, state: State) -> "Predictor":
        transform = Transform.from_state(state["transform"])
        settings = Settings.from_state(state["settings"])
        modes = ModeSet.from_state(state["modes"], transform, settings)
        return cls(transform, settings, modes, state["mode_labels"])
