"""The consensus of many groupings agrees with them better than any one of them does."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from coterie.cluster.auto.consensus import consensus


def blurred_votes(truth, rng, count=15, wrong=0.2):
    strays = rng.random((count, len(truth))) < wrong
    return np.where(strays, rng.integers(truth.max() + 1, size=strays.shape), truth)


def expected_index(labels, votes, chances):
    return np.dot([adjusted_rand_score(labels, vote) for vote in votes], chances)


@pytest.mark.parametrize("seed", range(5))
def test_it_recovers_the_grouping_that_every_vote_blurs(seed):
    rng, truth = np.random.default_rng(seed), np.arange(300) % 4
    votes, chances = blurred_votes(truth, rng), rng.dirichlet(np.full(15, 20))
    found = consensus(votes[0], votes, chances, np.ones(300))
    assert adjusted_rand_score(truth, found) > 0.99
    best_vote = max(expected_index(vote, votes, chances) for vote in votes)
    assert expected_index(found, votes, chances) > best_vote


def test_a_weight_counts_as_copies_of_the_row():
    rng = np.random.default_rng(0)
    votes, chances = blurred_votes(np.arange(90) % 3, rng, 4, 0.5), np.full(4, 0.25)
    weights = rng.integers(1, 6, 90)
    copied = np.repeat(votes, weights, axis=1)
    weighted = consensus(votes[0], votes, chances, weights.astype(float))
    repeated = consensus(copied[0], copied, chances, np.ones(weights.sum()))
    assert adjusted_rand_score(np.repeat(weighted, weights), repeated) == 1
