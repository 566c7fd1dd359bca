"""Lines up the rows of two tables for a comparison, and refuses to guess."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.core.wording import InputError, counted, listed, quoted
from coterie.io.ids import unpadded
from coterie.io.spelling import exact_keys
from coterie.io.table import Table

SKIP_ADVICE = "To score the other rows, give --skip-missing."


@dataclass(frozen=True)
class Side:
    """One of the two groupings: a table, its label column, and its ID column if it has one."""

    table: Table
    column: str
    id: str | None

    def ids(self) -> pl.Series:
        assert self.id is not None
        return exact_keys(self.table.frame[self.id])


def join_by_position(a: Side, b: Side, shared: list[str]) -> tuple[Ints, Ints]:
    """`shared` names the columns of `a` that must agree with those of `b`, row by row."""
    first, second = a.table, b.table
    if first.frame.height != second.frame.height:
        raise InputError(
            f"{first.name} has {counted(first.frame.height, 'row')} and {second.name} has "
            f"{second.frame.height:,}, so they cannot be joined by position. "
            "Name a column of IDs with --id."
        )
    for name in shared:
        mine, theirs = exact_keys(first.frame[name]), exact_keys(second.frame[second.require(name)])
        if mine.equals(theirs):
            continue
        numbers = [cells.cast(pl.Float64, strict=False) for cells in (mine, theirs)]
        differ = mine.ne_missing(theirs) & (numbers[0] != numbers[1]).fill_null(True)
        if differ.any():
            row = differ.arg_true()[0]
            raise InputError(
                f"The rows of {first.name} and {second.name} may not be in the same order: column "
                f"{quoted(name)} has {quoted(mine[row] or '')} ({first.place(row)}) against "
                f"{quoted(theirs[row] or '')}. Name a column of IDs with --id, "
                "or give --by-position."
            )
    return np.arange(first.frame.height), np.arange(first.frame.height)


def join_by_id(a: Side, b: Side, skip_missing: bool) -> tuple[Ints, Ints]:
    """The positions in `a`, in order, and in `b` of the rows that both have."""
    first, second = a.ids(), b.ids()
    _check_ids(a, first, skip_missing)
    _check_ids(b, second, skip_missing)
    left, right = (
        ids.to_frame("id").with_row_index(name) for ids, name in ((first, "a"), (second, "b"))
    )
    pairs = left.join(right, on="id", maintain_order="left")
    if pairs.height < max(first.count(), second.count()):
        only = [
            side.join(pairs, on="id", how="anti", maintain_order="left") for side in (left, right)
        ]
        _check_unmatched(a, b, only[0]["id"].drop_nulls(), only[1]["id"].drop_nulls(), skip_missing)
    return pairs["a"].to_numpy(), pairs["b"].to_numpy()


def _check_ids(side: Side, ids: pl.Series, skip_missing: bool) -> None:
    table, filled = side.table, ids.drop_nulls()
    if filled.n_unique() < len(filled):
        repeated = filled.filter(filled.is_duplicated()).unique(maintain_order=True)
        places = listed(map(table.place, (ids == repeated[0]).arg_true()[:2]))
        raise InputError(
            f"{table.name} has {counted(len(repeated), 'repeated ID')} in column "
            f"{quoted(side.id)}: {_examples(repeated)} (the first on {places}). Remove the "
            "repeats, name another column with --id, or give --by-position."
        )
    if ids.has_nulls() and not skip_missing:
        raise InputError(
            f"{table.name} has {counted(ids.null_count(), 'row')} with no ID in column "
            f"{quoted(side.id)}, first on {table.place(ids.is_null().arg_true()[0])}. {SKIP_ADVICE}"
        )


def _check_unmatched(
    a: Side, b: Side, only_a: pl.Series, only_b: pl.Series, skip_missing: bool
) -> None:
    left, right = (pl.DataFrame({"id": ids, "key": unpadded(ids)}) for ids in (only_a, only_b))
    alike = left.join(right.unique("key", keep="first"), on="key", maintain_order="left")
    if alike.height:
        mine, _, theirs = alike.row(0)
        raise InputError(
            f"The files spell {counted(alike.height, 'ID')} differently, such as {quoted(mine)} in "
            f"{a.table.name} and {quoted(theirs)} in {b.table.name}. Write them in the same way."
        )
    if not skip_missing:
        missing = [
            f"{other.table.name} lacks {counted(len(ids), 'row')} of {side.table.name} "
            f"({_examples(ids)})."
            for side, other, ids in ((a, b, only_a), (b, a, only_b))
            if len(ids)
        ]
        raise InputError(" ".join([*missing, SKIP_ADVICE]))


def _examples(ids: pl.Series) -> str:
    return ", ".join(map(quoted, ids[:5])) + ", ..." * (len(ids) > 5)
