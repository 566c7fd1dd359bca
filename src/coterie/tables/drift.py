"""Whether new rows are spread over each column's values as the fitted ones were."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy  # loads each of its parts, which are slow to import, on first use

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import percent, quoted
from coterie.preprocess.columns import MOST_LEVELS
from coterie.preprocess.encoders.base import Parsed

_QUANTILES = np.linspace(0.01, 0.99, 21)
# A bin for gaps and one for zeros; then for each value, or for each edge and each stretch between.
_GAP, _ZERO, _VALUES = 0, 1, 2
_BINS = _VALUES + max(MOST_LEVELS + 2, 2 * len(_QUANTILES) + 1)
_FALSE_ALARMS = 0.04  # for a whole table
_LEAST_SHIFT = 0.05  # the share of rows that would have to change: less is true but of no concern
_LEAST_EXPECTED = 5
_MOST_CORRELATED, _ROWS_PER_CORRELATED, _SAMPLE = 100, 5, 10_000
_RIDGE = 0.02  # for the noise of binning, and for columns that add up to another
_FEWEST_FOR_SPREAD = 30  # a sum of fewer squared scores is too skewed for the normal law


@dataclass(frozen=True)
class Baseline:
    """Each group's share of the fitted rows, and a histogram of each column that was used."""

    shares: Floats
    columns: tuple[str, ...]
    edges: Floats  # (columns, quantiles); zeros for a column that holds no numbers
    counts: Ints  # (columns, bins)
    correlations: Floats  # (columns, columns), or (0, 0)

    @classmethod
    def of(cls, parsed: Mapping[str, Parsed], sizes: Ints) -> Self:
        edges = np.array([_edges(own.values) for own in parsed.values()])
        correlations = _correlations(list(parsed.values()))
        empty = cls(sizes / sizes.sum(), tuple(parsed), edges, np.empty(0, int), correlations)
        return replace(empty, counts=empty.count(parsed))

    def count(self, parsed: Mapping[str, Parsed]) -> Ints:
        """The histograms of other rows. Those of a table's pieces add up."""
        pairs = zip(self.columns, self.edges, strict=True)
        return np.array([_histogram(parsed[name], edges) for name, edges in pairs])

    def drift(self, counts: Ints, sizes: Ints) -> dict[str, Any]:
        level = _FALSE_ALARMS / len(self.columns)
        changes = {
            name: f"Column {quoted(name)} {change}."
            for name, edges, then, now, odd in zip(
                self.columns, self.edges, self.counts, counts, self._oddest(counts), strict=True
            )
            if (change := _change(then, now, bool(edges.any()), level, odd))
        }
        shares = zip(self.shares.tolist(), (sizes / max(1, sizes.sum())).tolist(), strict=True)
        return {
            "columns": list(changes),
            "changes": list(changes.values()),
            "shares": [{"cluster": k, "then": a, "now": b} for k, (a, b) in enumerate(shares)],
        }

    def _oddest(self, counts: Ints) -> Floats:
        """The column whose shift the others' explain least gets what is left of it; the rest 0.

        Chance moves related columns together, so one that moves alone shows in far fewer rows.
        """
        count = len(self.columns)
        if not self.correlations.size:
            return np.zeros(count)
        shifts = np.array(list(map(_shift, self.counts, counts))) * self.edges.any(axis=1)
        precision = np.linalg.inv(self.correlations + _RIDGE * np.eye(count))
        # A regression errs more on new rows than on those that it was fitted to.
        excess = 1 + 2 * count / max(1, int(self.counts[0].sum()))
        left = precision @ shifts / np.sqrt(excess * np.diag(precision))
        return np.where(np.arange(count) == np.abs(left).argmax(), left, 0.0)

    def is_consistent(self, n_clusters: int, columns: list[str]) -> bool:
        return (
            self.shares.shape == (n_clusters,)
            and sorted(self.columns) == sorted(columns)
            and self.edges.shape == (len(columns), len(_QUANTILES))
            and self.counts.shape == (len(columns), _BINS)
            and self.correlations.shape in ((0, 0), (len(columns),) * 2)
            and bool(np.isfinite(self.correlations).all())
            and bool((np.linalg.eigvalsh(self.correlations) > -_RIDGE / 2).all())
        )


def _is_column_of(values: Any, kind: str) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == kind


def _edges(values: Any) -> Floats:
    """Zeros are kept apart, or a column that is mostly zero would show nothing of its amounts."""
    amounts = values[np.isfinite(values) & (values != 0)] if _is_column_of(values, "f") else []
    return np.quantile(amounts, _QUANTILES) if len(amounts) else np.zeros(len(_QUANTILES))


def _histogram(parsed: Parsed, edges: Floats) -> Ints:
    """Of text and vectors, only the gaps are counted."""
    values, counts = parsed.values, np.zeros(_BINS, np.int64)
    if _is_column_of(values, "f"):
        amounts = np.sort(values[np.isfinite(values) & (values != 0)])
        edges = np.unique(edges)
        ends = np.column_stack([amounts.searchsorted(edges, side) for side in ("left", "right")])
        filled = np.diff(ends.ravel(), prepend=0, append=len(amounts))
        counts[_ZERO] = np.count_nonzero(values == 0)
    elif _is_column_of(values, "i"):
        filled = np.bincount(values[values >= 0])
    elif isinstance(values, np.ndarray) and values.dtype == bool and values.ndim == 2:
        filled = values.sum(axis=0)
    else:
        filled = np.array([np.count_nonzero(~parsed.missing)])
    filled = filled[: _BINS - _VALUES]
    counts[_GAP], counts[_VALUES : _VALUES + len(filled)] = parsed.missing.sum(), filled
    return counts


def _change(then: Ints, now: Ints, is_ordered: bool, level: float, odd: float) -> str | None:
    """`odd` is its shift, in deviations, beyond what the other columns' shifts explain."""
    if not is_ordered:
        return _reshaped(then, now, False, level)
    # Amounts mostly drift up or down, so those tests get most of the allowance for false alarms.
    return (
        _moved(then, now, _side(_shift(then, now), 0.4 * level) or _side(odd, 0.3 * level))
        or _reshaped(then, now, True, 0.1 * level)
        or _spread(then, now, _side(_shift(then, now, 2), 0.2 * level))
    )


def _normal_scores(counts: Ints) -> Floats:
    """For each bin, where its middle rank would lie in a normal sample."""
    return scipy.special.ndtri((counts.cumsum() - counts / 2 + 0.5) / (counts.sum() + 1))


def _correlations(columns: list[Parsed]) -> Floats:
    """Of the amounts' normal scores. There are none if the rows are too few to tell them."""
    n_rows = len(columns[0].missing)
    if len(columns) > min(_MOST_CORRELATED, n_rows / _ROWS_PER_CORRELATED):
        return np.empty((0, 0))
    rows = np.arange(0, n_rows, 1 + n_rows // _SAMPLE)
    scores = np.zeros((len(columns), len(rows)))
    for own, column in zip(scores, columns, strict=True):
        values = column.values[rows] if _is_column_of(column.values, "f") else np.empty(0)
        if (filled := np.isfinite(values) & (values != 0)).any():
            _, ranks, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
            own[filled] = (found := _normal_scores(counts)[ranks]) - found.mean()
    scores /= np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-6)
    return np.where(np.eye(len(scores)), 1.0, scores @ scores.T)


def _shift(then: Ints, now: Ints, power: int = 1) -> float:
    """How many deviations too high the new rows' normal scores are, once raised to this power.

    The first power gives van der Waerden's test of location, and the second Klotz's of scale.
    """
    both, m, n = (then + now)[_VALUES:], float(then[_VALUES:].sum()), float(now[_VALUES:].sum())
    if not m or not n:
        return 0.0
    scores = _normal_scores(both) ** power
    scores -= both @ scores / (m + n)
    deviation = np.sqrt(m * n / (m + n) / (m + n - 1) * (both @ scores**2))
    return float(now[_VALUES:] @ scores) / max(float(deviation), 1e-6)


def _side(deviations: float, level: float) -> int:
    """Their sign if they are significant, or else 0."""
    return int(np.sign(deviations)) if 2 * scipy.special.ndtr(-abs(deviations)) < level else 0


def _old_ranks(then: Ints) -> Floats:
    """For each bin of amounts, the share of the old ones that lie below it."""
    return (then[_VALUES:].cumsum() - then[_VALUES:] / 2) / max(1, int(then[_VALUES:].sum()))


def _moved(then: Ints, now: Ints, sign: int) -> str | None:
    if not sign or not now[_VALUES:].any():
        return None
    above = float(np.average(_old_ranks(then), weights=now[_VALUES:]))
    side, share = ("higher", above) if sign > 0 else ("lower", 1 - above)
    if share < 0.5 + _LEAST_SHIFT:
        return None
    return f"is {side}: a new value is {side} than an old one {percent(share)} of the time"


def _spread(then: Ints, now: Ints, sign: int) -> str | None:
    if min(then[_VALUES:].sum(), now[_VALUES:].sum()) < _FEWEST_FOR_SPREAD:
        return None
    is_outer = abs(_old_ranks(then) - 0.5) > 0.25
    before, after = (np.average(is_outer, weights=own[_VALUES:]) for own in (then, now))
    if sign * (after - before) < _LEAST_SHIFT:
        return None
    return f"is {'more' if sign > 0 else 'less'} spread out"


def _in_runs(table: Floats, least: float) -> Floats:
    """With the bins of amounts joined to their neighbours, into runs of `least` old rows.

    The edges are the old rows' quantiles, so a bin is thin only where the new rows happen to be
    few. Pooling the thin ones would gather that chance into a false alarm.
    """
    starts, held = [*range(_VALUES + 1)], 0.0
    for at in range(_VALUES, _BINS - 1):
        held += table[0, at]
        if held >= least and table[0, at + 1 :].sum() >= least:
            starts, held = [*starts, at + 1], 0.0
    return np.add.reduceat(table, starts, axis=1)


def _reshaped(then: Ints, now: Ints, is_ordered: bool, level: float) -> str | None:
    """Pearson's test, with the thin bins taken together."""
    table = np.array([then, now], float)
    fewer = max(1.0, table.sum(axis=1).min())
    if is_ordered:
        table = _in_runs(table, 2 * _LEAST_EXPECTED * then.sum() / fewer)
    least = _LEAST_EXPECTED * table.sum() / fewer
    thin = table.sum(axis=0) < least
    table = np.column_stack([table[:, ~thin], table[:, thin].sum(axis=1)])
    table = table[:, table.sum(axis=0) >= least]
    totals = table.sum(axis=1, keepdims=True)
    if table.shape[1] < 2 or not totals.all():
        return None
    expected = totals * table.sum(axis=0) / totals.sum()
    chance = scipy.special.chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum())
    if chance > level or np.abs(np.diff(table / totals, axis=0)).sum() / 2 < _LEAST_SHIFT:
        return None
    before, after = then[_GAP] / then.sum(), now[_GAP] / now.sum()
    if abs(after - before) >= _LEAST_SHIFT:
        return f"has gaps in {percent(after)} of the rows, and had them in {percent(before)}"
    return "has another mix of values"
