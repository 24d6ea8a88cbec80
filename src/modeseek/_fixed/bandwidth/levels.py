"""A sample's partitions at a geometric series of bandwidths, from one cluster down to fragments."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._kernels import GAUSSIAN, radial
from ..._support.tallies import best_of_each, renumbered
from ..._types import Array, Progress
from ..finders import mean_shift_finder
from ..fit import fit
from ..settings import Settings
from .samples import SweepSample, neighbour_distances
from .scale_space import follow_modes
from .stability import PER_OCTAVE, dust_limit, stabilities

_MOST_OCTAVES = 50
_SPHERE_ROUNDING = 1e-12
_FEW_ROWS = 16  # These are swept until each is alone.
_DENSEST_SHARE = 0.2  # of the rows. Tight clusters that hold this many are swept to their end.
# In any dimension, a row that is this many Gaussian bandwidths from the others is a mode.
_OUT_OF_REACH = 5.0


@dataclass(frozen=True, eq=False)
class Levels:
    """The partition at each level. Level 0 has the widest bandwidth."""

    sample: SweepSample
    settings: Settings
    top: float | Array  # the first bandwidth, in the user's units
    partitions: list[Array]
    stability: Array
    _fits: dict[float, Array] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        sample: SweepSample,
        top: float | Array,
        lowest: float,
        dimensions: float,
        settings: Settings,
        progress: Progress,
    ) -> "Levels":
        """``lowest`` is the smallest bandwidth to try, as a fraction of ``top``, or 0."""
        partitions = _partitions(sample, top, lowest, dimensions, settings, progress)
        scores = stabilities(partitions, sample.fractions, sample.evidence, dimensions)
        return cls(sample, settings, top, partitions, scores)

    @property
    def counts(self) -> Array:
        return np.array([labels.max() + 1 for labels in self.partitions])

    def middle_of(self, allowed: Array) -> int:
        """The middle one of these levels, among those of them with the fewest clusters."""
        levels, counts = np.flatnonzero(allowed), self.counts
        cleanest = levels[counts[levels] == counts[levels].min()]
        return int(cleanest[(len(cleanest) - 1) // 2])

    def fitted(self, level: float) -> Array:
        """The labels of a whole fit of the sample."""
        if level not in self._fits:
            self._fits[level] = _labels_at(self.sample, self.top, level, self.settings)
        return self._fits[level]


def bandwidth_at(top: float | Array, level: float) -> float | Array:
    return top * 2 ** (-level / PER_OCTAVE)


def _labels_at(sample: SweepSample, top: float | Array, level: float, settings: Settings) -> Array:
    finder = mean_shift_finder(bandwidth_at(top, level), settings)
    return fit(Dataset(sample.rows, sample.weights), finder).labels


def _narrowest(points: Array, dimensions: float, settings: Settings) -> float:
    """The bandwidth at which even the densest rows fall into fragments: that whose kernel, by its
    root mean square radius, only just reaches enough neighbours to make a cluster."""
    if len(points) <= _FEW_ROWS:  # An octave more gives rows that are alone a lifetime.
        reach = neighbour_distances(points, 1).min() / (2 * _OUT_OF_REACH)
    else:
        distances = neighbour_distances(points, dust_limit(len(points)) - 1)
        reach = np.quantile(distances, _DENSEST_SHARE) / min(math.sqrt(dimensions), _OUT_OF_REACH)
    return float(reach * radial(settings.kernel).width_for_unit_variance(dimensions))


def _partitions(
    sample: SweepSample,
    top: float | Array,
    lowest: float,
    dimensions: float,
    settings: Settings,
    progress: Progress,
) -> list[Array]:
    transform = Transform.around(Dataset(sample.rows), top, settings.metric, GAUSSIAN)
    points = transform.transform(sample.rows)
    # On a sphere, each step is rounded in proportion to the radius.
    resolution = max(2.0**-_MOST_OCTAVES, _SPHERE_ROUNDING * (transform.radius or 0))
    lowest = max(lowest, _narrowest(points, dimensions, settings), resolution)
    levels = np.arange(max(math.ceil(-PER_OCTAVE * math.log2(lowest)), 0), -1, -1)
    if settings.kernel.separable and not settings.blurring:
        widths = 2.0 ** (-levels / PER_OCTAVE)
        found = follow_modes(points, sample.weights, widths, transform.radius, settings.threads)
    else:  # Their modes at one bandwidth do not lead to those at the next.
        found = _fitted_anew(sample, top, levels, settings)
    partitions = []
    for labels in found:
        partitions.append(labels)
        progress(len(partitions) / len(levels))
    return partitions[::-1]


def _fitted_anew(
    sample: SweepSample, top: float | Array, levels: Array, settings: Settings
) -> Iterator[Array]:
    """A whole fit at each level, in which a cluster of the last goes where most of its rows do."""
    labels = np.arange(len(sample.rows))
    for level in levels:
        fitted = _labels_at(sample, top, level, settings)
        pairs, which = np.unique(labels * len(labels) + fitted, return_inverse=True)
        before, now = np.divmod(pairs, len(labels))
        joined = now[best_of_each(before, np.bincount(which, sample.weights))]
        labels = renumbered(joined).astype(np.intp)[labels]
        yield labels
