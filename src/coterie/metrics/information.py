"""Scores that measure, in nats, how much one labeling says about another."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.metrics.expectation import expected_conditional_entropies
from coterie.metrics.labels import Labels, encode
from coterie.metrics.table import CellCounts, from_matrix, tabulate
from coterie.parallel.distributed import is_dask

_AVERAGES: dict[str, Callable[[float, float], float]] = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}


class Information(NamedTuple):
    """The entropy of each labeling, alone and given the other.

    Each is a sum of terms that are not negative, so it is accurate however small it is, and
    exactly 0 when there is nothing left to know.
    """

    true: float
    predicted: float
    true_given_predicted: float
    predicted_given_true: float
    table: CellCounts

    @classmethod
    def of(cls, table: CellCounts) -> "Information":
        counts, n = table.counts, table.total
        return cls(
            _entropy_of_sizes(table.row_sizes, n),
            _entropy_of_sizes(table.column_sizes, n),
            _surprise(counts, table.column_sizes[table.columns]) / n,
            _surprise(counts, np.repeat(table.row_sizes, np.diff(table.starts))) / n,
            table,
        )

    def mutual(self) -> float:
        # The smaller entropy loses fewer digits to the subtraction.
        alone, given = min(
            (self.true, self.true_given_predicted), (self.predicted, self.predicted_given_true)
        )
        return max(alone - given, 0.0)

    def variation(self) -> float:
        return self.true_given_predicted + self.predicted_given_true

    def normalized(self, average_method: str = "arithmetic") -> float:
        most = _average(average_method)(self.true, self.predicted)
        if self.table.is_one_to_one:
            return 1.0
        return min(self.mutual() / most, 1.0) if most else 0.0

    def adjusted(self, average_method: str = "arithmetic") -> float:
        average, table = _average(average_method), self.table
        if table.is_one_to_one:
            return 1.0
        # An entropy less the expected mutual information is an expected conditional entropy.
        chance = expected_conditional_entropies(table.row_sizes, table.column_sizes)
        observed = self.true_given_predicted, self.predicted_given_true
        expected, left = min(zip(chance, observed, strict=True))
        if expected <= 0:  # one group, or all singletons: every shuffle scores the same
            return 0.0
        if average_method == "geometric":
            most = (sum(chance) - (math.sqrt(self.true) - math.sqrt(self.predicted)) ** 2) / 2
        else:
            most = average(*chance)
        return min((expected - left) / most, 1.0)

    def homogeneity(self) -> float:
        return _share_explained(self.true_given_predicted, self.true)

    def completeness(self) -> float:
        return _share_explained(self.predicted_given_true, self.predicted)

    def v_measure(self, beta: float = 1.0) -> float:
        if not 0 <= beta < math.inf:
            raise ValueError(f"beta must be a finite number of at least 0, not {beta!r}.")
        homogeneity, completeness = self.homogeneity(), self.completeness()
        weighted = beta * homogeneity + completeness
        return (1 + beta) * homogeneity * completeness / weighted if weighted else 0.0


def _surprise(parts: Ints, wholes: Ints | int) -> float:
    """The sum of part * log(whole / part)."""
    return float((parts * np.log1p((wholes - parts) / parts)).sum())


def _entropy_of_sizes(sizes: Ints, total: int) -> float:
    return _surprise(sizes[sizes > 0], total) / total


def _share_explained(left: float, whole: float) -> float:
    return max(1 - left / whole, 0.0) if whole else 1.0


def _average(method: str) -> Callable[[float, float], float]:
    if method not in _AVERAGES:
        raise ValueError(f"average_method must be one of {', '.join(_AVERAGES)}, not {method!r}.")
    return _AVERAGES[method]


def _read_contingency(matrix: Any) -> CellCounts:
    from scipy.sparse import csr_array

    if np.ndim(matrix) != 2:
        raise ValueError(f"contingency must be a matrix, but has shape {np.shape(matrix)}.")
    compressed = csr_array(matrix, dtype=np.float64, copy=True)
    compressed.sum_duplicates()
    compressed.eliminate_zeros()
    cells = compressed.tocoo()
    if cells.nnz == 0 or not np.all(np.isfinite(cells.data) & (cells.data > 0)):
        raise ValueError("contingency must hold finite counts of at least 0, and not all 0.")
    return from_matrix(cells.data, cells.row, cells.col)


def entropy(labels: Labels) -> float:
    """How hard it is to guess a row's label, in nats: 0 for one group, log(k) for k equal ones.

    >>> round(entropy(["a", "a", "b", "b"]), 4)
    0.6931
    """
    if is_dask(labels):
        table = tabulate(labels, labels)
        return _entropy_of_sizes(table.row_sizes, table.total)
    codes = encode(labels)
    return _entropy_of_sizes(np.bincount(codes.values - codes.low), len(codes.values))


def mutual_info_score(
    labels_true: Labels, labels_pred: Labels, *, contingency: Any = None
) -> float:
    """What either labeling says about the other, in nats.

    A dense or sparse `contingency` matrix, if given, is used in place of the labels.

    >>> round(mutual_info_score([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]), 4)
    0.4621
    """
    if contingency is not None:
        return Information.of(_read_contingency(contingency)).mutual()
    return Information.of(tabulate(labels_true, labels_pred)).mutual()


def normalized_mutual_info_score(
    labels_true: Labels, labels_pred: Labels, *, average_method: str = "arithmetic"
) -> float:
    """Mutual information over the "arithmetic", "geometric", "min" or "max" mean of the entropies.

    >>> round(normalized_mutual_info_score([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]), 4)
    0.5158
    """
    return Information.of(tabulate(labels_true, labels_pred)).normalized(average_method)


def adjusted_mutual_info_score(
    labels_true: Labels, labels_pred: Labels, *, average_method: str = "arithmetic"
) -> float:
    """Normalised mutual information, rescaled so that chance scores 0 on average.

    >>> round(adjusted_mutual_info_score([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]), 4)
    0.2988
    """
    return Information.of(tabulate(labels_true, labels_pred)).adjusted(average_method)


def variation_of_information(labels_true: Labels, labels_pred: Labels) -> float:
    """A distance between groupings, in nats: what each leaves unsaid about the other.

    >>> variation_of_information([0, 0, 1, 1], ["b", "b", "a", "a"])
    0.0
    """
    return Information.of(tabulate(labels_true, labels_pred)).variation()


def homogeneity_completeness_v_measure(
    labels_true: Labels, labels_pred: Labels, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Homogeneity, completeness and their harmonic mean, with completeness weighted by `beta`.

    >>> homogeneity_completeness_v_measure([0, 0, 1, 1], [1, 1, 0, 0])
    (1.0, 1.0, 1.0)
    """
    information = Information.of(tabulate(labels_true, labels_pred))
    return information.homogeneity(), information.completeness(), information.v_measure(beta)


def homogeneity_score(labels_true: Labels, labels_pred: Labels) -> float:
    """How far each predicted group holds rows of one true group only, from 0 to 1.

    >>> homogeneity_score([0, 0, 1, 1], [0, 1, 2, 3])
    1.0
    """
    return Information.of(tabulate(labels_true, labels_pred)).homogeneity()


def completeness_score(labels_true: Labels, labels_pred: Labels) -> float:
    """How far each true group stays within one predicted group, from 0 to 1.

    >>> completeness_score([0, 1, 2, 3], [0, 0, 1, 1])
    1.0
    """
    return Information.of(tabulate(labels_true, labels_pred)).completeness()


def v_measure_score(labels_true: Labels, labels_pred: Labels, *, beta: float = 1.0) -> float:
    """The harmonic mean of homogeneity and completeness, the latter weighted by `beta`.

    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 4)
    0.8
    """
    return Information.of(tabulate(labels_true, labels_pred)).v_measure(beta)
