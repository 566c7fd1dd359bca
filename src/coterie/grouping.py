"""`fit_table`: the whole way from a table to its groups, and all that can be done with them."""

import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from coterie.core.arrays import Ints
from coterie.explain.describe import Group, describe_groups
from coterie.explain.summary import summarize
from coterie.io.hints import read_hints
from coterie.io.ids import RowIds
from coterie.io.read import read_table
from coterie.io.table import Reading, take_options
from coterie.io.write import Writer, write_files
from coterie.preprocess.prepare import Overrides, prepare
from coterie.storage.archive import write_model
from coterie.tables.fit import Fit, fit_prepared
from coterie.tables.model import Model
from coterie.tables.results import Results, membership_columns, preparation_flags
from coterie.tables.settings import Settings

Place = str | os.PathLike[str]


class Grouping:
    """The groups of one table. `fit_table` makes one."""

    def __init__(self, fit: Fit, hints_path: Path | None = None) -> None:
        self.fit = fit
        self._inputs = [fit.prepared.table.path, hints_path]

    def __repr__(self) -> str:
        return f"<Grouping: {self.summary['verdict']}>"

    @cached_property
    def rows(self) -> Any:
        """The input, plus `cluster`, `confidence`, `runner_up` and `flag`.

        It is a pandas frame if the input was one, and otherwise a Polars frame.
        """
        return self._results.rows()

    @property
    def labels(self) -> Ints:
        """Each row's group, or -1 for a row with nothing usable."""
        return self.fit.labels

    @property
    def n_clusters(self) -> int:
        return self.fit.result.n_clusters

    @cached_property
    def estimator(self) -> Any:
        """The scikit-learn estimator, fitted on the prepared matrix."""
        from coterie.estimators.base import fitted_estimator

        fit = self.fit
        params = fit.settings.params(with_hints=fit.hints is not None)
        return fitted_estimator(fit.settings.method, params, fit.result, fit.matrix.shape[1])

    @cached_property
    def groups(self) -> list[Group]:
        """Each group's size, traits, rule, and typical and borderline rows."""
        return describe_groups(self.fit)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `coterie fit --json` prints."""
        return summarize(self.fit, self.groups, self._results.notes())

    @cached_property
    def model(self) -> Model:
        return Model.of(self.fit)

    def predict(self, table: Any, **options: Any) -> Any:
        """Place new rows in these groups, as `Model.predict` does."""
        return self.model.predict(table, **options)

    def report(self, path: Place) -> None:
        """Write a self-contained HTML page that explains the groups."""
        self.write(report=path)

    def save(self, path: Place) -> None:
        """Write the model, for `coterie.load` and `coterie predict`."""
        self.write(save=path)

    def write(
        self, output: Place | None = None, *, report: Place | None = None, save: Place | None = None
    ) -> None:
        """Write the rows (CSV, TSV, Parquet or xlsx), the report and the model: all or none."""
        rows = [] if output is None else [(Path(output), self._results.writer(Path(output)))]
        others = report_and_model(self.fit, lambda: self.summary, report, save)
        write_files([*rows, *others], self._inputs)

    @cached_property
    def _results(self) -> Results:
        fit, features = self.fit, self.fit.prepared.features
        extra: dict[str, Any] = {}
        if fit.exemplars is not None:
            extra["exemplar"] = pl.Series(fit.ids.of(fit.exemplars)).gather(fit.result.labels)
        if fit.settings.memberships and fit.result.memberships is not None:
            extra |= membership_columns(fit.result.memberships)
        flags = preparation_flags(features)
        return Results(fit.prepared.table, features, fit.result.assignment, flags, extra)


def report_and_model(
    fit: Fit, summary: Callable[[], dict[str, Any]], report: Place | None, save: Place | None
) -> list[tuple[Path, Writer]]:
    """Whichever of the two files are wanted. Only the report needs the summary."""
    files: list[tuple[Path, Writer]] = []
    if report is not None:
        from coterie.report import render

        page = render(fit, summary()).encode()
        files.append((Path(report), lambda stream: stream.write(page)))
    if save is not None:
        files.append((Path(save), partial(write_model, Model.of(fit))))
    return files


def fit_table(
    table: Any,
    *,
    hints: Any = None,
    output: Place | None = None,
    report: Place | None = None,
    save: Place | None = None,
    **options: Any,
) -> Grouping:
    """Find the groups in a CSV, TSV, xlsx or Parquet file, or in a pandas or Polars frame.

    The keywords are the options of `coterie fit`:

    - the method: `method`, `clusters`, `metric`, `p`, `seed`, `jobs`, `memberships`;
    - hints: `hints` (a file, or a frame of `a`, `b` and `relation`), `hints_may_be_wrong`;
    - columns: `id`, `ignore`, `measurement`, `category`, `use_categories`;
    - reading: `encoding`, `separator`, `decimal`, `sheet`, `header`;
    - files to write: `output`, `report`, `save`.

    Bad input raises a `ValueError` that names the cause and the place.

    >>> import polars as pl
    >>> heights = pl.DataFrame({"cm": [101.5, 99.0, 100.2, 180.4, 178.9]})
    >>> fit_table(heights, clusters=2).rows["cluster"].to_list()
    [0, 0, 0, 1, 1]
    """
    reading, overrides = take_options(Reading, options), take_options(Overrides, options)
    settings = take_options(Settings, options)
    if options:
        raise TypeError(f"fit_table() has no option {next(iter(options))!r}.")
    prepared = prepare(read_table(table, reading), overrides)
    ids = RowIds(prepared.table, prepared.id_column)
    located = None if hints is None else read_hints(hints).located(ids)
    fit = fit_prepared(prepared, settings, located)
    grouping = Grouping(fit, Path(hints) if isinstance(hints, str | os.PathLike) else None)
    grouping.write(output, report=report, save=save)
    return grouping
