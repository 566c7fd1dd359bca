"""Gives each column a role, with the reason. No rule looks at the order of the rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.wording import InputError, counted, quoted
from coterie.io.dates import read_durations
from coterie.io.numbers import Numbers, likely_to_hold_numbers, read_numbers, sample_of
from coterie.io.spelling import GAP_MARKS, as_text, has_id_name, name_key, name_words
from coterie.io.table import Table
from coterie.parallel import map_tasks, thread_limit
from coterie.preprocess.blanks import read_blanks
from coterie.preprocess.choices import Choices
from coterie.preprocess.columns import (
    MOST_LEVELS,
    Column,
    Role,
    find_levels,
    in_order,
    vector_length,
)
from coterie.preprocess.jitter import count_distinct
from coterie.preprocess.meanings import is_birth_year, read_meanings
from coterie.preprocess.overrides import Given
from coterie.preprocess.readers import DaysBefore, Duration, Ranks
from coterie.preprocess.terms import UNSPACED
from coterie.preprocess.whole_numbers import has_code_name, why_date, why_id

RESULT_COLUMNS = ("cluster", "confidence", "runner_up", "flag")
RESULT_NAME = re.compile(rf"({'|'.join(RESULT_COLUMNS)}|exemplar|membership_\d+)(_\d+)?")

# What pandas and R call the column in which they put the rows' labels.
_ROW_LABELS = re.compile(r"__index_level_\d+__|Unnamed: 0(\.\d+)?|level_\d|row\.?names|\.\.\.1")
_TEXT_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description"}
_DURATION_WORDS = {"duration", "length", "elapsed", "spent", "taken", "wait", "waiting", "runtime"}
_DURATION_WORDS |= {"lap", "pace", "handle", "handling", "talk", "hold", "delay", "dauer", "avg"}
_CLOCK = r"^\d\d?:\d\d(?::\d\d)?(?i: ?[ap]m)?$"
_WORD = rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+"
_MOST_LONG_ANSWERS, _FEWEST_FOR_THREADS = 15, 10_000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\p{L}*\.?"
_DATE = (
    r"(?i)^\s*(?:\p{L}{3,9},? )?(?:\d{4}[-/.年] ?\d\d?(?:[-/.月] ?\d\d?日?)?"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?:\d\d(?::\d\d)?"
    rf"|\d\d?\.?[- ]\p{{L}}{{3,10}}\.?,?[- ]\d{{4}}|\d\d?[- ]{_MONTH}(?:[- ]\d\d)?"
    rf"|{_MONTH}[- ](?:\d\d?\p{{L}}*,? )?\d{{2,4}})(?:[ T,]+\d\d?:.*| ?[ap]m)?\s*$"
)
# Past this many spellings a column is no category, and is spared the search for levels.
_MOST_SPELLINGS = 100 * MOST_LEVELS
_NUMERIC_ROLES = (Role.MEASUREMENT, Role.PLACE, Role.WEIGHT)


def assign_roles(table: Table, given: Mapping[str, Given], are_lines: bool = False) -> list[Column]:
    """`given` holds the roles that the user set, by exact column name.

    Where the rows `are_lines` of a log, an amount adds up however often it is blank.
    """
    frame, earlier = table.frame, _earlier_results(table) - set(given)
    roles = {name: one.role for name, one in given.items() if not one.levels}
    numeric = {name for name, role in roles.items() if role in _NUMERIC_ROLES}
    judged = {
        name for name in frame.columns if name not in given or roles.get(name) == Role.DESCRIBED
    }
    judged -= earlier
    numeric |= likely_to_hold_numbers(frame, [name for name in frame.columns if name in judged])
    wanted = [name for name in frame.columns if name in numeric]
    numbers = read_numbers(table, wanted)

    def judge(name: str) -> Column:
        if name in earlier:
            return Column(name, Role.IGNORED, "the result of an earlier grouping")
        if name in given:
            return _as_given(table, name, given[name], numbers.get(name))
        return _judge(table, frame[name], numbers.get(name))

    # Short columns are mostly Python, in which threads only wait for each other.
    with thread_limit(1 if frame.height < _FEWEST_FOR_THREADS else None):
        columns = read_meanings(table, map_tasks(judge, frame.columns), given)
    fixed = {name for name, role in roles.items() if role != Role.CATEGORY}
    fixed |= {column.name for column in columns if are_lines and column.role == Role.MEASUREMENT}
    columns = read_blanks(columns, fixed)
    if any(column.forms_groups for column in columns):
        return columns
    return [replace(column, is_read=_is_prose(frame[column.name], column)) for column in columns]


def _is_prose(cells: pl.Series, column: Column) -> bool:
    if column.role != Role.TEXT or cells.dtype != pl.String:
        return False
    sample = sample_of(cells.drop_nulls())
    return bool(sample.str.count_matches(_WORD).sum() >= 2 * len(sample) > 0)


def naming_columns(columns: Iterable[Column]) -> list[str]:
    """The columns that could name the rows, likeliest first: one called an ID before any other."""
    names = (column.name for column in columns if column.names_rows)
    return sorted(names, key=lambda n: (name_key(n) != "id", not has_id_name(n), name_key(n), n))


def _earlier_results(table: Table) -> set[str]:
    if not set(RESULT_COLUMNS) <= set(table.frame.columns):
        return set()
    return set(filter(RESULT_NAME.fullmatch, table.frame.columns))


def _as_given(table: Table, name: str, given: Given, numbers: Numbers | None) -> Column:
    role, reason, cells = given.role, given.reason, table.frame[name]
    if given.levels:
        ranks = Ranks.given(table, name, given.levels)
        column = Column.measured(name, reason, ranks.read(table, name), ranks)
    elif role == Role.DATE:
        dates, days = DaysBefore.of(table, name)
        column = Column.measured(name, reason, days, dates)
    elif role == Role.TEXT:
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            raise InputError(f"Column {quoted(name)} of {table.name} holds no text.")
        return Column(name, role, reason, is_read=True)
    elif role == Role.DESCRIBED:
        column = _judge(table, cells, numbers)
        levels = None if column.numbers else column.levels or find_levels(cells)
        return replace(column, role=role, reason=reason, levels=levels, names_rows=False)
    elif numbers is not None:
        column = Column.measured(name, reason, numbers)
        column = replace(column, role=role, longitude=given.longitude)
        if role == Role.MEASUREMENT and np.isnan(numbers.values).all():
            column = Column.measured(name, reason, read_durations(cells), Duration())
    else:
        levels = find_levels(cells) if role == Role.CATEGORY else None
        if levels and levels.n_distinct == len(levels.keys) == 1 and (levels.codes < 0).any():
            levels = levels.as_tick_box()
        return Column(name, role, reason, names_rows=role == Role.ID, levels=levels)
    if column.ordered is None or not len(column.ordered):
        raise InputError(f"Column {quoted(name)} of {table.name} holds no numbers.")
    return column


def _judge(table: Table, cells: pl.Series, numbers: Numbers | None) -> Column:
    if numbers is None:
        return _judge_text(table, cells)
    ordered, n_strays = in_order(numbers), len(numbers.strays)
    if numbers.zero_padded or not len(ordered):
        return _judge_text(
            table, cells, "codes with leading zeros" if numbers.zero_padded else None
        )
    if n_strays and (answers := _as_answers(table, cells)):
        return answers
    # One number, such as `65+` beside `Under 65`, is a label like the others.
    is_label = ordered[0] == ordered[-1] and n_strays > 1
    if n_strays <= max(len(ordered) / 4, len(ordered) > 2) and not is_label:
        return _judge_numbers(table, cells, numbers, ordered)
    row = int(numbers.strays[0])
    stray = f"numbers mixed with text, such as {quoted(cells[row])} ({table.place(row)})"
    return _judge_text(table, cells, stray if len(ordered) >= n_strays else None)


def _judge_numbers(table: Table, cells: pl.Series, numbers: Numbers, ordered: Floats) -> Column:
    name, n, n_whole = cells.name, len(ordered), table.n_rows
    low, high = ordered[0], ordered[-1]
    if low == high:
        ticks = find_levels(cells) if low == 1 and n < len(cells) else None
        return Column(name, Role.CONSTANT, "has one value", levels=ticks)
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
        if is_birth_year(name):
            return Column.measured(name, "numbers", numbers)
        if reason := why_date(name, ordered):
            return Column(name, Role.DATE, reason)
        few = distinct <= min(MOST_LEVELS, n / 2)
        coded = few and has_code_name(name) and (has_id_name(name) or high - low < 2 * distinct)
        if coded or (distinct == 2 < n and (low, high) in ((0, 1), (1, 2), (-1, 1))):
            levels = find_levels(pl.Series(numbers.values))
            return Column(name, Role.CATEGORY, counted(distinct, "code"), levels=levels)
        # In a sample, a counter has gaps, but it still spans the whole table.
        spans_whole = distinct == n < 0.9 * n_whole < high - low < 1.1 * n_whole
        counter = "a counter" if len(cells) < n_whole and spans_whole else None
        if reason := why_id(name, low, high, n, distinct) or counter:
            return Column(name, Role.ID, reason, names_rows=distinct >= 0.9 * len(cells))
    return Column(name, Role.MEASUREMENT, "numbers", numbers=numbers, ordered=ordered)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _holds_row_labels(table: Table, name: str) -> bool:
    unnamed = name == "column_1" and table.has_header and table.find("column_2") is None
    return (unnamed and name == table.frame.columns[0]) or bool(_ROW_LABELS.fullmatch(name))


def _as_answers(table: Table, cells: pl.Series) -> Column | None:
    """A survey's ordered scale, or its several answers in one cell."""
    name, text = cells.name, as_text(cells).drop_nulls()
    sample = sample_of(text).str.strip_chars()
    if sample.n_unique() <= min(MOST_LEVELS, len(sample) / 2):
        labels = find_levels(cells).labels
        if ranks := Ranks.recognised(labels):
            numbers = ranks.read(table, name)
            if 20 * len(numbers.strays) <= len(text):
                return Column.measured(
                    name, f"a scale of {len(ranks.labels)} steps", numbers, ranks
                )
    if choices := Choices.recognised(cells, sample):
        reason = f"several of {len(choices.keys)} options in a cell"
        return Column(name, Role.CATEGORY, reason, choices=choices)
    return None


def _as_durations(cells: pl.Series) -> Column:
    column = Column.measured(cells.name, "durations", read_durations(cells), Duration())
    if column.ordered is None or count_distinct(column.ordered) < 2:
        return Column(cells.name, Role.CONSTANT, "has one value")
    return column


def _are_durations(name: str, sample: pl.Series) -> bool:
    """08:30 is a time of day, unless the name or an hour past 24 says otherwise."""
    if not len(sample) or np.isnan(read_durations(sample).values).mean() > 0.2:
        return False
    if 2 * sample.str.contains(_CLOCK).sum() <= len(sample):
        # 3M and 2D are sizes and codes.
        return 2 * sample.str.contains(r"^\d+[A-Za-z]$").sum() <= len(sample)
    late = sample.str.contains(r"^(?:2[5-9]|[3-9]\d):").any()
    return late or not _DURATION_WORDS.isdisjoint(name_words(name))


def _judge_text(table: Table, cells: pl.Series, reason: str | None = None) -> Column:
    name = cells.name
    if (width := vector_length(cells)) > 1:
        return Column(name, Role.EMBEDDING, f"vectors of {width:,} numbers")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return Column(name, Role.TEXT, "not plain values")
    if cells.dtype == pl.Duration:
        return _as_durations(cells)
    if cells.dtype.is_temporal():
        return Column(
            name, Role.DATE, "times of day" if cells.dtype == pl.Time else "dates or times"
        )
    text = as_text(cells).drop_nulls()
    sample = sample_of(text).str.strip_chars()
    sample = sample.filter(~sample.str.to_lowercase().is_in(GAP_MARKS))
    if _are_durations(name, sample):
        return _as_durations(cells)
    if 2 * sample.str.contains(_DATE).sum() > len(sample):
        clock = 2 * sample.str.contains(_CLOCK).sum() > len(sample)
        return Column(name, Role.DATE, "times of day" if clock else "dates or times")
    if answers := _as_answers(table, cells):
        return answers

    distinct = count_distinct(
        np.sort(text.hash().to_numpy())
    )  # several times quicker than n_unique
    levels = find_levels(cells) if distinct <= _MOST_SPELLINGS else None
    if levels is not None:
        distinct = levels.n_distinct
        sample = pl.Series(levels.labels) if distinct <= 2 * len(levels.labels) > 0 else sample
    if distinct <= 1:
        return Column(
            name,
            Role.CONSTANT,
            "has one value" if distinct else "is empty",
            levels=levels if distinct and levels and levels.keys else None,
        )
    n_words = np.mean(sample.str.count_matches(_WORD).to_numpy()) if len(sample) else 0
    # A closed question has few answers, however long they are.
    is_closed = distinct <= min(_MOST_LONG_ANSWERS, len(text) / 5)
    if (n_words > 5 and not is_closed) or set(name_words(name)[-1:]) & _TEXT_WORDS:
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
