"""What each group is like, in the user's own units."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import printable, shortened_name, told_apart
from coterie.explain.contrast import fairly
from coterie.explain.names import Phrases, distinct_names, phrases
from coterie.explain.outcomes import outcome_traits
from coterie.explain.rules import GroupRule, find_rule
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.encoders.base import Trait
from coterie.preprocess.encoders.categories import level_traits
from coterie.tables.fit import Fit

DOUBTFUL = 0.8  # a row of less confidence may be shown as borderline
_MOST_MEASUREMENTS = 40
_LONGEST_TEXT = 160
_SAMPLE = 10_000
_MOST_TRAITS = 5
_MOST_RULES = 100
_RULE_COLUMNS = 10
_EXAMPLES = 3
_NOTABLE = 0.5
_DRAWS = 4
_Rows = TypeVar("_Rows", Ints, range)


@dataclass(frozen=True)
class Example:
    """A row as people are shown it, with what it says if the groups were found in text."""

    kind: str  # "exemplar", "typical" or "borderline"
    row: str
    confidence: float
    text: str | None = None


@dataclass(frozen=True)
class Group:
    """Rows are named by ID, or by their number from 1 where the table has no ID column.

    `examples` has the same rows under names that lead to them in the file.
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
    name: str = ""
    examples: list[Example] = field(default_factory=list)


def describe_groups(fit: Fit) -> list[Group]:
    describer, groups, parts = _Describer(fit), [], {}
    for cluster in np.flatnonzero(describer.sizes).tolist():
        group, parts[cluster] = describer.describe(cluster)
        groups.append(group)
    names = distinct_names(parts, fit.names, bool(describer.texts))
    return [replace(group, name=names[group.cluster]) for group in groups]


class _Describer:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.ids, prepared = fit, fit.ids, fit.prepared
        labels, self.encoded = fit.result.labels, prepared.preparation.encoder_of
        by_name = sorted(prepared.columns, key=lambda c: c.name)
        self.columns = [
            c for c in by_name if c.name in self.encoded or (c.levels and c.forms_groups)
        ]
        self.texts = [c.name for c in self.columns if c.role == Role.TEXT]
        self.outcomes = [c for c in prepared.columns if c.role == Role.DESCRIBED]
        self.shown = told_apart(c.name for c in prepared.columns)
        # An order that depends on the values alone, so that samples and ties do too.
        ranked = spread_rows(fit.matrix, len(labels))
        self.by_group = ranked[np.argsort(labels[ranked], kind="stable")]
        self.bounds = np.searchsorted(labels[self.by_group], np.arange(fit.result.n_clusters + 1))
        self.members = np.split(self.by_group, self.bounds)[1:-1]
        self.sizes = np.diff(self.bounds) if fit.whole_sizes is None else fit.whole_sizes
        self.masses: Floats = self.sizes.astype(float)
        if fit.weights is not None:
            self.masses = np.bincount(labels, fit.weights, len(self.sizes)).astype(float)
        self.weighted = [by_weight(fit.rows[one], prepared.weights) for one in self.members]
        numbers = prepared.features.numbers
        measured = {c.name: numbers[c.name] for c in by_name if c.name in numbers}
        measured |= {c.name: c.numbers for c in self.outcomes if c.numbers}
        self.medians = {
            name: np.array([median_of(one.values[own]) for own in self.weighted], float)
            for name, one in measured.items()
        }
        self.scaled = {
            name: self.encoded[name].standardized(name, self.medians[name].copy())
            for name in measured
            if name in self.encoded
        }
        self.has_gap = np.zeros(len(fit.labels), dtype=bool)
        self.has_gap[np.concatenate(list(prepared.features.gaps.values()))] = True

    def describe(self, cluster: int) -> tuple[Group, Phrases]:
        """The group without a name, and the phrases from which one can be made."""
        fit, members, ids = self.fit, self.members[cluster], self.ids
        size, share = int(self.sizes[cluster]), float(self.masses[cluster] / self.masses.sum())
        if not len(members):  # A sample can miss a very small group.
            return Group(cluster, size, share, None, {}, [], None, [], [], None), {}
        beside = np.array(_thinned(range(len(self.by_group) - len(members))), int)
        outside = fit.rows[self.by_group[beside + len(members) * (beside >= self.bounds[cluster])]]
        own, rest = self.weighted[cluster], by_weight(outside, fit.prepared.weights)
        found = self._traits(cluster, own, rest) if len(outside) else []
        notable = [(t, c) for t, c in found if abs(t.effect) >= _NOTABLE]
        typical, doubtful = self._typical_and_doubtful(members, is_alone=not len(outside))
        exemplar = fit.rows.searchsorted([] if fit.exemplars is None else [fit.exemplars[cluster]])
        kinds = {"exemplar": exemplar, "typical": typical, "borderline": doubtful}
        medians = {name: float(each[cluster]) for name, each in self.medians.items()}
        group = Group(
            cluster=cluster,
            size=size,
            share=share,
            confidence=round(float(fit.assignment.confidence[members].mean()), 4),
            medians={name: None if np.isnan(x) else x for name, x in medians.items()},
            traits=[self._told_apart(trait) for trait, _ in notable[:_MOST_TRAITS]],
            rule=self._rule(cluster, found, _thinned(fit.rows[members]), outside),
            typical=ids.of(fit.rows[typical]),
            borderline=ids.of(fit.rows[doubtful]),
            exemplar=next(iter(ids.of(fit.rows[exemplar])), None),
            described=[
                self._told_apart(t) for c in self.outcomes for t in outcome_traits(c, own, rest)
            ],
            examples=[self._example(kind, at) for kind, some in kinds.items() for at in some],
        )
        # A category that took no part may describe a group, but is not what it is.
        return group, phrases([(t, c) for t, c in notable if c.name in self.encoded] or notable)

    def _traits(self, cluster: int, inside: Ints, outside: Ints) -> list[tuple[Trait, Column]]:
        """The strongest first. Of many measurements, only those whose medians lie far out."""
        offsets = {name: np.fmax(abs(z[cluster]), 0) for name, z in self.scaled.items()}
        passed_over = set(sorted(offsets, key=lambda name: -offsets[name])[_MOST_MEASUREMENTS:])
        found = []
        for column in (c for c in self.columns if c.name not in passed_over):
            name = column.name
            if encoder := self.encoded.get(name):
                traits = encoder.traits(column, self.fit.prepared.features.parsed, inside, outside)
            else:
                traits = level_traits(column, inside, outside)
            if name in self.scaled:
                groups = self.medians[name], self.scaled[name], self.masses
                traits = [fairly(trait, column, cluster, *groups) for trait in traits]
            found += [(trait, column) for trait in traits]
        return sorted(found, key=lambda pair: -abs(pair[0].effect))

    def _told_apart(self, trait: Trait) -> Trait:
        text = trait.text.replace(shortened_name(trait.column), self.shown[trait.column], 1)
        return replace(trait, text=text)

    def _rule(
        self, cluster: int, found: list[tuple[Trait, Column]], inside: Ints, outside: Ints
    ) -> GroupRule | None:
        # Columns that played no part would give a rule that holds here by coincidence.
        testable = {
            c.name: c for _, c in found if c.name in self.encoded and (c.numbers or c.levels)
        }
        if not testable or cluster >= _MOST_RULES:
            return None
        columns, member = list(testable.values())[:_RULE_COLUMNS], self.fit.labels == cluster
        return find_rule(
            columns, member, self.fit.prepared.features.usable, inside, outside, self.shown
        )

    def _typical_and_doubtful(self, members: Ints, is_alone: bool) -> tuple[Ints, Ints]:
        matrix, confidence = self.fit.matrix, self.fit.assignment.confidence[members]
        distance = np.abs(matrix[members] - np.median(matrix[_thinned(members)], axis=0)).sum(
            axis=1
        )
        typical = _least(distance + distance.max() * self.has_gap[self.fit.rows[members]])
        # Among equally confident rows, those on the group's rim are the least sure.
        doubtful = _least(confidence - 1e-9 * distance)
        is_shown = (confidence[doubtful] < DOUBTFUL) & ~np.isin(doubtful, typical) & (not is_alone)
        return members[typical], members[doubtful[is_shown]]

    def _example(self, kind: str, at: int) -> Example:
        row, frame = int(self.fit.rows[at]), self.fit.prepared.table.frame
        cells = (frame[name][row] for name in self.texts)
        text = printable(" ".join(" / ".join(map(str, filter(None, cells))).split()), _LONGEST_TEXT)
        confidence = round(float(self.fit.assignment.confidence[at]), 4)
        return Example(kind, self.ids.captions([row])[0], confidence, text or None)


def _thinned(rows: _Rows) -> _Rows:
    return rows[:: len(rows) // _SAMPLE + 1]


def by_weight(rows: Ints, weights: Floats | None) -> Ints:
    """The rows again, each about as often as its weight says."""
    if weights is None or not weights[rows].any():
        return rows
    ends, count = weights[rows].cumsum(), max(len(rows), min(_DRAWS * len(rows), _SAMPLE))
    return rows[ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count)]


def _least(values: Floats) -> Ints:
    count = min(_EXAMPLES, len(values))
    close = np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])
    return close[np.argsort(values[close], kind="stable")[:count]]


def median_of(values: Floats) -> float | None:
    ordered = np.sort(values)  # gaps last; quicker than `np.median` on a group of a wide table
    count = int(ordered.searchsorted(np.nan))
    return float(f"{(ordered[(count - 1) // 2] + ordered[count // 2]) / 2:.12g}") if count else None
