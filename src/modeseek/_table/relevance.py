"""How much each column counts: not at all if it is unrelated to the others and has no groups of its
own, and by a share if others say the same thing."""

import numpy as np

from .._support.arrays import product
from .._types import Array
from .discrete import FEW_VALUES, gaps_beside_ties

_MOST_COLUMNS = 200  # Among more, no single one can slice a cluster.
_MOST_BINS = 6
_CHANCE = 0.01  # that an unrelated column is taken for a related one
_LEAST_INFORMATION = 0.01  # in nats, which is that of a correlation of 0.14
_SAME = 0.85  # the share of their entropy that two columns have in common
_VALLEY = 6.5  # standard errors; a search over many windows reaches about four by chance


def column_weights(columns: list[Array], is_category: Array) -> Array:
    """From a sample of each column: numbers or codes, with NaN for a gap. All may be 0."""
    if len(columns) > _MOST_COLUMNS:
        return np.ones(len(columns))
    information, chances, entropies = _relations(columns, is_category)
    are_same = information > _SAME * np.maximum.outer(entropies, entropies)
    np.fill_diagonal(are_same, True)
    is_clear = (chances < _CHANCE / len(columns)) & (information > _LEAST_INFORMATION)
    counts = np.asarray((is_clear & ~are_same).any(axis=1))
    for j in np.flatnonzero(~counts & ~is_category):
        counts[j] = _has_groups(columns[j][np.isfinite(columns[j])])
    if are_same.all():  # The table says one thing, so that is what there is to cluster.
        counts[:] = True
    return counts / are_same.sum(axis=1)


def _relations(columns: list[Array], is_category: Array) -> tuple[Array, Array, Array]:
    """For every two columns, their mutual information beyond chance and the p-value of a G-test;
    and each column's entropy."""
    from scipy.special import chdtrc, xlogy

    n_rows = len(columns[0])
    n_bins = int(np.clip((n_rows / 8) ** 0.5, 2, _MOST_BINS))
    blocks = [
        _indicators(c, None if own else n_bins) for c, own in zip(columns, is_category, strict=True)
    ]
    widths = np.array([block.shape[1] for block in blocks])
    starts, owners = widths.cumsum() - widths, np.repeat(np.arange(len(blocks)), widths)

    def by_pairs(cells: Array) -> Array:
        return np.add.reduceat(np.add.reduceat(cells, starts, axis=0), starts, axis=1)

    flags = np.hstack(blocks)
    observed = product(flags.T, flags).astype(float)
    margins = np.add.reduceat(observed, starts, axis=1)[:, owners]
    expected = margins * margins.T / by_pairs(observed).clip(1)[np.ix_(owners, owners)]
    statistics = 2 * by_pairs(xlogy(observed, observed / expected.clip(1e-9)))
    freedom = np.outer(widths - 1, widths - 1).clip(1)
    information = (statistics - freedom).clip(0) / (2 * n_rows)
    return information, chdtrc(freedom, statistics.clip(0)), information.diagonal()


def _indicators(values: Array, n_bins: int | None) -> Array:
    """[row, bin]: for each value, or for each quantile of many. A gap is in none."""
    known = values[np.isfinite(values)]
    edges = np.unique(known)[:-1]
    if n_bins and len(edges) >= n_bins:
        edges = np.unique(np.quantile(known, np.arange(1, n_bins) / n_bins, method="lower"))
    bins = np.where(np.isfinite(values), edges.searchsorted(values), -1)
    return (bins[:, None] == np.union1d(bins[bins >= 0], [0])).astype(np.float32)


def _has_groups(values: Array) -> bool:
    """Whether some run of sorted values is far wider than a run on each side of it."""
    if len(distinct := np.unique(values)) <= FEW_VALUES:
        # Both sides of the widest gap must vary, and by much less than it.
        gaps = np.diff(distinct)
        is_inner = len(gaps) > 2 and 0 < gaps.argmax() < len(gaps) - 1
        return bool(is_inner and gaps.max() > 3 * np.median(gaps))
    noise = np.random.default_rng(0).normal(size=len(values))
    ordered = np.sort(values + gaps_beside_ties(values) / 2 * noise)
    for run in {max(6, len(values) // parts) for parts in (60, 20, 8)}:
        widths = (ordered[run:] - ordered[:-run]).clip(1e-300)
        before, after = np.minimum.accumulate(widths), np.minimum.accumulate(widths[::-1])[::-1]
        if np.log(widths / np.maximum(before, after)).max() > _VALLEY / run**0.5:
            return True
    return False
