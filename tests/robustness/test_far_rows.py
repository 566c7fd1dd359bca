"""Rows that lie very far out, or are copied very often, leave the other clusters as they are."""

import numpy as np
import pytest

from coterie import MSCAPC, ActiveSession, AutoCluster, DensityPeaks, FuzzyCMeans
from coterie.cluster.sampling.extreme_outliers import find_extreme_outliers
from coterie.cluster.sampling.rare_clusters import find_rare_clusters
from coterie.metrics import adjusted_rand_score

pytestmark = pytest.mark.filterwarnings("error")


def blobs(n=300):
    labels = np.arange(n) % 3
    centers = np.array([[12.0, 0], [0, 12], [0, 0]])
    return centers[labels] + np.random.default_rng(0).normal(size=(n, 2)), labels


@pytest.mark.parametrize("method", [FuzzyCMeans, MSCAPC, AutoCluster])
@pytest.mark.parametrize("code", [999_999_999, -3.4e38])
@pytest.mark.parametrize("k", [None, 4])
def test_a_code_for_missing_is_a_cluster_of_its_own(method, code, k):
    X, labels = blobs()
    X[:5, 0], labels[:5] = code, 3
    model = method(k).fit(X)
    assert adjusted_rand_score(labels, model.labels_) == 1
    assert (model.predict(X) == model.labels_).all()


def test_a_far_row_outside_the_sample_takes_no_centre_from_the_others():
    X, labels = blobs(9000)
    X[0, 1] = 1e12
    model = FuzzyCMeans().fit(X)
    assert adjusted_rand_score(labels[1:], model.labels_[1:]) == 1
    assert model.outliers_[0]


@pytest.mark.parametrize("method", [MSCAPC, AutoCluster])
def test_a_far_row_can_be_tied_to_a_near_one(method):
    X, _ = blobs()
    X[0] = 1e15
    model = method().fit(X, must_link=[(0, 1)])
    assert model.labels_[0] == model.labels_[1]


def test_a_long_tail_has_no_strays():
    assert not len(find_extreme_outliers(np.random.default_rng(0).lognormal(0, 3, (5000, 2))).radii)


def test_clusters_that_rounding_hides_are_refused():
    with pytest.raises(ValueError, match="can be told apart"):
        FuzzyCMeans(3).fit([[0.0], [1.0], [1e30]])


def test_copies_of_one_far_row_are_a_rare_cluster():
    X = np.vstack([np.random.default_rng(0).normal(size=(20_000, 8)), np.full(8, 100.0)])
    weights = np.append(np.ones(20_000), 30)
    assert np.flatnonzero(find_rare_clusters(X, weights, 2000).locate(X) >= 0).tolist() == [20_000]


@pytest.mark.parametrize("method", [FuzzyCMeans, MSCAPC])
def test_copies_of_one_row_do_not_slice_the_others(method):
    X, labels = blobs()
    model = method().fit(np.vstack([X, np.tile(X[0], (3000, 1))]))
    assert adjusted_rand_score(labels, model.labels_[:300]) == 1


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_afcc_asks_the_same_at_any_scale(scale):
    X, _ = blobs(30)
    questions = [ActiveSession(rows, strategy="afcc").ask() for rows in (X, X * scale)]
    assert questions[0] == questions[1]


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_squares_that_no_float_holds_are_refused(scale):
    with pytest.raises(ValueError, match="squared distances"):
        DensityPeaks(metric="sqeuclidean").fit(blobs(30)[0] * scale)


@pytest.mark.parametrize("method", [DensityPeaks, FuzzyCMeans, AutoCluster])
@pytest.mark.parametrize("value", [-1e200, np.finfo(float).max])
def test_a_number_that_hides_all_other_differences_is_refused(method, value):
    X, _ = blobs()
    X[7, 1] = value
    with pytest.raises(ValueError, match=r"Column 1.*too large"):
        method().fit(X)


def test_a_far_row_does_not_make_a_matrix_depend_on_its_order():
    X, _ = blobs(60)
    X[0] = 1e30
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    model = DensityPeaks(metric="precomputed")
    labels = model.fit(distances).labels_
    assert (model.fit(distances[::-1, ::-1]).labels_[::-1] == labels).all()


@pytest.mark.parametrize("method", [FuzzyCMeans, AutoCluster])
def test_a_broad_cloud_beside_a_pinpoint_is_not_a_crowd_of_strays(method):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(0, 1e-3, (280, 2)), rng.normal(10, 1, (15, 2))])
    assert not len(find_extreme_outliers(X).radii)
    assert method(2).fit(X).labels_.tolist() == [0] * 280 + [1] * 15
