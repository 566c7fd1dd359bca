"""A short rule, in the user's units, that picks out one group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coterie.arrays import Bools, Floats, Ints
from coterie.tables.columns import Column
from coterie.tables.wording import amount, percent, printable

_MOST_CONDITIONS = 3
# A further condition must raise the F1 score by this much to be worth reading.
_LEAST_GAIN = 0.02


@dataclass(frozen=True)
class Rule:
    """`precision` of the rows that fit the rule are in the group; `recall` of the group fits."""

    text: str
    precision: float
    recall: float
    meaning: str


@dataclass(frozen=True)
class _Condition:
    column: Column
    test: str
    value: float

    def holds(self, rows: Ints | slice) -> Bools:
        if self.column.levels:
            return self.column.levels.codes[rows] == self.value
        assert self.column.numbers
        values = self.column.numbers.values[rows]
        return values >= self.value if self.test == ">=" else values < self.value

    def __str__(self) -> str:
        if self.column.levels:
            value = printable(self.column.levels.labels[int(self.value)], 60)
        else:
            value = amount(self.value, self.column.numbers.unit if self.column.numbers else "")
        return f"{printable(self.column.name, 60)} {self.test} {value}"


def find_rule(
    columns: Sequence[Column], member: Bools, usable: Bools, inside: Ints, outside: Ints
) -> Rule | None:
    """Add conditions greedily on samples `inside` and `outside` the group; score on every row."""
    size = int(member.sum())
    rows = np.concatenate([inside, outside])
    hits = np.where(member[rows], size / len(inside), 0.0)
    weights = np.where(member[rows], hits, (usable.sum() - size) / len(outside))
    chosen: list[_Condition] = []
    score = 2 * size / (size + usable.sum())
    while len(chosen) < _MOST_CONDITIONS:
        options = [found for c in columns for found in _best(c, rows, hits, weights, size)]
        best = max(options, key=lambda option: round(option[0], 9), default=None)
        if best is None or best[0] <= score + (_LEAST_GAIN if chosen else 1e-9):
            break
        score, condition = best
        chosen.append(condition)
        kept = condition.holds(rows)
        rows, hits, weights = rows[kept], hits[kept], weights[kept]
    if not chosen:
        return None
    fits = np.logical_and.reduce([usable, *(condition.holds(slice(None)) for condition in chosen)])
    right = int((fits & member).sum())
    precision, recall = right / int(fits.sum()), right / size
    meaning = f"{percent(precision)} precise; finds {percent(recall)} of the group"
    return Rule(" and ".join(map(str, chosen)), precision, recall, meaning)


def _best(
    column: Column, rows: Ints, hits: Floats, weights: Floats, size: int
) -> list[tuple[float, _Condition]]:
    """The best condition of each kind on this column, with its F1 score."""
    if column.levels:
        n_keys, codes = len(column.levels.keys), column.levels.codes[rows] + 1
        right, total = (np.bincount(codes, w, n_keys + 2)[1:-1] for w in (hits, weights))
        scores = 2 * right / (total + size)
        return [(scores.max(), _Condition(column, "is", int(scores.argmax())))] if n_keys else []
    assert column.numbers
    values = column.numbers.values[rows]
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, right, total = values[order], hits[order].cumsum(), weights[order].cumsum()
    cuts = np.flatnonzero(values[1:] > values[:-1])
    if not len(cuts):
        return []
    sides = {
        "<": 2 * right[cuts] / (total[cuts] + size),
        ">=": 2 * (right[-1] - right[cuts]) / (total[-1] - total[cuts] + size),
    }
    found = []
    for test, scores in sides.items():
        # Of the cuts that are all but as good as the best, a round number reads most easily.
        best = int(scores.argmax())
        worse = np.flatnonzero(scores < scores[best] - 0.002)
        first, last = (
            worse[worse < best].max(initial=-1) + 1,
            worse[worse > best].min(initial=len(cuts)),
        )
        value = _roundest(float(values[cuts[first]]), float(values[cuts[last - 1] + 1]))
        found.append((scores[best], _Condition(column, test, value)))
    return found


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high))))
    roundings = (round((low + high) / 2, digits) for digits in range(coarsest, coarsest + 12))
    return next((value for value in roundings if low < value <= high), high)
