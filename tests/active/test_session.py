import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from coterie import ActiveSession, AutoCluster
from coterie.hints import Contradiction

IRIS, SPECIES = load_iris(return_X_y=True)
BLOBS, BLOB = make_blobs(480, centers=12.0 * np.argwhere(np.ones((2, 3))), random_state=0)


def answer(session, y, count):
    for _ in range(count):
        i, j = session.ask()
        session.tell(i, j, y[i] == y[j])
    return session


def is_implied(answers, i, j, n):
    same = np.array([a[:2] for a in answers if a[2]], int).reshape(-1, 2)
    group = connected_components(coo_array((np.ones(len(same)), same.T), (n, n)))[1]
    apart = [{group[a], group[b]} for a, b, together in answers if together is False]
    return group[i] == group[j] or {group[i], group[j]} in apart


def test_it_learns_that_separate_clusters_are_one():
    assert adjusted_rand_score(BLOB // 2, answer(ActiveSession(BLOBS), BLOB // 2, 25).labels_) == 1


def test_it_learns_that_one_cluster_is_two():
    X = np.random.default_rng(0).random((600, 2)) * [3, 1]
    y = (X[:, 0] > 1.5).astype(int)
    session = ActiveSession(X)
    assert session.n_clusters_ == 1
    assert adjusted_rand_score(y, answer(session, y, 25).labels_) > 0.8


@pytest.mark.parametrize("strategy", ["explore", "afcc"])
def test_nothing_implied_is_asked_and_the_labels_are_those_of_a_fit(strategy):
    session = ActiveSession(IRIS, strategy=strategy)
    for _ in range(40):
        i, j = session.ask()
        assert not is_implied(session.answers_, i, j, len(IRIS))
        session.tell(i, j, SPECIES[i] == SPECIES[j])
        assert all(
            (session.labels_[a] == session.labels_[b]) == same for a, b, same in session.answers_
        )
    must, cannot = ([a[:2] for a in session.answers_ if a[2] is kind] for kind in (True, False))
    fitted = AutoCluster().fit_predict(IRIS, must_link=must, cannot_link=cannot)
    np.testing.assert_array_equal(session.labels_, fitted)
    assert adjusted_rand_score(SPECIES, fitted) > 0.9


def test_afcc_asks_at_the_border_between_the_two_overlapping_species():
    session = answer(ActiveSession(IRIS, strategy="afcc"), SPECIES, 8)
    assert {SPECIES[row] for said in session.answers_ for row in said[:2]} == {1, 2}


@pytest.mark.parametrize("wrong_at", range(6))
def test_one_wrong_answer_does_not_wreck_the_result(wrong_at):
    session = answer(ActiveSession(BLOBS), BLOB, wrong_at)
    i, j = session.ask()
    session.tell(i, j, BLOB[i] != BLOB[j])
    assert adjusted_rand_score(BLOB, answer(session, BLOB, 15).labels_) > 0.95


def test_unsure_moves_on_and_undo_goes_back():
    session = ActiveSession(IRIS)
    first, labels = session.ask(), session.labels_
    session.tell(*first, None)
    assert set(session.ask()) != set(first)
    session.tell(0, 149, True)
    assert session.undo() == (0, 149, True)
    assert session.undo() == (*first, None)
    assert session.undo() is None
    assert session.ask() == first
    np.testing.assert_array_equal(session.labels_, labels)


def test_a_contradiction_shows_the_chain_and_changes_nothing():
    session = ActiveSession(IRIS, answers=[(0, 1, True), (1, 2, True)])
    with pytest.raises(Contradiction, match="0 = 1 = 2"):
        session.tell(0, 2, False)
    assert len(session.answers_) == 2


def test_it_says_when_it_is_settled_and_runs_out_of_questions():
    X, y = make_blobs(24, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    session = ActiveSession(X)
    assert not session.settled_
    while session.ask():
        assert len(answer(session, y, 1).answers_) < 100
    assert session.settled_
    assert adjusted_rand_score(y, session.labels_) == 1


def table_with_a_telling_column(n, seed):
    """Six columns share two plain clusters, but the classes follow a seventh."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 10))
    X[:, :6] += 4 * rng.integers(2, size=(n, 1))
    return X, (X[:, 7] > 0).astype(int)


def test_answers_teach_which_column_matters_also_for_new_rows():
    (X, y), (new, classes) = (table_with_a_telling_column(400, seed) for seed in (0, 1))
    session = answer(ActiveSession(X), y, 50)
    assert adjusted_rand_score(y, session.labels_) > 0.75
    assert adjusted_rand_score(classes, session.result_.assigner.assign(new).labels) > 0.65


def test_hints_that_a_table_keeps_anyway_change_nothing():
    X, y = make_blobs(600, 10, centers=9, random_state=0)
    hints = {"must_link": [np.flatnonzero(y == 0)[:2]], "cannot_link": [[0, (y != y[0]).argmax()]]}
    np.testing.assert_array_equal(
        AutoCluster().fit_predict(X, **hints), AutoCluster().fit_predict(X)
    )


def test_a_surprise_withdraws_the_advice_to_stop():
    session = answer(ActiveSession(BLOBS), BLOB, 8)
    assert not session.settled_
    assert answer(session, BLOB, 30).settled_
    i, j = session.ask()
    session.tell(i, j, BLOB[i] != BLOB[j])
    assert not session.settled_
    session.undo()
    assert session.settled_
