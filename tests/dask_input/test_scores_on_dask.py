"""Scores of Dask arrays, against scikit-learn and plain formulas."""

import dask.array as da
import numpy as np
import pytest
from sklearn import metrics as reference
from sklearn.datasets import make_blobs

from coterie import metrics

X, TRUTH = make_blobs(700, 3, centers=4, cluster_std=3, random_state=0)
X, TRUTH = X[np.argsort(TRUTH)], np.sort(TRUTH)  # so that each block lacks some labels
NAMES = np.array(["d", "a", "c", "b", "e"])[(TRUTH + (X[:, 0] > 0)) % 5]
ROWS, LABELS = da.from_array(X, ((300, 0, 1, 399), 2)), da.from_array(NAMES, 35)


@pytest.mark.parametrize(
    "name", ["adjusted_rand_score", "adjusted_mutual_info_score", "pair_confusion_matrix"]
)
def test_external_scores(name):
    expected = getattr(reference, name)(TRUTH, NAMES)
    assert getattr(metrics, name)(da.from_array(TRUTH, 250), LABELS) == pytest.approx(expected)
    assert getattr(metrics, name)(TRUTH, LABELS) == pytest.approx(expected)


def test_the_table_keeps_its_labels_and_leaves_rows_with_dask():
    table = metrics.contingency_table(TRUTH, LABELS)
    assert table.b_labels.tolist() == sorted(set(NAMES))
    assert (table.to_dense() == reference.cluster.contingency_matrix(TRUTH, NAMES)).all()
    moved = table.moved_rows()
    assert isinstance(moved, da.Array)
    assert 1 - moved.mean().compute() == pytest.approx(metrics.clustering_accuracy(TRUTH, NAMES))
    assert metrics.entropy(da.from_array(TRUTH, 99)) == pytest.approx(np.log(4))


def test_shuffled_tables_score_as_chance_does():
    result = metrics.permutation_test(TRUTH, LABELS, n_permutations=99)
    assert result.score == pytest.approx(reference.adjusted_rand_score(TRUTH, NAMES))
    assert result.p_value == 0.01
    assert abs(result.null_scores.mean()) < 0.002 < np.ptp(result.null_scores)


@pytest.mark.parametrize(
    "name", ["calinski_harabasz_score", "davies_bouldin_score", "silhouette_score"]
)
def test_internal_scores(name):
    assert getattr(metrics, name)(ROWS, LABELS) == pytest.approx(getattr(reference, name)(X, NAMES))


def test_silhouettes_of_all_rows_and_of_a_sample():
    expected = reference.silhouette_samples(X, NAMES, metric="cosine")
    scores = metrics.silhouette_samples(ROWS, NAMES, metric="cosine")
    assert isinstance(scores, da.Array)
    assert scores.compute() == pytest.approx(expected)
    drawn = np.random.default_rng(1).choice(700, 50, replace=False)
    mean = metrics.silhouette_score(ROWS, LABELS, metric="cosine", sample_size=50, random_state=1)
    assert mean == pytest.approx(expected[drawn].mean())


def test_fuzzy_indices():
    shares = np.random.default_rng(0).dirichlet([1, 1], len(X))
    centers = (shares**2).T @ X / (shares**2).sum(axis=0)[:, None]
    spread = (shares**2 * ((X[:, None] - centers) ** 2).sum(axis=2)).sum()
    expected = spread / len(X) / ((centers[0] - centers[1]) ** 2).sum()
    lazy = da.from_array(shares, 200)
    assert metrics.xie_beni_index(ROWS, lazy) == pytest.approx(expected)
    assert metrics.partition_coefficient(lazy) == pytest.approx((shares**2).sum() / len(X))


def test_bad_input_is_named():
    with pytest.raises(ValueError, match=r"same 700 rows .* has 699"):
        metrics.rand_score(LABELS, TRUTH[1:])
    with pytest.raises(ValueError, match=r"starts at row 400, has missing .* at row 50\."):
        metrics.rand_score(da.from_array(np.where(np.arange(700) == 450, np.nan, 1), 400), TRUTH)
    with pytest.raises(ValueError, match="with VI"):
        metrics.silhouette_score(ROWS, LABELS, metric="mahalanobis")
