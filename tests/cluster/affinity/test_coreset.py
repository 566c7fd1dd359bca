import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from coterie.cluster.sampling.coreset import summarize
from coterie.distances import as_points
from coterie.parallel import thread_limit


@given(st.integers(1, 200), st.integers(1, 4), st.integers(1, 60), st.integers(0, 99))
def test_cells_divide_the_rows_and_their_weight(n_rows, n_features, size, seed):
    random = np.random.default_rng(seed)
    X, weights = random.normal(size=(n_rows, n_features)), random.uniform(0.1, 5, n_rows)
    summary = summarize(X, weights, size)
    assert len(summary.rows) == min(size, n_rows)
    assert np.all(np.diff(summary.rows) > 0)
    for cell, row in enumerate(summary.rows):
        members = summary.cell_of_row == cell
        centroid = np.average(X[members], axis=0, weights=weights[members])
        gaps = np.linalg.norm(X - centroid, axis=1)
        assert members[row]
        assert gaps[row] == pytest.approx(gaps[members].min())
        assert summary.weights[cell] == pytest.approx(weights[members].sum())
        np.testing.assert_allclose(summary.centroids[cell], centroid)


@pytest.mark.parametrize("n_features", [2, 50])
def test_a_small_far_off_cluster_keeps_cells_of_its_own(n_features):
    X = np.random.default_rng(0).normal(size=(50_000, n_features))
    X[:3] += 25 / np.sqrt(n_features)
    cells = summarize(X, np.ones(len(X)), 100).cell_of_row
    assert not np.isin(cells[3:], cells[:3]).any()


def test_a_matrix_of_distances_is_summarised_without_mixing_clusters():
    X, labels = make_blobs([500, 300, 2], centers=[[0, 0], [30, 0], [0, 30]], random_state=0)
    summary = summarize(as_points(cdist(X, X), "precomputed"), np.ones(len(X)), 20)
    assert np.array_equal(labels[summary.rows][summary.cell_of_row], labels)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_splitting_in_rounds_on_threads_gives_the_cells_of_one_at_a_time(n_jobs, monkeypatch):
    X, weights = make_blobs(20_000, 4, random_state=0)[0], np.ones(20_000)
    one_at_a_time = summarize(X, weights, 200)
    monkeypatch.setattr("coterie.cluster.sampling.coreset._BLOCK_VALUES", 1000)
    with thread_limit(n_jobs):
        np.testing.assert_equal(summarize(X, weights, 200), one_at_a_time)


def test_an_offset_changes_nothing():
    X = np.random.default_rng(0).integers(0, 2**20, (2000, 2)) / 1024
    near, far = (summarize(rows, np.ones(len(X)), 50) for rows in (X, X + 1.7e9))
    assert np.array_equal(near.cell_of_row, far.cell_of_row)


def test_rows_that_cannot_be_told_apart_still_fill_every_cell():
    assert summarize(np.ones((40, 2)), np.ones(40), 16).weights.min() >= 1
