import numpy as np
import pytest
from scipy.stats import fisher_exact

from coterie import metrics

A = [0] * 8 + [1] * 8
B = [0] * 6 + [1] * 2 + [0] * 2 + [1] * 6


@pytest.mark.parametrize(
    "score",
    [
        "adjusted_rand",
        "mutual_info",
        "accuracy",
        "variation_of_information",
        metrics.variation_of_information,
        metrics.fowlkes_mallows_score,
    ],
)
def test_two_balanced_groups_give_fishers_exact_p_value(score):
    result = metrics.permutation_test(A, B, score, n_permutations=1000)
    assert result.p_value == pytest.approx(fisher_exact([[6, 2], [2, 6]]).pvalue, abs=0.03)
    assert len(result.null_scores) == 1000


def test_the_p_value_stays_between_its_floor_and_one():
    labels = np.arange(60) % 3
    assert metrics.permutation_test(labels, labels, n_permutations=99)[:2] == (1, 0.01)
    assert metrics.permutation_test(labels, [0] * 60, "rand", n_permutations=99).p_value == 1
    worse = metrics.permutation_test(labels, labels, n_permutations=99, greater_is_better=False)
    assert worse.p_value == 1


def test_the_seed_alone_decides_the_shuffles():
    first, again = (metrics.permutation_test(A, B).null_scores for _ in range(2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, metrics.permutation_test(A, B, random_state=1).null_scores)


def test_random_labels_have_a_rand_index_of_a_half_and_an_adjusted_one_of_zero():
    trials = np.random.default_rng(0).integers(0, 2, (10_000, 2, 20))
    assert np.mean([metrics.rand_score(*pair) for pair in trials]) == pytest.approx(0.5, abs=0.005)
    assert abs(np.mean([metrics.adjusted_rand_score(*pair) for pair in trials])) < 0.005


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "n_rows"}, "one of rand, adjusted_rand"),
        ({"n_permutations": 0}, "n_permutations"),
        ({"score": lambda a, b: np.nan}, "returned nan"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        metrics.permutation_test(A, B, **options)
