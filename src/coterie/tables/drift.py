"""Whether new rows are spread over each column's values as the fitted ones were."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import chdtrc, ndtr

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import percent, quoted
from coterie.preprocess.columns import MOST_LEVELS
from coterie.preprocess.encoders.base import Parsed

_QUANTILES = np.linspace(0.01, 0.99, 21)
# A bin for gaps and one for zeros; then for each value, or for each edge and each stretch between.
_GAP, _ZERO, _VALUES = 0, 1, 2
_BINS = _VALUES + max(MOST_LEVELS + 2, 2 * len(_QUANTILES) + 1)
_FALSE_ALARMS = 0.02  # for a whole table
_LEAST_SHIFT = 0.05  # the share of rows that would have to change: less is true but of no concern
_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class Baseline:
    """Each group's share of the fitted rows, and a histogram of each column that was used."""

    shares: Floats
    columns: tuple[str, ...]
    edges: Floats  # (columns, quantiles); zeros for a column that holds no numbers
    counts: Ints  # (columns, bins)

    @classmethod
    def of(cls, parsed: Mapping[str, Parsed], sizes: Ints) -> Self:
        edges = np.array([_edges(own.values) for own in parsed.values()])
        empty = cls(sizes / sizes.sum(), tuple(parsed), edges, np.empty(0, int))
        return cls(empty.shares, empty.columns, edges, empty.count(parsed))

    def count(self, parsed: Mapping[str, Parsed]) -> Ints:
        """The histograms of other rows. Those of a table's pieces add up."""
        pairs = zip(self.columns, self.edges, strict=True)
        return np.array([_histogram(parsed[name], edges) for name, edges in pairs])

    def drift(self, counts: Ints, sizes: Ints) -> dict[str, Any]:
        level = _FALSE_ALARMS / (2 * len(self.columns))  # two tests for each
        changes = {
            name: f"Column {quoted(name)} {change}."
            for name, edges, then, now in zip(
                self.columns, self.edges, self.counts, counts, strict=True
            )
            if (change := (edges.any() and _moved(then, now, level)) or _reshaped(then, now, level))
        }
        shares = zip(self.shares.tolist(), (sizes / max(1, sizes.sum())).tolist(), strict=True)
        return {
            "columns": list(changes),
            "changes": list(changes.values()),
            "shares": [{"cluster": k, "then": a, "now": b} for k, (a, b) in enumerate(shares)],
        }

    def is_consistent(self, n_clusters: int, columns: list[str]) -> bool:
        return (
            self.shares.shape == (n_clusters,)
            and sorted(self.columns) == sorted(columns)
            and self.edges.shape == (len(columns), len(_QUANTILES))
            and self.counts.shape == (len(columns), _BINS)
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


def _moved(then: Ints, now: Ints, level: float) -> str | None:
    """Mann and Whitney's test, on the bins."""
    then, now = then[_VALUES:].astype(float), now[_VALUES:].astype(float)
    both, m, n = then + now, then.sum(), now.sum()
    if not m or not n or both.max() == m + n:
        return None
    above = float(now @ (then.cumsum() - then / 2) / (m * n))
    variance = (m + n + 1 - (both**3 - both).sum() / ((m + n) * (m + n - 1))) / (12 * m * n)
    if abs(above - 0.5) < _LEAST_SHIFT or 2 * ndtr(-abs(above - 0.5) / variance**0.5) > level:
        return None
    side, share = ("higher", above) if above > 0.5 else ("lower", 1 - above)
    return f"is {side}: a new value is {side} than an old one {percent(share)} of the time"


def _reshaped(then: Ints, now: Ints, level: float) -> str | None:
    """Pearson's test, with the thin bins taken together."""
    table = np.array([then, now], float)
    totals = table.sum(axis=1, keepdims=True)
    least = _LEAST_EXPECTED * totals.sum() / max(1.0, totals.min())
    thin = table.sum(axis=0) < least
    table = np.column_stack([table[:, ~thin], table[:, thin].sum(axis=1)])
    table = table[:, table.sum(axis=0) >= least]
    totals = table.sum(axis=1, keepdims=True)
    if table.shape[1] < 2 or not totals.all():
        return None
    expected = totals * table.sum(axis=0) / totals.sum()
    chance = chdtrc(table.shape[1] - 1, ((table - expected) ** 2 / expected).sum())
    if chance > level or np.abs(np.diff(table / totals, axis=0)).sum() / 2 < _LEAST_SHIFT:
        return None
    before, after = then[_GAP] / then.sum(), now[_GAP] / now.sum()
    if abs(after - before) >= _LEAST_SHIFT:
        return f"has gaps in {percent(after)} of the rows, and had them in {percent(before)}"
    return "has another mix of values"
