import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from support.metrics_by_scipy import METRICS, problem

from coterie.cluster.sampling.distinct import distinct_in_matrix, distinct_rows
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

SEEDS, ROWS, FEATURES = st.integers(0, 999), st.integers(1, 300), st.integers(1, 5)


@pytest.mark.parametrize("features", [3, 40])
@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_nearest_rows_are_those_of_a_full_sort(metric, p, features):
    X, distances = problem(np.random.default_rng(1).normal(size=(600, features)), metric, p)
    np.fill_diagonal(distances := distances.copy(), np.inf)
    found = NeighborIndex(as_points(X, metric, p)).nearest(20)
    np.testing.assert_array_equal(found.rows, distances.argsort(axis=1)[:, :20])
    np.testing.assert_allclose(found.distances, np.sort(distances, axis=1)[:, :20], rtol=1e-8)


@given(SEEDS, ROWS, FEATURES, st.integers(1, 50))
def test_ties_go_to_the_earlier_row_and_limits_hide_rows(seed, n, features, k):
    rng = np.random.default_rng(seed)
    X, queries = (rng.integers(0, 5, (size, features)).astype(float) for size in (n, 50))
    ranks, limits = rng.permutation(n), rng.integers(0, n + 1, 50)
    points = as_points(X)
    found = NeighborIndex(points).nearest(k, points.like(queries), ranks, limits)
    for query, limit, rows in zip(queries, limits, found.rows, strict=True):
        order = np.argsort(((X - query) ** 2).sum(axis=1), kind="stable")
        expected = list(order[ranks[order] < limit][:k])
        assert list(rows) == expected + [-1] * (k - len(expected))


@given(SEEDS, ROWS, FEATURES)
def test_distinct_rows_are_numpys(seed, n, features):
    X = np.random.default_rng(seed).integers(0, 4, (n, features)).astype(float)
    _, first, inverse, counts = np.unique(X, True, True, True, axis=0)
    for ours, theirs in zip(distinct_rows(X), (first, counts, inverse), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    by_matrix = distinct_in_matrix(cdist(X, X))
    assert sorted(by_matrix.first) == sorted(first)
    np.testing.assert_array_equal(X[by_matrix.first][by_matrix.inverse], X)


def test_rows_that_differ_in_their_last_bits_or_the_sign_of_zero_are_sorted():
    steps = np.random.default_rng(0).integers(-40, 40, 300_000) * 2.0**-52
    first = np.r_[1 + steps, -1 + steps, 0.0, -0.0]
    rows = distinct_rows(np.c_[first, np.ones(len(first))])
    values, inverse = np.unique(first, return_inverse=True)
    np.testing.assert_array_equal(first[rows.first], values)
    np.testing.assert_array_equal(rows.inverse, inverse)
