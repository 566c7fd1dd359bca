"""A short rule, in the user's units, that picks out one group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.wording import percent, printable
from coterie.preprocess.columns import Column

_MOST_CONDITIONS = 4
# A further condition must raise the F1 score by this much to be worth reading.
_LEAST_GAIN = 0.02


@dataclass(frozen=True)
class GroupRule:
    """`precision` of the rows that fit the rule are in the group; `recall` of the group fits."""

    text: str
    precision: float
    recall: float
    meaning: str
    typeset: str  # the text, with the signs of mathematics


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


def _spelled(
    conditions: list[_Condition], names: Mapping[str, str], signs: tuple[str, str] = ("<=", ">=")
) -> str:
    """Two bounds on one column read as a range."""
    by_column: dict[str, list[_Condition]] = {}
    for condition in conditions:
        by_column.setdefault(condition.column.name, []).append(condition)
    parts = []
    for name, found in by_column.items():
        column, name = found[0].column, names[name]
        if column.levels:
            parts.append(f"{name} is {printable(column.levels.labels[int(found[0].value)], 60)}")
            continue
        lows, highs = ([c.value for c in found if c.test == test] for test in (">=", "<"))
        if lows and highs:
            parts.append(f"{column.show(max(lows))} {signs[0]} {name} < {column.show(min(highs))}")
        elif lows:
            parts.append(f"{name} {signs[1]} {column.show(max(lows))}")
        else:
            parts.append(f"{name} < {column.show(min(highs))}")
    return " and ".join(parts)


def find_rule(
    columns: Sequence[Column],
    member: Bools,
    usable: Bools,
    inside: Ints,
    outside: Ints,
    names: Mapping[str, str],
) -> GroupRule | None:
    """Add conditions greedily on samples `inside` and `outside` the group; score on every row."""
    size = int(member.sum())
    rows = np.concatenate([inside, outside])
    hits = np.where(member[rows], size / len(inside), 0.0)
    weights = np.where(member[rows], hits, (usable.sum() - size) / len(outside))

    def best_beside(others: list[_Condition], among: Sequence[Column]) -> tuple[float, Any]:
        kept = np.logical_and.reduce([rows >= 0, *(other.holds(rows) for other in others)])
        found = [o for c in among for o in _best(c, rows[kept], hits[kept], weights[kept], size)]
        return max(found, key=lambda option: round(option[0], 9), default=(0.0, None))

    chosen: list[_Condition] = []
    score = 2 * size / (size + usable.sum())
    while len(chosen) < _MOST_CONDITIONS:
        better, condition = best_beside(chosen, columns)
        if better <= score + (_LEAST_GAIN if chosen else 1e-9):
            break
        score, chosen = better, [*chosen, condition]
        # An early condition is cut tight to shut out rows that a later one deals with.
        for at in range(len(chosen) - 1):
            better, condition = best_beside(chosen[:at] + chosen[at + 1 :], [chosen[at].column])
            if better >= score:
                score, chosen[at] = better, condition
    if not chosen:
        return None
    fits = np.logical_and.reduce([usable, *(condition.holds(slice(None)) for condition in chosen)])
    right = int((fits & member).sum())
    precision, recall = right / int(fits.sum()), right / size
    meaning = f"{percent(precision)} precise; finds {percent(recall)} of the group"
    return GroupRule(
        _spelled(chosen, names), precision, recall, meaning, _spelled(chosen, names, ("≤", "≥"))
    )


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
    # A cut between the counts 2 and 3 reads better as 3 than as 2.5.
    whole = low.is_integer() and high.is_integer()
    fitting = (x for x in roundings if low < x <= high and (x.is_integer() or not whole))
    return next(fitting, high)
