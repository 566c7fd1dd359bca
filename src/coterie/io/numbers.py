"""Numbers as people write them: 1,234.5, 1.234,5, $12, (3.50), 45%, <0.05."""

import re
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError, quoted
from coterie.io.spelling import GAP_MARKS, as_text
from coterie.io.stacks import Stack, stacks
from coterie.io.table import NumberStyle, Table
from coterie.parallel import map_tasks

SAMPLE_ROWS, _FIRST_CELLS = 1000, 64
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|Rs\.?)"
# Any sign will do, as a wrong encoding turns £ into Ł. Words for 'month' or 'class' will not.
_SIGN = r"[^\x00-\x7F\p{Han}\p{Hangul}\p{Hiragana}\p{N}]"
_PARTS = (
    rf"^'?(?<open>\()?(?<sign>[-+])? ?(?<before>{_CURRENCY}|{_SIGN}{{1,3}}|\?)? ?"
    r"(?<late_sign>[-(])?(?<digits>[0-9.,](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?)"
    r"(?<last_sign>-)?"
    rf"(?<after> ?[%?\p{{Sc}}元円원]| ?(?:[kmc]?[gm][23]?|{_SIGN}{{1,3}}[A-Za-z]?)"
    r"| [\p{L}/]{1,5}[23]?)?(?<close>\))?$"
)
_STYLES = {
    mark: rf"^(?:[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}}|\d*)"
    rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"
    for mark, group in (".,", ",.")
}
_EITHER_WAY = r"^[1-9]\d{0,2}[.,]\d{3}$"
_THOUSANDS = r"^[-+]*[1-9]\d{0,2}\.\d{3}(?:[eE]|$)"
_BOUND = r"^(?:<=?|>=?|≤|≥) ?|\+$|\b\+( )"
# A spreadsheet's accounting format writes zero as a dash beside the currency.
_DASH_FOR_ZERO = rf"^({_CURRENCY}) *-$|^- *({_CURRENCY})$"
_GAP_CODE = re.compile(r"-9{2,}(\.9+)?|9{3,}(\.9+)?")
_LARGEST = 1e150  # Beyond this, a square overflows.


@dataclass(frozen=True)
class Numbers:
    """A column as floats. Gaps are NaN, and so are `strays`: the rows that hold something else."""

    values: Floats
    strays: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    unit: str = ""
    zero_padded: bool = False
    gap_codes: tuple[float, ...] = ()
    mark: str | None = None  # the decimal mark, if the table shows it

    @property
    def style(self) -> NumberStyle:
        return NumberStyle(self.mark, self.gap_codes)


def sample_of(column: pl.Series) -> pl.Series:
    """Evenly spaced in the order of the cells' hashes, so the order of the rows has no say."""
    filled = column.drop_nulls()
    if len(filled) <= SAMPLE_ROWS:
        return filled
    return filled.gather(np.argsort(filled.hash().to_numpy())[:: len(filled) // SAMPLE_ROWS + 1])


def _glance_at(column: pl.Series) -> pl.Series:
    """Cells drawn at random: quicker than `sample_of`, for questions that are no close call."""
    filled = column.drop_nulls()
    if len(filled) <= SAMPLE_ROWS:
        return filled
    return filled.gather(np.random.default_rng(0).integers(len(filled), size=SAMPLE_ROWS))


def likely_numbers(column: pl.Series) -> Floats:
    """A column as numbers before the table is known, which could settle an open decimal mark."""
    cells = _NumberColumn(column)
    return cells.read(cells.mark or ".").values


def plainly(text: pl.Series, mark: str | None) -> pl.Series:
    """Bare numbers as programs write them: 1.234,5 is 1234.5. Any other cell is left as it is."""
    if mark != "," and not text.str.contains(r"\d[,'\s\u2019]\d").any():
        return text
    tidy, mark = _tidy(text), mark or "."
    is_number = tidy.str.strip_prefix("-").str.contains(_STYLES[mark]) & tidy.str.contains(r"\d")
    return _bare_digits(tidy, mark).zip_with(is_number.fill_null(False), text)


def _bare_digits(digits: Any, mark: str) -> Any:
    """Of a series or an expression."""
    return digits.str.replace_all(f"[^0-9eE+{mark}-]", "").str.replace(",", ".", literal=True)


def read_numbers(table: Table, names: Iterable[str]) -> dict[str, Numbers]:
    """Read these columns as numbers. One that leaves its decimal mark open follows the others."""
    names = list(names)
    plain = _plain_numbers(table, names)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        cells = list(
            pool.map(_NumberColumn, [table.frame[name] for name in names if name not in plain])
        )
        shown = ({column.mark for column in cells} | {mark for _, mark in plain.values()}) - {None}
        usual = shown.pop() if len(shown) == 1 else None
        known = [table.decimal or table.styles.get(c.name, NumberStyle()).mark for c in cells]
        marks = [
            mark or c.mark or _settle_mark(table, c, usual)
            for mark, c in zip(known, cells, strict=True)
        ]
        read = dict(
            zip((c.name for c in cells), pool.map(_NumberColumn.numbers, cells, marks), strict=True)
        )
    found = plain | {c.name: (read[c.name], c.mark) for c in cells}
    return {
        name: _styled(found[name][0], table.decimal or found[name][1] or usual, table, name)
        for name in names
    }


def _styled(numbers: Numbers, mark: str | None, table: Table, name: str) -> Numbers:
    if codes := table.styles.get(name, NumberStyle()).gap_codes:
        numbers.values[np.isin(numbers.values, codes)] = np.nan
    return replace(numbers, mark=mark, gap_codes=tuple(dict.fromkeys(codes + numbers.gap_codes)))


def _plain_numbers(table: Table, names: list[str]) -> dict[str, tuple[Numbers, str | None]]:
    """Many short columns at once, with their marks: those that one cast reads beyond doubt."""
    names = [name for name in names if table.styles.get(name, NumberStyle()).mark != ","]
    found = map_tasks(_read_stack, list(stacks(table.frame, names)) if table.decimal != "," else [])
    return {name: own for some in found for name, own in some.items()}


def _read_stack(stack: Stack) -> dict[str, tuple[Numbers, str | None]]:
    """Text is slow to search, so only the cells that leave a doubt are searched."""

    def is_dotted(text: pl.Series) -> pl.Series:
        return text.str.contains(".", literal=True)

    def has_decimal_point(text: pl.Series) -> pl.Series:
        return is_dotted(text) & ~text.str.contains(_THOUSANDS)

    plain = stack.cells.cast(pl.Float64, strict=False)
    values = plain.to_numpy(writable=True).reshape(stack.shape)
    sure = stack.any(has_decimal_point, np.arange(stack.shape[1]) < _FIRST_CELLS)
    dotted = stack.any(is_dotted, ~sure[:, None])
    sure |= stack.any(has_decimal_point, dotted[:, None])
    odd = stack.any(pl.Series.is_not_null, plain.is_null().to_numpy().reshape(stack.shape))
    odd |= stack.any(lambda text: text.str.contains(r"^0\d"), values == np.floor(values))
    return {
        stack.names[at]: (_screened(Numbers(values[at])), "." if sure[at] else None)
        for at in np.flatnonzero(~odd & (sure | ~dotted))
    }


def likely_to_hold_numbers(frame: pl.DataFrame, names: list[str]) -> set[str]:
    """A cheap look at a sample, which spares text columns the full reading."""
    found: set[str] = set()
    for stack in stacks(frame[np.arange(0, frame.height, 1 + frame.height // 100)], names):
        found.update(compress(stack.names, ~stack.any(_is_no_plain_number)))
    return found | {name for name in names if name not in found and _may_hold_numbers(frame[name])}


def _is_no_plain_number(text: pl.Series) -> pl.Series:
    return ~text.cast(pl.Float64, strict=False).is_finite().fill_null(False)


def _may_hold_numbers(column: pl.Series) -> bool:
    if column.dtype.is_numeric():
        return True
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return False
    sample = as_text(_glance_at(column))
    if len(sample) and sample.str.contains(_PARTS).all():
        return True
    sample = _in_figures(_tidy(sample))
    return 4 * (sample.str.contains(_PARTS) | _is_gap(sample)).sum() >= len(sample) > 0


def _tidy(text: pl.Series) -> pl.Series:
    plain = text.str.normalize("NFKC").str.replace_many(["\u2212", "\u2019"], ["-", "'"])
    return plain.str.strip_chars()


def _in_figures(text: Any) -> Any:
    """Of a series or an expression."""
    return text.str.replace(_BOUND, "$1").str.replace(_DASH_FOR_ZERO, "${1}0$2")


def _is_gap(text: pl.Series) -> pl.Series:
    return text.str.to_lowercase().is_in(GAP_MARKS)


def _parts(cells: pl.Series, wanted: pl.Series) -> pl.DataFrame:
    text = _tidy(cells.filter(wanted))
    found = pl.DataFrame({"row": wanted.arg_true(), "text": text}).filter(~_is_gap(text))
    cell = pl.col("text")
    number = _in_figures(cell).str.extract_groups(_PARTS)
    return found.with_columns(number, below=cell.str.contains("^[<≤]")).unnest("text")


# Each call to Polars costs more than reading a short, clean column, and a file may have thousands.
_NO_PARTS = _parts(pl.Series([""]), pl.Series([False]))


def _count_points(plain: pl.Series) -> int:
    """How many of these plain numbers have a point that cannot mark thousands."""
    dotted = plain.filter(plain.str.contains(".", literal=True))
    return int((~dotted.str.strip_chars_start("+-").str.contains(_STYLES[","])).sum())


class _NumberColumn:
    """One cast reads the plain numbers. Only the cells that it fails on are taken apart."""

    def __init__(self, column: pl.Series) -> None:
        self.name = column.name
        self.text = None if column.dtype.is_numeric() else as_text(column)
        self.plain = (column if self.text is None else self.text).cast(pl.Float64, strict=False)
        self.mark: str | None = None
        if self.text is None:
            return
        failed = self.plain.is_null() & self.text.is_not_null()
        if failed.any() and (failed & self.text.str.starts_with(" ")).any():
            self.text = self.text.str.strip_chars()
            self.plain = self.text.cast(pl.Float64, strict=False)
            failed = self.plain.is_null() & self.text.is_not_null()
        self.parts = _parts(self.text, failed) if failed.any() else _NO_PARTS
        digits = self.parts["digits"].drop_nulls()
        point, comma = (digits.str.contains(_STYLES[mark]) for mark in ".,")
        commas = (comma & ~point).sum()
        plain = self.text.filter(self.plain.is_not_null())
        # Without a rival, one point is enough, and it usually comes early.
        points = 0 if commas else _count_points(plain.head(SAMPLE_ROWS))
        points = int((point & ~comma).sum()) + (points or _count_points(plain))
        if points or commas:
            self.mark = "." if points >= commas else ","

    def doubtful_row(self) -> int | None:
        """The first cell such as 1,234, which is a different number in each style."""
        if self.text is None:
            return None
        digits = self.parts["digits"]
        rows = self.parts["row"].filter(digits.str.contains(_EITHER_WAY) & digits.str.contains(","))
        return rows[0] if len(rows) else None

    def numbers(self, mark: str) -> Numbers:
        return _screened(self.read(mark))

    def read(self, mark: str) -> Numbers:
        values = self.plain.to_numpy(writable=True)
        if self.text is None:
            return Numbers(values)
        parts = self.parts
        if mark == "," and (dotted := self.text.str.contains(".", literal=True)).any():
            again = _parts(self.text, dotted & self.plain.is_not_null())
            parts = pl.concat([parts, again])
        rows = parts["row"].to_numpy()
        unit = ""
        if len(rows):
            values[rows], unit = _assemble(parts, mark, int(np.isfinite(values).sum()))
        padded = self.text.filter(self.text.str.starts_with("0") & (self.plain >= 1))
        zero_padded = bool(padded.str.contains(r"^0\d+$").any())
        return Numbers(values, np.sort(rows[np.isnan(values[rows])]), unit, zero_padded)


def _assemble(parts: pl.DataFrame, mark: str, n_plain: int) -> tuple[Floats, str]:
    """The numbers in these parts, and their unit. A cell in another style or unit gives NaN."""
    digits, part = pl.col("digits"), pl.col
    minus = (part("sign") == "-") | pl.any_horizontal(
        part("open", "late_sign", "last_sign").is_not_null()
    )
    cells = parts.select(
        value=pl.when(digits.str.contains(_STYLES[mark])).then(
            _bare_digits(digits, mark).cast(pl.Float64, strict=False)
            * pl.when(minus).then(-1).otherwise(1)
            # Under a limit of detection, half the limit is the custom.
            * pl.when(part("below") & part("sign").is_null()).then(0.5).otherwise(1)
        ),
        unit=pl.coalesce("before", "after", pl.lit("")).str.strip_chars(),
    )
    # `1 day` is in the unit of `2 days`, but `m` is not `ms`.
    plural = part("unit") + "s"
    is_singular = plural.is_in(part("unit").implode()) & part("unit").str.contains(r"^\p{L}{2,}$")
    cells = cells.with_columns(unit=pl.when(is_singular).then(plural).otherwise("unit"))
    units = cells.drop_nulls()["unit"].value_counts().sort("count", "unit", descending=True)
    counts = dict(units.iter_rows())
    n_bare = counts.pop("", 0) + n_plain
    unit = next(iter(counts), "")
    # A stray '$' changes nothing, but a stray '%' or 'kg' may mean another scale.
    if unit and counts[unit] < n_bare and not pl.Series([unit]).str.contains(_CURRENCY)[0]:
        unit = ""
    kept = cells.select(pl.when(part("unit").is_in(["", unit])).then("value"))
    return kept.to_series().to_numpy(), unit


def _screened(numbers: Numbers) -> Numbers:
    """Infinities and the like are strays. A code such as -999, far from all else, is a gap."""
    values = numbers.values
    extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    if np.abs(extremes).max() > _LARGEST:
        huge = np.flatnonzero(np.abs(values) > _LARGEST)
        values[huge] = np.nan
        return _screened(replace(numbers, strays=np.union1d(numbers.strays, huge)))
    codes = []
    for extreme in extremes:
        if _GAP_CODE.fullmatch(f"{extreme:.15g}"):
            rest = values[np.isfinite(values) & (values != extreme)]
            # A large positive value is more often a real one, so it must lie further out.
            reach = (10 if extreme > 0 else 1) * np.ptp(rest) if len(rest) >= 10 else 0
            if 0 < reach < np.abs(rest - extreme).min(initial=np.inf):
                values[values == extreme] = np.nan
                codes.append(float(extreme))
    return replace(numbers, strays=numbers.strays.astype(np.int64), gap_codes=tuple(codes))


def _settle_mark(table: Table, cells: _NumberColumn, usual: str | None) -> str:
    """The decimal mark of a column whose own cells fit either one."""
    row = cells.doubtful_row()
    if row is None:
        # Points in a workbook or a frame were written by a program, never by a locale.
        if cells.text is None or table.separator is None:
            return "."
        if usual or table.separator != ";":
            return usual or "."
        dotted = cells.text.str.contains(_EITHER_WAY)
        if not (dotted.any() and cells.text.str.contains(r"^\d{3}$").any()):
            return "."
        row = dotted.arg_true()[0]
    elif usual or table.separator == ",":
        return usual or "."
    raise InputError(
        f"{table.name} {table.place(row)}, column {quoted(cells.name)}: "
        f"{quoted(table.frame[cells.name][row])} may have a decimal mark or a thousands "
        "separator. Give the decimal mark with --decimal . or --decimal ,"
    )
