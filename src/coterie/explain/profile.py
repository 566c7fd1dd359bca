"""The groups against the columns, in the user's units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.wording import CURRENCY_SIGNS, percent, printable, rounded
from coterie.explain.describe import Group, by_weight, median_of
from coterie.explain.names import ALL_ROWS, HEADING
from coterie.io.spelling import name_words
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.readers import BlankIsZero
from coterie.tables.fit import Fit

MOST_PROFILED = 1000  # columns; of more, only those in which a group stands out
_MOST_LEVELS = 6
_AMOUNT = re.compile(
    r"revenues?|sales|spend|spent|spending|amount|amt|mnt|monetary|profit|turnover|charges|ltv|clv"
)
_NO_SUM = re.compile("score|rate|ratio|rank|avg|average|mean|median|per|share|percent|pct|%")
_FULL_SHADE = 1.5  # deviations


@dataclass(frozen=True)
class Line:
    """`values`, `shown` and `shades` have an entry for each group, and then one for all rows.

    A shade runs from -1, far below the figure for all rows, to 1.
    """

    label: str
    column: str | None
    kind: str  # "rows", "median", "rate" or "share"
    described: bool
    values: list[float | None]
    shown: list[str]
    shades: list[float]


def profile_lines(fit: Fit, groups: Sequence[Group]) -> list[Line]:
    sizes, shares = [g.size for g in groups], [g.share for g in groups]
    sizes, flat = [*sizes, sum(sizes)], [0.0] * (len(groups) + 1)
    lines = [
        Line("Rows", None, "rows", False, [*sizes], [f"{n:,}" for n in sizes], flat),
        Line(
            "Share of rows",
            None,
            "share",
            False,
            [*shares, 1.0],
            [*map(percent, [*shares, 1])],
            flat,
        ),
    ]
    is_wide = len(fit.prepared.columns) > MOST_PROFILED
    telling = {trait.column for group in groups for trait in group.traits}
    for column in fit.prepared.columns:
        is_shown = column.forms_groups and (column.name in telling or not is_wide)
        if is_shown or column.role == Role.DESCRIBED:
            lines += _of_column(fit, groups, column)
    return lines


def most_telling(lines: list[dict[str, Any]], most: int) -> list[dict[str, Any]]:
    """In their own order: sizes, then what the user asked to see, then what differs most."""

    def rank(at: int) -> tuple[bool, bool, float]:
        line = lines[at]
        return bool(line["column"]), not line["described"], -float(np.ptp(line["shades"]))

    return [lines[at] for at in sorted(sorted(range(len(lines)), key=rank)[:most])]


def profile_frame(lines: Sequence[Line], groups: Sequence[Group]) -> pl.DataFrame:
    names = [*(group.name for group in groups), ALL_ROWS]
    columns = zip(*(line.values for line in lines), strict=True)
    figures = [
        pl.Series(n, own, pl.Float64, strict=False) for n, own in zip(names, columns, strict=True)
    ]
    return pl.DataFrame([pl.Series(HEADING, [line.label for line in lines]), *figures])


def _of_column(fit: Fit, groups: Sequence[Group], column: Column) -> Iterator[Line]:
    clusters, name = [group.cluster for group in groups], printable(column.name)
    weights = np.ones(len(fit.rows)) if fit.weights is None else fit.weights
    described = column.role == Role.DESCRIBED

    def sums(values: Any) -> Floats:
        each = np.bincount(fit.result.labels, weights * values, fit.result.n_clusters)
        return np.append(each[clusters], each.sum())

    def line(label: str, kind: str, values: Any, show: Any, shades: Floats) -> Line:
        known = [None if np.isnan(x) else float(x) for x in values]
        shown = ["" if x is None else show(x) for x in known]
        shaded = (np.nan_to_num(shades) / _FULL_SHADE).clip(-1, 1).round(2).tolist()
        return Line(label, column.name, kind, described, known, shown, shaded)

    def rate(label: str, has: Any, known: Any) -> Line:
        counts = sums(known)
        rates = sums(has) / np.where(counts > 0, counts, np.nan)
        return line(label, "rate", rates, percent, (rates - rates[-1]) / 0.4)

    if levels := column.levels:
        codes = levels.codes[fit.rows]
        shown = list(enumerate(levels.labels))[len(levels.keys) == levels.n_distinct == 2 :]
        if "ticked" in levels.labels and len(levels.labels) == 2:
            shown = [(levels.labels.index("ticked"), "ticked")]
        for code, level in shown[:_MOST_LEVELS]:
            yield rate(f"{name}: {printable(level)}", codes == code, codes >= 0)
    elif column.choices and (parsed := fit.prepared.features.parsed.get(column.name)):
        for option, ticked in zip(column.choices.labels, parsed.values[fit.rows].T, strict=True):
            yield rate(f"{name}: {printable(option)}", ticked, 1.0)
    elif numbers := fit.prepared.features.numbers.get(column.name, column.numbers):
        values = numbers.values[fit.rows]
        known = ~np.isnan(values)
        if not known.any():
            return
        if not column.reader and ((values == 0) | (values == 1) | ~known).all():
            yield rate(f"{name}: 1", values == 1, known)
            return
        whole = median_of(numbers.values[by_weight(fit.rows, fit.prepared.weights)])
        medians = np.array([*(g.medians.get(column.name) for g in groups), whole], float)
        low, high = np.quantile(values[known], [0.16, 0.84])
        spread = float((high - low) / 2 or values[known].std())
        yield line(
            f"{name} (median)",
            "median",
            medians,
            lambda x: column.show(rounded(x, min(spread, abs(x)) / 10)),
            (medians - medians[-1]) / (spread or 1),
        )
        if _is_amount(column) and (totals := sums(np.nan_to_num(values)))[-1] > 0:
            shares, expected = totals / totals[-1], sums(1.0) / weights.sum()
            lift = np.log2((shares / expected.clip(1e-12)).clip(1e-3))
            yield line(f"{name} (share of total)", "share", shares, percent, lift)


def _is_amount(column: Column) -> bool:
    """Whether its sum means something: money, a pivot table's cells, or a described quantity."""
    words = name_words(column.name)
    if column.reader or not column.numbers or any(map(_NO_SUM.fullmatch, words)):
        return isinstance(column.reader, BlankIsZero)
    if column.numbers.unit in CURRENCY_SIGNS or any(map(_AMOUNT.fullmatch, words)):
        return True
    return column.role == Role.DESCRIBED and not (column.numbers.values < 0).any()
