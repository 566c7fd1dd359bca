"""Place every row of a folder, and write the result whole or not at all."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import BinaryIO, Self

import polars as pl

from coterie.core.wording import InputError
from coterie.io.folder import Folder, Piece
from coterie.io.table import Sheet
from coterie.io.write import (
    Writer,
    check_format,
    check_outputs,
    draft_beside,
    separator_for,
    table_writer,
    write_delimited,
    write_files,
    writing,
)
from coterie.tables.model import Model
from coterie.tables.results import Results, Tally
from coterie.tables.streams.placing import later_dates


def check_folder_outputs(
    folder: Folder, output: Path | None, files: Sequence[Path | None], inputs: Sequence[Path | None]
) -> None:
    """An `output` without an extension is to be a new folder. `files` are the other outputs."""
    for path in filter(None, [output, *files]):
        if path.resolve().is_relative_to(folder.path):
            raise InputError(f"Cannot write {path}: it is in the input. Choose another place.")
    if output is not None and output.suffix:
        check_format(output, folder.n_rows)
    elif output is not None and (output.exists() or output.is_symlink()):
        raise InputError(f"Cannot write the folder {output}: it exists. Choose another name.")
    check_outputs([output, *files], [*folder.files, *inputs])


class Draft:
    """A hidden folder beside the output. Workers fill it, and it takes the output's place last."""

    def __init__(self, folder: Folder, output: Path | None) -> None:
        self._folder, self._output = folder, output
        self._path = draft_beside(output) if output else Path()

    def __enter__(self) -> Self:
        if self._output:
            with writing(self._output):
                self._path.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        if self._output:
            with suppress(OSError):
                # After Ctrl-C, tasks may still be running. They cannot follow a change of name.
                shutil.rmtree(self._path.rename(draft_beside(self._output)))

    def add(self, piece: Piece, results: Results) -> None:
        if self._output:
            # Where the parts are to be joined, each says how its numbers are written.
            notes = {"marks": json.dumps(results.numeric)} if self._output.suffix else None
            with writing(self._output):
                results.frame().write_parquet(self._part(piece), metadata=notes)

    def publish(
        self, files: Sequence[tuple[Path, Writer]] = (), sheets: Sequence[Sheet] = ()
    ) -> None:
        """Put the rows and the other `files` in their places."""
        output = self._output
        if output and output.suffix:
            parts = list(map(self._part, self._folder.pieces))
            files = [(output, partial(_join, parts, output, sheets)), *files]
        write_files(files, self._folder.files)
        if output and not output.suffix:
            with writing(output):
                self._path.rename(output)

    def _part(self, piece: Piece) -> Path:
        return self._path / f"part-{piece.index:06}.parquet"


def place_folder(folder: Folder, model: Model, same_units: bool, draft: Draft) -> Tally:
    dates = later_dates(model.preparation, lambda work: folder.map(lambda one: work(one.read())))
    styles = {column: style for column, (style, _) in dates.items()}

    def place(piece: Piece) -> Tally:
        draft.add(piece, results := model.place(replace(piece.read(), styles=styles), same_units))
        return model.tally(results)

    return reduce(add, folder.map(place))


def _join(parts: list[Path], output: Path, sheets: Sequence[Sheet], stream: BinaryIO) -> None:
    """One file from the parts. Only a workbook, which has few rows, is held whole."""
    rows = pl.scan_parquet(parts, glob=False, hive_partitioning=False)
    if output.suffix.lower() == ".parquet":
        rows.sink_parquet(stream)
    elif output.suffix.lower() == ".xlsx":
        noted = [json.loads(pl.read_parquet_metadata(part.read_bytes())["marks"]) for part in parts]
        marks = {name: next(filter(None, (own[name] for own in noted)), None) for name in noted[0]}
        table_writer(rows.collect(), output, marks, sheets)(stream)
    else:
        names = rows.collect_schema().names()
        for part in parts:
            frame = pl.read_parquet(part, glob=False, hive_partitioning=False).select(names)
            write_delimited(frame, separator_for(output), stream, header=part == parts[0])
