"""Which of a file's first rows hold the column names, and where the data starts."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from coterie.io.spelling import GAP_MARKS, NAME_JOINT, has_id_name, name_key, name_words

# Digits and punctuation alone: a number or a date in any style.
_VALUE = re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+)?\W*")
_PERIOD = re.compile(r"\d ?[-/:\u2013] ?\d|\d\.\d\d?\.\d")
_BRACKETED = re.compile(r"[(\[].*[)\]]|-|")
_UNIT = re.compile(
    r"(?!tb[acd]$|err$|x+$|yes$|no$|low$)(in )?(\w{0,3}|\S*[^\w\s]\S*|units?|einheit|count|number"
    r"|(year|month|week|day|hour|minute|second|point|euro|dollar|gram|degree|mile|item)s?|percent"
    r"|(met|lit)(er|re)s?|inch(es)?|kcal|mmhg|score|string|text|float\d*|int(eger|\d+)|numeric)",
    re.IGNORECASE,
)
# What survey tools write below a question that has no options.
_NO_OPTION = {"Response", "Open-Ended Response"}
_MOST_TITLE_ROWS = 30


def stripped(row: tuple[str | None, ...]) -> list[str]:
    return [(cell or "").strip() for cell in row]


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def is_word(cell: str) -> bool:
    gap = cell.casefold() in GAP_MARKS or cell.casefold().lstrip("+-") in ("inf", "infinity")
    return not gap and not is_value(cell)


class Head:
    """The first rows that are not empty, and their positions among all rows."""

    def __init__(self, rows: list[list[str]], positions: list[int]) -> None:
        self.rows, self.positions = rows, positions
        self.columns = list(zip(*rows[len(rows) // 2 :], strict=True))

    @cached_property
    def used(self) -> list[int]:
        """The columns that hold data."""
        return [i for i, cells in enumerate(self.columns) if any(cells)]

    @property
    def width(self) -> int:
        return len(self.used)

    @cached_property
    def typed(self) -> list[int]:
        """The columns of numbers or dates, above which a word stands out."""
        return [
            i
            for i, cells in enumerate(self.columns)
            if all(map(is_value, cells)) or sum(map(is_value, cells)) > sum(map(is_word, cells))
        ]

    @cached_property
    def texts(self) -> list[int]:
        return sorted(set(self.used) - set(self.typed))

    def is_counter(self, column: int) -> bool:
        cells = [row[column] for row in self.rows if row[column].isdecimal()]
        return len(cells) > 1 and all(float(b) - float(a) == 1 for a, b in pairwise(cells))

    def filled(self, at: int) -> int:
        return sum(map(bool, self.rows[at]))

    def words(self, at: int) -> int:
        return sum(is_word(self.rows[at][i]) for i in self.typed)

    def values(self, at: int) -> list[str]:
        return [self.rows[at][i] for i in self.typed if is_value(self.rows[at][i])]

    def distinct(self, at: int) -> int:
        return len(set(self.rows[at]) - {""})

    def below(self, at: int, column: int) -> list[str]:
        return [row[column] for row in self.rows[at + 1 :] if row[column]]

    def stands_out(self, at: int, column: int) -> bool:
        """A word above numbers, or a value that a column of repeated values never has again."""
        cell, below = self.rows[at][column], self.below(at, column)
        alike = 2 * len(set(below)) <= len(below) or 2 * sum(map(is_value, below)) > len(below)
        return alike and is_word(cell) and cell not in below


@dataclass(frozen=True)
class Heading:
    """The `names`, the `rows` of the head that gave them, and its first row of data."""

    names: list[str]
    rows: range
    data_at: int


def find_heading(head: Head, header: bool | None) -> Heading:
    if header is not False and (end := _end_beside_index(head)):
        return _heading(head, 0, end)
    at = _title_rows(head)
    if header is False or not (header or _is_header(head, at)):
        if at and header is None and head.words(at - 1) and not head.rows[at - 1][0]:
            return _heading(head, at - 1, at)  # A header in which the first columns have no name.
        # A thin row with numbers in it is data with gaps, and no title.
        start = next((i for i in range(at) if head.values(i)), at)
        return Heading([""] * len(head.rows[0]), range(0), start)
    below = at + 1
    if at and _completes(head, at - 1):
        return _heading(head, at - 1, below)
    if below + 1 < len(head.rows) and not head.values(below):
        if end := _end_of_levels(head, at):
            return _heading(head, at, end)
        if _names_groups(head, at):
            return _heading(head, at if _completes(head, at) else below, below + 1)
        if _is_wording(head, below) or _completes(head, at):
            return _heading(head, at, below + 1)
        if _is_units(head, below):
            return Heading(head.rows[at], range(at, below), below + 1)
    return _heading(head, at, below)


def _heading(head: Head, start: int, end: int) -> Heading:
    """Joins these rows into names. A name in an upper row also covers the blanks to its right."""
    parts: list[list[str]] = [[] for _ in head.rows[0]]
    for at in range(start, end):
        spanning = ""
        for i, cell in enumerate(head.rows[at]):
            spanning = cell or (spanning if at == start < end - 1 and head.rows[at + 1][i] else "")
            known = map(name_key, parts[i])
            if spanning and not (parts[i] and (cell in _NO_OPTION or name_key(cell) in known)):
                parts[i].append(spanning)
    names = [NAME_JOINT.join(own) for own in parts]
    if end + 1 < len(head.rows) and end - start > 1 and _names_index(head, start, end):
        names = [own or name for name, own in zip(names, head.rows[end], strict=True)]
        end += 1
    return Heading(names, range(start, end), end + _is_import_ids(head, end))


def _end_beside_index(head: Head) -> int | None:
    """Where a header ends that pandas or R begins with a blank corner, however thin its rows."""
    rows = head.rows
    if len(rows) < 4 or rows[0][0] or head.positions[1] - head.positions[0] > 1:
        return None
    if len(rows[0]) == 2:
        numbered = all(re.search(r"\d", row[0]) for row in rows[1:4])
        is_name = is_word(rows[0][1]) and rows[0][1] not in head.below(0, 1)
        return 1 if numbered and is_name and not head.words(1) else None
    # The names of the index stand alone in a row, below the corner.
    n = head.filled(2)
    if n >= head.width or not all(map(is_word, rows[2][:n])):
        return None
    return 2 if all(row[n] and not any(row[:n]) for row in rows[:2]) else None


def _end_of_levels(head: Head, at: int) -> int | None:
    """pandas writes a row for each level of its columns, below a blank corner."""
    for end in range(at + 1, len(head.rows) if not head.rows[at][0] else 0):
        if head.words(end - 1) < len(head.typed) - 1 or not head.words(end - 1):
            break
        names = {tuple(row[i] for row in head.rows[at:end]) for i in head.typed}
        if len(names) == len(head.typed):
            return end if end > at + 2 else None
    return None


def _names_index(head: Head, start: int, at: int) -> bool:
    """The row in which pandas names the index, below a header of several rows."""
    row, n = head.rows[at], head.filled(at)
    if n == head.width or not all(map(is_word, row[:n])):
        return False
    return not head.rows[start][0] or head.stands_out(at, 0)


def _is_import_ids(head: Head, at: int) -> bool:
    return at < len(head.rows) and head.rows[at][0].startswith(('{"ImportId"', "{'ImportId'"))


def _completes(head: Head, at: int) -> bool:
    """Whether this row and the next name the columns only together, as question and option."""
    upper, lower = ([head.rows[row][i] for i in head.used] for row in (at, at + 1))
    if head.positions[at + 1] - head.positions[at] > 1 or not any(upper) or head.values(at + 1):
        return False
    if _NO_OPTION & set(lower):
        return True
    spans = [i for i in range(1, len(upper)) if any(upper[:i]) and upper[i] in ("", upper[i - 1])]
    if not spans or not all(lower[i] and lower[i] != lower[i - 1] for i in spans):
        return False
    options = list(filter(None, lower))
    lacking = len(set(options)) < len(options) or any(
        above and below in ("", above) for above, below in zip(upper, lower, strict=True)
    )
    standing_out = sum(head.stands_out(at + 1, head.used[i]) for i in spans)
    return lacking and len(set(upper) - {""}) > 1 and 2 * standing_out >= len(spans)


def _names_groups(head: Head, at: int) -> bool:
    """Whether this row only names groups of the columns that the next one names."""

    def rank(row: int) -> tuple[int, bool]:
        ids = (name_key(cell) for cell in head.rows[row] if has_id_name(cell))
        return head.distinct(row), any(key.endswith("id") for key in ids)

    upper, lower = rank(at), rank(at + 1)
    fuller = lower[0] > upper[0] and any(head.stands_out(at + 1, i) for i in head.used)
    return lower > upper and bool(head.words(at + 1) or fuller) and _is_header(head, at + 1)


def _is_wording(head: Head, at: int) -> bool:
    """A row of questions or labels below a row of short names."""
    if _is_import_ids(head, at + 1):
        return True
    row, names = head.rows[at], head.rows[at - 1]
    if head.distinct(at) < max(2, 0.9 * head.width) or head.words(at) < len(head.typed):
        return False
    if any(row[i] in head.below(at, i) for i in head.used):
        return False

    def explains(i: int) -> bool:
        key = name_key(names[i])
        words = [name_key(row[i]), *name_words(row[i])]
        return row[i].endswith("?") or (len(key) > 1 and any(w.startswith(key) for w in words))

    # A record might say 'pending' or 'absent', but not something else in each of many columns.
    worded = any(map(explains, head.used)) or len(head.typed) > 3
    return worded and 2 * sum(head.stands_out(at, i) for i in head.used) >= head.width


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
    if head.filled(at) == 1 < head.width or not at or _is_header(head, at):
        return at
    # The thin rows may be a header and then records with many gaps.
    headers = (i for i in reversed(range(at)) if head.words(i) and not head.values(i))
    return next(headers, at - 1 if head.words(at - 1) else at)


def _is_header(head: Head, at: int) -> bool:
    row = head.rows[at]
    if head.words(at):
        return True
    if values := head.values(at):
        return _are_numbered_names(head, values) or _are_unlike_columns(head, at)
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


def _are_unlike_columns(head: Head, at: int) -> bool:
    """Wavelengths, doses or months as names: a series, and unlike the cells below it."""
    row = head.rows[at]
    columns = {i: head.below(at, i) for i in head.typed if is_value(row[i])}
    if len({row[i] for i in columns}) < len(columns) or min(map(len, columns.values())) < 2:
        return False
    if any(
        _PERIOD.search(row[i]) and not _PERIOD.search(" \n".join(c)) for i, c in columns.items()
    ):
        return True
    if len(head.rows) - at < 6 or any(row[i] in head.below(at, i) for i in head.texts):
        return False
    numbers = _numbers([row[i] for i in columns])
    steps = [b - a for a, b in pairwise(numbers)]
    if len(numbers) < len(columns) or (steps and min(steps) < 0 < max(steps)):
        return False
    unlike = sum(map(_is_unlike, numbers, map(_numbers, columns.values()))) / len(numbers)
    even = len(steps) > 1 and max(steps) - min(steps) <= 0.01 * abs(steps[0])
    # Above names such as S1 and S2, the corner is either one of them, or blank, or a word.
    first = head.used[0]
    if first not in columns and all(re.search(r"\d", cell) for cell in head.below(at, first)):
        return not re.search(r"\d", row[first]) and (unlike >= 0.5 or even)
    whole = all(number.is_integer() for number in numbers)
    return (even and len(steps) > 3) or (unlike == 1 and (len(steps) > 3 or (whole and any(steps))))


def _numbers(cells: list[str]) -> list[float]:
    plain = (cell for cell in cells if re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?", cell))
    return [float(cell.replace(",", ".")) for cell in plain]


def _is_unlike(number: float, column: list[float]) -> bool:
    """Far outside the column's range, or whole where hardly any of its numbers is."""
    if not column:
        return False
    low, high = min(column), max(column)
    lone_whole = number.is_integer() and 20 * sum(map(float.is_integer, column)) < len(column) > 20
    return lone_whole or not 2 * low - high <= number <= 2 * high - low


def _is_units(head: Head, at: int) -> bool:
    """A row with a name of its own, or with words such as 'pending', is a record."""
    row = head.rows[at]
    if head.width > 1 and not "".join(row).strip("-:"):
        return True
    units = [row[i] for i in head.typed if row[i]]
    if not head.words(at):
        return False
    if len(units) > 1 and all(map(_BRACKETED.fullmatch, units)):
        return True
    known = all(_UNIT.fullmatch(cell) or _BRACKETED.fullmatch(cell) for cell in row)
    if all(_BRACKETED.fullmatch(row[i]) for i in head.texts):
        nameless = any(all(head.columns[i]) for i in head.texts)
        return known or (nameless and len(set(units)) > 1)
    return known and bool(re.fullmatch(r"(?i)units?|einheit|string|text|str", row[head.used[0]]))
