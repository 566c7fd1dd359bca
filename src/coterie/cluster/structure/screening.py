"""What each column says about groups, alone and with the others."""

from typing import NamedTuple

import numpy as np

from coterie.cluster.structure.dependence import dependence
from coterie.cluster.structure.valleys import valley_evidence
from coterie.cluster.structure.variables import dequantized, variable_numbers
from coterie.core.arrays import Bools, Floats, Ints
from coterie.distances.scales import two_valued

MOST_COLUMNS = 100  # among more, groups may show only in many faint ties together
# benchmarks/verdicts.py measures how often one cloud passes these.
CERTAIN_VALLEY = 7.0  # nats
LIKELY_TIE, CERTAIN_TIE = 3.0, 5.0  # standard errors
_USUAL_COLUMNS = 10
_SPIKE = 0.1  # of the rows, on the least or greatest value


class Screening(NamedTuple):
    """Each is (n_columns,), but for `smooth`, which is the rows without ties."""

    smooth: Floats
    flags: Bools  # two values
    valleys: Floats  # nats
    ties: Floats  # to other variables, in standard errors

    @property
    def uninformative(self) -> Bools:
        """One hump, or two values, and no tie to the rest; if some other column holds more."""
        certain = (self.valleys >= CERTAIN_VALLEY) | (self.ties >= CERTAIN_TIE)
        if len(self.ties) > MOST_COLUMNS or not certain.any():
            return np.zeros(len(self.ties), bool)
        return (self.valleys < CERTAIN_VALLEY) & (self.ties < LIKELY_TIE)


def screen(X: Floats) -> Screening:
    """Of a wide matrix, only the `MOST_COLUMNS` that look most two-humped are tested."""
    flags, smooth = two_valued(X), dequantized(X, np.random.default_rng(0))
    valleys, ties, some = np.zeros(len(flags)), np.zeros(len(flags)), _likeliest_columns(X)
    for column in some[~flags[some]]:
        valleys[column] = valley_evidence(smooth[_off_the_bounds(X[:, column]), column])
    if len(flags) > MOST_COLUMNS:  # the best of so many is luckier
        valleys -= np.log(len(flags) / _USUAL_COLUMNS)
    ties[some] = dependence(X[:, some], variable_numbers(X[:, some], flags[some]))
    return Screening(smooth, flags, valleys, ties)


def _likeliest_columns(X: Floats) -> Ints:
    """Kurtosis less squared skewness is 1 for two points, and more for all else (Pearson)."""
    if X.shape[1] <= MOST_COLUMNS:
        return np.arange(X.shape[1])
    scores = (X - X.mean(axis=0)) / X.std(axis=0).clip(1e-150)
    squares = scores * scores
    blur = (squares * squares).mean(axis=0) - (squares * scores).mean(axis=0) ** 2
    return np.sort(np.argsort(np.where(blur > 0, blur, np.inf), kind="stable")[:MOST_COLUMNS])


def _off_the_bounds(values: Floats) -> Bools:
    """Many rows on a bound, as with zero spending, are a flag beside the amount, not a hump."""
    kept = np.ones(len(values), bool)
    for on_bound in (values == values.min(), values == values.max()):
        if on_bound.mean() >= _SPIKE:
            kept &= ~on_bound
    return kept
