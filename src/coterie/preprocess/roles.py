"""Gives each column a role, with the reason. No rule looks at the order of the rows."""

import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.wording import InputError, counted, percent, quoted
from coterie.io.numbers import Numbers, may_hold_numbers, read_numbers, sample_of
from coterie.io.spelling import GAP_MARKS, as_text, has_id_name, name_key, name_words
from coterie.io.table import Table
from coterie.preprocess.columns import MOST_LEVELS, Column, Role, find_levels
from coterie.preprocess.jitter import count_distinct

RESULT_COLUMNS = ("cluster", "confidence", "runner_up", "flag")
RESULT_NAME = re.compile(rf"({'|'.join(RESULT_COLUMNS)}|exemplar|membership_\d+)(_\d+)?")

# These also end the names of real counts, so they need mostly different values as well.
_SERIAL_WORDS = {"no", "nr", "num", "number", "#"}
_DATE_WORDS = {"date", "datum", "fecha", "dt", "timestamp", "datetime", "dob", "birthdate"}
# These make a date only in a name that has no other words: `last_updated`, but not `jobs_created`.
_EVENT_WORDS = {"time", "day", "created", "updated", "modified", "start", "end", "joined", "signup"}
_EVENT_WORDS |= {"first", "last", "login", "seen", "opened", "closed", "hired", "born", "on"}
# What pandas and R call the column in which they put the rows' labels.
_ROW_LABELS = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?|level_\d|row\.?names|\.\.\.1")
_YEAR_WORDS = {"year", "yr", "jahr", "année", "año", "год", "年", "年份"}
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description"}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\p{L}*\.?"
_DATE = (
    r"(?i)^\s*(?:\p{L}{3,9},? )?(?:\d{4}[-/.年] ?\d\d?(?:[-/.月] ?\d\d?日?)?"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?:\d\d(?::\d\d)?"
    rf"|\d\d?\.?[- ]\p{{L}}{{3,10}}\.?,?[- ]\d{{4}}|\d\d?[- ]{_MONTH}(?:[- ]\d\d)?"
    rf"|{_MONTH}[- ](?:\d\d?\p{{L}}*,? )?\d{{2,4}})(?:[ T,]+\d\d?:.*| ?[ap]m)?\s*$"
)
# Past this many spellings a column is no category, and is spared the search for levels.
_MOST_SPELLINGS = 100 * MOST_LEVELS


def assign_roles(table: Table, given: Mapping[str, Role]) -> list[Column]:
    """`given` holds the roles that the user set, by exact column name."""
    frame, earlier = table.frame, _earlier_results(table) - set(given)
    wanted = [
        name
        for name in frame.columns
        if given.get(name) == Role.MEASUREMENT
        or (name not in given and name not in earlier and may_hold_numbers(frame[name]))
    ]
    numbers = read_numbers(table, wanted)

    def judge(name: str) -> Column:
        if name in earlier:
            return Column(name, Role.IGNORED, "the result of an earlier grouping")
        if name in given:
            return _as_given(table, name, given[name], numbers.get(name))
        return _judge(table, frame[name], numbers.get(name))

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(judge, frame.columns))


def naming_columns(columns: Iterable[Column]) -> list[str]:
    """The columns that could name the rows, likeliest first: one called an ID before any other."""
    names = (column.name for column in columns if column.names_rows)
    return sorted(names, key=lambda n: (name_key(n) != "id", not has_id_name(n), name_key(n), n))


def _earlier_results(table: Table) -> set[str]:
    if not set(RESULT_COLUMNS) <= set(table.frame.columns):
        return set()
    return set(filter(RESULT_NAME.fullmatch, table.frame.columns))


def _in_order(numbers: Numbers) -> Floats:
    ordered = np.sort(numbers.values)
    return ordered[: np.searchsorted(ordered, np.inf)]


def _as_given(table: Table, name: str, role: Role, numbers: Numbers | None) -> Column:
    if numbers is not None:
        ordered = _in_order(numbers)
        if not len(ordered):
            raise InputError(f"Column {quoted(name)} of {table.name} holds no numbers.")
        return Column(name, role, "as asked", numbers=numbers, ordered=ordered)
    levels = find_levels(table.frame[name]) if role == Role.CATEGORY else None
    return Column(name, role, "as asked", names_rows=role == Role.ID, levels=levels)


def _judge(table: Table, cells: pl.Series, numbers: Numbers | None) -> Column:
    if numbers is None:
        return _judge_text(cells)
    ordered, n_strays = _in_order(numbers), len(numbers.strays)
    if numbers.zero_padded or not len(ordered):
        return _judge_text(cells, "codes with leading zeros" if numbers.zero_padded else None)
    if n_strays <= max(len(ordered) / 4, len(ordered) > 2):
        return _judge_numbers(table, cells, numbers, ordered)
    row = int(numbers.strays[0])
    stray = f"numbers mixed with text, such as {quoted(cells[row])} ({table.place(row)})"
    return _judge_text(cells, stray if len(ordered) >= n_strays else None)


def _judge_numbers(table: Table, cells: pl.Series, numbers: Numbers, ordered: Floats) -> Column:
    name, n, n_whole = cells.name, len(ordered), table.n_rows
    low, high = ordered[0], ordered[-1]
    if low == high:
        return Column(name, Role.CONSTANT, "has one value")
    if name in table.categorical or cells.dtype in (pl.Categorical, pl.Enum):
        levels = find_levels(cells)
        if levels.n_distinct <= min(MOST_LEVELS, n / 2):
            return Column(name, Role.CATEGORY, counted(levels.n_distinct, "code"), levels=levels)
    # A letter such as Ж may be a garbled currency sign, or the start of an ID.
    lettered = len(numbers.unit) == 1 and numbers.unit.isalpha() and not numbers.unit.isascii()
    if (
        (lettered or not numbers.unit)
        and _are_whole(ordered[:: n // 100 + 1])
        and _are_whole(ordered)
    ):
        distinct = count_distinct(ordered)
        if _holds_row_labels(table, name):
            return Column(name, Role.ID, "row labels", names_rows=distinct == len(cells))
        if reason := _why_date(name, ordered):
            return Column(name, Role.DATE, reason)
        coded = has_id_name(name) and distinct <= min(MOST_LEVELS, n / 2)
        if coded or (distinct == 2 < n and (low, high) in ((0, 1), (1, 2), (-1, 1))):
            levels = find_levels(pl.Series(numbers.values))
            return Column(name, Role.CATEGORY, counted(distinct, "code"), levels=levels)
        # In a sample, a counter has gaps, but it still spans the whole table.
        spans_whole = distinct == n < 0.9 * n_whole < high - low < 1.1 * n_whole
        counter = "a counter" if len(cells) < n_whole and spans_whole else None
        if reason := _why_id(name, low, high, n, distinct) or counter:
            return Column(name, Role.ID, reason, names_rows=distinct >= 0.9 * len(cells))
    if 2 * n < len(cells):
        return Column(name, Role.IGNORED, f"{percent(1 - n / len(cells))} empty")
    return Column(name, Role.MEASUREMENT, "numbers", numbers=numbers, ordered=ordered)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _holds_row_labels(table: Table, name: str) -> bool:
    unnamed = name == "column_1" and table.has_header and table.find("column_2") is None
    return (unnamed and name == table.frame.columns[0]) or bool(_ROW_LABELS.fullmatch(name))


def _why_date(name: str, ordered: Floats) -> str | None:
    """The name must speak of a date, and the values must be dates."""
    words, low, high = name_words(name) or [""], ordered[0], ordered[-1]
    if words[-2:-1] in (["to"], ["per"], ["by"], ["this"]):
        return None  # Such as `income_to_date` and `sales_per_year`.
    if _YEAR_WORDS.intersection(words) and low >= 1800 and high <= 2200:
        return "calendar years"
    sure = words[-1] == "at" or not _DATE_WORDS.isdisjoint((words[0], words[-1]))
    sure = sure or words[-1].endswith(("datum", "orderdate", "startdate", "enddate"))
    event = _EVENT_WORDS.issuperset(words)
    if sure or event or words[-1] in ("time", "created", "updated"):
        if low >= 19e6 and high <= 21e6 and _are_calendar_days(ordered):
            return "dates written as numbers"
        # Seconds, milliseconds... since 1970.
        if any(low >= 5e8 * 1000**i and high <= 4e9 * 1000**i for i in range(4)):
            return "dates written as numbers"
    # A spreadsheet counts days from 1900. Under a vaguer name, only 2000 to 2039 is believed.
    start, end = (10_000, 73_000) if sure else (36_526, 51_135)
    return "spreadsheet day numbers" if (sure or event) and start <= low and high <= end else None


def _are_calendar_days(values: Floats) -> bool:
    """Such as 20240131."""
    month, day = divmod(values % 10_000, 100)
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _why_id(name: str, low: float, high: float, n: int, distinct: int) -> str | None:
    words, span = name_words(name) or [""], high - low + 1
    # `orders_num` counts orders. Serial numbers are all different, equally long or close together.
    plural = len(words) > 1 and re.search(r"[^sui]s$", words[-2])
    serial = distinct == n or len(f"{low:.0f}") == len(f"{high:.0f}") or span <= 2 * distinct
    named = words[-1] in _SERIAL_WORDS and not plural and 4 * distinct > n and serial
    if has_id_name(name) or named:
        return "whole numbers, named like an ID"
    # Measured values this close together would repeat, and would leave some numbers out.
    if distinct == n and ((span == n >= 5) or (n >= 30 and span <= 2 * n)):
        return "a counter"
    if low in (0, 1) and span == distinct >= max(30, n / 3):
        return "a counter that restarts"
    if distinct == n and 1e11 <= low < 1e19 and len(f"{low:.0f}") == len(f"{high:.0f}"):
        return "long numbers, all different"
    return None


def _judge_text(cells: pl.Series, reason: str | None = None) -> Column:
    name = cells.name
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return Column(name, Role.TEXT, "not plain values")
    if cells.dtype.is_temporal():
        return Column(name, Role.DATE, "dates or times")
    text = as_text(cells).drop_nulls()
    sample = sample_of(text).str.strip_chars()
    sample = sample.filter(~sample.str.to_lowercase().is_in(GAP_MARKS))
    if 2 * sample.str.contains(_DATE).sum() > len(sample):
        return Column(name, Role.DATE, "dates or times")

    distinct = count_distinct(
        np.sort(text.hash().to_numpy())
    )  # several times quicker than n_unique
    levels = find_levels(cells) if distinct <= _MOST_SPELLINGS else None
    if levels is not None:
        distinct = levels.n_distinct
        sample = pl.Series(levels.labels) if distinct <= 2 * len(levels.labels) > 0 else sample
    if distinct <= 1:
        return Column(name, Role.CONSTANT, "has one value" if distinct else "is empty")
    n_words = np.mean(sample.str.count_matches(r"\S+").to_numpy()) if len(sample) else 0
    if n_words > 5 or set(name_words(name)[-1:]) & _TEXT_WORDS:
        return Column(name, Role.TEXT, "free text")
    if levels is not None:
        n_filled = np.count_nonzero(levels.codes >= 0)
        n_rare = np.count_nonzero(levels.codes == len(levels.keys))
        if 4 * n_rare <= n_filled and 2 * distinct <= n_filled:
            return Column(name, Role.CATEGORY, reason or counted(distinct, "value"), levels=levels)
    names_rows = distinct >= 0.9 * len(cells) and not (reason or "").startswith("numbers")
    if has_id_name(name) or (names_rows and n_words <= 3):
        why = "a different value in each row" if distinct == len(cells) else "named like an ID"
        why = why if has_id_name(name) or distinct == len(cells) else "nearly all different"
        return Column(name, Role.ID, reason or why, names_rows=names_rows)
    return Column(name, Role.TEXT, reason or f"{distinct:,} values, too many for a category")
