"""Find the modes once, on a summary or on a sample, and then label partition by partition."""

from dataclasses import dataclass, replace
from functools import partial

import dask
import numpy as np
from dask.delayed import Delayed

from .. import engines
from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._core.findings import Finding, Severity
from .._core.remembered import RememberedRows
from .._core.transform import Transform
from .._fixed.bandwidth.fit import fit_with_bandwidth
from .._fixed.climbing import cell_corners
from .._fixed.climbing.climber import Climber
from .._fixed.climbing.refine import refine_modes
from .._fixed.finders.standard import StandardAssigner, StandardMeanShift
from .._fixed.merge import join_nearby
from .._fixed.mode_set import ModeSet
from .._fixed.settings import Settings
from .._support.progress import silent
from .._support.tallies import tally
from .._types import Array, Progress
from . import summaries
from .assign import PartitionsAssigner, assign_modes, operator_over, with_climbers_modes
from .finer_map import finer_map
from .partitions import Part, Partitions, add_in_a_tree
from .summaries import CellSummary, RowSample
from .thinning import Thinned, share_moved, thinned_rows

_NO_ROWS = "X has no rows, or their weights are all zero"
_MOST_MOVED = 0.03  # of the rows, by a smaller summary, without a warning


def fit_partitions(
    parts: list[Delayed], bandwidth: object, settings: Settings, progress: Progress = silent
) -> Clustering:
    """The clustering, whose labels are a list of delayed arrays."""
    sample = _sample(parts) if isinstance(bandwidth, str) else None
    if sample is None:
        data = Partitions(_first_rows(parts), None, parts)
    else:  # The rules of thumb need to know how many rows the sample stands for.
        data = Partitions(
            sample.rows, sample.weights * (sample.total / sample.weights.sum()), parts
        )
    make_finder = partial(PartitionedMeanShift, sample=sample)
    return fit_with_bandwidth(bandwidth, data, settings, make_finder, progress, matrix=True)


@dataclass(frozen=True, eq=False)
class PartitionedMeanShift(StandardMeanShift):
    """Either workers climb on a summary of the data, or the client climbs on the partitions."""

    sample: RowSample | None  # if one has been taken already

    def make_transform(self, data: Dataset) -> Transform:
        """No flat map, as rows that have not been seen may lie anywhere on the Earth."""
        return Transform.around(data, self.bandwidth, self.settings.metric, self.settings.kernel)

    def find_modes(
        self, data: Dataset, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, list[Delayed]]:
        assert isinstance(data, Partitions)
        if (summary := self._summarise(data.parts, transform)) is not None:
            modes = self._modes_of_summary(summary, transform)
        elif (kept := self._thin(data.parts, transform)) is not None:
            modes = self._modes_of_thinned(kept, data.parts, transform)
        else:
            modes = self._modes_of_sample(data.parts, transform)
        progress(0.5)
        modes, row_modes = assign_modes(data.parts, modes, transform, self.settings)
        return _weighed(modes, row_modes, data.parts)

    def _summarise(self, parts: list[Delayed], transform: Transform) -> CellSummary | None:
        """Bin the rows into small cells. None if that is too inexact, or takes too many cells."""
        if len(transform.scale) > cell_corners.MOST_COLUMNS:
            return None
        if not self.settings.kernel.differentiable:
            return None
        scale = summaries.cell_scale(self.settings.accuracy)
        each = [dask.delayed(summaries.summary_of)(part, transform, scale) for part in parts]
        return add_in_a_tree(summaries.add_summaries, each).compute()

    def _modes_of_summary(self, summary: CellSummary, transform: Transform) -> ModeSet:
        means, weights = np.array(summary.points), np.array(summary.weights)
        modes, _ = self.climb(means, weights, transform, silent)
        if summary.rows <= 2 * len(means):
            return modes
        assigner = modes.assigner
        assert isinstance(assigner, StandardAssigner)
        climber = Climber(assigner.operator, self.settings, assigner.found)
        counts = weights * (summary.rows / weights.sum())
        basins = finer_map(assigner.basins, means, counts, 1 / summary.scale, climber)
        return with_climbers_modes(modes, climber, basins)

    def _thin(self, parts: list[Delayed], transform: Transform) -> Thinned | None:
        """Only the summary engine, or ``auto``, allows the error of leaving rows out."""
        settings = self.settings
        is_allowed = settings.algorithm is None or isinstance(settings.algorithm, engines.Summary)
        is_wide = len(transform.scale) > cell_corners.MOST_COLUMNS
        if not (is_allowed and is_wide and settings.kernel.separable):
            return None
        return thinned_rows(parts, transform, settings)

    def _modes_of_thinned(
        self, kept: Thinned, parts: list[Delayed], transform: Transform
    ) -> ModeSet:
        """The basins are those of the kept rows, and the modes are then refined on all rows."""
        settings, points, weights = self.settings, np.array(kept.points), np.array(kept.weights)
        modes, point_modes = self.climb(points, weights, transform, silent)
        if len(points) == kept.rows:
            return modes
        on_all_rows = operator_over(parts, points, weights, transform, settings)
        refined = refine_modes(on_all_rows, modes.positions, settings.tol, settings.max_iter)
        problem = settings.problem(transform, points, weights)
        labels = join_nearby(refined.positions)[point_modes]
        checked = {"moved": share_moved(problem, labels, settings, transform.radius)}
        return replace(
            modes, positions=refined.positions, scores=refined.log_density, of_the_fit=checked
        )

    def findings(self, clustering: Clustering) -> tuple[Finding, ...]:
        if (moved := clustering.predictor.modes.of_the_fit.get("moved", 0)) <= _MOST_MOVED:
            return super().findings(clustering)
        message = (
            f"The clusters are those of a summary of the rows, and {moved:.0%} of the rows change "
            "cluster in one of half the size."
        )
        advice = "Widen `bandwidth` or, to sum over all rows, slowly, pass `algorithm='dualtree'`."
        return *super().findings(clustering), Finding(
            message, Severity.CLUSTERS, "bandwidth", advice
        )

    def _modes_of_sample(self, parts: list[Delayed], transform: Transform) -> ModeSet:
        """Find modes and basins from a sample of starts, with steps summed over all partitions."""
        sample = self.sample or _sample(parts)
        points = transform.transform(sample.rows)
        operator = operator_over(parts, points, sample.weights, transform, self.settings)
        climber = Climber(operator, self.settings)
        basins = cell_corners.build_basin_map(points, climber).basins
        found = climber.modes
        return ModeSet(
            positions=found.positions,
            scores=found.log_density,
            weights=np.zeros(len(found)),
            assigner=PartitionsAssigner(operator, self.settings, found, basins),
            remembered=RememberedRows.of(points[:0], np.empty(0, np.int32)),
            algorithm=operator.config._name,
            n_iter=climber.n_iter,
        )


def _weighed(
    modes: ModeSet, row_modes: list[Delayed], parts: list[Delayed]
) -> tuple[ModeSet, list[Delayed]]:
    """The modes with their rows' total weights, and the rows' modes persisted on the workers."""
    count, assigner = len(modes.positions), modes.assigner
    assert isinstance(assigner, StandardAssigner)
    # A byte or two for each row stays with the workers, which saves reading everything again.
    pairs = zip(row_modes, parts, strict=True)
    kept = dask.persist(*(dask.delayed(_weigh)(count, *pair) for pair in pairs))
    weights = add_in_a_tree(sum, [pair[1] for pair in kept]).compute()
    converged = bool(assigner.found.converged[weights > 0].all())
    return replace(modes, weights=weights, converged=converged), [pair[0] for pair in kept]


def _weigh(n_modes: int, modes: Array, part: Part) -> tuple[Array, Array]:
    """The rows' modes in the smallest type, and each mode's weight or number of rows."""
    weights = tally(np.require(modes, requirements="W"), part.weights, n_modes)
    compact = modes.astype(np.min_scalar_type(-n_modes - 1))
    return compact, weights.astype(np.intp) if part.weights is None else weights


def _sample(parts: list[Delayed]) -> RowSample:
    samples = [dask.delayed(summaries.sample_of)(part) for part in parts]
    sample = add_in_a_tree(summaries.add_samples, samples).compute()
    if not len(sample.rows):
        raise ValueError(_NO_ROWS)
    return sample


def _first_rows(parts: list[Delayed]) -> Array:
    """A few rows from which to choose the origin, without a pass over all partitions."""
    for part in parts:
        if len(rows := dask.delayed(_some_rows)(part).compute()):
            return rows
    raise ValueError(_NO_ROWS)


def _some_rows(part: Part) -> Array:
    rows = part.counted(part.rows)[0]
    return np.array(rows[:: max(1, len(rows) // 100)])
