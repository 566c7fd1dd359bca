import tracemalloc

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics as reference
from sklearn.datasets import make_blobs
from support import textbook_scores as textbook
from support.metrics_by_scipy import METRICS, problem

from coterie import metrics

INTERNAL = ["silhouette_score", "calinski_harabasz_score", "davies_bouldin_score"]
X, Y = make_blobs([400, 250, 49, 1], n_features=3, cluster_std=3, random_state=0)


@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_silhouette_is_exact_under_every_metric(metric, p):
    data, distances = problem(X, metric, p)
    ours = metrics.silhouette_samples(data, Y, metric=metric, p=p)
    np.testing.assert_allclose(ours, textbook.silhouettes(distances, Y), atol=1e-10)


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("correlation", {}),
        ("seuclidean", {}),
        ("l1", {}),
        ("mahalanobis", {"VI": np.diag([1.0, 2.0, 3.0])}),
        ("minkowski", {"p": 3, "w": [1, 2, 3]}),
    ],
)
def test_silhouette_takes_the_metrics_of_scikit_learn(metric, options):
    ours, theirs = (
        home.silhouette_samples(X, Y, metric=metric, **options) for home in (metrics, reference)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_silhouette_under_a_function_a_sum_and_an_asymmetric_matrix():
    rows, labels = X[:60], Y[:60]
    distances = cdist(rows, rows) + 2 * cdist(rows, rows, "chebyshev")
    expected = textbook.silhouettes(distances, labels)
    for metric in (
        {"euclidean": 1, "chebyshev": 2},
        lambda a, b: np.linalg.norm(a - b) + 2 * np.abs(a - b).max(),
    ):
        np.testing.assert_allclose(
            metrics.silhouette_samples(rows, labels, metric=metric), expected
        )
    skewed = cdist(X, X) * np.random.default_rng(0).uniform(1, 2, len(X))
    ours = metrics.silhouette_samples(skewed, Y, metric="precomputed")
    np.testing.assert_allclose(ours, textbook.silhouettes(skewed, Y))


@pytest.mark.parametrize("n_columns", [50, 200_000])
def test_silhouette_of_sparse_rows(n_columns):
    rows = sparse.random_array((100, n_columns), density=20 / n_columns, random_state=0)
    labels = np.arange(100) % 3
    ours, theirs = (
        home.silhouette_score(rows.tocsr(), labels, metric="cosine")
        for home in (metrics, reference)
    )
    assert ours == pytest.approx(theirs, abs=1e-9)


@given(st.integers(3, 700), st.sampled_from([1, 2, 30]), st.integers(2, 400), st.integers(0, 99))
def test_agrees_with_scikit_learn(n_rows, n_features, n_groups, seed):
    random = np.random.default_rng(seed)
    rows, labels = random.normal(size=(n_rows, n_features)), random.integers(0, n_groups, n_rows)
    assume(1 < len(set(labels)) < n_rows)
    exact = reference.silhouette_samples(cdist(rows, rows), labels, metric="precomputed")
    np.testing.assert_allclose(metrics.silhouette_samples(rows, labels), exact, atol=1e-9)
    for name in INTERNAL[1:]:
        theirs = getattr(reference, name)(rows, labels)
        assert getattr(metrics, name)(rows, labels) == pytest.approx(theirs, rel=1e-6)


@pytest.mark.parametrize("n_features", [1, 2, 40])
def test_an_offset_changes_nothing(n_features):
    rows, labels = make_blobs(400, n_features=n_features, random_state=1)
    rows = np.round(rows * 1024) / 1024  # so that adding the offset is exact
    for name in ["silhouette_samples", *INTERNAL]:
        score = getattr(metrics, name)
        np.testing.assert_allclose(score(rows + 1.7e9, labels), score(rows, labels), atol=1e-10)


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e200])
def test_the_unit_changes_nothing(name, scale):
    score = getattr(metrics, name)
    assert score(X * scale, Y) == pytest.approx(score(X, Y))


def test_silhouette_needs_a_few_mib_and_ignores_the_number_of_threads():
    rows, labels = make_blobs(15_000, random_state=0)
    serial = metrics.silhouette_samples(rows, labels, n_jobs=1)
    tracemalloc.start()
    threaded = metrics.silhouette_samples(rows, labels, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * 2**20
    assert np.array_equal(serial, threaded)


def test_sampled_rows_are_scored_against_all_rows():
    exact = metrics.silhouette_samples(X, Y)
    for seed in range(5):
        one = metrics.silhouette_score(X, Y, sample_size=1, random_state=seed)
        assert np.abs(exact - one).min() < 1e-12
    most = metrics.silhouette_score(X, Y, sample_size=690, random_state=np.random.RandomState(0))
    assert most == pytest.approx(exact.mean(), abs=0.01)
    assert metrics.silhouette_score(X, Y, sample_size=10**6) == exact.mean()


def test_perfect_and_worthless_clusters():
    tight, concentric, labels = [[0], [0], [4], [4]], [[-1], [1], [-2], [2]], [0, 0, 1, 1]
    assert [getattr(metrics, name)(tight, labels) for name in INTERNAL] == [1, np.inf, 0]
    assert [getattr(metrics, name)(concentric, labels) for name in INTERNAL[1:]] == [0, np.inf]
    assert metrics.silhouette_score(np.ones((4, 2)), labels) == 0


def test_fuzzy_indices_follow_their_definitions():
    shares = np.random.default_rng(0).dirichlet([0.3] * 4, len(X))
    assert metrics.partition_coefficient(shares) == pytest.approx((shares**2).sum() / len(X))
    means = np.array([np.average(X, axis=0, weights=column**1.5) for column in shares.T])
    for given_centers, centers in [(None, means), (X[:4], X[:4])]:
        spread = (shares**1.5 * cdist(X, centers) ** 2).mean(axis=0).sum()
        ours = metrics.xie_beni_index(X, shares, given_centers, m=1.5)
        assert ours == pytest.approx(spread / pdist(centers).min() ** 2)
    assert metrics.xie_beni_index(X, np.full((len(X), 2), 0.5)) == np.inf


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([[0, 1], [2, np.nan], [4, 5]], [0, 0, 1], "NaN at row 1, column 1"),
        ([[0], [2], [-np.inf]], [0, 0, 1], "infinity at row 2, column 0"),
        ([0, 1, 2], [0, 0, 1], r"shape \(3,\)"),
        ([["a"], ["b"], ["c"]], [0, 0, 1], "real numbers"),
        ([[1j], [2], [3]], [0, 0, 1], "complex"),
        ([[0], [1], [2]], [0, 1], "3 rows, but there are 2 labels"),
        ([[0], [1], [2]], [0, 0, 0], "Number of labels is 1"),
        ([[0], [1], [2]], [0, 1, 2], "Number of labels is 3"),
    ],
)
def test_bad_input_is_named(name, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(rows, labels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.silhouette_score(X, Y, sample_size=0), "sample_size"),
        (lambda: metrics.silhouette_score(X, Y, metric="nonsense"), "nonsense"),
        (lambda: metrics.silhouette_score(X, Y, metric="precomputed"), "square"),
        (lambda: metrics.silhouette_score(X[:9], Y[:9], metric=lambda a, b: -1), "gave -1"),
        (lambda: metrics.partition_coefficient([[1, 0], [0.5, 0.4]]), "row 1"),
        (lambda: metrics.xie_beni_index([[0], [1]], [[1, 0], [1, 0]]), "Cluster 1 has no members"),
        (lambda: metrics.xie_beni_index([[0], [1]], [[1], [1]]), "at least 2 clusters"),
        (lambda: metrics.xie_beni_index([[0], [1]], np.eye(2), [[0]]), r"shape \(2, 1\)"),
    ],
)
def test_bad_options_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
