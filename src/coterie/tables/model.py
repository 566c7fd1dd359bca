"""A fitted grouping reduced to what it takes to place new rows."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # loads each of its parts, which are slow to import, on first use

from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.flagged import OutlierFlagging
from coterie.cluster.assignment import Assigner, Assignment
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Bools, Floats
from coterie.core.wording import InputError, counted, quoted
from coterie.io.read import read_table
from coterie.io.table import Reading, Table
from coterie.parallel import thread_count
from coterie.preprocess.logs.rollup import Rollup
from coterie.preprocess.prepare import Features, Preparation, require_columns
from coterie.tables.drift import Baseline
from coterie.tables.fit import Fit
from coterie.tables.gap_confidence import IMPUTATIONS, allowing_for_gaps
from coterie.tables.results import UNFAMILIAR, Results, Tally, preparation_flags

_LANDMARKS = 1000
_ROUGH = 100.0


@dataclass(frozen=True)
class NoveltyCheck:
    """Where the fitted rows lay: within `reach` of one of these prepared rows."""

    landmarks: Floats
    reach: float

    @classmethod
    def of(cls, fit: Fit) -> "NoveltyCheck":
        centres = fit.matrix[:0] if fit.result.centers is None else fit.result.centers
        outliers = fit.result.outliers
        usual = None if outliers is None or outliers.all() else np.flatnonzero(~outliers)
        rows = np.unique(fit.matrix[spread_rows(fit.matrix, _LANDMARKS, usual)], axis=0)
        spacing = (
            scipy.spatial.KDTree(rows).query(rows, k=2)[0][:, 1] if len(rows) > 1 else np.zeros(1)
        )
        # Twice the widest usual spacing, and never under one deviation of a column.
        return cls(np.vstack([rows, centres]), max(1.0, 2 * float(np.quantile(spacing, 0.98))))

    def excludes(self, matrix: Floats) -> Bools:
        near = partial(
            scipy.spatial.KDTree(self.landmarks).query,
            distance_upper_bound=self.reach,
            workers=thread_count(),
        )
        # Any landmark within reach will do, and a rough search finds one for nearly every row.
        far = np.isinf(near(matrix, eps=_ROUGH)[0])
        far[far] = np.isinf(near(matrix[far])[0])
        return far


@dataclass(frozen=True)
class Model:
    """Places new rows in the groups found earlier. Get one from `coterie.load`."""

    method: str
    n_clusters: int
    preparation: Preparation
    assigner: Assigner
    novelty: NoveltyCheck
    imputations: int = 0  # of a row with gaps, to measure its confidence
    rollup: Rollup | None = None  # if new rows come as a log
    names: tuple[str, ...] = ()
    has_own_names: bool = False  # if so, new rows get them in `cluster_name`
    is_continuum: bool = False
    baseline: Baseline | None = None

    @classmethod
    def of(cls, fit: Fit) -> "Model":
        rollup, sizes = fit.prepared.rollup, fit.whole_sizes
        if sizes is None:
            sizes = np.bincount(fit.result.labels, minlength=fit.result.n_clusters)
        return cls(
            fit.settings.method,
            fit.result.n_clusters,
            fit.prepared.preparation,
            fit.result.assigner,
            NoveltyCheck.of(fit),
            IMPUTATIONS,
            rollup and rollup.keeping(fit.prepared.preparation.columns),
            fit.names,
            fit.has_own_names,
            fit.is_continuum,
            Baseline.of(fit.prepared.features.parsed, sizes),
        )

    def predict(self, table: str | Path | Any, *, same_units: bool = False, **reading: Any) -> Any:
        """The rows of a file or a frame, plus `cluster`, `confidence`, `runner_up` and `flag`.

        `same_units=True` accepts values that look like a change of unit. The other keywords are
        `fit_table`'s for reading: `encoding`, `separator`, `decimal`, `sheet` and `header`.
        """
        return self.place(read_table(table, Reading(**reading)), same_units).rows()

    def place(self, table: Table, same_units: bool = False) -> Results:
        if self.rollup:
            require_columns(table, self.rollup.columns)
            table, is_as_long = self.rollup.apply(table)
            same_units |= not is_as_long  # Sums are then bound to differ, and a note says so.
        features = self.preparation.apply(table)
        for encoder in self.preparation.encoders:
            encoder.check(table, features.parsed, same_units)
        return self.results(table, features)

    def results(self, table: Table, features: Features) -> Results:
        if not np.isfinite(features.matrix).all():
            raise InputError(f"The values of {table.name} overflow on the model's scales.")
        # With every row placed, the assigner never meets an empty matrix.
        matrix = np.ascontiguousarray(features.matrix)
        placed, outliers = assigned_and_flagged(self.assigner, matrix)
        unfamiliar = np.flatnonzero(features.usable & (outliers | self.novelty.excludes(matrix)))
        flags = preparation_flags(features) | {UNFAMILIAR: unfamiliar}
        placed = placed.take(np.flatnonzero(features.usable))
        placed = allowing_for_gaps(
            placed, features, self.preparation, self.assigner, self.imputations
        )
        return Results(table, features, placed, flags, names=self.names * self.has_own_names)

    def tally(self, results: Results) -> Tally:
        counts = self.baseline.count(results.features.parsed) if self.baseline else 0
        return replace(results.tally(self.n_clusters), histograms=counts)

    def summarize_tally(self, tally: Tally, table: str) -> dict[str, Any]:
        summary = tally.summary(table)
        for group, name in zip(summary["groups"], self.names, strict=False):
            group["name"] = name
        drift = self.baseline and self.baseline.drift(tally.histograms, tally.sizes)
        return summary | {"drift": drift}

    def summarize(self, results: Results) -> dict[str, Any]:
        """What `coterie predict --json` prints."""
        table, notes = results.table, results.notes()
        odd = {f"with a new value in {quoted(c)}": r for c, r in results.features.unseen.items()}
        for what, rows in odd.items():
            if len(rows):
                first = table.place(rows[0])
                notes.append(f"Flagged {counted(len(rows), 'row')} {what}, first on {first}.")
        return self.summarize_tally(self.tally(results), table.name) | {"notes": notes}


def assigned_and_flagged(assigner: Assigner, matrix: Floats) -> tuple[Assignment, Bools]:
    """With the rows that the method's own test of outliers, if it has one, would have flagged."""
    if isinstance(assigner, Composed):
        return assigner.assign_and_flag(matrix)
    if isinstance(assigner, OutlierFlagging):
        return assigner.assign(matrix), assigner.check.outliers(matrix)
    return assigner.assign(matrix), np.zeros(len(matrix), dtype=bool)
