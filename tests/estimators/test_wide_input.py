"""Sparse, very wide and single-precision rows, and embeddings."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from coterie import AffinityPropagation, AutoCluster, DensityPeaks, FuzzyCMeans, TablePreparer
from coterie.metrics import adjusted_rand_score
from coterie.preprocess.components import Components


def documents(n=600, columns=30_000):
    rng, y = np.random.default_rng(0), np.arange(n) % 4
    words = np.c_[
        40 * y[:, None] + rng.integers(40, size=(n, 20)), rng.integers(columns, size=(n, 9))
    ]
    return sparse.csr_array(
        (np.ones(words.size), words.ravel(), 29 * np.arange(n + 1)), (n, columns)
    ), y


def directions(k, n=1500):
    rng, y = np.random.default_rng(0), np.arange(n) % k
    X = rng.normal(size=(k, 200))[y] + 1.5 * rng.normal(size=(n, 200))
    return (X / np.linalg.norm(X, axis=1, keepdims=True)).astype(np.float32), y


@pytest.mark.parametrize("method", [AutoCluster, DensityPeaks, AffinityPropagation, FuzzyCMeans])
def test_sparse_rows_are_grouped(method):
    X, y = documents(columns=2000)
    model = method(n_clusters=4).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert adjusted_rand_score(model.labels_, model.predict(X.tocoo())) > 0.98
    assert model.cluster_centers_.shape == (4, 2000)


def test_sparse_rows_are_never_made_dense():
    X, y = documents(3000)
    tracemalloc.start()
    reduced = TablePreparer().fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * np.prod(X.shape) / 4
    assert adjusted_rand_score(y, AutoCluster().fit_predict(reduced)) == 1


def test_the_reduction_keeps_what_scikit_learns_does():
    X, _ = documents(columns=2000)
    theirs = randomized_svd(X, 4, n_iter=20, random_state=0)[1]
    np.testing.assert_allclose(np.linalg.norm(Components.of_sparse(X, 4)(X), axis=0), theirs, 1e-4)


def test_a_metric_that_the_reduction_would_change_is_refused():
    with pytest.raises(ValueError, match="manhattan"):
        DensityPeaks(metric="manhattan").fit(documents()[0])


@pytest.mark.parametrize("method", [AutoCluster, FuzzyCMeans])
def test_very_many_columns_are_reduced(method):
    rng, y = np.random.default_rng(0), np.arange(120) % 3
    X = rng.normal(size=(3, 6000))[y] + rng.normal(size=(120, 6000))
    model = method().fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("k", [3, 60])
def test_few_and_many_subjects_are_found_in_single_precision(k):
    X, y = directions(k)
    model = AutoCluster().fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.98
    assert model.cluster_centers_.dtype == np.float32
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_random_directions_are_one_group():
    X = np.random.default_rng(0).normal(size=(1500, 200))
    assert AutoCluster().fit(X / np.linalg.norm(X, axis=1, keepdims=True)).n_clusters_ == 1
