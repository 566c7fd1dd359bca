"""What the rest of the program sees of a long file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.io.table import NumberStyle, Table
from coterie.parallel import stream_tasks
from coterie.parallel.distributed import within

Result = TypeVar("Result")

SAMPLE_ROWS = 50_000
_SAMPLE_CELLS, _FEWEST_SAMPLED = 5_000_000, 2000


class Block(Protocol):
    """Consecutive rows, from position `start` in the table. Any thread can read them."""

    @property
    def start(self) -> int: ...

    @property
    def n_rows(self) -> int: ...

    def read(self, numeric: Collection[str] = ()) -> Table:
        """The `numeric` columns may come as floats, where that is quicker."""

    def written(self, separator: str) -> pl.Series | None:
        """Its lines, if they are just its cells with this separator between them."""


@dataclass(frozen=True)
class Stream:
    """`drawn` holds rows from all over the table, and its first and last."""

    blocks: Sequence[Block]
    drawn: Table
    styles: Mapping[str, NumberStyle] = field(default_factory=dict)

    @property
    def sample(self) -> Table:
        return replace(self.drawn, whole=self.map)

    def read(self, block: Block, numeric: Collection[str] = ()) -> Table:
        return replace(block.read(numeric), styles=self.styles)

    def map(self, work: Callable[[Table], Result]) -> Iterator[Result]:
        return stream_tasks(lambda block: work(self.read(block)), self.blocks)

    def with_rows(self, positions: Ints) -> "Stream":
        """With the rows at these positions in its sample too."""
        assert self.drawn.positions is not None
        positions = np.setdiff1d(positions, self.drawn.positions)
        taken = take(self.blocks, positions)
        return replace(self, drawn=joined([self.drawn, *taken]))


def sample_size(n_columns: int) -> int:
    return min(SAMPLE_ROWS, max(_FEWEST_SAMPLED, _SAMPLE_CELLS // n_columns))


def span_of(block: Block) -> slice:
    return slice(block.start, block.start + block.n_rows)


def take(blocks: Sequence[Block], positions: Ints) -> list[Table]:
    """The rows at these sorted positions. Only the blocks that hold some are read."""
    wanted = [(block, positions[within(positions, span_of(block))]) for block in blocks]
    return list(
        stream_tasks(
            lambda one: some_rows(one[0].read(), one[1] - one[0].start),
            [one for one in wanted if len(one[1])],
        )
    )


def some_rows(table: Table, rows: Ints) -> Table:
    assert table.lines is not None
    assert table.positions is not None
    frame = compact(table.frame[rows])
    return replace(table, frame=frame, lines=table.lines[rows], positions=table.positions[rows])


def compact(frame: pl.DataFrame) -> pl.DataFrame:
    """A copy that does not keep the text of the frame that it was picked from in memory."""
    return pl.read_ipc_stream(frame.write_ipc_stream(None).getvalue())


def joined(parts: Sequence[Table]) -> Table:
    """Rows of one table, in its order."""
    whole = replace(
        parts[0],
        frame=pl.concat(part.frame for part in parts),
        lines=np.concatenate([part.lines for part in parts]),
        positions=(positions := np.concatenate([part.positions for part in parts])),
    )
    return some_rows(whole, np.argsort(positions))
