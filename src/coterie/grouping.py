"""The groups of a table, and all that can be done with them."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from coterie.core.arrays import Ints
from coterie.core.wording import InputError
from coterie.explain.describe import Group, describe_groups
from coterie.explain.names import read_names
from coterie.explain.profile import Line, profile_frame, profile_lines
from coterie.explain.sheets import summary_sheets
from coterie.explain.summary import summarize
from coterie.io.table import Sheet
from coterie.io.write import Writer
from coterie.storage.archive import write_model
from coterie.tables.fit import Fit
from coterie.tables.grouped import Files, GroupedRows
from coterie.tables.model import Model
from coterie.tables.results import as_pandas
from coterie.tables.sources import Outputs, Place


class Grouping:
    """The groups of one table. `fit_table` makes one."""

    def __init__(self, fit: Fit, grouped: GroupedRows) -> None:
        self.fit, self._grouped = fit, grouped

    def __repr__(self) -> str:
        return f"<Grouping: {self.summary['verdict']}>"

    @cached_property
    def rows(self) -> Any:
        """The input, plus `cluster`, `confidence`, `runner_up` and `flag`.

        It is a pandas frame if the input was one, and otherwise a Polars frame. For a
        long file or a folder this brings every row into memory, which `write` does not.
        """
        return self._grouped.rows()

    @cached_property
    def labels(self) -> Ints:
        """Each row's group, or -1 for a row with nothing usable."""
        return self._grouped.labels()

    @property
    def n_clusters(self) -> int:
        return self.fit.result.n_clusters

    @cached_property
    def estimator(self) -> Any:
        """The scikit-learn estimator, fitted on the prepared matrix, or on its sample."""
        from coterie.estimators.base import fitted_estimator

        fit = self.fit
        params = fit.settings.params(fit.hints is not None, fit.prepared.scale)
        return fitted_estimator(fit.settings.method, params, fit.result, fit.matrix.shape[1])

    @cached_property
    def groups(self) -> list[Group]:
        """Each group's name, size, traits, rule, and typical and borderline rows."""
        return describe_groups(self.fit)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `coterie fit --json` prints."""
        facts = self._grouped.facts()
        return summarize(self.fit, self.groups, self._profile, facts.pop("notes")) | facts

    @cached_property
    def model(self) -> Model:
        return Model.of(
            replace(self.fit, names=_by_number(self.groups, self.n_clusters, self.fit.names))
        )

    @cached_property
    def profile(self) -> Any:
        """A frame of medians, rates and shares: a column for each group, and one for all rows."""
        frame, table = profile_frame(self._profile, self.groups), self.fit.prepared.table
        if table.pandas_source is None and not table.gives_pandas:
            return frame
        return as_pandas(frame).set_index(frame.columns[0])

    @cached_property
    def alternatives(self) -> list["Grouping"]:
        """Up to three other groupings from the same search, best first."""
        offered = self.fit.result.alternatives
        fits = map(self.fit.alternative, range(1, 1 + len(offered() if offered else [])))
        return [Grouping(*self._grouped.under(fit)) for fit in fits]

    def named(self, names: Any) -> "Grouping":
        """The same groups under the user's names: a dict or a file, as for `--names`."""
        given, count = read_names(names), self.n_clusters
        for number in given:
            if number >= count:
                raise InputError(
                    f"There is a name for group {number}, but the groups run from 0 to {count - 1}."
                )
        taken = {name.casefold() for name in given.values()}
        earlier = {k: name for k, name in enumerate(self.fit.names) if name.casefold() not in taken}
        fixed = tuple(given.get(k) or earlier.get(k, "") for k in range(count))
        groups = describe_groups(replace(self.fit, names=fixed))
        fit = replace(self.fit, names=_by_number(groups, count, fixed), has_own_names=True)
        named = Grouping(*self._grouped.under(fit))
        named.groups = groups
        return named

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
        outputs = Outputs.at(output, report, save)
        self._grouped.write(outputs.rows, self._report_and_model(outputs), self._sheets(outputs))

    @cached_property
    def _profile(self) -> list[Line]:
        return profile_lines(self.fit, self.groups)

    def _sheets(self, outputs: Outputs) -> list[Sheet]:
        is_workbook = outputs.rows is not None and outputs.rows.suffix.lower() == ".xlsx"
        return summary_sheets(self.groups, self._profile) if is_workbook else []

    def _report_and_model(self, outputs: Outputs) -> Files:
        """Whichever of the two are wanted."""
        files: list[tuple[Path, Writer]] = []
        if outputs.report is not None:
            from coterie.report import render

            page = render(self.fit, self.summary).encode()
            files.append((outputs.report, lambda stream: stream.write(page)))
        if outputs.model is not None:
            files.append((outputs.model, partial(write_model, self.model)))
        return files


def _by_number(groups: list[Group], count: int, fixed: tuple[str, ...]) -> tuple[str, ...]:
    """A group without rows keeps any name that it had."""
    names = dict(enumerate(fixed)) | {group.cluster: group.name for group in groups}
    return tuple(names.get(k, "") for k in range(count))
