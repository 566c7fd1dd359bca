"""When two spellings of a name, a label or an ID mean the same thing."""

import re
import unicodedata
from datetime import timedelta

import polars as pl

# What a spreadsheet takes for the start of a formula.
FORMULA_START = r"(?:\s*[=+\-@＝＋－＠]|[\t\r])"  # noqa: RUF001

# Between the parts of a name that a header spreads over several rows.
NAME_JOINT = ": "

_INVISIBLE = r"[\x00\u200b\ufeff]"

# These mean "no value" only among numbers: elsewhere `NA` may be Namibia.
GAP_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "nan", "null", "none", "nil", "missing", "unknown", "<na>"}
    | {"nd", "n.d.", "k.a.", "\\n", "?", ".", "..", "...", "-", "--", "---", "\u2013", "\u2014"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "(blank)", "(null)"}
    | {":", "n/d", "#nv", "not available", "not applicable"}
    | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"}  # Stata and SAS
)

_ID_WORDS = {"id", "uuid", "guid", "identifier", "key", "code", "sku", "zip", "zipcode"}
_ID_WORDS |= {"postcode", "phone", "telephone", "ssn", "isbn", "ean"}
_JOINED_ID = re.compile(
    "(cust|customer|client|user|member|person|patient|student|employee|account|order|product|item"
    "|row|record|sample|[^a-zà-ÿ])id$|nummer$|[a-z]{4}nr$|编号$|番号$"
)


def as_text(column: pl.Series) -> pl.Series:
    """Any column as strings. Whole floats lose their '.0', and NaN becomes a gap."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        spell = clock_text if column.dtype == pl.Duration else str
        cells = [None if cell is None else spell(cell) for cell in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    return column.cast(pl.String)


def clock_text(span: timedelta) -> str:
    """A duration as a spreadsheet shows it, such as 37:30:00."""
    minutes, rest = divmod(abs(span), timedelta(minutes=1))
    fraction = f".{rest.microseconds:06}".rstrip(".0")
    return (
        f"{'-' * (span.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest.seconds:02}{fraction}"
    )


def exact_keys(column: pl.Series) -> pl.Series:
    """IDs and group labels, less stray spaces and the apostrophe that guards a formula."""
    text = as_text(column)
    if not text.str.contains(r"^$|^[' ]| $|[^ -~]").any():
        return text
    text = text.str.normalize("NFKC").str.replace_all(_INVISIBLE, "").str.strip_chars()
    return text.str.replace(f"^'({FORMULA_START})", "$1").str.strip_chars().replace("", None)


def loose_keys(column: pl.Series) -> pl.Series:
    """Category values, whatever their letter case, spacing or final full stop."""
    text = exact_keys(column).str.to_lowercase().str.replace_all(r"\s+", " ")
    return text.str.replace(r"^(-?\d+)[.,]0+$", "$1").str.replace(r"(\w)\.$", "$1")


def name_words(name: str) -> list[str]:
    """The words of a column name: 'customerID' and 'Customer id' give the same ones."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+|[#%]", spaced.casefold())


def name_key(name: str) -> str:
    return "".join(name_words(name)) or name.strip().lstrip("'")


def has_id_name(name: str) -> bool:
    *before, last = name_words(name) or [""]
    # 'Lines of code' and 'orders by phone' are counts.
    if before[-1:] in (["of"], ["by"], ["per"], ["on"]):
        return False
    return last in _ID_WORDS or before[:1] == ["id"] or bool(_JOINED_ID.search(last))


def unused_name(name: str, taken: set[str]) -> str:
    """`name`, or else `name_2`, `name_3`... `taken` holds names in folded case, and gains it."""
    free, number = name, 1
    while free.casefold() in taken:
        number += 1
        free = f"{name}_{number}"
    taken.add(free.casefold())
    return free
