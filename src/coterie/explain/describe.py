"""What each group is like, in the user's own units."""

from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats, Ints
from coterie.explain.outcomes import outcome_traits
from coterie.explain.rules import GroupRule, find_rule
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.encoders.base import Trait
from coterie.preprocess.encoders.categories import level_traits
from coterie.preprocess.prepare import Prepared
from coterie.tables.fit import Fit

_SAMPLE = 10_000
_MOST_TRAITS = 5
_MOST_RULES = 100
_RULE_COLUMNS = 10
_EXAMPLES = 3
_NOTABLE = 0.5
_DRAWS = 4
_Rows = TypeVar("_Rows", Ints, range)


@dataclass(frozen=True)
class Group:
    """Rows are named by ID, or by their number from 1 where the table has no ID column.

    `size` counts rows. Under weights, `share`, `medians`, `traits` and `described` follow those.
    """

    cluster: int
    size: int
    share: float
    confidence: float | None
    medians: dict[str, float | None]
    traits: list[Trait]
    rule: GroupRule | None
    typical: list[str]
    borderline: list[str]
    exemplar: str | None
    described: list[Trait] = field(default_factory=list)


def describe_groups(fit: Fit) -> list[Group]:
    labels, confidence, _ = fit.assignment
    prepared, ids = fit.prepared, fit.ids
    encoded, numbers = prepared.preparation.encoder_of, prepared.features.numbers
    by_name = sorted(prepared.columns, key=lambda c: c.name)
    columns = [c for c in by_name if c.name in encoded or (c.levels and c.forms_groups)]
    outcomes = [c for c in prepared.columns if c.role == Role.DESCRIBED]
    measured = {c.name: numbers[c.name] for c in by_name if c.name in numbers}
    measured |= {c.name: c.numbers for c in outcomes if c.numbers}
    weights = prepared.weights
    # An order that depends on the values alone, so that samples and ties do too.
    ranked = spread_rows(fit.matrix, len(labels))
    by_group = ranked[np.argsort(labels[ranked], kind="stable")]
    bounds = np.searchsorted(labels[by_group], np.arange(fit.result.n_clusters + 1))
    sizes = (np.diff(bounds) if fit.whole_sizes is None else fit.whole_sizes).tolist()
    masses = np.array(sizes) if weights is None else np.bincount(labels, fit.weights, len(sizes))
    has_gap = np.zeros(len(fit.labels), dtype=bool)
    has_gap[np.concatenate(list(prepared.features.gaps.values()))] = True

    groups = []
    for cluster, members in enumerate(np.split(by_group, bounds)[1:-1]):
        size, share = sizes[cluster], float(masses[cluster] / masses.sum())
        if not len(members):
            if size:  # A sample can miss a very small group.
                groups.append(Group(cluster, size, share, None, {}, [], None, [], [], None))
            continue
        rows = fit.rows[members]
        beside = np.array(_thinned(range(len(labels) - len(members))), int)
        others = by_group[beside + len(members) * (beside >= bounds[cluster])]
        inside, outside = _thinned(rows), fit.rows[others]
        own, rest = _by_weight(rows, weights), _by_weight(outside, weights)
        found = [(trait, c) for c in columns for trait in _traits(prepared, c, own, rest)]
        found.sort(key=lambda pair: -abs(pair[0].effect))
        rule = None
        if found and cluster < _MOST_RULES:
            # Columns that played no part would give a rule that holds here by coincidence.
            testable = {
                c.name: c for _, c in found if c.name in encoded and (c.numbers or c.levels)
            }
            used = list(testable.values())[:_RULE_COLUMNS]
            rule = find_rule(used, fit.labels == cluster, prepared.features.usable, inside, outside)
        middle = np.median(fit.matrix[_thinned(members)], axis=0)
        distance = np.abs(fit.matrix[members] - middle).sum(axis=1)
        typical = _least(np.where(has_gap[rows], distance + distance.max(), distance))
        # Among equally confident rows, those on the group's rim are the least sure.
        doubtful = _least(confidence[members] - 1e-9 * distance)
        doubtful = doubtful[~np.isin(doubtful, typical) & (len(others) > 0)]
        groups.append(
            Group(
                cluster=cluster,
                size=size,
                share=share,
                confidence=round(float(confidence[members].mean()), 4),
                medians={name: _median(one.values[own]) for name, one in measured.items()},
                traits=[t for t, _ in found[:_MOST_TRAITS] if abs(t.effect) >= _NOTABLE],
                rule=rule,
                typical=ids.of(rows[typical]),
                borderline=ids.of(rows[doubtful]),
                exemplar=None if fit.exemplars is None else ids.of([fit.exemplars[cluster]])[0],
                described=[trait for c in outcomes for trait in outcome_traits(c, own, rest)],
            )
        )
    return groups


def _thinned(rows: _Rows) -> _Rows:
    return rows[:: len(rows) // _SAMPLE + 1]


def _by_weight(rows: Ints, weights: Floats | None) -> Ints:
    """The rows again, each about as often as its weight says."""
    if weights is None or not weights[rows].any():
        return rows
    ends, count = weights[rows].cumsum(), max(len(rows), min(_DRAWS * len(rows), _SAMPLE))
    return rows[ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count)]


def _least(values: Floats) -> Ints:
    count = min(_EXAMPLES, len(values))
    close = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return close[np.argsort(values[close], kind="stable")[:count]]


def _median(values: Floats) -> float | None:
    filled = values[~np.isnan(values)]
    return float(f"{np.median(filled):.12g}") if len(filled) else None


def _traits(prepared: Prepared, column: Column, inside: Ints, outside: Ints) -> list[Trait]:
    if not len(outside):
        return []
    if encoder := prepared.preparation.encoder_of.get(column.name):
        return encoder.traits(column, prepared.features.parsed, inside, outside)
    return level_traits(column, inside, outside)
