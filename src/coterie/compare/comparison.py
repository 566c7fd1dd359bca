"""Compares the groupings in two tables, or in two columns of one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from coterie.compare.detect_columns import Pairing, choose_sides, shared_columns
from coterie.compare.join import SKIP_ADVICE, Side, join_by_id, join_by_position
from coterie.core.arrays import Ints
from coterie.core.wording import InputError, counted, quoted
from coterie.io.spelling import GAP_MARKS, as_text, exact_keys, loose_keys, unused_name
from coterie.io.table import Table
from coterie.metrics import ContingencyTable, contingency_table

# A group has split, or is a merger, if at least two of its parts are this share of it.
_REAL_PART = 0.15


@dataclass(frozen=True)
class Comparison:
    """`a_names` and `b_names` name the groups of `cross`. `a_rows` are the rows scored."""

    a: Side
    b: Side
    by_id: bool
    a_rows: Ints
    a_names: list[str]
    b_names: list[str]
    cross: ContingencyTable

    def summary(self) -> dict[str, Any]:
        cross = self.cross
        cells = [
            {"a": self.a_names[i], "b": self.b_names[j], "rows": count}
            for i, j, count in np.c_[cross.a_groups, cross.b_groups, cross.counts].tolist()
        ]
        matching = [cells[cell] for cell in cross.matched_cells]
        return cross.scores() | {
            "a": self._about(self.a, self.a_names),
            "b": self._about(self.b, self.b_names),
            "joined_by": "id" if self.by_id else "position",
            "n_moved": len(self.a_rows) - sum(cell["rows"] for cell in matching),
            "matching": matching,
            "splits": _divided(cells, cross.counts / cross.a_sizes[cross.a_groups], "a", "b"),
            "merges": _divided(cells, cross.counts / cross.b_sizes[cross.b_groups], "b", "a"),
            "contingency": cells,
        }

    def moved_rows(self) -> pl.DataFrame:
        """The rows whose two groups are not each other's best match."""
        moved = self.cross.moved_rows()
        rows = self.a_rows[moved]
        names = self.a.table.frame[self.a.id].gather(rows) if self.a.id else pl.Series(rows + 1)
        return pl.DataFrame(
            {
                unused_name(self.a.id or "row", {"a", "b"}): names,
                "a": pl.Series(self.a_names).gather(self.cross.a_of_row[moved]),
                "b": pl.Series(self.b_names).gather(self.cross.b_of_row[moved]),
            }
        )

    def _about(self, side: Side, names: list[str]) -> dict[str, Any]:
        gaps = [name for name in names if name.lower() in GAP_MARKS]
        return {
            "table": side.table.name,
            "column": side.column,
            "id_column": side.id if self.by_id else None,
            "groups": names,
            "n_left_out": side.table.frame.height - len(self.a_rows),
            "notes": [*side.table.notes, *(f"{quoted(name)} counts as a group." for name in gaps)],
        }


def compare_tables(first: Table, second: Table, pairing: Pairing) -> Comparison:
    """Pass one table twice to compare two of its columns."""
    a, b = choose_sides(first, second, pairing)
    trusted = pairing.by_position or (first is second and not pairing.id)
    by_id = bool(a.id and b.id) and not trusted
    if by_id:
        a_rows, b_rows = join_by_id(a, b, pairing.skip_missing)
    else:
        a_rows, b_rows = join_by_position(a, b, [] if trusted else shared_columns(a, b))
    (a_codes, a_names), (b_codes, b_names) = (_labels(side, pairing) for side in (a, b))
    a_codes, b_codes = a_codes[a_rows], b_codes[b_rows]
    both = (a_codes >= 0) & (b_codes >= 0)
    if not both.any():
        raise InputError(f"{first.name} and {second.name} have no row with a group in both.")
    cross = contingency_table(a_codes[both], b_codes[both])
    names = [a_names[i] for i in cross.a_labels], [b_names[j] for j in cross.b_labels]
    return Comparison(a, b, by_id, a_rows[both], *names, cross)


def _labels(side: Side, pairing: Pairing) -> tuple[Ints, list[str]]:
    """Each row's index among the sorted names of the groups, or -1 where its label is empty."""
    table, text = side.table, as_text(side.table.frame[side.column])
    cells = text.drop_nulls().unique().sort()
    spelled = pl.DataFrame({"cell": cells, "name": exact_keys(cells), "key": loose_keys(cells)})
    spelled = spelled.drop_nulls()
    if pairing.spellings != "keep":
        usual = spelled.select(pl.col("name").min().over("key"))["name"]
        if pairing.spellings is None and (odd := usual != spelled["name"]).any():
            at = odd.arg_true()[0]
            place = table.place((text == spelled["cell"][at]).arg_true()[0])
            raise InputError(
                f"Column {quoted(side.column)} of {table.name} has the groups {quoted(usual[at])} "
                f"and {quoted(spelled['name'][at])} ({place}), which may be one group spelled in "
                "two ways. Give --spellings merge or --spellings keep."
            )
        spelled = spelled.with_columns(usual)
    name = pl.col("name")
    spelled = spelled.sort(name.cast(pl.Float64, strict=False), name, nulls_last=True)
    index = spelled["name"].rle_id().cast(pl.Int32)
    codes = text.replace_strict(
        spelled["cell"], index, default=-1, return_dtype=pl.Int32
    ).to_numpy()
    if not pairing.skip_missing and len(empty := np.flatnonzero(codes < 0)):
        raise InputError(
            f"{table.name} has {counted(len(empty), 'row')} with an empty label in column "
            f"{quoted(side.column)}, first on {table.place(empty[0])}. {SKIP_ADVICE}"
        )
    return codes, spelled["name"].unique(maintain_order=True).to_list()


def _divided(cells: list[dict[str, Any]], shares: Any, whole: str, part: str) -> list[Any]:
    parts: dict[str, list[str]] = {}
    for cell in np.flatnonzero(shares >= _REAL_PART):
        parts.setdefault(cells[cell][whole], []).append(cells[cell][part])
    return [{whole: name, part: found} for name, found in parts.items() if len(found) > 1]
