"""Reading hints, and finding the rows that they name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from coterie.core.wording import InputError, NoRows, listed, quoted
from coterie.io.hints.fingerprints import fingerprints
from coterie.io.ids import RowIds
from coterie.io.layout import Grid
from coterie.io.read import read_table
from coterie.io.spelling import as_text, loose_keys
from coterie.io.table import Reading, Table

COLUMNS = ("a", "b", "relation")
FINGERPRINTS, LEADERS = "row_check", "group_order"  # columns that `coterie ask` may add
RELATIONS = {"same": True, "different": False, "unsure": None}


class Hint(NamedTuple):
    """`a` and `b` are positions in the table. `together` is None for 'unsure'.

    `leaders` has a row of each group, in the order in which they were numbered after this answer.
    """

    a: int
    b: int
    together: bool | None
    file: str = "The hints"
    place: str = ""
    leaders: tuple[int, ...] = ()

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
    fingerprints: Sequence[str] = ()  # one for each name, or ""
    leaders: tuple[int, ...] = ()  # the last that the file has

    def located(self, ids: RowIds) -> list[Hint]:
        if not self.places:
            return []
        places = 2 * [f"{self.file} {place}" for place in self.places]
        found = self._by_fingerprint(ids, places)
        rest = [at for at in range(len(places)) if at not in found]
        found.update(
            zip(rest, ids.locate(self.names[rest], [places[at] for at in rest]), strict=True)
        )
        hints = [
            Hint(found[at], found[at + len(self.places)], RELATIONS[word], self.file, place)
            for at, (word, place) in enumerate(zip(self.relations, self.places, strict=True))
        ]
        return [*hints[:-1], hints[-1]._replace(leaders=self.leaders)]

    def _by_fingerprint(self, ids: RowIds, places: list[str]) -> dict[int, int]:
        """The rows of the names that have one: where they were, or else where they now are."""
        marked = {at: (self.names[at], mark) for at, mark in enumerate(self.fingerprints) if mark}
        if not marked:
            return {}
        frame, wanted = ids.table.frame, list(dict.fromkeys(marked.values()))
        named = ids.matching(pl.Series([name for name, _ in wanted], dtype=pl.String))
        were = [rows[0] if rows else 0 for rows in named]
        rows = dict(zip(wanted, were, strict=True))
        if not all(named) or fingerprints(frame[were]) != [mark for _, mark in wanted]:
            alike = defaultdict(list)
            for row, mark in enumerate(fingerprints(frame)):
                alike[mark].append(row)
            taken: set[int] = set()
            for key, at in {key: at for at, key in marked.items()}.items():
                if not alike[key[1]]:
                    raise InputError(
                        f"{places[at]}: the row that was {quoted(key[0])} when this was answered "
                        f"is no longer in {ids.table.name}, or its cells have changed. Remove the "
                        f"line or, if its numbers are right, empty its {FINGERPRINTS} cell."
                    )
                # Copies of a row stay different rows while there are enough of them.
                rows[key] = min(alike[key[1]], key=lambda row: (row in taken, abs(row - rows[key])))
                taken.add(rows[key])
        return {at: rows[key] for at, key in marked.items()}


def read_hints(source: Any) -> WrittenHints:
    """Read a file or a frame with the columns `a`, `b` and `relation`."""
    try:
        table = read_table(source, Reading(header=True), _tidied)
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
    pairs = [re.findall(r"\br[0-9a-f]{10}\b", cell) for cell in _optional(table, FINGERPRINTS)]
    marks = [pair[side] if len(pair) == 2 else "" for side in (0, 1) for pair in pairs]
    order = next(filter(None, reversed(_optional(table, LEADERS))), "")
    leaders = tuple(int(number) - 1 for number in re.findall(r"\b[1-9][0-9]{0,11}\b", order))
    return WrittenHints(pl.concat([as_text(a), as_text(b)]), words, file, places, marks, leaders)


def _optional(table: Table, name: str) -> list[str]:
    column = table.find(name)
    return as_text(table.frame[column]).fill_null("").to_list() if column else []


def _tidied(grid: Grid) -> Grid:
    """A line may end before the columns that `coterie ask` added."""
    grid = without_comments(grid)
    if not grid.cells.height:
        return grid
    is_added = pl.all().str.strip_chars().is_in([FINGERPRINTS, LEADERS])
    n_added = grid.cells.select(pl.sum_horizontal(is_added)).to_series().to_numpy()
    full = grid.widths[n_added.argmax()]
    is_short = (grid.widths < full) & (grid.widths >= full - n_added.max())
    return replace(grid, widths=np.where(is_short, full, grid.widths))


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
