import itertools
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from coterie import AFCC, MSCAPC, SCAPC, AutoCluster
from coterie.hints import Contradiction, Hints, keep_hints

METHODS = [AFCC, SCAPC, MSCAPC, AutoCluster]
X, Y = make_blobs([40, 30, 20], centers=[[0, 0], [12, 0], [0, 12]], shuffle=False, random_state=0)


def really_broken(labels, must, cannot):
    return {frozenset(p) for p in must if labels[p[0]] != labels[p[1]]} | {
        frozenset(p) for p in cannot if labels[p[0]] == labels[p[1]]
    }


def planted(rng, n, classes, count):
    """Hints from a grouping that has nothing to do with the rows."""
    secret, pairs = rng.integers(classes, size=n), rng.integers(n, size=(count, 2))
    same = secret[pairs[:, 0]] == secret[pairs[:, 1]]
    return pairs[same].tolist(), pairs[~same].tolist()


@pytest.mark.parametrize("method", METHODS)
@given(st.integers(0, 9999), st.integers(2, 6), st.integers(1, 300), st.booleans())
def test_hints_that_can_be_kept_are_kept(method, seed, classes, count, told_k):
    must, cannot = planted(np.random.default_rng(seed), len(X), classes, count)
    model = method(classes if told_k else None).fit(X, must_link=must, cannot_link=cannot)
    assert model.broken_hints_ == []
    assert not really_broken(model.labels_, must, cannot)
    assert sorted(set(model.labels_)) == list(range(model.n_clusters_))


@given(st.integers(0, 9999), st.integers(2, 4))
def test_cannot_links_alone_are_kept_with_no_cluster_to_spare(seed, classes):
    rng = np.random.default_rng(seed)
    hints = Hints.check(np.arange(120), None, planted(rng, 120, classes, 130 * classes)[1])
    labels = keep_hints(hints, rng.dirichlet(np.ones(classes), len(hints.rows)), may_add=False)
    assert hints.kept_by(labels).all()


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    def test_the_first_and_the_last_row(self, method):
        labels = method().fit_predict(X, must_link=[(0, len(X) - 1)])
        assert labels[0] == labels[-1]

    def test_a_cluster_is_added_if_that_is_what_it_takes(self, method):
        rows = [0, 1, 2, 50, 80]
        model = method().fit(X, cannot_link=list(itertools.combinations(rows, 2)))
        assert len(set(model.labels_[rows])) == 5

    def test_with_too_few_clusters_the_broken_hints_are_listed(self, method):
        cannot = list(itertools.combinations([0, 50, 80], 2))
        with pytest.warns(UserWarning, match="1 of 3 hints"):
            model = method(2).fit(X, cannot_link=cannot)
        assert {frozenset(hint[:2]) for hint in model.broken_hints_} == really_broken(
            model.labels_, [], cannot
        )

    def test_a_doubtful_hint_that_the_rows_refute_is_given_up_quietly(self, method):
        with warnings.catch_warnings(action="error"):
            model = method(3, trust_hints=False).fit(X, must_link=[(0, 1), (2, 50)])
        assert model.broken_hints_ == [(2, 50, True)]
        np.testing.assert_array_equal(model.labels_, Y)

    def test_known_labels_are_hints(self, method):
        known = [None] * len(X)
        known[0], known[45], known[1], known[80] = "a", "a", "b", "c"
        labels = method().fit_predict(X, known_labels=known)
        assert labels[0] == labels[45]
        assert len({labels[0], labels[1], labels[80]}) == 3

    def test_the_order_of_rows_and_of_hints_changes_nothing(self, method):
        rng = np.random.default_rng(0)
        must, cannot = map(np.array, planted(rng, len(X), 3, 30))
        order = rng.permutation(len(X))
        place = np.argsort(order)
        first = method().fit_predict(X, must_link=must, cannot_link=cannot)
        second = method().fit_predict(
            X[order], must_link=place[must[::-1]], cannot_link=place[cannot[:, ::-1]]
        )
        np.testing.assert_array_equal(first[order], second)

    @pytest.mark.parametrize("pair", [(0, 90), (-1, 3)])
    def test_a_row_that_does_not_exist_is_refused(self, method, pair):
        with pytest.raises(ValueError, match=r"must_link\[1\] names row .*from 0 to 89"):
            method().fit(X, must_link=[(0, 1), pair])


def test_a_contradiction_is_shown_as_its_shortest_chain():
    must = [(3, 9), (9, 4), (4, 5), (5, 6), (6, 7), (7, 9), (20, 21)]
    with pytest.raises(
        Contradiction, match="3 and 7 must be apart, but must-links join 3 = 9 = 7"
    ) as caught:
        AFCC().fit(X, must_link=must, cannot_link=[(20, 30), (3, 7)])
    assert pickle.loads(pickle.dumps(caught.value)).chain == [(3, 9), (9, 7)]


def test_chains_of_many_thousands_are_closed():
    chain = np.stack([np.arange(49_999), np.arange(1, 50_000)], axis=1)
    with pytest.raises(Contradiction, match="49988 more") as caught:
        Hints.check(np.arange(50_000), chain, [(0, 49_999)])
    assert len(caught.value.chain) == 49_999
