"""The cost of the best exemplars found, for each of several numbers of them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from coterie.cluster.affinity.costs import Costs
from coterie.cluster.affinity.selection import NO_ROWS, Selection
from coterie.core.arrays import Floats, Ints
from coterie.distances.composite import PointSet


class CostPath(NamedTuple):
    """For each number of exemplars tried, the cheapest set found and its weighted distance."""

    exemplars: dict[int, Ints]
    cost: dict[int, float]

    @classmethod
    def trace(
        cls,
        points: PointSet,
        weights: Floats,
        counts: Iterable[int],
        start: Ints = NO_ROWS,
        swap: bool = True,
    ) -> "CostPath":
        """Add or drop exemplars to reach each count in turn. Impossible counts are passed over."""
        path, selection = cls({}, {}), Selection(Costs(points), weights, 0 * weights, start)
        for count in counts:
            if 1 <= count <= len(points):
                selection.resize(count)
                known = path.exemplars.get(count, NO_ROWS)  # and already polished
                if swap and not np.array_equal(selection.exemplars, known):
                    selection.polish(keep_count=True)
                if (cost := selection.cost) < path.cost.get(count, np.inf):
                    path.exemplars[count], path.cost[count] = selection.exemplars, cost
        return path

    def price(self, k: int) -> float:
        """The middle, on a log scale, of the prices at which k exemplars beat k - 1 and k + 1."""
        cost = self.cost
        high, low = max(cost.get(k - 1, 0) - cost[k], 0), max(cost[k] - cost.get(k + 1, 0), 0)
        return float(np.sqrt(high) * np.sqrt(low) or high / 2 or 2 * low or 1)

    def widths(self, candidates: Iterable[int], at_no_cost: float) -> dict[int, float]:
        """For each k that is best at some price, its highest price over its lowest; widest first.

        A set that costs nothing has no lowest price, and gets the width `at_no_cost`.
        """
        counts, costs = np.array(list(self.cost)), np.array(list(self.cost.values()))
        widths = {}
        for k in candidates:
            fewer, more = counts < k, counts > k
            high = ((costs[fewer] - self.cost[k]) / (k - counts[fewer])).min()
            low = ((self.cost[k] - costs[more]) / (counts[more] - k)).max(initial=0)
            if high > low:
                widths[k] = high / low if low else at_no_cost
        return dict(sorted(widths.items(), key=lambda item: -item[1]))
