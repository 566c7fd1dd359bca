"""One pass that places every row of a stream, counts them, and keeps the result for writing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.core.wording import counted, listed, quoted
from coterie.io.numbers import Numbers
from coterie.io.streams.spill import Spill
from coterie.io.streams.stream import Block, Stream
from coterie.io.streams.write import all_rows, stream_writer
from coterie.io.table import Marks, NumberStyle, Sheet, Table
from coterie.io.write import Writer, with_numbers
from coterie.parallel import stream_tasks
from coterie.preprocess.encoders.measurements import MeasurementEncoder
from coterie.preprocess.prepare import Preparation
from coterie.preprocess.readers import DaysBefore, Reader
from coterie.tables.model import Model
from coterie.tables.results import GAP_FILLED, Results, Tally, gap_code_notes, marks_of, with_names


@dataclass(frozen=True)
class PlacedStream:
    """The spill has each block's results. The group that it calls k is now called `numbers[k]`."""

    stream: Stream
    spill: Spill
    tally: Tally
    notes: list[str]
    numeric: Marks
    names: tuple[str, ...] = ()
    numbers: Ints | None = None

    def added(self, block: Block) -> pl.DataFrame:
        placed = self.spill.get(block.start)
        if self.numbers is not None:
            numbers = pl.Series(self.numbers, dtype=pl.Int64)
            placed = placed.with_columns(
                numbers.gather(placed[name]).alias(name) for name in ("cluster", "runner_up")
            )
        return with_names(placed, self.names, self.stream.drawn)

    def labels(self) -> Ints:
        columns = (self.added(block).to_series() for block in self.stream.blocks)
        return pl.concat(columns).fill_null(-1).to_numpy()

    def rows(self) -> pl.DataFrame:
        return with_numbers(all_rows(self.stream, self.added), self.numeric)

    def writer(self, path: Path, sheets: Sequence[Sheet] = ()) -> Writer:
        return stream_writer(self.stream, self.added, path, self.numeric, sheets)


def place_stream(
    stream: Stream,
    preparation: Preparation,
    numbers: Mapping[str, Numbers],
    place: Callable[[Table], tuple[Results, Tally]],
) -> PlacedStream:
    """`numbers` are the sample's, which show how every block's are to be read."""
    table, spill, readers = stream.drawn, Spill(), _readers(preparation)
    styles = {table.require(name): own.style for name, own in numbers.items()}
    stream = replace(stream, styles=styles | dict(stream.styles))
    plain = [name for name in numbers if name in readers and readers[name] is None]
    typed = {table.require(name) for name in plain if numbers[name].mark != ","}

    def work(block: Block) -> tuple[Tally, dict[str, str], list[str], int]:
        results, tally = place(stream.read(block, typed))
        spill.add(block.start, results.placed_columns())
        firsts = {f: results.table.place(rows[0]) for f, rows in results.flags.items() if len(rows)}
        return tally, firsts, gap_code_notes(results.features), len(results.filled_rows())

    tallies, firsts, codes, n_filled = zip(*stream_tasks(work, stream.blocks), strict=True)
    tally, first = reduce(add, tallies), {f: at for own in firsts[::-1] for f, at in own.items()}
    notes = [*table.notes, *dict.fromkeys(note for own in codes for note in own)]
    if filled := [f.removeprefix(GAP_FILLED) for f in tally.flags if f.startswith(GAP_FILLED)]:
        notes.append(
            f"Filled gaps in {counted(sum(n_filled), 'row')}, in {listed(map(quoted, filled))}."
        )
    notes += [
        f"Flagged {counted(count, 'row')}: {flag}, first on {first[flag]}."
        for flag, count in tally.flags.items()
        if not flag.startswith(GAP_FILLED)
    ]
    return PlacedStream(stream, spill, tally, notes, marks_of(table, numbers))


def predict_stream(
    stream: Stream, model: Model, same_units: bool
) -> tuple[PlacedStream, dict[str, Any]]:
    """Units are checked on the sample, as one block of a sorted file may look like another unit."""
    numbers = model.place(stream.drawn, same_units).features.numbers

    def place(table: Table) -> tuple[Results, Tally]:
        results = model.results(table, model.preparation.apply(table))
        return results, model.tally(results)

    stream = with_latest_dates(stream, model.preparation)
    placed = place_stream(stream, model.preparation, numbers, place)
    summary = model.summarize_tally(placed.tally, stream.drawn.name) | {"notes": placed.notes}
    return replace(placed, names=model.names * model.has_own_names), summary


def with_latest_dates(stream: Stream, preparation: Preparation) -> Stream:
    """Days count from the table's latest date. Any later than the known ones join the sample."""
    if not (found := later_dates(preparation, stream.map)):
        return stream
    stream = stream.with_rows(np.array([position for _, position in found.values()]))
    return replace(stream, styles={column: style for column, (style, _) in found.items()})


def later_dates(
    preparation: Preparation, over_blocks: Callable[[Callable[[Table], Any]], Iterable[Any]]
) -> dict[str, tuple[NumberStyle, int]]:
    """Each column of dates that runs past the fitted ones, with the position of its latest."""
    found = {}
    for name, reader in _readers(preparation).items():
        if isinstance(reader, DaysBefore):
            age, position, column = min(over_blocks(partial(_youngest, name, reader)))
            if age < 0:
                found[column] = NumberStyle(latest=reader.latest - age), position
    return found


def _youngest(name: str, reader: DaysBefore, table: Table) -> tuple[float, int, str]:
    ages = np.nan_to_num(reader.read(table, column := table.require(name)).values)
    return float(ages.min()), int(table.numbers(np.array([ages.argmin()]))[0]) - 1, column


def _readers(preparation: Preparation) -> dict[str, Reader | None]:
    encoders = (one for one in preparation.encoders if isinstance(one, MeasurementEncoder))
    return {scale.name: scale.reader for one in encoders for scale in one.scales}
