"""What the named methods share: the verdict on groups, the pilot, outliers and weights."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics.pairwise import haversine_distances

import coterie
from coterie.cluster.affinity import replay
from coterie.cluster.fuzzy import start
from coterie.cluster.registry import METHODS
from coterie.distances import as_points
from coterie.metrics import adjusted_rand_score
from coterie.neighbors import NeighborIndex

UNDER_A_METRIC = [coterie.DensityPeaks, coterie.BayesianDensityPeaks, coterie.AffinityPropagation]
NAMED = [*UNDER_A_METRIC, coterie.FuzzyCMeans, coterie.MSCAPC]
ALL = [getattr(coterie, method.estimator) for method in METHODS.values()]


def ring(rng):
    angles = 2 * np.pi * rng.random(500)
    return np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, 0.02, (500, 2))


NO_GROUPS = {
    "ring": ring,
    "heavy tails": lambda rng: rng.normal(size=(400, 6)) / np.sqrt(rng.chisquare(3, (400, 1))),
    "flags": lambda rng: 1.0 * (rng.random((400, 5)) < 0.3),
    "rating": lambda rng: rng.integers(1, 6, (300, 1)),
    "uniform": lambda rng: rng.random((400, 4)),
}


@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize("kind", NO_GROUPS)
def test_rows_without_groups_are_one_cluster(method, kind):
    assert method().fit(NO_GROUPS[kind](np.random.default_rng(0))).n_clusters_ == 1


@pytest.mark.parametrize("method", [coterie.DensityPeaks, coterie.FuzzyCMeans])
def test_a_row_of_small_clusters_is_no_curve(method):
    X, y = make_blobs(144, centers=9.0 * np.arange(12)[:, None] * [1, 1], random_state=0)
    assert adjusted_rand_score(y, method().fit_predict(X)) > 0.8


@pytest.mark.parametrize("method", UNDER_A_METRIC)
def test_topics_in_many_dimensions_are_found_and_random_directions_are_not(method):
    rng, y = np.random.default_rng(0), np.arange(480) % 12
    noise = rng.normal(size=(480, 150))
    X = 0.7 * rng.normal(size=(12, 150))[y] + noise
    model = method(metric="cosine").fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.9
    assert np.array_equal(model.predict(5 * X), model.labels_)
    assert method(metric="cosine").fit(noise).n_clusters_ == 1


def test_curved_clusters_stay_whole_in_many_columns():
    X, y = make_moons(600, noise=0.04, random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(0, 0.03, (600, 4))]
    assert adjusted_rand_score(y, coterie.DensityPeaks().fit_predict(X)) == 1


@pytest.mark.parametrize("method", NAMED)
def test_ten_odd_rows_leave_a_cloud_whole(method):
    X = np.random.default_rng(0).normal(size=(600, 6))
    X[:10] += 5
    assert np.bincount(method().fit_predict(X)).tolist() == [590, 10]


@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize("k", [None, 3])
def test_scatter_is_flagged_and_forms_no_cluster(method, k):
    X, y = make_blobs(450, centers=10 * np.eye(3, 2), random_state=0)
    rows = np.r_[X, [[-30, 35], [38, 31], [35, -28], [-25, -27], [1e4, 0]]]
    model = method(k).fit(rows)
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(y, model.labels_[:450]) == 1
    assert model.outliers_[450:].all()
    assert model.confidence_[450:].max() <= 0.2
    np.testing.assert_allclose(model.assign(rows).confidence, model.confidence_, atol=1e-6)


def test_a_papers_form_sees_every_row():
    X = np.r_[make_blobs(200, centers=2, random_state=0)[0], [[500, 500]]]
    model = coterie.AffinityPropagation(preference=-500).fit(X)
    assert 200 in model.cluster_centers_indices_
    assert not hasattr(model, "outliers_")


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("columns", [2, 5])
def test_a_weight_counts_as_copies_and_zero_as_absence(method, columns):
    X, _ = make_blobs(150, columns, centers=3, cluster_std=1.5, random_state=2)
    weights = np.random.default_rng(0).integers(0, 4, 150)
    X[:10], weights[:10] = X[:10] + 100, 0
    weighted, copied = method().fit(X, sample_weight=weights), method().fit(X.repeat(weights, 0))
    assert np.array_equal(weighted.labels_.repeat(weights), copied.labels_)
    assert np.array_equal(weighted.labels_[:10], copied.predict(X[:10]))
    np.testing.assert_allclose(weighted.cluster_centers_, copied.cluster_centers_)


def test_a_matrix_takes_weights_of_zero():
    X, y = make_blobs(90, centers=12 * np.eye(3), random_state=0)
    distances, weights = np.linalg.norm(X[:, None] - X, axis=2), np.arange(90) % 4
    model = coterie.DensityPeaks(metric="precomputed").fit(distances, sample_weight=weights)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert weights[model.center_indices_].all()


def test_a_hint_on_a_row_without_weight_is_refused():
    with pytest.raises(ValueError, match="row 1, whose sample_weight is 0"):
        coterie.AFCC().fit([[0], [1], [5], [6]], sample_weight=[1, 0, 1, 1], must_link=[(0, 1)])


def test_haversine_is_the_great_circle_in_kilometres():
    places = np.random.default_rng(0).uniform([-90, -180], [90, 180], (200, 2))
    points, expected = as_points(places, "haversine"), haversine_distances(np.radians(places))
    np.testing.assert_allclose(points.distances(points), 6371.0088 * expected, atol=1e-4)


@pytest.mark.parametrize("method", UNDER_A_METRIC)
def test_a_place_on_the_date_line_is_one_cluster(method):
    X, y = make_blobs(240, centers=[[-17, 180], [50, 0], [0, 90]], random_state=0)
    X[:, 1] = (X[:, 1] + 180) % 360 - 180
    assert adjusted_rand_score(y, method(metric="haversine").fit_predict(X)) == 1
    with pytest.raises(ValueError, match="one latitude is"):
        method(metric="haversine").fit(X[:, ::-1])


def test_shapes_on_the_leading_axes_still_give_whole_covariances(monkeypatch):
    monkeypatch.setattr(start, "MOST_ROWS_SHAPED_IN_FULL", 100)
    X, y = make_blobs(900, 80, centers=3, random_state=0)
    model = coterie.MSCAPC().fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert 0.3 < np.linalg.eigvalsh(model.covariances_).min() < 1


@pytest.mark.parametrize("spread", [1, 30])
def test_a_search_by_cells_is_exact(spread):
    X, _ = make_blobs(4200, 24, centers=9, cluster_std=spread, random_state=0)
    found = NeighborIndex(as_points(X)).nearest(5).rows
    for row in range(0, 4200, 41):
        assert np.array_equal(found[row], np.linalg.norm(X - X[row], axis=1).argsort()[1:6])


def test_a_history_that_grows_gives_the_same_run(monkeypatch):
    X, _ = make_blobs(200, centers=6, random_state=1)
    model = coterie.AffinityPropagation(preference=-40, damping=0.9, refine="none").fit(X)
    expected = model.n_iter_, model.cluster_centers_indices_.tolist()
    monkeypatch.setattr(replay, "_FIRST_DEPTH", 32)
    monkeypatch.setattr(replay, "_ADDED_DEPTH", 32)
    assert (model.fit(X).n_iter_, model.cluster_centers_indices_.tolist()) == expected
    assert model.n_iter_ > 32
