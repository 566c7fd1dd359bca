"""The ways to hold an input: whole in memory, or as a long file or a folder, piece by piece."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import polars as pl

from coterie.core.arrays import Ints
from coterie.core.wording import InputError
from coterie.io.folder import Folder
from coterie.io.hints import WrittenHints
from coterie.io.read import read_table
from coterie.io.streams.opening import open_stream
from coterie.io.streams.stream import Stream
from coterie.io.table import Reading, Sheet, Table
from coterie.io.write import check_format, check_outputs, write_files
from coterie.preprocess.overrides import Overrides
from coterie.tables.choice import fit_as_asked, fit_like
from coterie.tables.fit import Fit
from coterie.tables.folder_fit import FolderLabeller, fit_folder
from coterie.tables.folder_write import Draft, check_folder_outputs, place_folder
from coterie.tables.grouped import Files, GroupedRows, GroupedTable
from coterie.tables.model import Model
from coterie.tables.progress import Progress
from coterie.tables.results import UNFAMILIAR, Results, Tally
from coterie.tables.settings import Settings
from coterie.tables.streams.fitting import GroupedStream, fit_stream
from coterie.tables.streams.placing import PlacedStream, predict_stream
from coterie.tables.workers import workers

Place = str | os.PathLike[str]
Inputs = Sequence[Path | None]
_NEEDS_ONE_FILE = "--{} needs the table as one file or frame, and not as a folder."


class Holding(Enum):
    """How a long file is to be held."""

    BLOCKS = auto()
    LOG = auto()  # in blocks, until it has been summed up
    WHOLE = auto()

    @classmethod
    def for_fit(cls, overrides: Overrides, settings: Settings, has_hints: bool) -> "Holding":
        """A random sample would not do justice to hints, weights or a named method."""
        if overrides.per:
            return cls.LOG
        needs_all = has_hints or overrides.weight or settings.method != "auto"
        return cls.WHOLE if needs_all else cls.BLOCKS


class Outputs(NamedTuple):
    """The files that are wanted."""

    rows: Path | None = None
    report: Path | None = None
    model: Path | None = None

    @classmethod
    def at(cls, *places: Place | None) -> Self:
        return cls(*(None if place is None else Path(place) for place in places))


class Source(Protocol):
    """An opened input, which knows where its rows are to go."""

    def fit(
        self,
        overrides: Overrides,
        settings: Settings,
        hints: WrittenHints | None,
        like: Model | None,
    ) -> tuple[Fit, GroupedRows]: ...

    def publish(self, grouped: GroupedRows, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        """Put the rows that `fit` has grouped, and the other files, in their places."""

    def predict(self, model: Model, same_units: bool) -> dict[str, Any]:
        """Place and write the rows, and give what `coterie predict --json` prints."""


@contextmanager
def open_source(
    given: Any,
    reading: Reading,
    scheduler: str | None,
    outputs: Outputs,
    inputs: Inputs,
    progress: Progress,
    holding: Holding = Holding.BLOCKS,
    seed: int = 0,
) -> Iterator[Source]:
    """Outputs that could not be written, or would replace an input, are refused before any work."""
    path = as_path(given)
    if path is None and scheduler is not None:
        raise InputError("A scheduler goes with the path of a folder of Parquet files.")
    if path is None or not (path.is_dir() or scheduler is not None):
        check_outputs(outputs, [path, *inputs])
        check_format(outputs.rows)
        stream = open_stream(path, reading, seed) if path and holding != Holding.WHOLE else None
        table = read_table(given, reading) if stream is None else stream.sample
        if holding != Holding.LOG:
            check_format(outputs.rows, table.n_rows)
        if stream is None or holding == Holding.LOG:
            yield _TableSource(outputs.rows, [table.path, *inputs], progress, table)
        else:
            yield _StreamSource(outputs.rows, [path, *inputs], progress, stream)
        return
    folder = Folder.open(path, reading)
    check_folder_outputs(folder, outputs.rows, outputs[1:], inputs)
    with Draft(folder, outputs.rows) as draft:
        yield _FolderSource(folder, scheduler, draft, inputs, progress)


def as_path(given: Any) -> Path | None:
    return Path(given) if isinstance(given, str | os.PathLike) else None


@dataclass(frozen=True)
class _SingleSource:
    """A file or a frame, whose rows go to one `output`."""

    output: Path | None
    inputs: Inputs
    progress: Progress

    def publish(self, grouped: GroupedRows, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        grouped.write(self.output, others, sheets)

    def _write(self, placed: Results | PlacedStream) -> None:
        if self.output is not None:
            self.progress.step("Writing")
            write_files([(self.output, placed.writer(self.output))], self.inputs)


@dataclass(frozen=True)
class _TableSource(_SingleSource):
    table: Table

    def fit(
        self,
        overrides: Overrides,
        settings: Settings,
        hints: WrittenHints | None,
        like: Model | None,
    ) -> tuple[Fit, GroupedRows]:
        settings.params(with_hints=hints is not None)  # refuses options before any work
        fit = _fit(overrides, settings, hints, like, self.table)
        return fit, GroupedTable(fit, self.inputs)

    def predict(self, model: Model, same_units: bool) -> dict[str, Any]:
        results = model.place(self.table, same_units)
        self._write(results)
        return model.summarize(results)


@dataclass(frozen=True)
class _StreamSource(_SingleSource):
    stream: Stream

    def fit(
        self,
        overrides: Overrides,
        settings: Settings,
        hints: WrittenHints | None,
        like: Model | None,
    ) -> tuple[Fit, GroupedRows]:
        settings.params()  # refuses options before any work
        fit, placed = fit_stream(self.stream, partial(_fit, overrides, settings, hints, like))
        return fit, GroupedStream(fit, placed, self.inputs)

    def predict(self, model: Model, same_units: bool) -> dict[str, Any]:
        placed, summary = predict_stream(self.stream, model, same_units)
        self._write(placed)
        return summary


def _fit(
    overrides: Overrides,
    settings: Settings,
    hints: WrittenHints | None,
    like: Model | None,
    table: Table,
) -> Fit:
    if like is None:
        return fit_as_asked(table, overrides, settings, hints)
    return fit_like(like, table, overrides, settings, hints)


@dataclass(frozen=True)
class _FolderSource:
    """The pass that places the rows also writes them, to the `draft`."""

    folder: Folder
    scheduler: str | None
    draft: Draft
    inputs: Inputs
    progress: Progress

    def fit(
        self,
        overrides: Overrides,
        settings: Settings,
        hints: WrittenHints | None,
        like: Model | None,
    ) -> tuple[Fit, GroupedRows]:
        if like is not None:
            raise InputError(_NEEDS_ONE_FILE.format("like"))
        for option in ("per", "weight"):
            if getattr(overrides, option):
                raise InputError(_NEEDS_ONE_FILE.format(option))
        with workers(self.scheduler, self.progress):
            fit, tally, labeller = fit_folder(self.folder, overrides, settings, hints, self.draft)
        return fit, _GroupedFolder(labeller, tally, self.scheduler, self.inputs)

    def publish(self, grouped: GroupedRows, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        self.draft.publish(others, sheets)

    def predict(self, model: Model, same_units: bool) -> dict[str, Any]:
        if model.rollup:
            raise InputError(_NEEDS_ONE_FILE.format("per"))
        with workers(self.scheduler, self.progress):
            tally = place_folder(self.folder, model, same_units, self.draft)
        self.progress.step("Writing")
        self.draft.publish()
        summary = model.summarize_tally(tally, self.folder.path.name)
        notes = [*self.folder.blank.notes, *summary["notes"]]
        return summary | {"notes": notes, "n_files": len(self.folder.files)}


@dataclass(frozen=True)
class _GroupedFolder:
    """Whatever needs the rows takes another pass over the files."""

    labeller: FolderLabeller
    tally: Tally
    scheduler: str | None
    inputs: Inputs

    def rows(self) -> pl.DataFrame:
        frames = self._map(lambda _, results: results.frame())
        return pl.concat(frame.select(frames[0].columns) for frame in frames)

    def labels(self) -> Ints:
        columns = self._map(lambda _, results: results.added_columns().to_series())
        return pl.concat(columns).fill_null(-1).to_numpy()

    def under(self, fit: Fit) -> tuple[Fit, GroupedRows]:
        if fit.has_own_names:
            raise InputError(_NEEDS_ONE_FILE.format("names"))
        raise InputError("For a folder, take an alternative by fitting with `alternative`.")

    def facts(self) -> dict[str, Any]:
        return {
            "notes": [*self.labeller.folder.blank.notes, *self.tally.notes()],
            "n_unfamiliar": self.tally.flags[UNFAMILIAR],
            "n_files": len(self.labeller.folder.files),
        }

    def write(self, output: Path | None, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        folder = self.labeller.folder
        check_folder_outputs(folder, output, [path for path, _ in others], self.inputs)
        with Draft(folder, output) as draft:
            if output is not None:
                self._map(draft.add)
            draft.publish(others, sheets)

    def _map(self, work: Any) -> list[Any]:
        with workers(self.scheduler, Progress()):
            return self.labeller.map(work)
