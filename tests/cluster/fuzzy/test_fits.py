import numpy as np
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from coterie import AFCC, MSCAPC, SCAPC, CompetitiveAgglomeration, FuzzyCMeans
from coterie.metrics import clustering_accuracy

IRIS, SPECIES = load_iris(return_X_y=True)


def random_hints(y, count, seed):
    pairs = np.random.default_rng(seed).choice(len(y), (count, 2))
    same = y[pairs[:, 0]] == y[pairs[:, 1]]
    return {"must_link": pairs[same], "cannot_link": pairs[~same]}


@pytest.mark.parametrize("k", [None, 20])
def test_twenty_blobs_in_fifty_dimensions_do_not_collapse(k):
    X, y = make_blobs(2000, 50, centers=20, cluster_std=3, random_state=0)
    assert adjusted_rand_score(y, FuzzyCMeans(k).fit_predict(X)) == 1


def test_a_collapse_that_the_user_asked_for_is_reported():
    with pytest.warns(ConvergenceWarning, match="collapsed"):
        FuzzyCMeans(5, m=2).fit(np.random.default_rng(0).normal(size=(500, 50)))


def test_more_clusters_than_the_ladder_starts_with():
    grid = 12.0 * np.argwhere(np.ones((7, 7)))
    X, y = make_blobs(1960, centers=grid, random_state=0)
    assert adjusted_rand_score(y, FuzzyCMeans().fit_predict(X)) == 1


@pytest.mark.parametrize("m", [1.000001, 1.01, 2, 10])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_memberships_stay_finite_on_a_centre_and_at_any_scale(m, scale):
    X = np.array([[-1.0], [0], [1], [19], [20], [21]]) * scale
    model = FuzzyCMeans(init=X[[1, 4]], m=m).fit(X)
    assert list(model.labels_) == [0, 0, 0, 1, 1, 1]
    np.testing.assert_allclose(model.membership_.sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_membership(X), model.membership_)


def test_mahalanobis_survives_flat_columns_and_clusters_thinner_than_the_columns():
    X, y = make_blobs([8, 7, 6], 15, random_state=0)
    model = MSCAPC(3).fit(np.c_[X, X[:, :2], np.full(21, 5.0)])
    np.testing.assert_array_equal(model.labels_, y)
    assert model.covariances_.shape == (3, 18, 18)
    np.testing.assert_allclose(model.cluster_centers_[:, -1], 5)


@pytest.mark.parametrize(("count", "least"), [(0, 0.93), (100, 0.97)])
def test_accuracy_on_iris(count, least):
    fits = (
        MSCAPC(3, random_state=s).fit(IRIS, **random_hints(SPECIES, count, s)) for s in range(20)
    )
    assert np.mean([clustering_accuracy(SPECIES, fit.labels_) for fit in fits]) >= least


def test_without_hints_the_euclidean_defaults_are_fcm():
    expected = FuzzyCMeans().fit(IRIS).membership_
    for model in (CompetitiveAgglomeration(), AFCC(), SCAPC()):
        np.testing.assert_array_equal(model.fit(IRIS).membership_, expected)


@pytest.mark.parametrize("method", [AFCC, SCAPC, MSCAPC])
def test_in_the_papers_mode_clusters_compete_while_beta_fades(method):
    X, y = make_blobs(150, 3, centers=10 * np.eye(3), random_state=0)
    model = method(eta0=4).fit(X, **random_hints(y, 10, 0))
    counts, alpha, beta = (model.history_[name] for name in ("n_clusters", "alpha", "beta"))
    assert counts[0] == 18
    assert (np.diff(counts) <= 0).all()
    assert counts[-1] < 9
    assert beta[-1] < beta.max() / 2
    assert len(set(alpha)) > 3
    assert model.membership_.sum(axis=0).min() >= 7


def test_a_far_cluster_too_small_for_the_sample_is_found():
    X = make_blobs(100_000, 3, centers=20 * np.eye(3), random_state=0)[0]
    X[:30] += 900
    labels = FuzzyCMeans().fit_predict(X)
    assert list(np.flatnonzero(labels == 3)) == list(range(30))
