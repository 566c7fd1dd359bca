"""The user's names for groups. Each stays with its rows when the groups change."""

from pathlib import Path

import numpy as np
import polars as pl

from coterie.core.arrays import Bools, Ints
from coterie.explain.names import read_names
from coterie.io.read import read_table
from coterie.io.write import Writer, table_writer, write_files

_SAME_GROUP = 0.5  # of the rows in either group, more than this share is in both


class GroupNames:
    """`filed` is what the file at `path` holds."""

    def __init__(self, path: Path | None) -> None:
        self.path, self._members = path, dict[str, Bools]()
        self.filed: dict[int, str] = {}
        self._can_write = path is not None and path.suffix.lower() in (".csv", ".tsv")
        if path is not None and (path.exists() or not self._can_write):
            self.filed = {k: name for k, name in read_names(path).items() if name}
            self._can_write &= read_table(path).frame.width == 2  # other columns would be lost

    def of(self, labels: Ints, rows: Ints | slice = slice(None)) -> dict[int, str]:
        """By the groups' numbers. `labels` are those of these rows of the table."""
        names = {}
        for name, members in self._members.items():
            sizes = np.bincount(labels + 1)[1:]
            shared = np.bincount(labels[members[rows]] + 1, minlength=len(sizes) + 1)[1:]
            alike = shared / (sizes + shared.sum() - shared).clip(1)
            if alike.max() > _SAME_GROUP:
                names[int(alike.argmax())] = name
        return dict(sorted(names.items()))

    def attach(self, names: dict[int, str], labels: Ints) -> None:
        """These take the place of the names that the groups had."""
        while earlier := self.of(labels):
            for name in earlier.values():
                del self._members[name]
        taken = {name.casefold() for name in names.values()}
        self._members = {k: v for k, v in self._members.items() if k.casefold() not in taken}
        self._members |= {name: labels == group for group, name in names.items()}

    def save(self, names: dict[int, str], inputs: list[Path | None]) -> None:
        if self.path is not None and self._can_write:
            write_files([(self.path, names_writer(names, self.path))], inputs)
            self.filed = names


def names_writer(names: dict[int, str], path: Path) -> Writer:
    lines = names or {0: ""}  # a file needs a line
    return table_writer(pl.DataFrame({"cluster": list(lines), "name": list(lines.values())}), path)
