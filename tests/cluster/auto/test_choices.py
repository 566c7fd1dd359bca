import pickle

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score as ari

from coterie import AutoCluster
from coterie.cluster.auto.choices.alternatives import change


def cloud(seed, columns):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(1200, 1)) + 0.5 * rng.normal(size=(1200, columns))
    return rows * 10 ** np.arange(columns)


def test_alternatives_differ_from_the_answer_and_from_each_other():
    auto = pickle.loads(pickle.dumps(AutoCluster().fit(load_iris().data)))
    offered = [auto.labels_, *(other.labels for other in auto.alternatives_)]
    assert 2 <= len(offered) <= 4
    assert all(ari(a, b) < 0.85 for i, a in enumerate(offered) for b in offered[:i])
    (two,) = (other for other in auto.alternatives_ if other.n_clusters == 2)
    assert ari(two.labels, load_iris().target > 0) > 0.95
    assert "joins groups" in two.description


def test_alternatives_place_rows_of_no_weight():
    X, weights = load_iris().data, np.ones(150)
    weights[100:110] = 0
    others = AutoCluster().fit(X, sample_weight=weights).alternatives_
    assert others
    assert all(other.labels[0] not in other.labels[100:110] for other in others)


def test_hints_leave_no_alternatives_that_would_break_them():
    assert AutoCluster().fit(load_wine().data, must_link=[(0, 100)]).alternatives_ == []


def test_a_range_takes_the_natural_size_and_compares_all():
    X, truth = make_blobs(300, centers=[[0, 0], [9, 0], [0, 12], [40, 40]], random_state=0)
    auto = AutoCluster(n_clusters=(2, 5)).fit(X)
    assert ari(auto.labels_, truth) > 0.99
    assert [size.n_clusters for size in auto.sizes_ if size.chosen] == [4]
    assert [len(size.shares) for size in auto.sizes_] == [2, 3, 4, 5]
    assert auto.sizes_[1].change == "splits group 0"


@pytest.mark.parametrize("bounds", [(6, 3), (1, 4), (2, 40), (2, 3, 4), (2.5, 4)])
def test_a_bad_range_is_refused(bounds):
    with pytest.raises(ValueError, match=r"range|n_clusters"):
        AutoCluster(n_clusters=bounds).fit(load_iris().data)


@pytest.mark.parametrize("columns", [3, 5])
def test_segments_of_one_cloud_are_balanced_and_come_back(columns):
    first, second = (AutoCluster(3).fit(cloud(seed, columns)) for seed in (0, 1))
    assert first.candidates_[0].description == "slices of a continuum"
    assert np.bincount(first.labels_).min() > 200
    assert ari(first.predict(cloud(1, columns)), second.labels_) > 0.7


@pytest.mark.parametrize(
    ("after", "words"),
    [
        ([0, 0, 0, 0, 1, 1], "joins groups 0 and 1"),
        ([0, 0, 1, 1, 2, 3], "splits group 2"),
        ([0, 1, 0, 1, 0, 1], "cuts across the groups"),
    ],
)
def test_a_change_in_words(after, words):
    assert change(np.array([0, 0, 1, 1, 2, 2]), np.array(after)) == words
