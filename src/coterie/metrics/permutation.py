"""Is an agreement better than chance? Shuffle one labeling and see."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.metrics.comparison import named_score
from coterie.metrics.information import variation_of_information
from coterie.metrics.labels import Labels, sorted_groups
from coterie.metrics.table import encode_pair, from_matrix, tabulate
from coterie.parallel.distributed import is_dask

# Equal tables with their cells in another order score the same only up to rounding.
_TIE = 1e-12


class PermutationTest(NamedTuple):
    """The real score, the chance of a shuffle doing as well, and the score of each shuffle."""

    score: float
    p_value: float
    null_scores: Floats


def permutation_test(
    labels_true: Labels,
    labels_pred: Labels,
    score: str | Callable[[Any, Any], float] = "adjusted_rand",
    *,
    n_permutations: int = 999,
    greater_is_better: bool | None = None,
    random_state: Any = 0,
) -> PermutationTest:
    """Test whether two labelings agree more than labelings with the same group sizes do by chance.

    `score` is a key of `compare`, or a function of two arrays of group numbers. Greater is taken
    to be better, except for the variation of information. The real labeling counts as one of
    the shuffles, so the p-value is never below 1 / (n_permutations + 1).

    >>> permutation_test([0] * 10 + [1] * 10, [0] * 9 + [1] * 11).p_value < 0.01
    True
    """
    if not isinstance(n_permutations, int | np.integer) or n_permutations < 1:
        raise ValueError(f"n_permutations must be a whole number above 0, not {n_permutations!r}.")
    if greater_is_better is None:
        greater_is_better = score not in ("variation_of_information", variation_of_information)
    scorer = _scores_of_tables if is_dask(labels_true, labels_pred) else _scores_of_shuffles
    scores = scorer(labels_true, labels_pred, score, np.random.default_rng(random_state))
    observed, null = next(scores), np.array(list(islice(scores, n_permutations)))
    lead = null - observed if greater_is_better else observed - null
    as_good = int(np.count_nonzero(lead >= -_TIE * np.abs(null).max()))
    return PermutationTest(observed, (as_good + 1) / (n_permutations + 1), null)


def _scores_of_shuffles(
    labels_true: Labels, labels_pred: Labels, score: Any, random: np.random.Generator
) -> Iterator[float]:
    """The real score, and then that of one shuffle after another."""
    a, b = (sorted_groups(codes).of_row for codes in encode_pair(labels_true, labels_pred))
    other: Ints = b
    while True:
        value = score(a, other) if callable(score) else named_score(score, tabulate(a, other))
        if not np.isfinite(value):
            raise ValueError(f"score returned {value}, which cannot be ranked.")
        yield float(value)
        other = random.permutation(b)


def _scores_of_tables(
    labels_true: Labels, labels_pred: Labels, score: Any, random: np.random.Generator
) -> Iterator[float]:
    """The same without moving a row: a shuffle's table is a random one with the same margins."""
    from scipy.stats import random_table

    if callable(score):
        raise ValueError("With Dask labels, score must be a key of `compare`, not a function.")
    table = tabulate(labels_true, labels_pred)
    shuffles = random_table(table.row_sizes, table.column_sizes, seed=random)
    while True:
        yield float(named_score(score, table))
        dense = shuffles.rvs().astype(np.int64)
        table = from_matrix(dense[dense > 0], *dense.nonzero())
