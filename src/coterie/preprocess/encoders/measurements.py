"""Puts a measurement on a common scale, and notices when its unit has changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.core.wording import InputError, amount, quoted, rounded, shortened_name
from coterie.distances.scales import share_a_scale
from coterie.io.numbers import Numbers
from coterie.io.table import Table
from coterie.preprocess.columns import Column
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.jitter import count_distinct, find_steps, offsets
from coterie.preprocess.readers import DaysBefore, Ranks, Reader, read_measurements

_SAMPLE = 10_000
# Further out than this many deviations, distance grows by its logarithm alone.
_REACH = 6.0
_FEW_VALUES = 12


class UnitChanged(InputError):
    """New rows are on another scale than the fitted ones."""

    @property
    def finding(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return f"{self.finding} Convert it, or give --same-units if the values are right."


@dataclass(frozen=True)
class Scale:
    """`knee` is where compression sets in, and `step` is the grid of the values; 0 means none.

    `small`, `usual` and `large` are the 1st, 50th and 99th percentiles of the values' sizes.
    `shared` is the spread of all the columns together, if they keep one scale.
    """

    name: str
    unit: str
    step: float
    knee: float
    centre: float
    spread: float
    small: float
    usual: float
    large: float
    shared: float = 0.0
    reader: Reader | None = None

    def feature(self, values: Floats) -> Floats:
        return (values - self.centre) / self.shared if self.shared else self.apply(values)

    def apply(self, values: Floats) -> Floats:
        scaled = _compress(values, self.knee) - self.centre
        scaled /= self.spread
        far = np.flatnonzero(np.abs(scaled) > _REACH)
        scaled[far] = np.sign(scaled[far]) * (_REACH + np.log1p(np.abs(scaled[far]) - _REACH))
        return scaled

    def evident_factor(self, values: Floats) -> float | None:
        """How many times larger these values are, if most are of a size that was hardly seen."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if len(sizes) < 3 or not self.usual:
            return None
        unseen = (sizes < self.small / 1.25).mean(), (sizes > self.large * 1.25).mean()
        factor = float(np.median(sizes) / self.usual)
        # Skewed amounts span so many sizes that much of a new unit overlaps the old one.
        far_off = len(sizes) >= 20 and not 0.1 < factor < 10 and unseen[factor > 1] > 0.25
        return factor if max(unseen) > 0.5 or far_off else None


@dataclass(frozen=True)
class MeasurementEncoder(Encoder):
    """A feature for each column of numbers: scaled, and jittered if it lies on a grid."""

    kind = "measurements"
    scales: tuple[Scale, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        found = [
            (c.name, c.numbers, c.ordered)
            for c in offer.columns
            if c.numbers and c.ordered is not None
        ]
        if not found:
            return None
        orders = [ordered for _, _, ordered in found]
        shared = _keep_one_scale([numbers for _, numbers, _ in found], offer.overrides.scale)
        steps = [0.0] * len(found) if shared and offer.discrete else find_steps(orders)
        scales = tuple(
            fit_scale(name, numbers.unit, step, ordered, _may_compress(ordered, offer, shared))
            for (name, numbers, ordered), step in zip(found, steps, strict=True)
        )
        readers = {column.name: column.reader for column in offer.columns}
        scales = tuple(replace(one, reader=readers[one.name]) for one in scales)
        if shared:
            spread = float(np.sqrt(np.mean([one.spread**2 for one in scales])))
            scales = tuple(
                replace(one, centre=float(ordered.mean()), shared=spread)
                for one, ordered in zip(scales, orders, strict=True)
            )
        return cls(scales), {name: _parsed(numbers) for name, numbers, _ in found}

    @property
    def columns(self) -> list[str]:
        return [scale.name for scale in self.scales]

    @property
    def feature_names(self) -> list[str]:
        return self.columns

    @lazy
    def _scale_of(self) -> dict[str, Scale]:
        return {scale.name: scale for scale in self.scales}

    def parse(self, table: Table) -> ParsedColumns:
        read = read_measurements(table, {scale.name: scale.reader for scale in self.scales})
        return {name: _parsed(numbers) for name, numbers in read.items()}

    def encode(self, values: Sequence[Floats], earlier: Floats, out: Floats) -> None:
        for index, scale in enumerate(self.scales):
            out[:, index] = scale.feature(values[index])
        stepped = [(index, scale) for index, scale in enumerate(self.scales) if scale.step]
        shifts = offsets(out, len(stepped)) if stepped else []
        for (index, scale), shift in zip(stepped, shifts, strict=True):
            out[:, index] = scale.feature(values[index] + scale.step * shift)

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        values = parsed[column.name].values
        return median_traits(column, values, self._scale_of[column.name].apply, inside, outside)

    def is_consistent(self) -> bool:
        return all(
            np.isfinite([one.step, one.knee, one.centre, one.spread, one.usual]).all()
            and one.spread > 0
            and one.knee >= 0
            and not (isinstance(one.reader, Ranks) and not one.reader.labels)
            and 0 <= one.shared < np.inf
            for one in self.scales
        )

    def check(self, table: Table, parsed: Mapping[str, Parsed], same_units: bool) -> None:
        read = [
            (scale, numbers) for scale in self.scales if (numbers := parsed[scale.name].numbers)
        ]
        for scale, numbers in read:
            _check_filled(table, scale.name, numbers)
        for scale, numbers in [] if same_units else read:
            if not isinstance(scale.reader, Ranks | DaysBefore):
                _check_unit(table, scale, numbers)

    @property
    def has_one_scale(self) -> bool:
        return bool(self.scales[0].shared)

    def treatment(self, name: str) -> str:
        if reader := self._scale_of[name].reader:
            return reader.treatment
        if self._scale_of[name].shared:
            return "used, on one scale with the others (--scale each to change)"
        return "used, with its skew compressed" if self._scale_of[name].knee else "used"

    def standardized(self, name: str, values: Floats) -> Floats:
        return self._scale_of[name].apply(values)


def median_traits(
    column: Column, values: Floats, scale: Callable[[Floats], Floats], inside: Ints, outside: Ints
) -> list[Trait]:
    """A group's median beside that of the others. `scale` turns values into deviations."""
    own, rest = (found[~np.isnan(found)] for found in (values[inside], values[outside]))
    if not len(own) or not len(rest):
        return []
    low, value, high = np.quantile(own, [0.25, 0.5, 0.75]).tolist()
    others = float(np.median(rest))
    effect = round(float(np.diff(scale(np.array([others, value])))[0]), 3)
    step = min(abs(value - others) / 3, high - low or np.inf)
    shown = [column.show(rounded(x, step or abs(x) / 10)) for x in (value, others)]
    # A high number of days is an early date, and a scale's words speak for themselves.
    side = "" if column.reader or not effect else "high " if effect > 0 else "low "
    text = f"{side}{shortened_name(column.name)}: typically {shown[0]} (others: {shown[1]})"
    return [Trait(column.name, text, effect, value, others, (low, high))]


def _keep_one_scale(columns: Sequence[Numbers], wanted: str) -> bool:
    columns = columns[:: 1 + len(columns) // 200]  # the test looks at no more
    if wanted != "auto" or len({numbers.unit for numbers in columns}) > 1:
        return wanted == "none"
    # The test looks at evenly spaced rows, so they are put in an order of their own.
    position = sum(
        np.where(np.isnan(one.values), 0, one.values) * np.cos(i + 1.0)
        for i, one in enumerate(columns)
    )
    rows = np.argsort(position)[:: 1 + len(columns[0].values) // _SAMPLE]
    sample = np.column_stack([numbers.values[rows] for numbers in columns])
    gaps = np.isnan(sample)
    means = np.nansum(sample, axis=0) / (~gaps).sum(axis=0).clip(1)
    return share_a_scale(np.where(gaps, means, sample))


def _may_compress(ordered: Floats, offer: Offer, shared: bool) -> bool:
    """Among a few counts, a logarithm only opens a gulf between 0 and 1."""
    return not shared and not (offer.discrete and count_distinct(ordered) <= _FEW_VALUES)


def _parsed(numbers: Numbers) -> Parsed:
    return Parsed(numbers.values, np.isnan(numbers.values), numbers=numbers)


def _check_filled(table: Table, name: str, numbers: Numbers) -> None:
    """A column of text or of nothing is as good as missing, unless the rows are very few."""
    n_numbers = np.isfinite(numbers.values).sum()
    if len(numbers.values) >= 10 and n_numbers <= len(numbers.strays):
        found = "nothing"
        for row in numbers.strays[:1].tolist():
            cell = table.frame[table.require(name)][row]
            found = f"cells such as {quoted(cell)} ({table.place(row)})"
        raise InputError(
            f"Column {quoted(name)} of {table.name} should hold numbers, but has {found}."
        )


def _check_unit(table: Table, scale: Scale, numbers: Numbers) -> None:
    if scale.unit and numbers.unit and scale.unit != numbers.unit:
        change = f"it is in {quoted(numbers.unit)}, but was in {quoted(scale.unit)}"
    elif factor := scale.evident_factor(numbers.values):
        new, old = (amount(rounded(x, x / 10)) for x in (scale.usual * factor, scale.usual))
        change = f"its values are around {new}, but were around {old}"
    else:
        return
    raise UnitChanged(
        f"Column {quoted(scale.name)} of {table.name} seems to have changed its unit: "
        f"{change} when the groups were found."
    )


def fit_scale(name: str, unit: str, step: float, ordered: Floats, may_compress: bool) -> Scale:
    """Works on sorted values, so that the order of the rows cannot change even a rounding."""
    sample = ordered
    if len(ordered) > _SAMPLE:
        sample = ordered[np.linspace(0, len(ordered) - 1, _SAMPLE).astype(int)]
    # Pulling in the outer hundredths tames outliers. Quartiles would misjudge a column with
    # several peaks, which is the very kind that shows groups.
    edge = -(-len(sample) // 100) if len(sample) >= 20 else 0
    core = np.clip(sample, sample[edge], sample[-1 - edge])
    core = core if core[0] < core[-1] else ordered
    knee = _find_knee(core) if may_compress else 0.0
    core = _compress(core, knee)
    sizes = np.sort(np.abs(sample[sample != 0]))
    small, usual, large = (_quantile(sizes, q) if len(sizes) else 0.0 for q in (0.01, 0.5, 0.99))
    centre, spread = _quantile(core, 0.5), float(core.std()) or 1.0
    return Scale(name, unit, step, knee, centre, spread, small, usual, large)


def _quantile(ordered: Floats, share: float) -> float:
    """NumPy's takes fifty times as long, which tells in a file of thousands of columns."""
    at, part = divmod(share * (len(ordered) - 1), 1)
    return float(ordered[int(at)] * (1 - part) + ordered[int(at) + (part > 0)] * part)


def _compress(values: Floats, knee: float) -> Floats:
    """A logarithm well above the knee, which also takes zeros and refunds."""
    return np.arcsinh(values / knee) if knee else values


def _find_knee(core: Floats) -> float:
    """Amounts are compressed where they have a long upper tail, and that removes most of it."""
    if len(core) < 20 or core[len(core) // 20] < 0 or (skew := _skew(core)) < 1:
        return 0.0
    knee = float(np.quantile(core[core > 0], 0.05)) if core[-1] > 0 else 0.0
    if np.median(core) == 0 and len(amounts := core[core > 0]) >= 20:
        # No logarithm removes the skew that comes from the zeros, so the rest are judged alone.
        core, skew = amounts, _skew(amounts)
    return knee if skew >= 1 and abs(_skew(_compress(core, knee))) < 0.6 * skew else 0.0


def _skew(values: Floats) -> float:
    spread = values.std()
    return float((((values - values.mean()) / spread) ** 3).mean()) if spread else 0.0
