"""Each stage of an adaptive fit, against a plain computation of the same thing."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.metrics import silhouette_score

from modeseek._adaptive import chance, choice, communities, reference
from modeseek._adaptive.basins import find_basins
from modeseek._adaptive.borders import absorb_small, group_graph
from modeseek._adaptive.clipping import unclipped
from modeseek._adaptive.copies import find_tight_groups
from modeseek._adaptive.density import weight_smoothness, with_gaussian_links, with_relative_links
from modeseek._adaptive.graph import find_neighbours
from modeseek._adaptive.hierarchy import build_hierarchy
from modeseek._adaptive.linkage import agglomerate
from modeseek._adaptive.params import AdaptiveParams
from modeseek._adaptive.partition import Partition, common_refinement
from modeseek._adaptive.projections import independent_components
from modeseek._adaptive.spaces.rows import distinct_rows
from modeseek._adaptive.watershed import by_watershed
from modeseek._metrics import EUCLIDEAN
from modeseek._stages.dataset import Dataset

PARAMS = AdaptiveParams()


def graph_of(x, weights=None):
    """And the points in the order of its nodes."""
    graph = find_neighbours(x, weights, PARAMS)
    return graph, x[graph.index.order]


def dense_links(density):
    links = np.zeros((len(density.indices),) * 2)
    np.put_along_axis(links, density.indices.astype(int), density.links, axis=1)
    return links + links.T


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
    slope = np.polyfit(true[inner], with_gaussian_links(graph).heights[inner], 1)[0]
    assert slope == pytest.approx(1, abs=0.1)


def test_weights_count_as_far_as_they_are_smooth(rng):
    x = rng.uniform(size=(2000, 2))
    assert weight_smoothness(graph_of(x, np.exp(5 * x[:, 0]))[0]) > 0.99
    assert weight_smoothness(graph_of(x, rng.lognormal(size=2000))[0]) < 0.1


def test_each_basin_has_one_mode():
    density = with_gaussian_links(graph_of(blobs(1000)[0])[0])
    basins, heights = find_basins(density, reach=8), density.heights
    is_mode = heights > heights[density.indices[:, :8]].max(axis=1)
    assert_array_equal(np.sort(basins[is_mode]), np.arange(basins.max() + 1))


def test_borders_add_up_the_links(rng):
    density, labels = (
        with_gaussian_links(graph_of(rng.normal(size=(300, 2)))[0]),
        np.arange(300) // 50,
    )
    groups, borders = group_graph(density, labels)
    links, members = dense_links(density), np.eye(6)[labels]
    cuts = members.T @ links @ members / (links.sum() / 300)
    assert_allclose(borders.cut, cuts[borders.first, borders.second], rtol=1e-5)
    assert len(borders.cut) == np.count_nonzero(np.triu(cuts, 1) > 1e-6)
    assert_allclose(groups.density, density.values @ members)

    np.fill_diagonal(cuts, 0)
    joined = absorb_small(borders, np.array([1, 9, 9, 9, 9, 9]), 2, None)
    assert joined[0] == joined[cuts[0].argmax()]
    assert joined.max() == 4


def test_agglomeration_equals_merging_the_cheapest_pair(rng):
    density = with_gaussian_links(graph_of(rng.uniform(size=(600, 2)))[0])
    basins = find_basins(density, reach=3)
    merges = agglomerate(*group_graph(density, basins), use_dips=False).merges
    links, costs = dense_links(density), []
    members = np.eye(basins.max() + 1)[basins]
    while members.shape[1] > 1:
        sizes, cuts = members.sum(axis=0), members.T @ links @ members / (links.sum() / 600)
        np.fill_diagonal(cuts, 0)
        closeness = cuts / np.outer(sizes, sizes)
        a, b = divmod(closeness.argmax(), len(sizes))
        costs.append(-np.log(closeness[a, b]))
        members[:, a] += members[:, b]
        members = np.delete(members, b, axis=1)
    assert_allclose(np.sort(merges.cost), costs, rtol=1e-4)


def test_the_watershed_parts_touching_blobs():
    x, truth = blobs(3000, 2, 3, apart=5)
    graph = graph_of(x)[0]
    assert ari(truth, by_watershed(graph).clusters[graph.nodes]) > 0.95


def test_no_move_or_merge_raises_the_modularity():
    density = with_relative_links(graph_of(blobs(120, 5, 4, apart=3)[0])[0])
    links, network = dense_links(density), communities.network_of(density)
    labels = np.arange(120)
    for _ in range(4):
        labels = communities.improved(network, labels, 1.0)
    best = modularity(links, labels, 1.0) + 1e-5
    for node, label in itertools.product(range(120), range(labels.max() + 1)):
        assert modularity(links, np.where(np.arange(120) == node, label, labels), 1.0) < best
    for a, b in itertools.combinations(range(labels.max() + 1), 2):
        assert modularity(links, np.where(labels == a, b, labels), 1.0) < best


def test_lower_resolutions_give_coarser_partitions():
    x, truth = blobs(1000, 6, 5, apart=12)
    graph = graph_of(x)[0]
    partitions, levels = communities.at_resolutions(
        with_relative_links(graph), choice.resolutions(1000)
    )
    assert partitions[0].max() > 100
    assert ari(truth, partitions[levels[-1]][graph.nodes]) == 1


def test_silhouettes_and_agreements_match_scikit_learn(rng):
    x, truth = blobs(400, 11, 5, apart=4)
    partitions = [truth, truth // 2, rng.integers(30, size=400)]
    expected = [silhouette_score(x, labels, metric="sqeuclidean") for labels in partitions]
    assert_allclose(choice.silhouettes_of(x, partitions), expected, atol=1e-4)
    assert_allclose(
        choice.agreements(partitions), [[ari(a, b) for a in partitions] for b in partitions]
    )
    assert choice.choose_level([0 * truth, *partitions], np.ones(4), x) == 1


def test_the_reference_keeps_correlations_and_fills_gaps(rng):
    x = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 3))
    x[:, 0] += 20 * (x[:, 0] > 0)
    sample = next(reference.humps_like(x))
    assert_allclose(spearmanr(sample)[0], spearmanr(x)[0], atol=0.03)
    assert_allclose(np.ptp(sample, axis=0), np.ptp(x, axis=0))
    for spacings in np.diff(np.sort(sample, axis=0), axis=0).T:
        slopes = np.sign(np.diff(spacings).round(9))
        assert (np.diff(slopes[slopes != 0]) >= 0).all()


def test_independent_components_undo_a_mixture(rng):
    sources = rng.uniform(size=(2000, 4))
    found = independent_components(sources @ rng.normal(size=(4, 4)), 4)
    assert np.abs(np.corrcoef(sources.T, found.T)[:4, 4:]).max(axis=1).min() > 0.98


def test_the_test_against_chance(rng):
    assert not chance.has_clusters(rng.gamma(2, size=(1500, 5)) @ rng.normal(size=(5, 5)), PARAMS)
    assert chance.has_clusters(blobs(1500, 5, 4, apart=4.5)[0], PARAMS)


def test_tight_groups(rng):
    x = rng.normal(size=(600, 3))
    assert find_tight_groups(graph_of(x)[0]) is None
    truth = rng.permutation(np.r_[np.arange(600), np.full(60, 5), np.full(7, 9)])
    graph = graph_of(x[truth] + 1e-5 * rng.normal(size=(len(truth), 3)))[0]
    assert ari(truth, find_tight_groups(graph).copies()[graph.nodes]) == 1


def test_clipped_values_get_their_tail_back(rng):
    x = rng.normal(size=(4000, 2))
    assert unclipped(x, 20) is None
    assert unclipped(x.round(), 20) is None
    assert_allclose(unclipped(np.maximum(x, 0), 20).std(axis=0), 1, atol=0.1)


def test_any_partition_is_a_level_of_its_hierarchy(rng):
    graph, x = graph_of(blobs(800)[0])
    density, clusters = with_gaussian_links(graph), (x[:, 0] * 7 % 3).astype(int)
    leaves = common_refinement(clusters, find_basins(density, reach=8))
    partition = Partition(density, clusters, leaves, np.zeros(800, bool), by_dips=True)
    tree = build_hierarchy(partition, rng.normal(size=(leaves.max() + 1, 2)))
    assert ari(clusters, tree.clusters(tree.n_chosen)[leaves]) == 1
    assert_array_equal(np.sort(tree.children.ravel()), np.arange(2 * tree.n_leaves - 2))
    assert (tree.heights[tree.children].max(axis=1) <= tree.heights[tree.n_leaves :]).all()
