"""Finds the table in a grid: below titles, above totals, with or without a header."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from coterie.core.arrays import Bools, Ints
from coterie.core.wording import InputError, NoRows, counted, listed, quoted
from coterie.io.heading import Head, Heading, find_heading, stripped
from coterie.io.spelling import unused_name
from coterie.io.table import Table
from coterie.io.totals import Omitted, find_totals

HEAD_ROWS, _HEAD_CELLS = 100, 100_000


@dataclass(frozen=True)
class Grid:
    """Every row of a file as text, with its line and the number of cells written on it."""

    cells: pl.DataFrame
    lines: Ints
    widths: Ints
    separator: str | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    """The table holds the rows to `keep` of the grid, and its columns that are `used`.

    An empty row among them is one of them if it has at least `gap_width` cells.
    """

    table: Table
    keep: Bools
    used: list[int]
    gap_width: float


def find_table(grid: Grid, name: str, header: bool | None) -> Table:
    return find_layout(grid, name, header).table


def find_head(cells: pl.DataFrame, empty: Bools, name: str) -> Head:
    filled = np.flatnonzero(~empty)
    if not len(filled):
        raise InputError(f"{name} is empty.")
    top = filled[: np.clip(_HEAD_CELLS // cells.width, HEAD_ROWS // 3, HEAD_ROWS)]
    return Head([stripped(row) for row in cells[top].rows()], top.tolist())


def header_rows(head: Head, heading: Heading) -> list[int]:
    return head.positions[heading.rows.start : heading.data_at] if heading.rows else []


def find_layout(
    grid: Grid, name: str, header: bool | None, omitted: Omitted | None = None
) -> Layout:
    """With `omitted`, the grid is an excerpt that holds every row which may be no record."""
    cells, word = grid.cells, "line" if grid.separator else "row"
    empty = empty_rows(cells)
    head = find_head(cells, empty, name)
    if header is None and name.lower().endswith(".txt") and _starts_with_sentence(head):
        header = False
    heading, top = find_heading(head, header), np.array(head.positions)
    body = np.flatnonzero(~empty)[heading.data_at :]
    if not len(body):
        raise NoRows(name)
    keep = np.zeros(cells.height, dtype=bool)
    keep[body] = True
    for row in header_rows(head, heading):
        keep[rows_equal_to(cells, cells.row(row))] = False
    if not keep.any():
        raise NoRows(name)
    totals, doubtful = find_totals(cells, np.flatnonzero(keep), head, omitted)
    keep[totals] = False
    body = np.flatnonzero(keep)

    names, first = heading.names, top[heading.rows[-1]] if heading.rows else body[0]
    if heading.rows and _has_row_names(grid, keep, first, head):
        names, first = ["", *names[:-1]], body[0]
    skipped_rows = ~empty & ~keep
    skipped_rows[top[heading.rows]] = False
    unread = np.flatnonzero(skipped_rows)
    data = cells.filter(keep) if len(unread) or empty.any() else cells[int(body[0]) :]
    used = [i for i in range(cells.width) if names[i] or not empty_rows(data[:, [i]]).all()]
    _check_widths(grid, name, keep, first, used[-1] + 1)

    between = empty.copy()
    between[: body[0]] = between[body[-1] :] = False
    gap_width, typed = np.inf, set(head.typed)
    if (between.any() or omitted) and _gaps_can_be_rows(data[:, used], [i in typed for i in used]):
        gap_width = 0 if len(used) == 1 else used[-1] + 1
        keep |= between & (grid.widths >= gap_width)
        data = cells.filter(keep)

    notes = list(grid.notes)
    notes += _heading_notes(head, heading, f"{word.capitalize()} {grid.lines[first]}")
    for line in grid.lines[doubtful]:
        notes.append(f"Kept {word} {line}: it is named like a total, but its numbers are not one.")
    if len(unread):
        texts = (" ".join(filter(None, stripped(row))) for row in cells[unread[:20]].rows())
        shown = (f"{word} {n} ({quoted(t)})" for n, t in zip(grid.lines[unread], texts))  # noqa: B905
        notes.append(f"Skipped {counted(len(unread), word)} without data: {listed(shown, 5)}.")
    if not omitted:
        notes += empty_rows_notes(int((between & ~keep).sum()))
    taken: set[str] = set()
    frame = data[:, used]
    frame.columns = [unused_name(names[i] or f"column_{n}", taken) for n, i in enumerate(used, 1)]
    table = Table(
        frame,
        name,
        lines=grid.lines[keep],
        separator=grid.separator,
        has_header=bool(heading.rows),
        notes=tuple(notes),
    )
    return Layout(table, keep, used, gap_width)


def empty_rows_notes(n_skipped: int) -> list[str]:
    return [f"Skipped {counted(n_skipped, 'empty row')}."] * (n_skipped > 0)


def _heading_notes(head: Head, heading: Heading, place: str) -> list[str]:
    if not heading.rows:
        return [
            "There is no header, so the columns are named by their position. If the first row "
            "holds their names, give --header."
        ]
    if (head.values(at := heading.rows[-1]) and not head.words(at)) or _starts_with_sentence(head):
        return [f"{place} was taken for the columns' names. If it is data, give --no-header."]
    return []


def _starts_with_sentence(head: Head) -> bool:
    """Above one column of texts, it is the first of them, or else a survey's question."""
    if head.width > 1 or head.typed:
        return False
    sentences = [row[head.used[0]].count(" ") > 1 for row in head.rows]
    return sentences[0] and 2 * sum(sentences) > len(sentences)


def _has_row_names(grid: Grid, keep: Bools, header: int, head: Head) -> bool:
    """R writes a name before each row, and no cell for it in the header."""
    cells = grid.cells
    if grid.widths[header] != cells.width - 1 or (grid.widths[keep] != cells.width).any():
        return False
    # Decimal commas that nobody quoted make rows longer too.
    whole = [all(cell.lstrip("-").isdigit() for cell in column) for column in head.columns[1:]]
    if grid.separator == "," and any(map(all, pairwise(whole))):
        return False
    return cells.width - 1 in head.used and cells[:, 0].filter(keep).is_unique().all()


def empty_rows(cells: pl.DataFrame) -> Bools:
    """Each column is read only in the rows that are still empty, which are usually none."""
    empty = np.ones(cells.height, dtype=bool)
    for column in cells:
        if not empty.any():
            break
        left = column if empty.all() else column.filter(empty)
        empty[empty] = (left.str.strip_chars() == "").fill_null(True).to_numpy()
    return empty


def rows_equal_to(cells: pl.DataFrame, values: tuple[str | None, ...]) -> Ints:
    """Files that were joined end to end repeat their header."""
    if sum(value is not None for value in values) < 2:
        return np.empty(0, int)
    rows = cells[:, 0].eq_missing(values[0]).arg_true()
    if len(rows) == 1 and cells.width == len(values):
        return rows.to_numpy()[: int(cells.row(rows[0]) == values)]
    for column, value in zip(cells, values, strict=False):
        if not len(rows):
            break
        rows = rows.filter(column.gather(rows).eq_missing(value))
    return rows.to_numpy()


def _check_widths(grid: Grid, name: str, keep: Bools, first: int, needed: int) -> None:
    expected = int(grid.widths[first])
    wrong = grid.widths < min(expected, needed)
    if needed > expected:
        wrong |= ~empty_rows(grid.cells[:, expected:])
    if (wrong := wrong & keep).any():
        row = int(wrong.argmax())
        raise InputError(
            f"{name} line {grid.lines[row]} has {counted(grid.widths[row], 'cell')}, but line "
            f"{grid.lines[first]} has {expected}. Check that line for a missing cell, or for a "
            f"{grid.separator!r} in a cell without quotes."
        )


def _gaps_can_be_rows(data: pl.DataFrame, typed: list[bool]) -> bool:
    """An empty row is a record with nothing in it, unless records have names or labels."""
    if data.width == 1:
        return True
    counters = (column.cast(pl.Int64, strict=False).drop_nulls() for column in data)
    return all(typed) and not any(counter.n_unique() == data.height for counter in counters)
