"""Every row of the input with its group, wherever the rows are held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from coterie.cluster.assignment import Assignment
from coterie.core.arrays import Bools, Floats, Ints
from coterie.io.table import Sheet, Table
from coterie.io.write import Writer, write_files
from coterie.preprocess.logs.plan import log_advice
from coterie.preprocess.prepare import Features
from coterie.tables.fit import Fit
from coterie.tables.results import UNFAMILIAR, Results, membership_columns, preparation_flags

Files = Sequence[tuple[Path, Writer]]


class GroupedRows(Protocol):
    def rows(self) -> Any: ...

    def labels(self) -> Ints: ...

    def under(self, fit: Fit) -> tuple[Fit, "GroupedRows"]:
        """The same rows with other groups or other names, and the fit with their sizes."""

    def facts(self) -> dict[str, Any]:
        """The summary's entries that take every row: `notes`, and any that the source adds."""

    def write(self, output: Path | None, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        """Write the rows to `output`, with any `sheets`, and the other files: all or none."""


@dataclass(frozen=True)
class GroupedTable:
    """The rows of a table in memory. No output may take the place of one of `inputs`."""

    fit: Fit
    inputs: Sequence[Path | None] = ()

    @cached_property
    def results(self) -> Results:
        fit, prepared = self.fit, self.fit.prepared
        memberships = fit.result.memberships if fit.settings.memberships else None
        exemplars = None if fit.exemplars is None else fit.ids.of(fit.exemplars)
        results = fitted_results(
            prepared.table,
            prepared.features,
            fit.assignment,
            fit.result.outliers,
            memberships,
            exemplars,
        )
        return replace(results, names=fit.names) if fit.has_own_names else results

    def rows(self) -> Any:
        return self.results.rows()

    def labels(self) -> Ints:
        return self.fit.labels

    def under(self, fit: Fit) -> tuple[Fit, "GroupedTable"]:
        return fit, replace(self, fit=fit)

    def facts(self) -> dict[str, Any]:
        prepared, results = self.fit.prepared, self.results
        as_log = log_advice(prepared.table, prepared.columns, prepared.id_column)
        return {"notes": as_log + results.notes(), "n_unfamiliar": len(results.flags[UNFAMILIAR])}

    def write(self, output: Path | None, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        rows = [] if output is None else [(output, self.results.writer(output, sheets))]
        write_files([*rows, *others], self.inputs)


def fitted_results(
    table: Table,
    features: Features,
    assignment: Assignment,
    outliers: Bools | None,
    memberships: Floats | None,
    exemplars: list[str] | None,
) -> Results:
    """With the columns that only a fit adds. `exemplars` names a row for each cluster."""
    extra: dict[str, Any] = {}
    if exemplars is not None:
        extra["exemplar"] = pl.Series(exemplars).gather(assignment.labels)
    if memberships is not None:
        extra |= membership_columns(memberships)
    unfamiliar = np.flatnonzero(features.usable)[[] if outliers is None else outliers]
    flags = preparation_flags(features) | {UNFAMILIAR: unfamiliar}
    return Results(table, features, assignment, flags, extra)
