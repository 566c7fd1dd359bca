"""A hints file that gains and loses one line at a time. Its other lines stay as they were."""

import csv
import io
import os
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl

from coterie.core.wording import InputError
from coterie.io.delimited import read_delimited
from coterie.io.encoding import decode
from coterie.io.hints.fingerprints import fingerprints
from coterie.io.hints.read import (
    COLUMNS,
    FINGERPRINTS,
    LEADERS,
    RELATIONS,
    Hint,
    read_hints,
    without_comments,
)
from coterie.io.ids import RowIds
from coterie.io.read import read_bytes
from coterie.io.spelling import loose_keys, name_key
from coterie.io.table import Reading
from coterie.io.write import guarded, write_files

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": ","}


class _Layout(NamedTuple):
    separator: str
    names: list[str]  # of the columns, as keys
    header: int  # its line
    footer: int | None  # the line on which text below the hints begins


def check_hints_name(path: Path) -> None:
    if path.suffix.lower() not in _SEPARATORS:
        raise InputError(
            f"Cannot add answers to {path}: they are added as lines of text, so the hints file "
            "must be a .csv, .tsv or .txt file."
        )


def _header(path: Path) -> bytes:
    return (_SEPARATORS[path.suffix.lower()].join(COLUMNS) + "\n").encode()


class HintsFile:
    """Reads the file, or makes one. `hints` holds its lines."""

    def __init__(self, path: Path, ids: RowIds) -> None:
        check_hints_name(path)
        self.path, self._ids = path, ids
        self._versions = [self._on_disk()]
        if not self._versions[0].strip():
            self._versions = [_header(path)]
            self._write(self.data)
        self.hints = read_hints(path).located(ids)
        # A file that cannot take answers is refused before any is given.
        self._layouts = [self._layout()]

    @property
    def n_added(self) -> int:
        return len(self._versions) - 1

    @property
    def data(self) -> bytes:
        return self._versions[-1]

    def read_again(self, ids: RowIds | None = None) -> "HintsFile":
        return HintsFile(self.path, ids or self._ids)

    def worded(self, hint: Hint) -> str:
        return ", ".join([*self._ids.unique([hint.a, hint.b]), hint.relation])

    def was_edited(self) -> bool:
        """Whether another program has changed the file since it was last read or written."""
        return self._on_disk() != self._versions[-1]

    def add(self, hint: Hint) -> None:
        data, (separator, names, header, footer) = self._versions[-1], self._layouts[-1]
        _, encoding = decode(data, self.path.name)
        text = data.decode(encoding)  # with its byte order mark, if it has one
        lines = io.StringIO(text, newline="").readlines()
        ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
        pair = guarded(pl.Series(self._ids.unique([hint.a, hint.b])))
        cells = dict(zip(COLUMNS, [*pair, hint.relation], strict=True))
        # A name such as '# 17' would turn the line into a comment.
        if cells["a"].startswith("# ") or cells["b"].startswith("# "):
            cells |= {"a": self._ids.table.place(hint.a), "b": self._ids.table.place(hint.b)}
        places = {self._ids.table.place(row) for row in hint[:2]}
        if self._ids.column is None or places & {cells["a"], cells["b"]}:
            cells[name_key(FINGERPRINTS)] = " ".join(
                fingerprints(self._ids.table.frame[[hint.a, hint.b]])
            )
        if hint.leaders:
            cells[name_key(LEADERS)] = " ".join(str(row + 1) for row in hint.leaders)
        for name in (FINGERPRINTS, LEADERS):
            if name_key(name) in cells and name_key(name) not in names:
                names = [*names, name_key(name)]
                lines[header - 1] = lines[header - 1].rstrip("\r\n") + separator + name + ending
        line = io.StringIO()
        writer = csv.writer(line, delimiter=separator, lineterminator=ending)
        writer.writerow(cells.get(name, "") for name in names)
        at = len(lines) if footer is None else footer - 1
        if not lines[at - 1].endswith(("\n", "\r")):
            lines[at - 1] += ending
        lines.insert(at, line.getvalue())
        # A new ID may lie outside an older encoding, and the mark tells spreadsheets of the change.
        if not line.getvalue().isascii() and not encoding.lower().startswith("utf"):
            encoding = "utf-8-sig"
        self._write(data := "".join(lines).encode(encoding))
        self._versions.append(data)
        self._layouts.append(
            _Layout(separator, names, header, footer and footer + line.getvalue().count(ending))
        )
        self.hints.append(hint)

    def remove_last(self) -> Hint:
        self._write(self._versions[-2])
        self._versions.pop()
        self._layouts.pop()
        return self.hints.pop()

    def _layout(self) -> _Layout:
        grid = without_comments(read_delimited(self._versions[-1], self.path.name, Reading()))
        rows = ([name_key(cell or "") for cell in row] for row in grid.cells.iter_rows())
        headers = ((at, row) for at, row in enumerate(rows) if set(COLUMNS) <= set(row))
        header, names = next(headers, (0, []))
        if not names:
            raise InputError(f"{self.path.name} has no line with the columns a, b and relation.")
        is_hint = loose_keys(grid.cells[:, names.index("relation")]).is_in(list(RELATIONS))
        below = grid.lines[max([header, *is_hint.arg_true()]) + 1 :]
        footer = int(below[0]) if len(below) else None
        return _Layout(
            str(grid.separator), names[: grid.widths[header]], int(grid.lines[header]), footer
        )

    def _on_disk(self) -> bytes:
        return read_bytes(self.path) if self.path.exists() and self.path.stat().st_size else b""

    def _write(self, data: bytes) -> None:
        def write(stream: BinaryIO) -> None:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())

        write_files([(self.path, write)], [self._ids.table.path])


class HeldHints(HintsFile):
    """Stays in memory. `path` is only its name."""

    def __init__(self, path: Path, ids: RowIds) -> None:
        self.path, self._ids, self.hints, self._versions = path, ids, [], [_header(path)]
        self._layouts = [self._layout()]

    def read_again(self, ids: RowIds | None = None) -> HintsFile:
        again = HeldHints(self.path, ids or self._ids)
        for hint in self.hints:
            again.add(hint)
        return again

    def _on_disk(self) -> bytes:
        return self.data

    def _write(self, data: bytes) -> None:
        pass
