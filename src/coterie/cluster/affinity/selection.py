"""Improve a set of exemplars by adding, dropping and swapping them.

The objective is that of affinity propagation, with its sign turned: the weighted distance from
each row to its nearest exemplar, plus the exemplars' prices, which are their negated preferences.
"""

import numpy as np

from coterie.cluster.affinity.costs import Costs
from coterie.cluster.affinity.moves import (
    Offers,
    SwapLinks,
    best_of_each,
    link,
    saved_and_lost,
    weigh,
)
from coterie.core.arrays import Floats, Ints

# A move must save this much more than it loses, so that rounding cannot make the search cycle.
_MARGIN = 1 + 1e-9
# Among more candidates than this, the most promising share is settled before the rest are retried.
_MOST_WITHOUT_SHORTLIST, _SHORTLIST_SHARE = 1024, 1 / 8

NO_ROWS: Ints = np.zeros(0, np.int64)


class Selection:
    """Exemplars, and each row's links to the nearest two. An empty start becomes the medoid."""

    def __init__(self, costs: Costs, weights: Floats, prices: Floats, start: Ints) -> None:
        n = len(costs)
        self._costs, self._weights, self._prices = costs, weights, prices
        self._everyone = np.arange(n)
        self._chosen = np.zeros(n, bool)
        self._chosen[start if len(start) else (costs.totals(weights) + prices).argmin()] = True
        self._links = SwapLinks(*np.empty((2, n), np.int64), *np.empty((2, n)))
        self.exemplars: Ints = np.flatnonzero(self._chosen)
        self._offers: Offers | None = None  # of all rows, until the exemplars change
        self._relink(self._everyone)

    @property
    def cost(self) -> float:
        distance = (self._weights * self._links.first_cost).sum()
        return float(distance + self._prices[self.exemplars].sum())

    def resize(self, count: int) -> "Selection":
        """Greedily drop or add exemplars until there are `count`."""
        while len(self.exemplars) > count:
            self._drop(self.exemplars[self._drop_savings().argmax()])
        while len(self.exemplars) < count:
            savings = self._weigh(self._everyone).add_savings
            leaders = self._best_of_each_cluster(self._everyone, savings)
            # Additions to different clusters hardly interact, so the good ones go together.
            close = savings[leaders] >= savings[leaders[0]] - abs(savings[leaders[0]]) / 2
            for row in leaders[close][: count - len(self.exemplars)]:
                self._add(row, self._costs.toward(row))
        return self

    def prune(self) -> "Selection":
        """Drop exemplars that cost more than they save."""
        while len(self.exemplars) > 1 and (savings := self._drop_savings()).max() > 0:
            self._drop(self.exemplars[savings.argmax()])
        return self

    def polish(self, keep_count: bool) -> "Selection":
        """Make moves until no single one lowers the cost."""
        self._settle(self._everyone, keep_count)
        return self

    def _settle(self, candidates: Ints, keep_count: bool) -> None:
        while True:
            if not keep_count:
                self.prune()
            offers = self._weigh(candidates)
            savings = offers.swap_savings
            if not keep_count:
                savings = np.maximum(savings, offers.add_savings)
            leaders = self._best_of_each_cluster(candidates, savings)
            moves = [
                self._try(row, keep_count) for row in candidates[leaders[savings[leaders] > 0]]
            ]
            if not any(moves):
                return
            if len(candidates) > _MOST_WITHOUT_SHORTLIST:
                shortlist = self._shortlist(candidates, savings)
                if len(shortlist) <= len(candidates) // 2:
                    self._settle(shortlist, keep_count)

    def _try(self, row: int, keep_count: bool) -> bool:
        """Make the best move that brings this row in, if it still pays."""
        offer, costs = self._weigh(np.array([row])), self._costs.toward(row)
        adds = not keep_count and offer.add_savings[0] >= offer.swap_savings[0]
        leaving = -1 if adds else int(offer.replaced[0])
        saved, lost = saved_and_lost(costs, leaving, self._weights, self._links)
        lost += self._prices[row] - (0.0 if adds else self._prices[leaving])
        if saved - lost <= (_MARGIN - 1) * (saved + abs(lost)):
            return False
        self._add(row, costs)
        if not adds:
            self._drop(leaving)
        return True

    def _weigh(self, candidates: Ints) -> Offers:
        def weigh_tile(some: Ints, tile: Floats, positions: Ints) -> Offers:
            offers = Offers(np.empty(len(some)), np.empty(len(some)), np.empty(len(some), np.int64))
            chosen = self.exemplars, self._chosen
            weigh(tile, positions, some, self._weights, self._prices, *chosen, self._links, offers)
            return offers

        if candidates is self._everyone and self._offers is not None:
            return self._offers
        offers, *more = self._costs.map_candidates(weigh_tile, candidates)
        if more:
            offers = Offers(*map(np.concatenate, zip(offers, *more, strict=True)))
        if candidates is self._everyone:
            self._offers = offers
        return offers

    def _best_of_each_cluster(self, candidates: Ints, savings: Floats) -> Ints:
        """Positions, best first, of each cluster's best candidate."""
        best = best_of_each(self._links.first[candidates], savings, len(self._everyone))
        return best[(-savings[best]).argsort(kind="stable")]

    def _shortlist(self, candidates: Ints, savings: Floats) -> Ints:
        """The best share of each cluster's candidates."""
        clusters = self._links.first[candidates]
        order = np.lexsort((-savings, clusters))
        grouped = clusters[order]
        rank = np.arange(len(order)) - np.searchsorted(grouped, grouped)
        best = order[rank <= _SHORTLIST_SHARE * np.bincount(clusters)[grouped]]
        return np.sort(candidates[best])

    def _drop_savings(self) -> Floats:
        links = self._links
        detours = self._weights * (links.second_cost - links.first_cost)
        losses = np.bincount(links.first, detours, len(detours))[self.exemplars]
        return self._prices[self.exemplars] - _MARGIN * losses

    def _add(self, row: int, costs: Floats) -> None:
        self._mark(row, True)
        link(costs[None], np.array([row]), self._everyone, self._links)

    def _drop(self, exemplar: int) -> None:
        self._mark(exemplar, False)
        self._relink(
            ((self._links.first == exemplar) | (self._links.second == exemplar)).nonzero()[0]
        )

    def _mark(self, row: int, is_exemplar: bool) -> None:
        self._chosen[row] = is_exemplar
        self.exemplars, self._offers = self._chosen.nonzero()[0], None

    def _relink(self, rows: Ints) -> None:
        links = self._links
        links.first[rows] = links.second[rows] = -1
        links.first_cost[rows] = links.second_cost[rows] = np.inf
        self._costs.map_rows(
            lambda some, tile: link(tile, self.exemplars, some, links), self.exemplars, rows
        )
