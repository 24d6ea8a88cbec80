"""Warnings for results that a single bandwidth gets wrong."""

from ..._core.clustering import Clustering
from ..._core.dataset import Dataset
from ..._core.findings import Finding, Severity
from ..merge import join_nearby

_NEARLY_ALL = 0.9
_FEWEST_ROWS = 20  # Fewer rows may really be all far apart.


def bandwidth_warning(message: str) -> tuple[Finding, ...]:
    return (Finding(message, Severity.BANDWIDTH, "bandwidth"),)


def no_stable_partition(adaptive_clusters: int) -> tuple[Finding, ...]:
    advice = (
        f"`AdaptiveMeanShift` finds {adaptive_clusters} in a sample; try it."
        if adaptive_clusters > 1
        else "`AdaptiveMeanShift` finds none either. If you know their scale, give a bandwidth."
    )
    return bandwidth_warning(
        f"No bandwidth gives stable clusters, so all rows are put in one. {advice}"
    )


def of_result(data: Dataset, found: Clustering, automatic: bool) -> tuple[Finding, ...]:
    """Diagnostics on the final fit, which can show what the sweep's sample did not."""
    modes = found.predictor.modes
    sizes, total = found.sizes, modes.weights.sum()
    if automatic:
        if len(sizes) > _FEWEST_ROWS and sizes[0] > total / 2 and sizes[1] < total / 100:
            return bandwidth_warning(
                f"The result is one giant cluster, with {sizes[0] / total:.0%} of the rows, and "
                f"{len(sizes) - 1:,} tiny ones. Try `AdaptiveMeanShift`."
            )
        return ()
    n_rows = data.n_rows(total)
    if n_rows >= _FEWEST_ROWS and len(modes.reached) >= _NEARLY_ALL * n_rows:
        n_modes = join_nearby(modes.positions[modes.reached]).max() + 1
        if n_modes >= _NEARLY_ALL * n_rows:
            return bandwidth_warning(
                f"The bandwidth leaves nearly every row alone: {n_rows:,} rows have {n_modes:,} "
                "modes. Give a larger one, in the data's units, or let it be chosen."
            )
    return ()
