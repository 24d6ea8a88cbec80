"""How surely a row belongs to its cluster, whether it fits none, and which columns are to blame."""

from dataclasses import replace

import numpy as np

from .._adaptive.density import log_bandwidths
from .._adaptive.model import AdaptiveModel
from .._adaptive.spaces.dense import DenseRows
from .._support.tallies import ranks_in_groups
from .._support.threads import chunks
from .._types import Array
from .prepare import Preparation

_SAMPLE, _NEIGHBOURS = 10_000, 3
_VOTERS, _VOTES = 200, 30  # from each cluster, and for each row
_FENCE = 0.7  # ranges of a cluster's middle nine tenths, beyond them: 4 deviations of a normal
_FEWEST_FOR_FENCE = 20  # rows. A smaller cluster is held against all rows.
_ROWS_AT_A_TIME = 1 << 14


def confidence(model: AdaptiveModel, rows: Array, labels: Array) -> Array:
    """The share of a row's neighbours that are in its cluster, less where rows are sparse.

    The neighbours come from a sample of each cluster, so that a border does not narrow as the rows
    grow many. The nearer ones count for more, and no more are asked than the cluster has.
    """
    found, members, space = np.zeros(len(rows)), np.flatnonzero(labels >= 0), _dense(model)
    point_labels = model.level().leaf_labels[model.point_leaves]
    sampled = np.flatnonzero(ranks_in_groups(point_labels + 1) < _VOTERS)
    voters = replace(space, points=space.points.take(sampled, axis=0), built=None)
    voter_labels, k = point_labels[sampled], min(_VOTES, len(sampled))
    n_voters = np.bincount(voter_labels + 1)[1:]
    for some in (members[own] for own in chunks(len(members), _ROWS_AT_A_TIME)):
        votes = (np.minimum(n_voters[labels[some], None], k) - np.arange(k)).clip(0)
        agree = voter_labels[voters.nearest(rows[some], k, model.threads)[0]] == labels[some, None]
        neighbours, distances = space.nearest(rows[some], model.n_neighbors, model.threads)
        usual = model.typical.median[model.point_leaves[neighbours[:, 0]]]
        sparseness = (log_bandwidths(distances) - usual).clip(0)
        found[some] = (votes * agree).sum(axis=1) / votes.sum(axis=1) * np.exp(-sparseness / 2)
    return found


def misfits(model: AdaptiveModel, preparation: Preparation, rows: Array) -> Array:
    """A missing category is filled with the mean, where no row lies, so a donor's is tried too."""
    are_far, donors = _are_far(model, rows), preparation.donors
    if donors is not None and donors.shape[1] == rows.shape[1]:
        were_gaps = rows == preparation.fills
        if len(again := np.flatnonzero(are_far & were_gaps.any(axis=1))):
            refilled = preparation.filled(np.where(were_gaps[again], np.nan, rows[again]))
            are_far[again] = _are_far(model, refilled)
    return are_far


def _dense(model: AdaptiveModel) -> DenseRows:
    assert isinstance(model.space, DenseRows)
    return model.space


def _are_far(model: AdaptiveModel, rows: Array) -> Array:
    """Which rows lie much farther from the nearest fitted row than that one's fellows lie apart."""
    space, threads = _dense(model), model.threads
    if len(model.point_leaves) < 2 or not len(rows):
        return np.zeros(len(rows), bool)
    nearest, gaps = space.nearest(rows, 1, threads)
    is_new = model.remembered.look_up_keys(space.keys(rows, threads)) == -1
    return is_new & (gaps[:, 0] > _reaches(model)[nearest[:, 0]])


def _reaches(model: AdaptiveModel) -> Array:
    """For each fitted point, the distance beyond which a row is no longer of its cluster."""
    clusters = model.hierarchy.clusters(model.n_clusters)[model.point_leaves]
    neighbours, distances = _dense(model).first_neighbours(_SAMPLE, _NEIGHBOURS, model.threads)
    own = clusters[: len(neighbours)]
    spacings = np.where(clusters[neighbours] == own[:, None], distances, 0).max(axis=1)
    # As with a prediction interval, a handful of rows rules out less.
    doubt, metric = _FEWEST_FOR_FENCE / len(clusters), model.transform.metric

    def limit(spacings: Array, share: float) -> float:
        median, upper = np.quantile(spacings, [0.5, share])
        if are_directions:  # Their distances are bounded, so a fence would lie beyond them all.
            return upper + doubt * (upper - median)
        # Like Tukey's fence, it narrows as distances grow alike in many dimensions.
        return (upper + 2 * (upper - median)) * (1 + doubt)

    # A small cluster shows too little of its spacing, so none is held to less than the usual one.
    are_directions = metric.is_spherical and not metric.is_geographic
    of_all, of_each = (0.95, 0.75) if are_directions else (0.75, 0.98)
    limits = np.full(clusters.max() + 1, limit(spacings, of_all))
    for cluster in np.unique(own):
        limits[cluster] = max(limits[cluster], limit(spacings[own == cluster], of_each))
    return limits[clusters] * (1 + 1e-6)


def unusual_columns(
    model: AdaptiveModel, preparation: Preparation, rows: Array, labels: Array
) -> list[str]:
    """For each row, the columns that make it an outlier, from the worst on; or ""."""
    found = [""] * len(rows)
    if len(model.point_leaves) < 2 or not len(rows):
        return found
    space, names = _dense(model), preparation.all_names
    nearest, gaps = space.nearest(rows, 2, model.threads)
    is_fitted = model.remembered.look_up_keys(space.keys(rows, model.threads)) != -1
    other = np.arange(len(rows)), is_fitted.astype(int)  # A fitted row's nearest is itself.
    nearest, gaps = nearest[other], gaps[other]
    is_apart = (labels < 0) | (gaps > _reaches(model)[nearest])
    if preparation.divisors is None:  # The parts of a vector or of a place are not told apart.
        return [", ".join(names) if own else "" for own in is_apart]

    point_labels = model.level().leaf_labels[model.point_leaves]
    middles, reaches = _fences(space, point_labels)
    is_measured = np.arange(rows.shape[1]) < len(preparation.names)
    if preparation.flag_blurs is not None:
        is_measured &= preparation.flag_blurs == 0
    for some in chunks(len(rows), _ROWS_AT_A_TIME):
        points, own = space.as_points(rows[some]), labels[some]
        excess = np.abs(points - middles[own]) / reaches[own] * is_measured
        for i in np.flatnonzero((excess.max(axis=1) > 1) | is_apart[some]):
            blame, row = excess[i], some.start + i
            if own[i] < 0:  # It is held against the cluster that most of its values suit.
                every = np.abs(points[i] - middles[:-1]) / reaches[:-1] * is_measured
                blame = every[every.clip(max=2).sum(axis=1).argmin()]
            if blame.max() <= 1:  # No value is odd by itself, but their combination is.
                offsets = np.abs(points[i] - space.points.take(nearest[row : row + 1], axis=0)[0])
                blame = 2 * offsets / max(offsets.max(), 1e-300)
            worst = np.argsort(-blame, kind="stable")[: np.count_nonzero(blame > 1)]
            found[row] = ", ".join(
                [*dict.fromkeys(names[j] for j in preparation.owners[worst])][:3]
            )
    return found


def _fences(space: DenseRows, point_labels: Array) -> tuple[Array, Array]:
    """[cluster, column]: the middle of the usual values, and how far from it they reach.

    The last row is for all clusters together.
    """

    def ends(points: Array) -> Array:
        return np.quantile(space.points.take(points[:_SAMPLE], axis=0), [0.05, 0.95], axis=0)

    overall = ends(np.arange(len(point_labels)))
    members = (np.flatnonzero(point_labels == own) for own in range(point_labels.max() + 1))
    every = [ends(own) if len(own) >= _FEWEST_FOR_FENCE else overall for own in members]
    low, high = np.swapaxes([*every, overall], 0, 1)
    # Where nearly all rows have one value, others are rare rather than odd.
    widths = np.where(
        high > low, high - low, np.where(high[-1] > low[-1], high[-1] - low[-1], np.inf)
    )
    return (low + high) / 2, (0.5 + _FENCE) * widths
