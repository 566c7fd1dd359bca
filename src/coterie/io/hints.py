"""Hints files: pairs of rows, named by ID, that do or do not belong together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import polars as pl

from coterie.core.wording import InputError, NoRows, listed, quoted
from coterie.io.ids import RowIds
from coterie.io.layout import Grid
from coterie.io.read import read_table
from coterie.io.spelling import as_text, loose_keys
from coterie.io.table import Reading

COLUMNS = ("a", "b", "relation")
RELATIONS = {"same": True, "different": False, "unsure": None}


class Hint(NamedTuple):
    """`a` and `b` are positions in the table. `together` is None for 'unsure'."""

    a: int
    b: int
    together: bool | None
    file: str = "The hints"
    place: str = ""

    @property
    def where(self) -> str:
        return f"{self.file} {self.place}".strip()

    @property
    def relation(self) -> str:
        return next(word for word, value in RELATIONS.items() if value is self.together)


@dataclass(frozen=True)
class WrittenHints:
    """Hints whose rows are still to be found. `names` holds every `a`, and then every `b`."""

    names: pl.Series
    relations: list[str]
    file: str
    places: list[str]

    def located(self, ids: RowIds) -> list[Hint]:
        if not self.places:
            return []
        rows = ids.locate(self.names, 2 * [f"{self.file} {place}" for place in self.places])
        a, b = rows[: len(self.places)], rows[len(self.places) :]
        lines = zip(a, b, self.relations, self.places, strict=True)
        return [Hint(i, j, RELATIONS[word], self.file, place) for i, j, word, place in lines]


def read_hints(source: Any) -> WrittenHints:
    """Read a file or a frame with the columns `a`, `b` and `relation`."""
    try:
        table = read_table(source, Reading(header=True), without_comments)
    except NoRows:
        return WrittenHints(pl.Series(dtype=pl.String), [], "", [])
    a, b, relation = (table.frame[table.require(name)] for name in COLUMNS)
    file = table.name if table.path else "The hints"
    places = [table.place(row) for row in range(table.frame.height)]
    words = loose_keys(relation).to_list()
    for word, cell, place in zip(words, relation, places, strict=True):
        if word not in RELATIONS:
            raise InputError(
                f"{file} {place}: the relation is {quoted(cell or '')}, "
                "but it must be same, different or unsure."
            )
    return WrittenHints(pl.concat([as_text(a), as_text(b)]), words, file, places)


def without_comments(grid: Grid) -> Grid:
    """Drop lines that start with #. But `#17,#40,same` is a hint: an ID may start with # too."""
    marked = grid.cells[:, 0].str.contains(r"^\s*#").fill_null(False)
    for column in grid.cells:
        marked &= ~loose_keys(column).is_in(list(RELATIONS)).fill_null(False)
    marked |= grid.cells[:, 0].str.contains(r"^\s*#\s").fill_null(False)
    kept = ~marked.to_numpy()
    return replace(
        grid, cells=grid.cells.filter(kept), lines=grid.lines[kept], widths=grid.widths[kept]
    )


def explain_contradiction(
    apart: tuple[int, int], chain: Sequence[tuple[int, int]], hints: Sequence[Hint], ids: RowIds
) -> str:
    """`chain` lists the 'same' pairs that lead from one row of `apart` to the other."""
    first = {(frozenset(hint[:2]), hint.together): hint for hint in reversed(hints)}
    where = first[frozenset(apart), False].where
    a, b = map(ids.shown, apart)
    if not chain:
        return f"{where}: {a} cannot be apart from itself. Remove that line."
    links = listed(
        (
            f"{ids.shown(i)} = {ids.shown(j)} ({first[frozenset((i, j)), True].place})"
            for i, j in chain
        ),
        20,
    )
    return (
        f"Hints contradict each other: {a} and {b} must be apart ({where}), but {links}. "
        f"Remove one of these {len(chain) + 1} lines, or give --hints-may-be-wrong."
    )
