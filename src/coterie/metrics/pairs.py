"""Scores that count pairs of rows: are they together in one labeling, the other, or both?"""

import math
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.core.jit import inlined, kernel
from coterie.metrics.labels import Labels
from coterie.metrics.table import CellCounts, tabulate


class PairCounts(NamedTuple):
    """Unordered pairs, as Python integers: their products overflow 64 bits from 100,000 rows."""

    both: int
    true: int
    predicted: int
    every: int

    @classmethod
    def of(cls, table: CellCounts) -> "PairCounts":
        together = _count_pairs(table.counts, table.row_sizes, table.column_sizes)
        return cls(*together, table.total * (table.total - 1) // 2)

    def rand(self) -> float:
        return self._ratio(self.every - self.true - self.predicted + 2 * self.both, self.every)

    def adjusted_rand(self) -> float:
        both, true, predicted, every = self
        chance = 2 * true * predicted
        return self._ratio(2 * every * both - chance, every * (true + predicted) - chance)

    def precision(self) -> float:
        return self._ratio(self.both, self.predicted)

    def recall(self) -> float:
        return self._ratio(self.both, self.true)

    def jaccard(self) -> float:
        return self._ratio(self.both, self.true + self.predicted - self.both)

    def f_score(self) -> float:
        return self._ratio(2 * self.both, self.true + self.predicted)

    def fowlkes_mallows(self) -> float:
        return math.sqrt(self.precision() * self.recall())

    def _ratio(self, part: int, whole: int) -> float:
        """With no pairs to count, equal groupings score 1 and all others 0."""
        return part / whole if whole else float(self.both == self.true == self.predicted)


@inlined
def _pairs_within(sizes: Ints) -> int:
    twice = 0
    for i in range(len(sizes)):
        twice += sizes[i] * (sizes[i] - 1)
    return twice // 2


@kernel
def _count_pairs(counts: Ints, row_sizes: Ints, column_sizes: Ints) -> tuple[int, int, int]:
    return _pairs_within(counts), _pairs_within(row_sizes), _pairs_within(column_sizes)


def pair_confusion_matrix(labels_true: Labels, labels_pred: Labels) -> Ints:
    """Ordered pairs of rows: apart (0) or together (1), in truth (row) and prediction (column).

    >>> pair_confusion_matrix([0, 0, 1, 1], [0, 0, 1, 2]).tolist()
    [[8, 0], [2, 2]]
    """
    both, true, predicted, every = PairCounts.of(tabulate(labels_true, labels_pred))
    return 2 * np.array([[every - true - predicted + both, predicted - both], [true - both, both]])


def rand_score(labels_true: Labels, labels_pred: Labels) -> float:
    """The share of pairs that both labelings put together or both keep apart.

    >>> rand_score([0, 0, 0, 1, 1], [0, 0, 1, 1, 1])
    0.6
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).rand()


def adjusted_rand_score(labels_true: Labels, labels_pred: Labels) -> float:
    """The Rand index, rescaled so that chance scores 0 on average and equal groupings 1.

    >>> round(adjusted_rand_score([0, 0, 0, 1, 1], ["a", "a", "b", "b", "b"]), 4)
    0.1667
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).adjusted_rand()


def pair_precision_score(labels_true: Labels, labels_pred: Labels) -> float:
    """Of the pairs that the prediction puts together, the share that belong together.

    >>> pair_precision_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).precision()


def pair_recall_score(labels_true: Labels, labels_pred: Labels) -> float:
    """Of the pairs that belong together, the share that the prediction puts together.

    >>> pair_recall_score([0, 0, 1, 1], [0, 0, 1, 2])
    0.5
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).recall()


def pair_jaccard_score(labels_true: Labels, labels_pred: Labels) -> float:
    """Of the pairs that either labeling puts together, the share that both do.

    >>> pair_jaccard_score([0, 0, 1, 1], [0, 0, 1, 2])
    0.5
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).jaccard()


def pair_f_score(labels_true: Labels, labels_pred: Labels) -> float:
    """The harmonic mean of pair precision and pair recall.

    >>> round(pair_f_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.6667
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).f_score()


def fowlkes_mallows_score(labels_true: Labels, labels_pred: Labels) -> float:
    """The geometric mean of pair precision and pair recall.

    >>> round(fowlkes_mallows_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.7071
    """
    return PairCounts.of(tabulate(labels_true, labels_pred)).fowlkes_mallows()
