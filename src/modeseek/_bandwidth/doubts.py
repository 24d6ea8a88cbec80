"""Warnings for results that a single bandwidth gets wrong."""

import numpy as np

from .._stages.clustering import Clustering, ClusterWarning, Doubt
from .._stages.dataset import Dataset
from .._stages.merge import join_nearby
from .._stages.transform import Transform
from .._types import Array

_NEARLY_ALL = 0.9
_FEWEST_ROWS = 20  # Fewer rows may really be all far apart.


class BandwidthWarning(ClusterWarning):
    """The bandwidth, or any single bandwidth, does not suit the data.

    The message says what was seen and what to try. :doc:`/bandwidth` lists the cases.
    """


def doubt(message: str) -> tuple[Doubt, ...]:
    return (Doubt("bandwidth", message),)


def no_stable_partition(adaptive_clusters: int) -> tuple[Doubt, ...]:
    advice = (
        f"AdaptiveMeanShift finds {adaptive_clusters} in a sample; try it."
        if adaptive_clusters > 1
        else "AdaptiveMeanShift finds none either. If you know their scale, give a bandwidth."
    )
    return doubt(f"No bandwidth gives stable clusters, so all rows are put in one. {advice}")


def only_nearest(adaptive_clusters: int) -> tuple[Doubt, ...]:
    return doubt(
        "No bandwidth gives stable clusters. These only come nearest to the "
        f"{adaptive_clusters} that AdaptiveMeanShift finds in a sample; try it."
    )


def barely_stable(stability: float) -> tuple[Doubt, ...]:
    return doubt(
        f"The best bandwidth's clusters are barely stable ({stability:.2f}), and only in a "
        "sample. Try AdaptiveMeanShift."
    )


def of_result(data: Dataset, found: Clustering, automatic: bool) -> tuple[Doubt, ...]:
    """Diagnostics on the final fit, which can show what the sweep's sample did not."""
    modes = found.predictor.modes
    sizes, total = found.sizes, modes.weights.sum()
    if automatic:
        if len(sizes) > _FEWEST_ROWS and sizes[0] > total / 2 and sizes[1] < total / 100:
            return doubt(
                f"The result is one giant cluster, with {sizes[0] / total:.0%} of the rows, and "
                f"{len(sizes) - 1:,} tiny ones. Try AdaptiveMeanShift."
            )
        return ()
    n_rows = data.n_rows(total)
    if n_rows >= _FEWEST_ROWS and len(modes.reached) >= _NEARLY_ALL * n_rows:
        n_modes = join_nearby(modes.positions[modes.reached]).max() + 1
        if n_modes >= _NEARLY_ALL * n_rows:
            return doubt(
                f"The bandwidth leaves nearly every row alone: {n_rows:,} rows have {n_modes:,} "
                "modes. Give a larger one, in the data's units, or let it be chosen."
            )
    return ()


def of_density(rows: Array, transform: Transform, bandwidth: object) -> tuple[Doubt, ...]:
    """A rule's bandwidth shrinks with more rows, until it resolves the steps of rounded values."""
    if not isinstance(bandwidth, str) or transform.metric.is_spherical:
        return ()
    for j, column in enumerate(rows[:: 1 + len(rows) // 10_000].T):
        steps = np.diff(np.unique(column))
        is_rounded = 2 <= len(steps) < len(column) / 4 and np.median(steps) <= 1.01 * steps.min()
        if is_rounded and transform.scale[j] < steps.min() / 2:
            return doubt(
                f"Column {j} is in steps of {steps.min():g}, and the bandwidth is narrower, so "
                f"the density is a comb. For a smooth one, give at least {0.6 * steps.min():g}."
            )
    return ()
