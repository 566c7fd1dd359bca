"""Rows among or below the data that are not data: totals, subtotals and footnotes."""

import re

import numpy as np
import polars as pl

from coterie.core.arrays import Ints
from coterie.io.heading import Head, stripped

_MOST_FOOTER_ROWS = 10
_FIRST_ROWS = 1000
_TOTAL = re.compile(
    r"((grand |overall |sub-?)?total[se]?( général| general)?|sum|summe|gesamt(summe)?|suma|somme"
    r"|totaal|razem|average|mean|median|итого|всего|合计|总计|合計|総計|합계)(\W*| \(.*\))",
    re.IGNORECASE,
)
_FOOTNOTE = re.compile(
    r"```|[#*©] ?\w+ |(sources?|notes?|exported|generated|printed|end of)\b.*\s|\(?\d+ rows?\b",
    re.IGNORECASE,
)


def subtotal_rows(cells: pl.DataFrame, head: Head, start: int) -> Ints:
    """Rows from `start` on whose only text is a label such as 'Subtotal' or 'North Total'."""
    texts = [str(i) for i, column in enumerate(head.columns) if any(column) and i not in head.typed]
    n_full = sum(not cells[name][start:].has_nulls() for name in texts)
    if not texts or not head.typed or n_full > 1:
        return np.empty(0, dtype=int)
    # With one text column, every row has a lone label, and a firm may well be called Total.
    label = r"(?i)^\s*sub-?total\b" + (r"|\btotal\s*:?\s*$" if len(texts) > 1 else "")
    lone = pl.sum_horizontal(pl.col(texts).is_not_null()) == 1
    rows = cells.lazy().with_row_index().filter(lone, pl.col("index") >= start)
    rows = rows.filter(pl.coalesce(texts).str.contains(label)).select("index")
    return rows.collect().to_series().to_numpy()


def count_footer(cells: pl.DataFrame, body: Ints, head: Head) -> int:
    """How many of the last rows are totals and footnotes."""
    footer = 0
    for back in range(1, min(_MOST_FOOTER_ROWS, len(body) - 1) + 1):
        at = int(body[-back])
        row = stripped(cells.row(at))
        texts = [cell for cell in row if cell]
        words = [cell for i, cell in enumerate(row) if cell and i not in head.typed]
        if len(texts) == 1 and (head.width > 1 or texts[0] == "```"):
            set_apart = at - body[-back - 1] > 1 and " " in texts[0]
            if set_apart or _FOOTNOTE.match(texts[0]):
                footer = back
            if not _TOTAL.fullmatch(texts[0]):
                continue
        label = cells[:, row.index(texts[0])]
        named = _TOTAL.fullmatch(texts[0]) and head.width > 1 and (label == texts[0]).sum() == 1
        if len(words) > 1 or not (named or _holds_sums(cells, body[:-back], row, head)):
            break
        footer = back
    return footer


def _holds_sums(cells: pl.DataFrame, above: Ints, row: list[str], head: Head) -> bool:
    values = pl.Series(row).cast(pl.Float64, strict=False)
    numbers = [i for i in head.typed if values[i]]
    if len(above) < 5 or len(numbers) < 2:
        return False
    return all(_adds_up(cells[:, i], above, values[i]) for i in numbers[::-1])


def _adds_up(column: pl.Series, rows: Ints, total: float) -> bool:
    def add(rows: Ints) -> float:
        return float(column.gather(rows).cast(pl.Float64, strict=False).sum())

    # Without negative cells, a sum that the first rows have passed cannot come back.
    if add(rows[:_FIRST_ROWS]) > 2 * total and not column.str.starts_with("-").any():
        return False
    return bool(np.isclose(add(rows), total, rtol=1e-4, atol=0))
