"""A sample's partitions at a geometric series of bandwidths, from one cluster down to fragments."""

import math
from dataclasses import dataclass

import numpy as np

from .._stages.dataset import Dataset
from .._stages.finders import mean_shift_finder
from .._stages.fit import fit
from .._stages.settings import Settings
from .._support.threads import run
from .._types import Array, Progress
from .samples import Sample
from .stability import PER_OCTAVE, dust_limit, stabilities

_MOST_OCTAVES = 50
_MOST_SIDE_BY_SIDE = 8  # levels fitted in parallel; any beyond the last needed are slow and wasted
_FEW_ROWS = 16  # These are swept until each is alone.
_LASTING_SHARE = 0.2  # of the rows, in clusters that have changed little over the last octave


@dataclass(frozen=True, eq=False)
class Levels:
    """The partition at each level. Level 0 has the widest bandwidth."""

    sample: Sample
    settings: Settings
    top: float | Array  # the first bandwidth, in the user's units
    partitions: list[Array]
    stability: Array

    @classmethod
    def of(
        cls,
        sample: Sample,
        top: float | Array,
        lowest: float,
        dimensions: float,
        settings: Settings,
        progress: Progress,
    ) -> "Levels":
        """``lowest`` is the smallest bandwidth to try, as a fraction of ``top``, or 0."""
        partitions = _partitions(sample, top, lowest, dimensions, settings, progress)
        scores = stabilities(partitions, sample.weights, sample.evidence, dimensions)
        return cls(sample, settings, top, partitions, scores)

    @property
    def counts(self) -> Array:
        return np.array([labels.max() + 1 for labels in self.partitions])

    @property
    def best(self) -> int:
        """The middle of the most stable levels, among those of them with the fewest clusters."""
        return self.middle_of(self.stability >= 0.97 * self.stability.max())

    def middle_of(self, allowed: Array) -> int:
        levels, counts = np.flatnonzero(allowed), self.counts
        cleanest = levels[counts[levels] == counts[levels].min()]
        return int(cleanest[(len(cleanest) - 1) // 2])

    def labels_at(self, level: float) -> Array:
        return _labels_at(self.sample, self.top, level, self.settings)


def bandwidth_at(top: float | Array, level: float) -> float | Array:
    return top * 2 ** (-level / PER_OCTAVE)


def _labels_at(sample: Sample, top: float | Array, level: float, settings: Settings) -> Array:
    finder = mean_shift_finder(bandwidth_at(top, level), settings)
    return fit(Dataset(sample.rows, sample.weights), finder).labels


def _crumbled(partitions: list[Array], dimensions: float) -> bool:
    """Whether the last partition is so fragmented that the sweep can stop."""
    labels, n_rows = partitions[-1], len(partitions[-1])
    counts = np.bincount(labels)
    if n_rows <= _FEW_ROWS or len(counts) == n_rows:
        return len(counts) == n_rows
    solid = counts >= dust_limit(n_rows)
    # In few dimensions, this many clusters are sampling noise, and further levels would be slow.
    too_many = dimensions < 4 and len(counts) > 20 + n_rows / 8
    if 2 * counts[~solid].sum() <= n_rows and not too_many:
        return False
    # Background noise fragments long before the tight clusters in it do, so go on while they last.
    before = partitions[max(len(partitions) - 1 - PER_OCTAVE, 0)]
    lasting = solid[labels] & (counts[labels] >= 0.8 * np.bincount(before)[before])
    return bool(lasting.mean() < _LASTING_SHARE)


def _partitions(
    sample: Sample,
    top: float | Array,
    lowest: float,
    dimensions: float,
    settings: Settings,
    progress: Progress,
) -> list[Array]:
    last = PER_OCTAVE * min(_MOST_OCTAVES, -math.log2(lowest) if lowest else math.inf)
    n_rows = len(sample.rows)
    known: dict[int, Array] = {}
    side_by_side = min(settings.threads, _MOST_SIDE_BY_SIDE)

    def labels_at(level: int) -> Array:
        """Other threads work out the levels that will probably be asked for next."""
        if level not in known:
            ahead = range(level + 1, int(min(level + side_by_side, last + 1)))
            wanted = [level, *(step for step in ahead if step not in known)]
            found = run(lambda step: _labels_at(sample, top, step, settings), wanted, side_by_side)
            known.update(zip(wanted, found, strict=True))
        return known[level]

    partitions, same = [labels_at(0)], 0
    while not _crumbled(partitions, dimensions) and len(partitions) <= last:
        progress(min(math.log(partitions[-1].max() + 1.5) / math.log(2 + n_rows / 4), 1))
        # Where nothing is changing, see whether a whole octave can be passed over.
        if same >= 2 and len(partitions) + PER_OCTAVE <= last:
            same, ahead = 0, labels_at(len(partitions) + PER_OCTAVE - 1)
            if np.array_equal(ahead, partitions[-1]):
                partitions, same = partitions + partitions[-1:] * PER_OCTAVE, 2
                continue
        partitions.append(labels_at(len(partitions)))
        same = same + 1 if np.array_equal(partitions[-1], partitions[-2]) else 0
    # Singletons stay so at every smaller bandwidth.
    if n_rows <= _FEW_ROWS and _crumbled(partitions, dimensions):
        partitions += partitions[-1:] * PER_OCTAVE
    return partitions
