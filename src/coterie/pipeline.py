"""The way from any input to its groups and its outputs, for Python and the command line alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from coterie.core.wording import InputError
from coterie.explain.names import read_names
from coterie.grouping import Grouping
from coterie.io.hints import read_hints
from coterie.io.table import Reading, take_options
from coterie.preprocess.overrides import Names, Orders, Overrides
from coterie.storage.archive import load
from coterie.tables.model import Model
from coterie.tables.progress import Progress
from coterie.tables.settings import Settings
from coterie.tables.sources import Holding, Outputs, Place, as_path, open_source


@dataclass(frozen=True)
class FitOptions:
    """The keywords of `fit_table`, by the step that reads them."""

    reading: Reading
    overrides: Overrides
    settings: Settings
    outputs: Outputs
    hints: Any = None
    names: Any = None
    like: Any = None
    scheduler: str | None = None

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        rest = dict(keywords)
        reading, overrides = take_options(Reading, rest), take_options(Overrides, rest)
        settings = take_options(Settings, rest)
        if isinstance(settings.clusters, str):
            raise InputError("`clusters` is a number, or a range such as (3, 6).")
        if isinstance(rest.get("like"), Grouping):
            raise InputError("`like` is a saved model. Save the grouping, and give its path.")
        outputs = Outputs.at(*(rest.pop(name, None) for name in ("output", "report", "save")))
        return cls(reading, overrides, settings, outputs, **rest)


def run_fit(
    table: Any, options: FitOptions, progress: Progress, describe: bool = False
) -> Grouping:
    """With `describe`, the summary is worked out too, before anything is written."""
    outputs, inputs = (
        options.outputs,
        [as_path(one) for one in (options.hints, options.names, options.like)],
    )
    like = options.like if isinstance(options.like, Model | None) else load(options.like)
    holding = Holding.for_fit(options.overrides, options.settings, options.hints is not None)
    holding, seed = Holding.LOG if like and like.rollup else holding, options.settings.seed or 0
    with open_source(
        table, options.reading, options.scheduler, outputs, inputs, progress, holding, seed
    ) as source:
        hints = None if options.hints is None else read_hints(options.hints)
        names = None if options.names is None else read_names(options.names)
        progress.step("Finding groups")
        fit, grouped = source.fit(options.overrides, options.settings, hints, like)
        grouping = Grouping(fit, grouped)
        if names is not None:
            grouping = grouping.named(names)
        if describe:
            progress.step("Describing the groups")
            _ = grouping.summary
        progress.step("Writing")
        source.publish(
            grouping._grouped, grouping._report_and_model(outputs), grouping._sheets(outputs)
        )
    return grouping


def run_predict(
    model: Path,
    table: Any,
    reading: Reading,
    scheduler: str | None,
    output: Path | None,
    same_units: bool,
    progress: Progress,
) -> dict[str, Any]:
    loaded = load(model)
    holding, outputs = Holding.LOG if loaded.rollup else Holding.BLOCKS, Outputs(output)
    with open_source(table, reading, scheduler, outputs, [model], progress, holding) as source:
        return source.predict(loaded, same_units)


def fit_table(
    table: Any,
    *,
    method: str = "auto",
    clusters: int | tuple[int, int] | None = None,
    alternative: int | None = None,
    names: Any = None,
    like: Place | Model | None = None,
    metric: str | None = None,
    p: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    memberships: bool = False,
    hints: Any = None,
    hints_may_be_wrong: bool = False,
    id: str | None = None,
    ignore: Names = None,
    measurement: Names = None,
    category: Names = None,
    describe: Names = None,
    per: str | None = None,
    date: Names = None,
    ordered: Orders = None,
    location: Sequence[str] | None = None,
    weight: str | None = None,
    text: Names = None,
    text_model: str | None = None,
    use_categories: bool | None = None,
    scale: str = "auto",
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    scheduler: str | None = None,
    output: Place | None = None,
    report: Place | None = None,
    save: Place | None = None,
) -> Grouping:
    """Find the groups in a file, a pandas or Polars frame, or a folder of Parquet or CSV files.

    The keywords are the options of `coterie fit`:

    - the method: `method`, `clusters`, `metric`, `p`, `seed`, `jobs`, `memberships`;
    - the answer: `alternative`, `names` (a file, or a dict by number), `like` (a saved model);
    - hints: `hints` (a file, or a frame of `a`, `b` and `relation`), `hints_may_be_wrong`;
    - columns: `id`, `ignore`, `measurement`, `category`, `describe`, `date`, `ordered`,
      `location`, `weight`, `text`, `text_model`, `use_categories`, `scale`;
    - for a log: `per`;
    - reading: `encoding`, `separator`, `decimal`, `sheet`, `header`;
    - for a folder: `scheduler`;
    - files to write: `output`, `report`, `save`.

    Bad input raises a `ValueError` that names the cause and the place.

    >>> import polars as pl
    >>> heights = pl.DataFrame({"cm": [101.5, 99.0, 100.2, 180.4, 178.9]})
    >>> fit_table(heights, clusters=2).rows["cluster"].to_list()
    [0, 0, 0, 1, 1]
    """
    keywords = dict(locals())
    return run_fit(keywords.pop("table"), FitOptions.of(keywords), Progress())
