"""Runs a method on a prepared table, and puts its answer in terms of the table's rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.cluster.auto.choices.alternatives import nth_alternative
from coterie.cluster.auto.fit import AutoDiagnostics
from coterie.cluster.inputs import Dataset, Supervision
from coterie.cluster.registry import METHODS, Ability
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError, counted
from coterie.hints import Contradiction
from coterie.io.hints import Hint, explain_contradiction
from coterie.io.ids import RowIds
from coterie.io.limits import check_groups
from coterie.preprocess.prepare import Prepared
from coterie.tables.gap_confidence import allowing_for_gaps
from coterie.tables.settings import Settings


@dataclass(frozen=True)
class Fit:
    """The method saw `matrix`, whose row i is row `rows[i]` of the table.

    Where the table is a sample, `whole_sizes` counts each group's rows in the whole.
    """

    prepared: Prepared
    settings: Settings
    result: ClusterResult
    matrix: Floats
    rows: Ints
    hints: Sequence[Hint] | None
    whole_sizes: Ints | None = None
    names: tuple[str, ...] = ()  # by the groups' numbers; one that is missing or empty is made up
    has_own_names: bool = False  # whether the user gave any
    kept: float | None = None  # the share of rows in the group that an earlier model gave them
    n_unfamiliar: int = 0  # the rows that are unlike any that model saw

    @property
    def is_continuum(self) -> bool:
        run = self.result.diagnostics
        return isinstance(run, AutoDiagnostics) and run.is_continuum

    def alternative(self, number: int) -> "Fit":
        """Counted from 1. The answer's names do not carry over."""
        settings = replace(self.settings, alternative=number)
        result = nth_alternative(self.result, number)
        return Fit(self.prepared, settings, result, self.matrix, self.rows, self.hints)

    @property
    def n_grouped(self) -> int:
        return len(self.rows) if self.whole_sizes is None else int(self.whole_sizes.sum())

    @property
    def ids(self) -> RowIds:
        return RowIds(self.prepared.table, self.prepared.id_column)

    @property
    def exemplars(self) -> Ints | None:
        """The table row that stands for each group, under a method that picks one."""
        return self.rows[self.result.center_rows] if self.settings.can(Ability.EXEMPLARS) else None

    @cached_property
    def labels(self) -> Ints:
        """For each row of the table, its group, or -1 if it has none."""
        labels = np.full(self.prepared.table.frame.height, -1)
        labels[self.rows] = self.result.labels
        return labels

    @cached_property
    def assignment(self) -> Assignment:
        """The result's, with less confidence where a row's group rests on a filled gap."""
        prepared, result = self.prepared, self.result
        return allowing_for_gaps(
            result.assignment, prepared.features, prepared.preparation, result.assigner
        )

    @property
    def weights(self) -> Floats | None:
        return None if self.prepared.weights is None else self.prepared.weights[self.rows]

    def is_kept(self, hint: Hint) -> bool:
        return bool(self.labels[hint.a] == self.labels[hint.b]) is hint.together


def fit_prepared(
    prepared: Prepared, settings: Settings, hints: Sequence[Hint] | None = None, **more: Any
) -> Fit:
    """`more` are parameters of the method that no option sets."""
    params = replace(settings.params(hints is not None, prepared.scale), **more)
    rows, matrix = usable_rows(prepared, settings)
    if settings.method != "auto" and isinstance(settings.clusters, int):
        check_groups(prepared.table.name, len(rows), settings.clusters, settings.memberships)
    ids = RowIds(prepared.table, prepared.id_column)
    weights = None if prepared.weights is None else prepared.weights[rows]
    data = Dataset(matrix, weights, hint_pairs(hints or [], rows, ids))
    with in_users_terms(hints, ids, rows):
        result = METHODS[settings.method].fit(data, params)
    return Fit(prepared, settings, numbered_as_shown(result, hints, rows), matrix, rows, hints)


def numbered_as_shown(
    result: ClusterResult, hints: Sequence[Hint] | None, rows: Ints
) -> ClusterResult:
    """With the numbers that the groups had in the conversation that wrote the hints, if one did."""
    leaders = next((hint.leaders for hint in reversed(hints or []) if hint.leaders), ())
    if not leaders or not np.isin(leaders, rows).all():
        return result
    first = result.labels[rows.searchsorted(leaders)].tolist()
    order = dict.fromkeys([*(k for k in first if k >= 0), *range(result.n_clusters)])
    return result.renumbered(np.argsort(list(order)))


def usable_rows(prepared: Prepared, settings: Settings) -> tuple[Ints, Floats]:
    """The positions and the matrix of the rows that a method is to see, if they are enough."""
    features = prepared.features
    rows = features.usable.nonzero()[0]
    if isinstance(settings.clusters, int) and settings.clusters > len(rows):
        raise InputError(
            f"Cannot make {settings.clusters:,} groups of {counted(len(rows), 'usable row')}."
        )
    return rows, features.usable_matrix()


def hint_pairs(hints: Sequence[Hint], rows: Ints, ids: RowIds) -> Supervision:
    """`must_link` and `cannot_link`, as positions among the usable `rows`."""
    position = np.full(ids.table.frame.height, -1)
    position[rows] = np.arange(len(rows))
    for hint in hints:
        for row in hint[:2]:
            if hint.together is not None and position[row] < 0:
                raise InputError(
                    f"{hint.where}: {ids.shown(row)} has no usable values, so it gets no group. "
                    "Remove that line."
                )
    same, apart = ([hint[:2] for hint in hints if hint.together is kind] for kind in (True, False))
    return Supervision(*(position[np.array(pairs, int).reshape(-1, 2)] for pairs in (same, apart)))


@contextmanager
def in_users_terms(
    hints: Sequence[Hint] | None, ids: RowIds, rows: Ints | Mapping[int, int]
) -> Iterator[None]:
    """Reword a method's refusal. Its row i is row `rows[i]` of the table that `ids` names."""
    try:
        yield
    except InputError as error:
        if hints and isinstance(error, Contradiction):
            apart, *chain = ((rows[i], rows[j]) for i, j in [error.apart, *error.chain])
            raise InputError(explain_contradiction(apart, chain, hints, ids)) from error
        raise InputError(str(error).replace("n_clusters=", "--clusters ")) from error
