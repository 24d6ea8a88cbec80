"""Features from the sample: how compact the clusters are, and how far from their rivals.

A cluster's rival is the other whose mean is nearest to its own.
"""

import numpy as np

from ..._support.arrays import product
from ..._types import Array
from ..candidates.mixtures import moments, quadratic_terms, shrunk_covariances
from ..candidates.pool import Pool
from .clusters import Clusters

_FAR, _TINY = 1e6, 1e-7  # squared distances, where the sample's variance is 1


def of_geometry(pool: Pool, clusters: Clusters) -> dict[str, Array]:
    places, labels, sizes = pool.sample.places, clusters.of_sample, clusters.sample_sums()
    members, divisors = clusters.members(labels), np.maximum(sizes, 1)
    means = (members @ places / divisors[:, None]).astype(np.float32)
    variances = np.maximum(members @ _squares(places) / divisors - _squares(means), _TINY)

    found = np.empty((3, *labels.shape))
    for i, (start, count) in enumerate(zip(clusters.starts, clusters.counts, strict=True)):
        present = start + np.flatnonzero(sizes[start : start + count])
        own = present.searchsorted(labels[i])
        found[:, i] = _distances(places, own, means[present], variances[present])
    to_own, to_others, along = found
    within = (to_own + variances[labels]) * (sizes / np.maximum(sizes - 1, 1))[labels]
    silhouettes = (to_others - within) / np.maximum(to_others, within) * (sizes > 1)[labels]

    spreads = np.sqrt((clusters.sample_sums(along * along) + 0.01) / divisors)
    skews = clusters.sample_sums(along * along * along) / divisors / spreads**3
    near_mean = clusters.sample_sums(np.maximum(1 - np.abs(4 * along), 0))
    near_middle = clusters.sample_sums(np.maximum(1 - np.abs(4 * along - 2), 0))
    entropy = -clusters.total(sizes / len(places) * np.log(divisors / len(places)))
    scatter = np.log(clusters.mean(variances, sizes))
    pooled, own = _log_likelihood_gains(clusters, members @ quadratic_terms(places))
    return {
        "silhouette": silhouettes.mean(axis=1),
        "separation": clusters.mean(-np.log(spreads), sizes),
        "worst_separation": clusters.least(-np.log(spreads), sizes),
        "skew": clusters.mean(skews.clip(-2, 2), sizes),
        "valley": clusters.mean(np.log((near_mean + 1) / (near_middle + 1)), sizes),
        "compactness": -scatter - 2 * entropy / pool.graph.dimension,
        "pooled_gain": np.arcsinh(pooled - entropy),
        "own_gain": np.arcsinh(own - entropy),
    }


def _squares(vectors: Array) -> Array:
    return np.einsum("nj,nj->n", vectors, vectors)


def _distances(places: Array, own: Array, means: Array, variances: Array) -> tuple[Array, ...]:
    """For each row: the squared distance to its mean; the mean one to the rows of the nearest other
    cluster; and its place on the line from its mean, at 0, to its rival's, at 1."""
    rows, doubled, mean_norms = np.arange(len(places)), -2 * means, _squares(means)
    between = product(doubled, means.T) + mean_norms + mean_norms[:, None]
    np.fill_diagonal(between, _FAR)
    rivals, apart = between.argmin(axis=1), np.maximum(between.min(axis=1), _TINY)

    squares = product(doubled, places.T) + mean_norms[:, None]  # less the rows' own
    to_own, to_rival = squares[own, rows], squares[rivals[own], rows]
    squares += variances[:, None].astype(np.float32)
    squares[own, rows] = _FAR
    norms, along = _squares(places), 0.5 - (to_rival - to_own) / (2 * apart[own])
    return np.maximum(to_own + norms, 0), np.maximum(squares.min(axis=0) + norms, _TINY), along


def _log_likelihood_gains(clusters: Clusters, sums: Array) -> tuple[Array, Array]:
    """Per row, of a Gaussian for each cluster over one for all: with the pooled covariance, and
    with their own. ``sums`` are of the quadratic terms."""
    (sizes, _, scatters), (n_rows, _, total) = moments(sums), moments(clusters.total(sums))
    whole, pooled = total[0] / n_rows[0], clusters.total(scatters) / n_rows[0]
    own = shrunk_covariances(sizes, scatters, clusters.starts, clusters.counts)
    ridge = (1e-4 * np.trace(whole) + 1e-12) * np.eye(len(whole))
    of_whole, of_pooled, of_own = (np.linalg.slogdet(c + ridge)[1] for c in (whole, pooled, own))
    return (of_whole - of_pooled) / 2, (of_whole - clusters.mean(of_own, sizes)) / 2
