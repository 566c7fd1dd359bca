"""A group's measurement beside each of the other groups', and not only beside their pool.

The pool of groups near 5 and near 25 has a median that describes neither.
"""

from dataclasses import replace

import numpy as np

from coterie.core.arrays import Floats
from coterie.core.wording import listed, rounded, shortened_name
from coterie.preprocess.columns import Column
from coterie.preprocess.encoders.base import Trait

MIDDLING = "middling"
_ALIKE = 0.3  # deviations between two groups' medians
_MINOR = 0.25  # of the other rows


def fairly(
    trait: Trait, column: Column, cluster: int, medians: Floats, scaled: Floats, masses: Floats
) -> Trait:
    """The arrays have each group's median, the same in deviations, and its size."""
    shares = np.where(np.isnan(medians) | (np.arange(len(masses)) == cluster), 0.0, masses)
    if trait.quartiles is None or not shares.any():
        return trait
    shares, gaps = shares / shares.sum(), np.nan_to_num(scaled[cluster] - scaled)
    below, above = shares * (gaps > _ALIKE), shares * (gaps < -_ALIKE)
    minor, major = sorted((below, above), key=lambda side: abs(side @ gaps))
    if major.sum() >= 1 - _MINOR:
        return trait
    if not major.any() or (below + above).sum() < _MINOR:
        return replace(trait, effect=0.0)

    def usual(side: Floats) -> float:
        return float(np.quantile(np.nan_to_num(medians), 0.5, weights=side, method="inverted_cdf"))

    def shown(value: float) -> str:
        return column.show(rounded(value, abs(trait.value - usual(major)) / 3))

    start = f"{shortened_name(column.name)}: typically {shown(trait.value)}"
    if minor.sum() >= _MINOR and abs(minor @ gaps) > abs(major @ gaps) / 3:
        text = f"{MIDDLING} {start} (others: {shown(usual(below))} to {shown(usual(above))})"
        effect = (below @ gaps - above @ gaps) / 2
        return replace(trait, text=text, effect=round(float(effect), 3), others=usual(major))
    alike = np.flatnonzero((shares > 0) & (below + above == 0))
    if len(alike):
        start += f", like group{'s' * (len(alike) > 1)} {listed(map(str, alike), 3)}"
    rest = "most others" if major.sum() > 0.5 else "some others"
    text, effect = f"{start} ({rest}: {shown(usual(major))})", round(float(major @ gaps), 3)
    return replace(trait, text=text, effect=effect, others=usual(major))
