"""Copies, and parameters at the edge of what they may be."""

import numpy as np
import pytest

from coterie import AFCC, MSCAPC, ActiveSession, AutoCluster, DensityPeaks, FuzzyCMeans

pytestmark = pytest.mark.filterwarnings("error")

ROWS = np.random.default_rng(0).normal(size=(120, 2))


def test_rows_that_point_the_same_way_are_copies_under_the_cosine():
    X = np.array([[1.0, 0], [2, 0], [4, 0], [0, 1], [0, 3]])
    model = DensityPeaks(metric="cosine").fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, 0, 0, 1, 1]
    with pytest.raises(ValueError, match="distinct rows, 2"):
        DensityPeaks(3, metric="cosine").fit(X)


@pytest.mark.parametrize("method", [AFCC, AutoCluster])
def test_hints_on_copies_do_not_depend_on_the_order_of_rows(method):
    X = np.repeat([[0.0], [5.0], [11.0]], [6, 5, 4], axis=0)
    same, apart = np.array([(0, 6), (1, 11), (2, 3)]), np.array([(0, 1), (2, 7), (3, 4)])
    expected = method().fit(X, must_link=same, cannot_link=apart).labels_
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(len(X))
        places = np.argsort(order)
        model = method().fit(X[order], must_link=places[same], cannot_link=places[apart])
        assert (model.labels_ == expected[order]).all()


def test_a_row_that_fills_an_emptied_cluster_has_another_runner_up():
    model = MSCAPC(3).fit([[0.0], [1.0], [10.0], [20.0]], must_link=[(2, 3)])
    assert model.n_clusters_ == 3
    assert (model.runner_up_ != model.labels_).all()


def test_numpy_scalars_serve_as_parameters():
    assert DensityPeaks(np.uint8(100), halo=np.False_).fit(ROWS).n_clusters_ == 100


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (DensityPeaks(10**30), "n_clusters must be"),
        (DensityPeaks(centers=np.empty(0, int)), "centers must list"),
        (DensityPeaks(2, min_density=0), "Give one of"),
        (FuzzyCMeans(init=np.zeros((121, 2))), "121 centres for 120"),
    ],
)
def test_bad_parameters_are_named(model, words):
    with pytest.raises(ValueError, match=words):
        model.fit(ROWS)


@pytest.mark.parametrize("labels", [3, np.zeros((120, 1))])
def test_known_labels_must_be_one_column(labels):
    with pytest.raises(ValueError, match="one label for each row"):
        AFCC().fit(ROWS, known_labels=labels)


def test_a_session_stops_when_its_clusters_are_all_that_is_left():
    session = ActiveSession(ROWS[:6], n_clusters=3)
    while (pair := session.ask()) is not None:
        session.tell(*pair, True)
    assert session.n_clusters_ == 3
    first, second = (int(np.argmax(session.labels_ == cluster)) for cluster in (0, 1))
    with pytest.raises(ValueError, match="more than the must-links allow"):
        session.tell(first, second, True)
    assert len(session.answers_) == 3
