"""Which of a file's first rows holds the column names, and where the data starts."""

import re
from functools import cached_property
from itertools import pairwise

from coterie.io.spelling import GAP_MARKS, has_id_name

# Digits and punctuation alone: a number or a date in any style.
_VALUE = re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+)?\W*")
_BRACKETED = re.compile(r"[(\[].*[)\]]|-|")
_MOST_TITLE_ROWS = 30


def stripped(row: tuple[str | None, ...]) -> list[str]:
    return [(cell or "").strip() for cell in row]


def _is_word(cell: str) -> bool:
    gap = cell.casefold() in GAP_MARKS or cell.casefold().lstrip("+-") in ("inf", "infinity")
    return not gap and not _VALUE.fullmatch(cell)


class Head:
    """The first rows that are not empty, and their positions among all rows."""

    def __init__(self, rows: list[list[str]], positions: list[int]) -> None:
        self.rows, self.positions = rows, positions
        self.columns = list(zip(*rows[len(rows) // 2 :], strict=True))

    @cached_property
    def width(self) -> int:
        """The number of columns that hold data."""
        return sum(map(any, self.columns))

    @cached_property
    def typed(self) -> list[int]:
        """The columns of numbers or dates, above which a word stands out."""
        return [
            i
            for i, cells in enumerate(self.columns)
            if sum(bool(_VALUE.fullmatch(cell)) for cell in cells) > sum(map(_is_word, cells))
        ]

    def filled(self, at: int) -> int:
        return sum(map(bool, self.rows[at]))

    def words(self, at: int) -> int:
        return sum(_is_word(self.rows[at][i]) for i in self.typed)

    def values(self, at: int) -> list[str]:
        return [self.rows[at][i] for i in self.typed if _VALUE.fullmatch(self.rows[at][i])]

    def distinct(self, at: int) -> int:
        return len(set(self.rows[at]) - {""})


def find_heading(head: Head, header: bool | None) -> tuple[int | None, int]:
    """The index in `head` of the names, if there are any, and of the first row of data."""
    at = _title_rows(head)
    if header is False or not (header or _is_header(head, at)):
        if at and header is None and head.words(at - 1) and not head.rows[at - 1][0]:
            return at - 1, at  # A header in which the first columns have no name.
        # A thin row with numbers in it is data with gaps, and no title.
        return None, next((i for i in range(at) if head.values(i)), at)
    below = at + 1
    if below + 1 < len(head.rows) and not head.values(below):
        upper, lower = (
            (head.distinct(row), any(map(has_id_name, head.rows[row]))) for row in (at, below)
        )
        if lower > upper and (head.words(below) or lower[0] > upper[0]) and _is_header(head, below):
            return below, below + 1  # The first row named groups of columns.
        if _is_units(head, below):
            return at, below + 1
    return at, below


def _title_rows(head: Head) -> int:
    last = min(_MOST_TITLE_ROWS, len(head.rows) - 1)
    at = 0
    while at < last and (2 * head.filled(at) <= head.width or head.rows[at][0].startswith("```")):
        at += 1
    # Above a narrow table, only the empty line after them tells details from names.
    for after in range(at + 1, last):
        if head.filled(after - 1) > 2:
            break
        if head.positions[after] - head.positions[after - 1] > 1:
            names = head.filled(after) >= head.width and not head.values(after)
            if names and (head.words(after) or head.filled(after - 1) < head.width):
                return after
    if head.filled(at) == 1 < head.width or not at:
        return at
    return at if _is_header(head, at) or not head.words(at - 1) else at - 1


def _is_header(head: Head, at: int) -> bool:
    row = head.rows[at]
    if head.words(at):
        return True
    if values := head.values(at):
        return _are_numbered_names(head, values)
    below = head.rows[at + 1 :]
    recurring = sum(any(other[i] == cell for other in below) for i, cell in enumerate(row) if cell)
    return 2 * recurring < head.filled(at)


def _are_numbered_names(head: Head, values: list[str]) -> bool:
    """Columns named 0, 1, 2 or 2021, 2022, 2023, above cells that look nothing like that."""
    if len(values) < 2 or not all(re.fullmatch(r"\d{1,4}", value) for value in values):
        return False
    numbers = [int(value) for value in values]
    years = all(1900 <= a < b <= 2100 for a, b in pairwise(numbers))
    if not years and numbers != list(range(len(numbers))):
        return False
    alike = re.compile(r"(19|20)\d\d" if years else r"\d{1,2}")
    cells = [cell for i in head.typed for cell in head.columns[i] if cell]
    return 2 * sum(bool(alike.fullmatch(cell)) for cell in cells) < len(cells)


def _is_units(head: Head, at: int) -> bool:
    row = head.rows[at]
    others = [cell for i, cell in enumerate(row) if i not in head.typed]
    unitless = head.width > 1 and set(row) <= {"", "-"}
    if unitless or (head.words(at) and all(_BRACKETED.fullmatch(cell) for cell in others)):
        return True
    has_digits = any(re.search(r"\d\d", cell) for cell in row)
    return head.words(at) >= 2 and not has_digits
