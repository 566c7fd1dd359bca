import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from coterie.cluster.modularity import communities, neighbor_graph
from coterie.neighbors.single_precision import nearest_in_single_precision


def modularity(links, labels, resolution):
    volumes, together = links.sum(axis=1), labels[:, None] == labels
    return ((links - resolution * np.outer(volumes, volumes) / links.sum()) * together).sum()


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([0.5, 1.0, 4.0]))
def test_communities_are_more_modular_than_the_planted_groups(seed, resolution):
    rng, planted = np.random.default_rng(seed), np.arange(120) % 4
    X = 1.2 * rng.normal(size=(4, 12))[planted] + rng.normal(size=(120, 12))
    neighbors, links = nearest_in_single_precision(X, 6), np.zeros((120, 120))
    links[np.arange(120)[:, None], neighbors] = np.exp(-np.arange(6) / 3)
    links += links.T
    found = communities(neighbor_graph(neighbors), resolution, rng)
    assert modularity(links, found, resolution) >= modularity(links, planted, resolution) - 1e-9


def test_neighbours_in_single_precision_are_scikit_learns():
    X = 1e6 + np.random.default_rng(0).normal(size=(300, 20))
    theirs = NearestNeighbors(n_neighbors=7, algorithm="ball_tree").fit(X).kneighbors()[1]
    np.testing.assert_array_equal(nearest_in_single_precision(X, 7), theirs)
