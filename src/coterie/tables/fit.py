"""Runs a method on a prepared table, and puts its answer in terms of the table's rows."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.cluster.auto.fit import AutoFit, solver_for
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError, counted
from coterie.hints import Contradiction, Hints
from coterie.io.hints import Hint, explain_contradiction
from coterie.io.ids import RowIds
from coterie.parallel import thread_limit
from coterie.preprocess.prepare import Prepared
from coterie.tables.methods import Settings


@dataclass(frozen=True)
class Fit:
    """The estimator saw `matrix`, whose row i is row `rows[i]` of the table.

    Where the table is a sample, `whole_sizes` counts each group's rows in the whole.
    """

    prepared: Prepared
    settings: Settings
    result: Any  # a fitted estimator, or an `AutoFit`, which has the same attributes
    matrix: Floats
    rows: Ints
    hints: Sequence[Hint] | None
    whole_sizes: Ints | None = None

    @property
    def n_grouped(self) -> int:
        return len(self.rows) if self.whole_sizes is None else int(self.whole_sizes.sum())

    @cached_property
    def estimator(self) -> Any:
        if isinstance(self.result, AutoFit):
            return self.settings.estimator().adopt(self.result)
        return self.result

    @property
    def ids(self) -> RowIds:
        return RowIds(self.prepared.table, self.prepared.id_column)

    @property
    def assignment(self) -> Assignment:
        fitted = self.result
        return Assignment(fitted.labels_, fitted.confidence_, fitted.runner_up_)

    @property
    def exemplars(self) -> Ints | None:
        """The table row that stands for each group, under a method that picks one."""
        indices = getattr(self.result, "cluster_centers_indices_", None)
        return None if indices is None else self.rows[indices]

    @cached_property
    def labels(self) -> Ints:
        """For each row of the table, its group, or -1 if it has none."""
        labels = np.full(self.prepared.table.frame.height, -1)
        labels[self.rows] = self.result.labels_
        return labels

    def is_kept(self, hint: Hint) -> bool:
        return bool(self.labels[hint.a] == self.labels[hint.b]) is hint.together


def fit_prepared(
    prepared: Prepared, settings: Settings, hints: Sequence[Hint] | None = None
) -> Fit:
    plain = settings.is_plain and hints is None
    estimator = None if plain else settings.estimator(with_hints=hints is not None)
    fit = start_fit(prepared, settings, estimator, hints)
    pairs = {} if hints is None else hint_pairs(hints, fit.rows, fit.ids)
    with in_users_terms(hints, fit.ids, fit.rows):
        if plain:
            return replace(fit, result=_fit_automatically(fit.matrix, settings))
        fit_quietly(estimator, fit.matrix, pairs)
    return fit


def fit_quietly(estimator: Any, matrix: Any, pairs: dict[str, Ints]) -> None:
    """With no warning of broken hints, which the summary lists by ID and line."""
    # Imported here so that neither a plain fit nor a saved model loads scikit-learn.
    from coterie.estimators.hinted import BrokenHintsWarning

    with warnings.catch_warnings(action="ignore", category=BrokenHintsWarning):
        estimator.fit(matrix, **pairs)


def start_fit(
    prepared: Prepared, settings: Settings, estimator: Any, hints: Sequence[Hint] | None
) -> Fit:
    """The rows that the estimator is to see, once it is known that they are enough."""
    features = prepared.features
    rows = features.usable.nonzero()[0]
    if settings.clusters is not None and settings.clusters > len(rows):
        raise InputError(
            f"Cannot make {settings.clusters:,} groups of {counted(len(rows), 'usable row')}."
        )
    return Fit(prepared, settings, estimator, features.usable_matrix(), rows, hints)


def _fit_automatically(matrix: Floats, settings: Settings) -> AutoFit:
    with thread_limit(settings.jobs):
        rows = distinct_rows(matrix)
        solver = solver_for(matrix, rows, settings.clusters, settings.seed or 0)
        return AutoFit(solver, Hints.check(rows.inverse))


def hint_pairs(hints: Sequence[Hint], rows: Ints, ids: RowIds) -> dict[str, Ints]:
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
    return {
        name: position[np.array([h[:2] for h in hints if h.together is kind], int).reshape(-1, 2)]
        for name, kind in (("must_link", True), ("cannot_link", False))
    }


@contextmanager
def in_users_terms(
    hints: Sequence[Hint] | None, ids: RowIds, rows: Ints | Mapping[int, int]
) -> Iterator[None]:
    """Reword a method's refusal. Its row i is row `rows[i]` of the table that `ids` names."""
    try:
        yield
    except ValueError as error:
        if hints and isinstance(error, Contradiction):
            apart, *chain = ((rows[i], rows[j]) for i, j in [error.apart, *error.chain])
            raise InputError(explain_contradiction(apart, chain, hints, ids)) from error
        raise InputError(str(error).replace("n_clusters=", "--clusters ")) from error
