"""The groups of a table, and all that can be done with them."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

from coterie.core.arrays import Ints
from coterie.explain.describe import Group, describe_groups
from coterie.explain.summary import summarize
from coterie.io.write import Writer
from coterie.storage.archive import write_model
from coterie.tables.fit import Fit
from coterie.tables.grouped import Files, GroupedRows
from coterie.tables.model import Model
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
        folder this brings every row into memory, which `write` does not.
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
        """The scikit-learn estimator, fitted on the prepared matrix, or a folder's sample."""
        from coterie.estimators.base import fitted_estimator

        fit = self.fit
        params = fit.settings.params(fit.hints is not None, fit.prepared.scale)
        return fitted_estimator(fit.settings.method, params, fit.result, fit.matrix.shape[1])

    @cached_property
    def groups(self) -> list[Group]:
        """Each group's size, traits, rule, and typical and borderline rows."""
        return describe_groups(self.fit)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `coterie fit --json` prints."""
        facts = self._grouped.facts()
        return summarize(self.fit, self.groups, facts.pop("notes")) | facts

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
        outputs = Outputs.at(output, report, save)
        self._grouped.write(outputs.rows, self._report_and_model(outputs))

    def _report_and_model(self, outputs: Outputs) -> Files:
        """Whichever of the two are wanted. Only the report needs the summary."""
        files: list[tuple[Path, Writer]] = []
        if outputs.report is not None:
            from coterie.report import render

            page = render(self.fit, self.summary).encode()
            files.append((outputs.report, lambda stream: stream.write(page)))
        if outputs.model is not None:
            files.append((outputs.model, partial(write_model, self.model)))
        return files
