"""CSV and its relatives, as a grid of text cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.core.wording import InputError
from coterie.io.encoding import decode, encoding_notes
from coterie.io.heading import is_value, is_word
from coterie.io.layout import HEAD_ROWS, Grid
from coterie.io.limits import check_shape
from coterie.io.table import Reading

# Commas come last, because they also turn up inside the numbers and text of the other kinds.
_SEPARATORS = ("\t", ";", "|", ",")
HEAD_BYTES = 2**20
MAX_CELL_CHARACTERS = 2**24
_ANNOUNCEMENT = re.compile(rb'"?sep=([ -~\t])"?\n(?=\n*[^\n])', re.IGNORECASE)
# As R and MySQL write a quotation within a cell. A lone \" may instead end a cell such as "C:\".
_ESCAPED_QUOTATION = r'\\"[^"\\\n]*\\"'

Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    """In a `padded` file, the spaces after a separator belong to it."""

    separator: str
    padded: bool

    def split(self, line: str) -> list[str]:
        """A line on its own. Quotation marks that do not enclose a whole cell are text."""
        mark, space = re.escape(self.separator), " *" * self.padded
        inside = (
            rf'(?:(?>{_ESCAPED_QUOTATION}|\\"(?!{mark}))|[^"\\]|(?!{_ESCAPED_QUOTATION})\\|"")*'
        )
        cell = rf'{space}(?:"({inside})" *?|([^{mark}]*)){mark}'
        found = re.findall(cell, line.rstrip("\r\n") + self.separator)
        return [re.sub(r'["\\]"', '"', inside) or bare for inside, bare in found]


def read_delimited(data: bytes, name: str, reading: Reading) -> Grid:
    data, notes = _as_utf8(data, name, reading.encoding)
    data = with_unix_lines(without_ending(data))
    dialect = find_dialect(data, reading.separator)
    return replace(read_grid(data, dialect, name), notes=notes)


def without_ending(data: bytes) -> bytes:
    """A file's last bytes, less the empty lines and the end-of-file mark."""
    return data.rstrip(b"\r\n\x1a") if data.endswith((b"\n\n", b"\r", b"\r\n", b"\x1a")) else data


def find_dialect(data: bytes, given: str | None) -> Dialect:
    text = data[:HEAD_BYTES].decode(errors="ignore").rstrip("\n")
    announced, first_lines = _ANNOUNCEMENT.match(data), _unquoted_lines(text)
    separator = given or (announced[1].decode() if announced else _find_separator(first_lines))
    if len(separator.encode()) != 1 or separator in '"\n\r':
        raise InputError(f"The separator must be one plain character, not {separator!r}.")
    return Dialect(separator, _is_padded(first_lines, separator))


def read_block(data: bytes, dialect: Dialect, name: str, lines_before: int, width: int) -> Grid:
    """Whole rows from further down a file whose rows mostly have `width` cells."""
    lines = _Lines(data, lines_before)
    body = _regular_body(lines, dialect, width, count_lines(data))
    return body or _grid(list(_records(lines, dialect, name)), dialect.separator, name)


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8)[:-1] == ord("\n"))) + 1


def read_grid(data: bytes, dialect: Dialect, name: str) -> Grid:
    """A file, or its first rows."""
    if _ANNOUNCEMENT.match(data):
        data = data[data.index(b"\n") :]
    # The first rows may hold titles, so they go through the csv module, which takes any shape.
    lines, separator = _Lines(data), dialect.separator
    records = _records(lines, dialect, name)
    head = list(islice(records, HEAD_ROWS))
    if not head:
        raise InputError(f"{name} is empty.")
    width, n_lines = len(head[-1][1]), data.count(b"\n", lines.offset, -1) + 1
    check_shape(name, n_lines, width)
    if separator == " " and head[0][1][:1] == ["#"] and len(head[0][1]) == width + 1:
        del head[0][1][0]  # NumPy writes its header as a comment.
    body = _regular_body(lines, dialect, width, n_lines)
    if body is None:
        return _grid(head + list(records), separator, name)
    top = _grid(head, separator, name)
    return Grid(
        pl.concat([top.cells, body.cells], how="diagonal"),
        np.concatenate([top.lines, body.lines]),
        np.concatenate([top.widths, body.widths]),
        separator,
    )


def _as_utf8(data: bytes, name: str, given: str | None) -> tuple[bytes, tuple[str, ...]]:
    text, encoding = decode(data, name, given)
    notes = () if given else encoding_notes(text, encoding)
    return data if text.isascii() and len(text) == len(data) else text.encode(), notes


def _positions(data: bytes, character: str, start: int = 0) -> Ints:
    return start + np.flatnonzero(np.frombuffer(data, np.uint8)[start:] == ord(character))


def with_unix_lines(data: bytes) -> bytes:
    """Every line ends in a line feed. A line break within quotes stays as it was written."""

    def convert(text: bytes) -> bytes:
        return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    if b"\r" not in data:
        return data
    if b'"' in data and b"\n" in data:
        quotes = _positions(data, '"')
        if len(quotes) % 2 == 0 and (quotes.searchsorted(_positions(data, "\r")) % 2).any():
            parts = data.split(b'"')
            parts[::2] = map(convert, parts[::2])
            return b'"'.join(parts)
    return convert(data)


def _unquoted_lines(text: str) -> list[str]:
    """The first lines, with a lone quotation mark for each quoted cell."""
    text = re.sub(_ESCAPED_QUOTATION, "", text)
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"', '"', text)
    return [line for line in unquoted.split("\n", HEAD_ROWS)[:HEAD_ROWS] if line.strip()]


def _find_separator(lines: list[str]) -> str:
    """The separator that splits the most lines into one and the same number of cells."""

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreement)
    # One name over cells such as 12,5 is one column with decimal commas.
    one_name = best == "," and len(lines) > 2 and "," not in lines[0]
    if one_name and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]):
        return ";" if any("," in line for line in lines) else ","
    if 2 * agreement(best) >= len(lines):
        return best
    if _are_sentences(lines):
        return "\t"
    # Numbers between spaces, or what R's write.table makes, in which all text is quoted.
    cell = r'(?:[-+.\deE]+|"|NA|TRUE|FALSE)'
    spaced = all(re.fullmatch(rf" *({cell} +)+{cell} *", line) for line in lines[1:-1])
    return " " if len(lines) > 2 and spaced and re.search(r'[."]', lines[1]) else ","


def _are_sentences(lines: list[str]) -> bool:
    """A text on each line, whose commas are punctuation. They may also be titles above a table."""
    last = lines[2 * len(lines) // 3 :]
    counts, text = Counter(line.count(",") for line in last if "," in line), "\n".join(lines)
    worded = sum(len(re.findall(r"(?<!\S)[^\W\d][^\s,]* ", line)) >= 2 for line in last)
    is_ragged = 2 * max(counts.values(), default=0) < len(last)
    return is_ragged and 2 * worded > len(last) and 2 * text.count(", ") >= text.count(",")


def _is_padded(lines: list[str], separator: str) -> bool:
    """Whether most separators are followed by a space, or any by a space and a quoted cell."""
    text = "\n".join(lines[len(lines) // 2 :])
    if separator == " " or re.search(re.escape(separator) + ' +"', "\n".join(lines)):
        return True
    return 2 * text.count(separator + " ") > text.count(separator)


class _Lines:
    """Hands out lines, and knows how far into the text it has come."""

    def __init__(self, data: bytes, lines_before: int = 0) -> None:
        self.data, self.offset, self.number = data, 0, lines_before
        self.lines_before = lines_before

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        start = self.offset
        if start >= len(self.data):
            raise StopIteration
        self.offset = self.data.find(b"\n", start) + 1 or len(self.data)
        self.number += 1
        return self.data[start : self.offset].decode()


def _records(lines: _Lines, dialect: Dialect, name: str) -> Iterator[Record]:
    """Each row with the line on which it starts. A stray quotation mark swallows no rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    reader = csv.reader(
        lines, delimiter=dialect.separator, skipinitialspace=dialect.padded, strict=True
    )
    while lines.offset < len(lines.data):
        offset, start, fault = lines.offset, lines.number + 1, ""
        try:
            cells = next(reader)
        except csv.Error as error:
            fault = str(error)
        if not fault and lines.number == start:
            yield start, cells
            continue
        spanned = lines.data[offset : lines.offset].decode().rstrip("\n").split("\n")
        if "end of data" in fault and dialect.separator != "\t":
            raise InputError(f"{name} line {start}: a quotation mark is never closed.")
        if "limit" in fault:
            raise InputError(f"{name} line {start}: {fault}.")
        if len(spanned) == 1 or _are_rows(spanned, dialect):
            lines.offset, lines.number = offset, start - 1
            cells = dialect.split(next(lines))
        elif fault:
            raise InputError(
                f"{name} line {start}: a quotation mark opens a cell that does not end properly "
                f"on line {lines.number}. Remove it, or double the marks within the cell."
            )
        yield start, cells


def _are_rows(lines: list[str], dialect: Dialect) -> bool:
    """Whether lines that quotation marks join into one row are really a row each."""
    first, *rest = (dialect.split(line) for line in lines[:HEAD_ROWS] if line.strip())
    if len(first) < 2 or not rest or any(len(row) != len(first) for row in rest):
        return False

    def differ(above: str, below: str) -> bool:
        """A number above a word, or the space that follows a comma in a sentence."""
        kinds = {(is_value(cell), is_word(cell)) for cell in (above.strip(), below.strip())}
        return {(True, False), (False, True)} <= kinds or " " in (above[:1], below[:1])

    def is_alike(row: list[str]) -> bool:
        gaps = [bool(a) != bool(b) for a, b in zip(first, row, strict=True)]
        return not gaps[0] and 2 * sum(gaps) <= len(row) and not any(map(differ, first, row))

    alike = sum(map(is_alike, rest))
    return dialect.separator == "\t" or len(rest) > 3 or 2 * alike >= len(rest)


def _grid(records: list[Record], separator: str, name: str) -> Grid:
    widths = np.array([len(cells) for _, cells in records])
    check_shape(name, len(records), int(widths.max()))
    # One series for all the cells, as making one for each column is slow in a wide file.
    width = max(1, int(widths.max()))
    padded = [cell or None for _, row in records for cell in row + [""] * (width - len(row))]
    rows = pl.Series(padded, dtype=pl.String).reshape((-1, width))
    cells = rows.arr.to_struct(list(map(str, range(width)))).struct.unnest()
    return Grid(cells, np.array([line for line, _ in records]), widths, separator)


def _quotes_enclose_cells(data: bytes, start: int, separator: str) -> bool:
    """Whether each quotation mark from `start` on opens a cell, closes one, or is doubled."""
    letters, quotes = np.frombuffer(data, np.uint8), _positions(data, '"', start)
    outside = letters.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{separator}\n"'.encode())).all())


def _regular_body(read: _Lines, dialect: Dialect, width: int, n_lines: int) -> Grid | None:
    """Polars' reading of the unread rows, or None unless each has exactly `width` cells."""
    data, start, line, separator = read.data, read.offset, read.number + 1, dialect.separator
    quoted = data.find(b'"', start) >= 0
    if start == len(data) or not width or separator == " ":
        return None
    if quoted and (dialect.padded or not _quotes_enclose_cells(data, start, separator)):
        return None
    schema = {str(i): pl.String for i in range(width)}
    skipped = read.number - read.lines_before
    try:
        cells = pl.read_csv(
            data, has_header=False, separator=separator, schema=schema, skip_lines=skipped
        )
    except pl.exceptions.PolarsError:
        return None

    def per_row(character: str) -> Ints:
        counts = pl.all().str.count_matches(character, literal=True)
        return cells.select(pl.sum_horizontal(counts)).to_series().to_numpy()

    # Polars pads a short row with gaps, so only the count of separators gives one away.
    if cells[:, -1].has_nulls():
        inside = int(per_row(separator).sum()) if quoted else 0
        if data.count(separator.encode(), start) - inside != (width - 1) * cells.height:
            return None
    lines = np.arange(line, line + cells.height)
    if cells.height != n_lines:
        breaks = per_row("\n")
        # Cells that hold a row's worth of separators may be rows between stray quotation marks.
        if (per_row(separator)[breaks > 0] >= width - 1).any():
            return None
        lines[1:] += breaks.cumsum()[:-1].astype(int)
    if dialect.padded:
        cells = cells.select(pl.all().str.strip_chars_start(" "))
    if dialect.padded or (quoted and data.find(b'""', start) >= 0):
        cells = cells.select(pl.when(pl.all() != "").then(pl.all()))
    return Grid(cells, lines, np.full(cells.height, width), separator)
