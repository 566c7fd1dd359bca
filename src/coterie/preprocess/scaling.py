"""Puts a measurement on a common scale, and notices when its unit has changed."""

from dataclasses import dataclass

import numpy as np

from coterie.core.arrays import Floats

_SAMPLE = 10_000
# Further out than this many deviations, distance grows by its logarithm alone.
_REACH = 6.0


@dataclass(frozen=True)
class Scale:
    """`knee` is where compression sets in, and `step` is the grid of the values; 0 means none.

    `small`, `usual` and `large` are the 1st, 50th and 99th percentiles of the values' sizes.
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


def fit_scale(name: str, unit: str, step: float, ordered: Floats) -> Scale:
    """Works on sorted values, so that the order of the rows cannot change even a rounding."""
    sample = ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), _SAMPLE)).astype(int)]
    # Pulling in the outer hundredths tames outliers. Quartiles would misjudge a column with
    # several peaks, which is the very kind that shows groups.
    edge = -(-len(sample) // 100) if len(sample) >= 20 else 0
    core = np.clip(sample, sample[edge], sample[-1 - edge])
    core = core if core[0] < core[-1] else ordered
    knee = _find_knee(core)
    core = _compress(core, knee)
    sizes = np.abs(sample[sample != 0])
    small, usual, large = np.quantile(sizes, [0.01, 0.5, 0.99]).tolist() if len(sizes) else [0] * 3
    centre, spread = float(np.median(core)), float(core.std()) or 1.0
    return Scale(name, unit, step, knee, centre, spread, small, usual, large)


def _compress(values: Floats, knee: float) -> Floats:
    """A logarithm well above the knee, which also takes zeros and refunds."""
    return np.arcsinh(values / knee) if knee else values


def _find_knee(core: Floats) -> float:
    """Amounts are compressed where they have a long upper tail, and that removes most of it."""
    if len(core) < 20 or core[len(core) // 20] < 0 or (skew := _skew(core)) < 1:
        return 0.0
    knee = float(np.quantile(core[core > 0], 0.05)) if core[-1] > 0 else 0.0
    return knee if abs(_skew(_compress(core, knee))) < 0.6 * skew else 0.0


def _skew(values: Floats) -> float:
    spread = values.std()
    return float((((values - values.mean()) / spread) ** 3).mean()) if spread else 0.0
