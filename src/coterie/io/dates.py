"""Dates and durations as people write them."""

import numpy as np
import polars as pl

from coterie.core.arrays import Floats
from coterie.core.wording import InputError, quoted
from coterie.io.numbers import Numbers, sample_of
from coterie.io.spelling import GAP_MARKS, as_text
from coterie.io.table import Table

DAY = 86_400.0
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})\p{{L}}*"
_ISO = {10: "%Y-%m-%d", 19: "%Y-%m-%d %H:%M:%S"}  # by their length
_CLOCK = r"[ t,]+(?<h>\d\d?):(?<m>\d\d)(?::(?<s>\d\d))?[.\d]* ?(?<half>[ap]m)?(?<zone>[-+]\d\d)?.*$"
_NUMBERS = r"^\D*(?<a>\d{1,4})(?:\D+(?<b>\d{1,4}))?(?:\D+(?<c>\d{1,4}))?\D*$"
_AMOUNT = r"\d+(?:\.\d+)?"
_SPAN = (
    rf"^(?<sign>-)?p?(?:(?<d>{_AMOUNT}) ?d(?:ays?)?,? ?)?t?"
    rf"(?:(?:(?<clock_h>\d+):)?(?<clock_m>\d+):(?<clock_s>{_AMOUNT})"
    rf"|(?:(?<h>{_AMOUNT}) ?h(?:ours?|rs?)? ?)?(?:(?<m>{_AMOUNT}) ?m(?:inutes?|ins?)? ?)?"
    rf"(?:(?<s>{_AMOUNT}) ?s(?:econds?|ecs?)?)?)$"
)
_SECONDS = {"d": DAY, "h": 3600, "m": 60, "s": 1, "clock_h": 3600, "clock_m": 60, "clock_s": 1}


def read_dates(
    table: Table, name: str, day_first: bool | None = None
) -> tuple[Numbers, bool | None]:
    """Days since 1970, and whether days stand before months, if that is known by now.

    `day_first` settles cells such as 03/04/2024 where the column itself does not.
    """
    cells = table.frame[name]
    if cells.dtype in (pl.Date, pl.Datetime):
        return Numbers(_days(cells)), day_first
    text = as_text(cells)
    sample = sample_of(text.head(100_000))
    if len(sample) and 2 * sample.cast(pl.Float64, strict=False).null_count() < len(sample):
        days = _from_numbers(text.cast(pl.Float64, strict=False).to_numpy())
    else:
        days = np.full(len(text), np.nan)
        if len(sample) and (form := _ISO.get(len(sample[0]))) and sample[0][4] == "-":
            days = _days(text.str.to_datetime(form, strict=False))
        if len(rest := np.flatnonzero(np.isnan(days) & text.is_not_null().to_numpy())):
            distinct = text.gather(rest).unique(maintain_order=True)
            read, day_first = _from_text(distinct, day_first, table.name)
            days[rest] = text.gather(rest).replace_strict(distinct, read).to_numpy()
    return _with_strays(days, text), day_first


def read_durations(cells: pl.Series) -> Numbers:
    """Seconds, from 1:30:00, 90:00, 1h 30m, 0 days 01:30:00 or PT90M."""
    if cells.dtype == pl.Duration:
        return Numbers((cells.dt.total_microseconds() / 1e6).to_numpy(writable=True))
    text = as_text(cells)
    parts = text.str.strip_chars().str.to_lowercase().str.extract_groups(_SPAN).struct.unnest()
    terms = [pl.col(part).cast(pl.Float64, strict=False) * n for part, n in _SECONDS.items()]
    sign = pl.when(pl.col("sign").is_null()).then(1).otherwise(-1)
    found = pl.any_horizontal(term.is_not_null() for term in terms)
    seconds = parts.select(pl.when(found).then(sign * pl.sum_horizontal(terms))).to_series()
    return _with_strays(seconds.to_numpy(writable=True), text)


def _with_strays(values: Floats, text: pl.Series) -> Numbers:
    rows = np.flatnonzero(np.isnan(values))
    unread = text.gather(rows).fill_null("").str.strip_chars().str.to_lowercase()
    return Numbers(values, rows[~unread.is_in([*GAP_MARKS, "nat"]).to_numpy()])


def _days(moments: pl.Series) -> Floats:
    return (moments.dt.epoch("ms") / (1000 * DAY)).to_numpy(writable=True)


def _from_numbers(values: Floats) -> Floats:
    """Years, a spreadsheet's day numbers, 20240131, or seconds (or less) since 1970."""
    usual = np.nanmedian(values)
    if 1000 <= usual < 3000:
        return (values - 1970) * 365.2425
    if usual < 1e6:
        return values - 25_569
    if usual < 1e8:
        digits = pl.Series(values).cast(pl.Int64, strict=False).cast(pl.String)
        return _days(digits.str.to_datetime("%Y%m%d", strict=False))
    return values / DAY / 1000 ** max(0, np.log10(usual / 1e8) // 3)


def _from_text(cells: pl.Series, day_first: bool | None, source: str) -> tuple[Floats, bool | None]:
    text = cells.str.strip_chars().str.to_lowercase()
    clock, date = text.str.extract_groups(_CLOCK).struct.unnest(), text.str.replace(_CLOCK, "")
    numbers = date.str.extract_groups(_NUMBERS).struct.unnest()
    a, b, c = numbers.cast(pl.Float64, strict=False).to_numpy().T
    numbered = {month: float(at) for at, month in enumerate(_MONTHS, 1)}
    named = date.str.extract(_MONTH).replace_strict(numbered, default=None, return_dtype=pl.Float64)
    month = named.to_numpy()
    worded, year_first = ~np.isnan(month), a > 31
    open_order = ~worded & ~year_first & ~np.isnan(c)
    for_days, for_months = (open_order & (a > 12)).sum(), (open_order & (b > 12)).sum()
    if for_days != for_months:
        day_first = bool(for_days > for_months)
    elif day_first is None and (doubtful := np.flatnonzero(open_order & (a != b))).size:
        example = cells[int(doubtful[0])]
        if example.count(".") < 2:
            raise InputError(
                f"In column {quoted(cells.name)} of {source}, {quoted(example)} may have the day "
                "or the month first. Write the dates as 2024-01-31."
            )
        day_first = True
    first, second = (a, b) if day_first else (b, a)
    one = np.ones(len(a))
    forms = [worded & year_first, worded & np.isnan(b), worded, year_first, b > 31]
    days, months, years = (
        [np.nan_to_num(b, nan=1), one, a, np.nan_to_num(c, nan=1), one],
        [month, month, month, b, a],
        [a, a, b, a, b],
    )
    day, month = np.select(forms, days, first), np.select(forms, months, second)
    year = np.select(forms, years, c)
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    parts = pl.DataFrame({"y": year, "m": month, "d": day}).cast(pl.Int32, strict=False)
    iso = parts.select(pl.format("{}-{}-{}", "y", "m", "d")).to_series()
    hour, minute, second_, zone = (
        clock[part].cast(pl.Float64, strict=False).fill_null(0) for part in ("h", "m", "s", "zone")
    )
    half = clock["half"]
    hour = hour.zip_with(half.is_null(), hour % 12 + 12 * (half == "pm").cast(int)) - zone
    seconds = (3600 * hour + 60 * minute + second_).to_numpy()
    return _days(iso.str.to_datetime("%Y-%m-%d", strict=False)) + seconds / DAY, day_first
