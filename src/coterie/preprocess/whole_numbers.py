"""Whole numbers that measure nothing: dates, IDs and codes."""

import re

from coterie.core.arrays import Floats
from coterie.io.spelling import has_id_name, name_words

# These also end the names of real counts, so they need mostly different values as well.
_SERIAL_WORDS = {"no", "nr", "num", "number", "#"}
_DATE_WORDS = {"date", "datum", "fecha", "dt", "timestamp", "datetime", "dob", "birthdate"}
# These make a date only in a name that has no other words: `last_updated`, but not `jobs_created`.
_EVENT_WORDS = {"time", "day", "created", "updated", "modified", "start", "end", "joined", "signup"}
_EVENT_WORDS |= {"first", "last", "login", "seen", "opened", "closed", "hired", "born", "on"}
_YEAR_WORDS = {"year", "yr", "jahr", "année", "año", "год", "年", "年份"}
PEOPLE = {"customer", "cust", "client", "user", "member", "account", "patient", "visitor"}
PEOPLE |= {"player", "student", "donor", "buyer", "shopper", "subscriber", "household"}
VISITS = {"invoice", "order", "session", "transaction", "receipt", "visit", "basket", "booking"}
_CODE_WORDS = {"region", "channel", "type", "category", "segment", "zone", "district", "branch"}
_CODE_WORDS |= {
    "country",
    "state",
    "city",
    "store",
    "department",
    "status",
    "gender",
    "sex",
    "race",
}


def serial_words(name: str) -> list[str]:
    """The words of a name, also where capitals hide them, as in ORDERNO."""
    words = name_words(name) or [""]
    joined = re.fullmatch(r"(.{4,}?)(no|nr|num|number|id)", words[-1]) if len(words) == 1 else None
    return list(joined.groups()) if joined and joined[1] in VISITS | PEOPLE else words


def has_code_name(name: str) -> bool:
    """`region` names a kind, but `sales_per_region` and `n_store` count something."""
    *before, last = name_words(name) or [""]
    counts = {"per", "by", "in", "of", "at", "n", "num", "no"}.intersection(before)
    return has_id_name(name) or (last in _CODE_WORDS and not counts)


def why_date(name: str, ordered: Floats) -> str | None:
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


def why_id(name: str, low: float, high: float, n: int, distinct: int) -> str | None:
    words, span = serial_words(name), high - low + 1
    # `orders_num` counts orders. Serial numbers are all different, equally long or close together.
    plural = len(words) > 1 and re.search(r"[^sui]s$", words[-2])
    serial = distinct == n or len(f"{low:.0f}") == len(f"{high:.0f}") or span <= 2 * distinct
    # The lines of one invoice share its number.
    long = low >= 10_000 and len(f"{low:.0f}") == len(f"{high:.0f}")
    named = words[-1] in _SERIAL_WORDS and not plural and ((4 * distinct > n and serial) or long)
    if has_id_name(name) or words[-1] == "id" or named:
        return "whole numbers, named like an ID"
    # Measured values this close together would repeat, and would leave some numbers out.
    if distinct == n and ((span == n >= 5) or (n >= 30 and span <= 2 * n)):
        return "a counter"
    if low in (0, 1) and span == distinct >= max(30, n / 3):
        return "a counter that restarts"
    if distinct == n and 1e11 <= low < 1e19 and len(f"{low:.0f}") == len(f"{high:.0f}"):
        return "long numbers, all different"
    return None
