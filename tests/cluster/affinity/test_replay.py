"""The engine against a dense textbook version and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import load_iris, make_blobs
from support.metrics_by_scipy import METRICS, problem
from support.textbook_affinity import dense_exemplars

from coterie import AffinityPropagation, metrics
from coterie.cluster.affinity import replay, similarities
from coterie.cluster.affinity.median import median_distance
from coterie.distances import as_points

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SCHEDULE = {"damping": 0.9, "max_iter": 300, "convergence_iter": 30}


def random_rows(seed):
    random = np.random.default_rng(seed)
    n_rows, n_features = random.integers(70, 130), random.integers(3, 6)
    X, _ = make_blobs(n_rows, n_features, centers=4, cluster_std=2, random_state=seed)
    return X, random


def assert_as_textbook(data, S, preference, weights=None, schedule=SCHEDULE, **options):
    model = AffinityPropagation(preference=preference, refine="none", **schedule, **options)
    model.fit(data, sample_weight=weights)
    weighted = S if weights is None else S * weights[:, None]
    ours = sorted(model.cluster_centers_indices_), model.n_iter_, model.converged_
    assert ours == dense_exemplars(weighted, preference, **schedule)


@pytest.mark.parametrize("computed", [False, True], ids=["held", "computed"])
@pytest.mark.parametrize(("metric", "p"), METRICS)
def test_exemplars_and_iterations_are_the_textbooks(metric, p, computed, monkeypatch):
    monkeypatch.setattr(similarities, "worth_holding", lambda points: not computed)
    monkeypatch.setattr(replay, "_LANE_ROWS", 50)
    monkeypatch.setattr(replay, "_SPARE_SLOTS", 1)
    for seed in range(3):
        X, random = random_rows(seed)
        data, distances = problem(X, metric, p)
        preference = -np.median(distances) * random.uniform(1, 3, len(X) if seed else None)
        # Weights would change the covariance behind the Mahalanobis distance.
        weights = random.uniform(0.5, 2, len(X)) if seed == 2 and metric != "mahalanobis" else None
        assert_as_textbook(data, -distances, preference, weights, metric=metric, p=p)


@pytest.mark.parametrize("seed", range(2))
def test_weighted_sums_and_functions_are_the_textbooks(seed):
    X, _ = random_rows(seed)
    lengths = cdist(X, X)
    summed = {"euclidean": 1, "sqeuclidean": 0.5}
    assert_as_textbook(X, -lengths - lengths**2 / 2, -150.0, metric=summed)
    uphill = lengths + (X[None, :, 0] - X[:, None, 0]).clip(0)
    assert_as_textbook(
        X, -uphill, -30.0, metric=lambda a, b: np.hypot.reduce(a - b) + max(b[0] - a[0], 0)
    )


@given(st.integers(2, 70), st.sampled_from([0.5, 0.7, 0.9]), st.integers(0, 999))
def test_asymmetric_similarities_of_any_sign_are_the_textbooks(n_rows, damping, seed):
    random = np.random.default_rng(seed)
    S = random.normal(random.normal(0, 3), size=(n_rows, n_rows))
    preference = S.mean() + random.normal(size=n_rows)
    schedule = {"damping": damping, "max_iter": 80, "convergence_iter": 15}
    weights = random.uniform(0.9, 1.1, n_rows)
    if dense_exemplars(S * weights[:, None], preference, **schedule)[0]:
        assert_as_textbook(S, S, preference, weights, schedule, affinity="precomputed")


@pytest.mark.parametrize("damping", [0.6, 0.9])
def test_forgetting_old_iterations_changes_nothing(damping):
    X, _ = random_rows(5)
    schedule = {"damping": damping, "max_iter": 500, "convergence_iter": 420}
    assert replay.Schedule(**schedule).horizon < 420
    assert_as_textbook(X, -cdist(X, X, "sqeuclidean"), -100.0, schedule=schedule)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("preference", [None, -400.0])
def test_the_partition_is_scikit_learns(preference, seed):
    X, _ = make_blobs(200, 2 + 10 * seed, centers=5, cluster_std=2, random_state=seed)
    preference = preference and preference * (1 + 3 * seed)
    for data, affinity in [(X, "euclidean"), (-cdist(X, X, "sqeuclidean"), "precomputed")]:
        options = {"preference": preference, "affinity": affinity, "random_state": 0, **SCHEDULE}
        ours = AffinityPropagation(**options).fit(data)
        theirs = cluster.AffinityPropagation(**options).fit(data)
        assert sorted(ours.cluster_centers_indices_) == list(theirs.cluster_centers_indices_)
        assert metrics.adjusted_rand_score(ours.labels_, theirs.labels_) == 1
        assert ours.n_iter_ == theirs.n_iter_


@given(st.integers(2, 150), st.booleans(), st.integers(0, 99))
def test_the_median_is_that_of_the_full_matrix(n_rows, tied, seed):
    random = np.random.default_rng(seed)
    X = random.integers(0, 3, (n_rows, 2)) * 1.0 if tied else random.normal(size=(n_rows, 2))
    copies = random.integers(1, 4, n_rows)
    repeated = np.repeat(X, copies, axis=0)
    ours = median_distance(as_points(X), copies.astype(float))
    assert ours == pytest.approx(np.median(cdist(repeated, repeated)))


def test_the_papers_figure_on_iris():
    X, species = load_iris(return_X_y=True)
    model = AffinityPropagation(
        metric="minkowski", p=1, preference=-50, damping=0.9, convergence_iter=50, refine="none"
    )
    scores = metrics.compare(species, model.fit_predict(X))
    assert (round(scores["pair_jaccard"], 2), round(scores["fowlkes_mallows"], 2)) == (0.80, 0.89)
