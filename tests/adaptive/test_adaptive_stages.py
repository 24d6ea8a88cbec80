"""Each stage of an adaptive fit, against a plain computation of the same thing."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score as ari, silhouette_score
from sklearn.mixture import GaussianMixture

from modeseek._adaptive import communities
from modeseek._adaptive.borders import absorb_small, components
from modeseek._adaptive.candidates.base import Family
from modeseek._adaptive.candidates.pool import propose
from modeseek._adaptive.cells import small_basins, summed
from modeseek._adaptive.choice import Choice
from modeseek._adaptive.copies import find_tight_groups
from modeseek._adaptive.density import estimate_density
from modeseek._adaptive.features import describe
from modeseek._adaptive.graph import find_neighbours
from modeseek._adaptive.linkage import agglomerate
from modeseek._adaptive.params import AdaptiveParams
from modeseek._adaptive.partition import into_leaves
from modeseek._adaptive.sample import Sample
from modeseek._adaptive.spaces.rows import distinct_rows
from modeseek._adaptive.spaces.spreading import spread_steps
from modeseek._adaptive.tree_building import build_hierarchy
from modeseek._core.dataset import Dataset
from modeseek._metrics import EUCLIDEAN
from modeseek._support.arrays import product

PARAMS = AdaptiveParams()


def graph_of(x, weights=None):
    """And the points in the order of its nodes."""
    graph = find_neighbours(x, weights, PARAMS)
    return graph, x[graph.index.order]


def dense_links(density):
    links = np.zeros((len(density.indices),) * 2)
    np.put_along_axis(links, density.indices.astype(int), density.links, axis=1)
    return links + links.T


def sums_over(x, labels_of):
    graph = graph_of(x)[0]
    density = estimate_density(graph)
    return density, summed(graph, density, communities.network_of(density), labels_of(density))


def family_of(pool, family):
    """Its partitions of the points."""
    members = (c for c, f in zip(pool.candidates, pool.families, strict=True) if f == family)
    return [candidate.of_nodes()[pool.graph.nodes] for candidate in members]


def modularity(links, labels, resolution):
    degrees = links.sum(axis=1)
    gains = links - resolution * np.outer(degrees, degrees) / links.sum()
    return gains[labels[:, None] == labels].sum() / links.sum()


def test_distinct_rows_keep_their_order_in_any_units(rng):
    x = rng.normal(size=(200, 3))[rng.integers(200, size=600)]
    found = distinct_rows(Dataset(x), EUCLIDEAN, 1)
    assert_array_equal(x[found.rows][found.of_rows], x)
    assert_array_equal(found.weights, np.bincount(found.of_rows))
    changed = np.ascontiguousarray(2.54 * x[::-1, ::-1] + 7)
    assert_array_equal(distinct_rows(Dataset(changed), EUCLIDEAN, 1).of_rows, found.of_rows[::-1])


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_neighbours_and_dimension(dimension, rng):
    turn = np.linalg.qr(rng.normal(size=(9, 9)))[0][:dimension]
    graph, x = graph_of(rng.uniform(size=(1500, dimension)) @ turn)
    assert_allclose(graph.distances, np.sort(cdist(x, x), axis=1)[:, 1:21], atol=1e-3)
    assert graph.dimension == pytest.approx(dimension, rel=0.15)


def test_the_density_follows_the_true_one(rng):
    graph, x = graph_of(rng.normal(size=(4000, 2)))
    true, inner = -0.5 * np.square(x).sum(axis=1), np.hypot(*x.T) < 2.5
    slope = np.polyfit(true[inner], estimate_density(graph).heights[inner], 1)[0]
    assert slope == pytest.approx(1, abs=0.1)


def test_weights_multiply_the_density(rng):
    x = rng.uniform(size=(2000, 2))
    plain, weighted = (estimate_density(graph_of(x, w)[0]) for w in (None, np.exp(5 * x[:, 0])))
    slope = np.polyfit(graph_of(x)[1][:, 0], weighted.heights - plain.heights, 1)[0]
    assert slope == pytest.approx(5, rel=0.05)


def test_each_basin_has_one_mode():
    density = estimate_density(graph_of(blobs(1000)[0])[0])
    basins, heights = small_basins(density), density.heights
    is_denser = heights[density.indices[:, :2]] > heights[:, None]
    is_mode = ~(is_denser & (density.links[:, :2] > 0.1)).any(axis=1)
    assert_array_equal(np.sort(basins[is_mode]), np.arange(basins.max() + 1))


def test_borders_add_up_the_links(rng):
    labels = np.arange(300, dtype=np.int32) // 50
    density, cells = sums_over(rng.normal(size=(300, 2)), lambda _: labels)
    links, members, borders = dense_links(density), np.eye(6)[labels], cells.borders
    cuts = members.T @ links @ members / (links.sum() / 300)
    assert_allclose(borders.cut, cuts[borders.first, borders.second], rtol=1e-5)
    assert len(borders.cut) == np.count_nonzero(np.triu(cuts, 1))
    assert_allclose(cells.groups.density, np.exp(density.heights - density.heights.max()) @ members)

    np.fill_diagonal(cuts, 0)
    joined = absorb_small(borders, np.array([1, 9, 9, 9, 9, 9]), 2)
    assert joined[0] == joined[cuts[0].argmax()]
    assert joined.max() == 4


def test_borders_join_parts_that_no_link_does():
    cells = sums_over(blobs(600, 2, 6, apart=100)[0], small_basins)[1]
    linked = cells.borders.where(cells.borders.cut > 1e-9)
    assert components(len(cells.peaks), linked.first, linked.second).max() >= 5
    assert components(len(cells.peaks), cells.borders.first, cells.borders.second).max() == 0


def test_agglomeration_equals_merging_the_cheapest_pair(rng):
    def cost(groups, widths, borders):
        return np.log(groups.mass[borders.first] * groups.mass[borders.second] / borders.cut)

    density, cells = sums_over(rng.uniform(size=(600, 2)), small_basins)
    merges = agglomerate(cells.groups, cells.borders, 2, cost)
    links, members, costs = dense_links(density), np.eye(len(cells.peaks))[cells.labels], []
    while members.shape[1] > 1:
        assert ari(members.argmax(axis=1), merges.labels(len(costs))[cells.labels]) == 1
        sizes, cuts = members.sum(axis=0), members.T @ links @ members / (links.sum() / 600)
        np.fill_diagonal(cuts, 0)
        closeness = cuts / np.outer(sizes, sizes)
        a, b = divmod(closeness.argmax(), len(sizes))
        costs.append(-np.log(closeness[a, b]))
        members[:, a] += members[:, b]
        members = np.delete(members, b, axis=1)
    assert_allclose(merges.heights, costs, rtol=1e-4)


def test_no_move_or_merge_raises_the_modularity():
    density, cells = sums_over(blobs(120, 5, 4, apart=3)[0], lambda _: np.arange(120, dtype="i4"))
    links, labels = dense_links(density), np.arange(120)
    network = cells.network._replace(volumes=links.sum(axis=1) / 2)
    for _ in range(4):
        labels = communities.improved(network, labels, 1.0)
    best = modularity(links, labels, 1.0) + 1e-5
    for node, label in itertools.product(range(120), range(labels.max() + 1)):
        assert modularity(links, np.where(np.arange(120) == node, label, labels), 1.0) < best
    for a, b in itertools.combinations(range(labels.max() + 1), 2):
        assert modularity(links, np.where(labels == a, b, labels), 1.0) < best


@pytest.mark.parametrize("family", [f for f in Family if f != Family.CONTOURS])
def test_each_family_offers_plain_blobs(family):
    x, truth = blobs(1200, 2, 3, apart=6)
    assert max(ari(truth, p) for p in family_of(propose(graph_of(x)[0]), family)) > 0.95


def test_the_mixtures_match_scikit_learn(rng):
    truth = np.arange(600) % 2
    x = rng.normal(size=(600, 3)) * np.where(truth[:, None], (1, 0.3, 2), 1) + 3 * truth[:, None]
    pool = propose(graph_of(x)[0])
    for family, peer in (Family.K_MEANS, KMeans), (Family.OWN_COVARIANCES, GaussianMixture):
        assert ari(peer(2, random_state=0).fit_predict(x), family_of(pool, family)[-1]) > 0.97


@pytest.mark.parametrize("columns", [3, 50, 300])
def test_the_sample_lies_along_the_principal_axes(columns, rng):
    turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    x = rng.normal(size=(600, columns)) / np.arange(1, columns + 1) ** 0.8 @ turn
    shares = np.linalg.eigvalsh(np.cov(x.T))[::-1][:32]
    found = Sample.of(graph_of(x)[0]).places.var(axis=0)
    assert_allclose(found[:3], shares[:3] / shares.sum(), rtol=0.03)


def test_the_features_match_plain_computations():
    graph, x = graph_of(blobs(400, 11, 5, apart=4)[0])
    pool = propose(graph)
    features, agreement = describe(pool)
    some = slice(None, None, 6)
    partitions = [candidate.of_sample for candidate in pool.candidates[some]]
    rows = x[pool.sample.nodes]
    expected = [silhouette_score(rows, labels, metric="sqeuclidean") for labels in partitions]
    assert_allclose(features["silhouette"][some], expected, atol=1e-4)
    assert_allclose(agreement[some, some], [[ari(a, b) for a in partitions] for b in partitions])

    links, cells = dense_links(pool.density), pool.cells.labels
    for candidate, found in zip(pool.candidates, features["cut_share"], strict=True):
        labels = candidate.of_cells[cells]
        share = links[labels[:, None] != labels].sum() / links.sum()
        assert np.exp(found) == pytest.approx(share + 1e-4, rel=1e-4)


def test_no_feature_depends_on_the_unit(rng):
    x = blobs(500, 3, 4, apart=5)[0]
    first, second = (describe(propose(graph_of(unit * x)[0])).features for unit in (1, 1024))
    for name, values in first.items():
        assert_allclose(second[name], values, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("shape", [(0, 3, 2), (1000, 40, 70), (5, 600, 600)])
def test_products_in_blocks(shape, rng):
    left, right = rng.normal(size=shape[:2]), rng.normal(size=shape[1:])
    assert_allclose(product(left, right), left @ right, atol=1e-10)


def test_tight_groups(rng):
    x = rng.normal(size=(600, 3))
    assert find_tight_groups(graph_of(x)[0]) is None
    truth = rng.permutation(np.r_[np.arange(600), np.full(60, 5), np.full(7, 9)])
    graph = graph_of(x[truth] + 1e-5 * rng.normal(size=(len(truth), 3)))[0]
    assert ari(truth, find_tight_groups(graph).copies()[graph.nodes]) == 1


def test_only_steps_that_would_slice_are_spread(rng):
    x = np.c_[rng.normal(size=2000), rng.integers(5, size=2000), rng.integers(2, size=2000)]
    spread = x.copy()
    spread_steps(spread, x)
    assert_array_equal(spread[:, ::2], x[:, ::2])
    assert_array_equal(spread[:, 1].round(), x[:, 1])
    assert np.histogram(spread[:, 1], 20)[0].min() > 60

    grid = x.round()
    spread_steps(grid, x.round())
    assert_array_equal(grid, x.round())


def test_any_partition_is_a_level_of_its_hierarchy():
    graph, x = graph_of(blobs(800)[0])
    pool, clusters = propose(graph), (x[:, 0] * 7 % 3).astype(np.int32)
    partition = into_leaves(pool, clusters, None)
    tree = build_hierarchy(pool, Choice(clusters, 0.0), partition)
    assert ari(clusters, tree.clusters(tree.n_chosen)[partition.leaves]) == 1
    assert_array_equal(np.sort(tree.children.ravel()), np.arange(2 * tree.n_leaves - 2))
    assert (tree.heights[tree.children].max(axis=1) <= tree.heights[tree.n_leaves :]).all()
