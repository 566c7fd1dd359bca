import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from support.metrics_by_scipy import METRICS, problem

from coterie import DensityPeaks


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("seed", range(5))
def test_a_sparse_cluster_gets_its_own_centre(seed, k):
    X, y = make_blobs(
        [300, 30], centers=[[0, 0], [12, 0]], cluster_std=[0.3, 1.5], random_state=seed
    )
    assert list(y[DensityPeaks(k).fit(X).center_indices_]) == [0, 1]


@pytest.mark.parametrize(
    ("X", "y"),
    [
        make_moons(500, noise=0.06, random_state=0),
        make_circles(800, noise=0.04, factor=0.5, random_state=0),
    ],
)
def test_curved_shapes_are_found_and_new_rows_follow(X, y):
    model = DensityPeaks().fit(X[50:])
    assert adjusted_rand_score(y, model.predict(X)) == 1


@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_blobs_under_every_metric(metric, p):
    X, y = make_blobs(300, centers=20 * np.eye(4)[:3] - 3, random_state=0)
    given = problem(X, metric, p)[0]
    model = DensityPeaks(metric=metric, p=p).fit(given)
    assert adjusted_rand_score(y, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(given[:40]), model.labels_[:40])
    np.testing.assert_allclose(model.assign(given).confidence, model.confidence_, atol=1e-6)


@pytest.mark.parametrize("parameters", [{}, {"density": "gaussian", "cutoff": 0.05}])
def test_memory_is_linear_in_the_rows(parameters):
    X = make_blobs(60_000, centers=[[0, 0], [12, 0], [0, 12]], random_state=0)[0]
    model = DensityPeaks(**parameters).fit(X[:100])
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * len(X)
    assert model.n_clusters_ == 3


def test_rounded_rows_carry_their_density_in_their_copies():
    X, y = make_blobs(6000, centers=[[0, 0], [5, 0]], cluster_std=1.1, random_state=0)
    assert adjusted_rand_score(y, DensityPeaks().fit_predict(X.round())) > 0.85


def test_confidence_is_low_at_the_border():
    X = make_blobs(1000, centers=[[-2.5, 0], [2.5, 0]], random_state=0)[0]
    _, confidence, runner_up = DensityPeaks(2).fit(X).assign([[0, 0], [-3, 0]])
    assert confidence[0] < 0.95 < confidence[1]
    assert runner_up[0] >= 0


@given(st.integers(0, 999), st.integers(1, 120), st.floats(0, 1))
def test_exactly_k_clusters_numbered_by_size(seed, n, share):
    X = make_blobs(n, centers=6, cluster_std=0.3, random_state=seed)[0]
    k = 1 + int(share * (n - 1))
    sizes = np.bincount(DensityPeaks(k).fit_predict(X))
    assert len(sizes) == k
    assert sizes[-1] > 0
    assert list(sizes) == sorted(sizes, reverse=True)


def test_a_far_off_lump_of_copies_is_a_cluster():
    X = make_blobs(600, centers=[[0, 0], [12, 0]], random_state=0)[0]
    labels = DensityPeaks().fit_predict(np.vstack([X, np.full((45, 2), 60)]))
    assert list(np.bincount(labels)) == [300, 300, 45]
