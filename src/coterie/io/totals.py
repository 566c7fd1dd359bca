"""Rows among or below the data that are not data: totals, subtotals and footnotes.

A label only says where to look. A row is a total if its numbers are one.
"""

import re
from collections.abc import Callable
from itertools import islice

import numpy as np
import polars as pl

from coterie.core.arrays import Bools, Floats, Ints
from coterie.io.heading import Head, stripped
from coterie.io.numbers import likely_numbers

_MOST_FOOTER_ROWS = 10
_MOST_COLUMNS = 20
_MOST_SUBTOTALS = 1000  # that one total may span
_FEWEST_ROWS = 6  # among which a sum with no label is believed
_FIRST_ROWS = 1000
_MANY_ROWS = 100_000
_MANY_LABELS, _TRIED_LABELS = 1000, 100
_SUMS = (
    r"(sub-?)?total[se]?|sum|(zwischen|gesamt)?summe|gesamt|suma|somme|totaal|razem|итого|всего"
    r"|合计|总计|小计|合計|総計|小計|합계"
)
_SPREADS = r"median|min(imum)?|max(imum)?|std?\.? ?dev|standard deviation|^std$"
_STATISTICS = rf"average|avg|mean|mittelwert|moyenne|count|{_SPREADS}"
_LABEL = rf"(?i)\b({_SUMS}|{_STATISTICS})\b"
_BARE_LABEL = re.compile(rf"(?i)(grand |overall )?({_SUMS})( général| general)?\W*")
_FOOTNOTE = re.compile(
    r"```|[#*©] ?\w+ |(sources?|notes?) ?[:\d]|(exported|generated|printed|end of)\b.*\s"
    r"|\(?\d+ rows?\b",
    re.IGNORECASE,
)

# For an excerpt of a file: given columns and rows of the excerpt, the `run_sums` of the rows that
# it omits, cut at those rows.
Omitted = Callable[[list[int], Ints], Floats]


def find_totals(
    cells: pl.DataFrame, body: Ints, head: Head, omitted: Omitted | None = None
) -> tuple[Ints, Ints]:
    """The rows of `body` that are totals or footnotes, and those only named as a total is."""
    notes, last = _footer(cells, body, head)
    rows = body[: len(body) - len(notes)] if not last else body[~np.isin(body, notes)]
    labelled = np.union1d(last, labelled_rows(cells, head, head.positions[-1], omitted is None))
    candidates = np.flatnonzero(np.isin(rows, labelled)) if len(labelled) else rows[:0]
    if len(rows) - 1 not in candidates and _may_hold_sums(cells, rows, head, omitted):
        candidates = np.append(candidates, len(rows) - 1)
    for end in (0, len(rows) - 1) if len(rows) >= _FEWEST_ROWS else ():
        if _is_thin(cells, rows[end], head) and _towers(cells, rows, end, head):
            candidates = np.union1d(candidates, [end])
    totals = rows[_verified(cells, rows, candidates, labelled, head, omitted)]
    bare = [at for at in rows[candidates[-_MOST_FOOTER_ROWS:]] if _has_bare_label(cells, at)]
    return np.union1d(notes, totals).astype(int), np.setdiff1d(bare, totals).astype(int)


def is_named_as_statistic(row: tuple[str | None, ...]) -> bool:
    first = next(filter(None, stripped(row)), "")
    return bool(re.fullmatch(rf"(?i)({_SPREADS})\W*", first))


def run_sums(values: Floats, cuts: Ints) -> Floats:
    """The sum and the count of each column, in each run of rows that these positions divide."""
    padded = np.vstack([values, np.zeros_like(values[:1]) * np.nan])
    starts = np.concatenate([[0], cuts])
    parts = np.stack([np.nan_to_num(padded), np.isfinite(padded)], axis=1)
    is_filled = np.diff(starts, append=len(padded)) > 0
    return np.add.reduceat(parts, starts) * is_filled[:, None, None]


def _has_bare_label(cells: pl.DataFrame, row: int) -> bool:
    return bool(_BARE_LABEL.fullmatch(next(filter(None, stripped(cells.row(int(row)))))))


def _footer(cells: pl.DataFrame, body: Ints, head: Head) -> tuple[list[int], list[int]]:
    """Among the last rows, the footnotes, and the rows whose one word could name a total."""
    notes: list[int] = []
    labelled: list[int] = []
    lone: list[int] = []
    for back in range(1, min(_MOST_FOOTER_ROWS, len(body) - 1) + 1):
        at = int(body[-back])
        row = stripped(cells.row(at))
        first, *rest = filter(None, row)
        if not rest and (head.width > 1 or first == "```"):
            lone.append(at)
            set_apart = at - body[-back - 1] > 1 and " " in first
            if set_apart or _FOOTNOTE.match(first) or _BARE_LABEL.fullmatch(first):
                notes = lone.copy()
        elif rest and re.search(_LABEL, first) and sum(bool(row[i]) for i in head.texts) <= 1:
            labelled.append(at)
            if _BARE_LABEL.fullmatch(first):
                notes = lone.copy()
        else:
            break
    return notes, labelled


def labelled_rows(cells: pl.DataFrame, head: Head, start: int, is_unbroken: bool = True) -> Ints:
    """Rows whose only text is a label such as 'Subtotal' or 'North Total'.

    From `start` on there are no titles. A category such as 'Consumer' or 'Average' looks the same,
    so where there are many such rows, the first ones speak for all.
    """
    found = _named_rows(cells, head, start)
    if len(found) < _MANY_LABELS or not is_unbroken:
        return found
    tried = found[found >= start][:_TRIED_LABELS].astype(int)
    rows = np.arange(start, found[found > tried[-1]][0])
    totals = _verified(cells, rows, tried - start, tried, head, None)
    return found if 2 * len(totals) >= len(tried) else found[:0]


def _named_rows(cells: pl.DataFrame, head: Head, start: int) -> Ints:
    texts = [str(i) for i in head.texts]
    if not head.typed or sum(not cells[name][start:].has_nulls() for name in texts) > 1:
        texts = texts if head.typed and cells.height <= _FIRST_ROWS else []
    first = str(head.used[0])
    rows = cells.lazy().with_row_index()
    if texts:
        rows = rows.filter(pl.sum_horizontal(pl.col(texts).is_not_null()) <= 1)
    elif head.texts or head.width == 1:
        return np.empty(0, int)
    rows = rows.filter(pl.coalesce(*texts, first).str.contains(f"(?i){_SUMS}|average|mean"))
    return rows.select("index").collect().to_series().to_numpy()


def _may_hold_sums(cells: pl.DataFrame, rows: Ints, head: Head, omitted: Omitted | None) -> bool:
    """A quick look at whether the last row, whatever its name, could be the sum of the others."""
    row = stripped(cells.row(int(rows[-1])))
    filled = [i for i in head.typed if re.search("[1-9]", row[i])]
    if len(rows) < _FEWEST_ROWS or len(filled) < 2 or sum(bool(row[i]) for i in head.texts) > 1:
        return False
    if omitted or len(rows) > _MANY_ROWS:
        # Even of gains and losses, so long a sum stands out.
        return _towers(cells, rows, len(rows) - 1, head)
    column = cells[:, filled[-1]]
    values = likely_numbers(column.gather(np.append(rows[:-1][:_FIRST_ROWS], rows[-1])))
    # Without negative cells, a sum that the first rows have passed cannot come back.
    return not np.nansum(values[:-1]) > 2 * values[-1] or column.str.starts_with("-").any()


def _is_thin(cells: pl.DataFrame, at: int, head: Head) -> bool:
    """With empty cells, and a label at most."""
    row = stripped(cells.row(int(at)))
    return not all(row[i] for i in head.used) and sum(bool(row[i]) for i in head.texts) <= 1


def _towers(cells: pl.DataFrame, rows: Ints, at: int, head: Head) -> bool:
    """Whether some number of this one of the `rows` is over twice that of a sample of the rest."""
    some = cells[np.append(np.delete(rows, at)[:: 1 + len(rows) // _FIRST_ROWS], rows[at])]
    row = stripped(some.row(-1))
    filled = [i for i in head.typed if re.search("[1-9]", row[i])]
    sizes = (np.abs(likely_numbers(some[:, i])) for i in filled[-_MOST_COLUMNS:])
    return any(own[-1] > 2 * np.nanmax(own[:-1], initial=0) for own in sizes)


def _verified(
    cells: pl.DataFrame,
    rows: Ints,
    candidates: Ints,
    labelled: Ints,
    head: Head,
    omitted: Omitted | None,
) -> Ints:
    """The `candidates`, as positions in `rows`, whose numbers sum up a run of the other rows."""
    if not len(candidates):
        return candidates
    written = cells[rows[candidates]]
    # A row's own number is often the count, or the mean, of those around it.
    amounts = (i for i in reversed(head.typed) if not head.is_counter(i))
    with_digits = (i for i in amounts if written[:, i].str.contains(r"\d").any())
    columns = sorted(islice(with_digits, _MOST_COLUMNS))
    if not columns:
        return candidates[:0]
    values = np.column_stack([likely_numbers(cells[:, i].gather(rows)) for i in columns])
    claims = values[candidates]
    found: list[int] = []
    runs = _Runs(values, candidates)
    if omitted:
        runs.parts += omitted(columns, rows[candidates])
    named = np.isin(rows[candidates], labelled)
    for index, (at, claim) in enumerate(zip(candidates, claims, strict=True)):
        if not (n_claims := np.isfinite(claim).sum()):
            continue
        sums, others = runs.matches(index, claim, found[-_MOST_SUBTOTALS:])
        # A total's other cells may be ratios. One long sum is hardly a coincidence.
        long_sums = sums & (np.abs(claim) / _last_digit(claim) >= 1000)
        if not named[index]:
            is_total = n_claims > 1 and sums[0].sum() == n_claims
            is_total |= long_sums[[0, -1]].any() and _is_thin(cells, rows[at], head)
        else:
            n_right = (sums | others).sum(1) + 0.5 * sums.any(1)
            is_total = long_sums.any() or 2 * n_right.max() > n_claims
        if is_total:
            found.append(at)
        else:
            runs.restore(index, claim)
    return np.array(found, int)


def _last_digit(values: Floats) -> Floats:
    """The place of each number's last digit: 0.01 for 3.25, and 1 for 300."""
    exact = [np.isclose(values.round(n), values, rtol=1e-12, atol=0) for n in range(9)]
    return 10.0 ** -np.argmax([*exact, np.ones(len(values), bool)], axis=0)


class _Runs:
    """Sums of the rows between candidates. A candidate counts once it is shown to be a record."""

    def __init__(self, values: Floats, candidates: Ints) -> None:
        self.values, self.candidates = values, candidates
        values[candidates] = np.nan
        # Entry i holds the sums and counts of the rows that end at candidate i.
        self.parts = run_sums(values, candidates)
        self.before = np.zeros_like(self.parts)

    def restore(self, index: int, claim: Floats) -> None:
        self.values[self.candidates[index]] = claim
        self.parts[index + 1] += [np.nan_to_num(claim), np.isfinite(claim)]

    def matches(self, index: int, claim: Floats, totals: list[int]) -> tuple[Bools, Bools]:
        """For each run and column, whether `claim` is its sum, and whether another statistic.

        The runs are: all rows above, those since each earlier total, and the next ones.
        """
        self.before[index] = self.before[index - 1] * (index > 0) + self.parts[index]
        since = self.before[index] - self.before[self.candidates.searchsorted(totals)]
        runs = np.concatenate([[self.before[index]], since, [self.parts[index + 1]]])
        sums, counts = runs[:, 0], np.where(runs[:, 1] > 0, runs[:, 1], np.nan)
        rounding = 0.51 * _last_digit(claim)
        slack = np.minimum(rounding * (1 + np.sqrt(counts)), np.abs(claim) / 1000)
        is_sum = (np.abs(sums - claim) <= slack) & (claim != 0)
        is_other = (np.abs(sums / counts - claim) <= rounding) | (counts == claim)
        if len(self.values) - self.candidates[index] <= _MOST_FOOTER_ROWS:
            above = pl.DataFrame(
                self.values[: self.candidates[index]], nan_to_null=True, orient="row"
            )
            for statistic in (above.median(), above.min(), above.max(), above.std()):
                is_other[0] |= np.abs(statistic.to_numpy()[0] - claim) <= rounding
        return is_sum, is_other
