"""From distinct points to their exemplars: summarise, price, pass messages, refine."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from coterie.cluster.affinity.costs import Costs, distance_matrix
from coterie.cluster.affinity.median import median_distance
from coterie.cluster.affinity.medoids import medoid_step, settle_on_all_rows
from coterie.cluster.affinity.memory import require_memory
from coterie.cluster.affinity.rare_exemplars import rare_exemplars
from coterie.cluster.affinity.replay import Run, Schedule, bytes_needed, propagate
from coterie.cluster.affinity.select_k import POINTS_PER_CLUSTER, select_k
from coterie.cluster.affinity.selection import NO_ROWS, Selection
from coterie.cluster.pilot import Pilot
from coterie.cluster.sampling.coreset import summarize
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError
from coterie.distances import Coordinates, MatrixRows
from coterie.distances.composite import Called, PointSet

MOST_EXACT_ROWS, SUMMARY_POINTS, MOST_SUMMARY_POINTS = 4000, 2000, 32_000
_DAMPING, _RESTART_DAMPING = 0.9, 0.97
_TIED = 1e-6
_TIE_BREAK, _GOLDEN = 1e-9, 0.6180339887498949

# Each row's price, or the rule that finds one price for all.
Pricing = Floats | Literal["auto", "median"]


@dataclass(frozen=True)
class SearchOptions:
    """None leaves a choice to the search."""

    n_clusters: int | None = None
    damping: float | None = None
    max_iter: int | None = None
    convergence_iter: int | None = None
    refine: str | None = None
    summarize: bool | None = None
    pilot: Pilot | None = None  # on all the points, where the number of clusters is free

    @property
    def schedules(self) -> list[Schedule]:
        """The runs to try until one converges. A user's own damping or limit gets one run."""
        restarts = self.damping is None and self.max_iter is None
        dampings = [_DAMPING, _RESTART_DAMPING] if restarts else [self.damping or _DAMPING]
        return [Schedule.for_damping(one, self.max_iter, self.convergence_iter) for one in dampings]

    @property
    def has_own_schedule(self) -> bool:
        return (self.damping, self.max_iter, self.convergence_iter) != (None, None, None)


class Exemplars(NamedTuple):
    exemplars: Ints
    price: float | None  # the one price that was chosen, unless prices were given
    n_iter: int
    converged: bool


def find_exemplars(
    points: PointSet, weights: Floats, pricing: Pricing, settings: SearchOptions
) -> Exemplars:
    """Exemplars among distinct points. With `n_clusters`, the pricing must be "auto"."""
    n = len(points)
    if n == 1:
        return Exemplars(np.zeros(1, np.int64), 0.0 if isinstance(pricing, str) else None, 0, True)
    count_is_free = isinstance(pricing, str) and pricing == "auto" and not settings.n_clusters
    if count_is_free and isinstance(points, Coordinates):
        settings = replace(settings, pilot=Pilot(points, weights))
    size = max(SUMMARY_POINTS, POINTS_PER_CLUSTER * (settings.n_clusters or 0))
    wanted = n > MOST_EXACT_ROWS if settings.summarize is None else settings.summarize
    while wanted and size < n:
        found = _search_summary(points, weights, pricing, settings, size)
        if POINTS_PER_CLUSTER * len(found.exemplars) <= size:
            return _completed(points, weights, pricing, settings, found, summarized=True)
        # With so few points to a cluster, the summary and not the preference set their number.
        size *= POINTS_PER_CLUSTER
        if min(size, n) > MOST_SUMMARY_POINTS:
            raise InputError(
                f"This preference gives over {MOST_SUMMARY_POINTS // POINTS_PER_CLUSTER:,} "
                "clusters, more than a summary can resolve. Lower it, or set summarize=False."
            )
    found = _search(points, weights, pricing, settings, n)
    return _completed(points, weights, pricing, settings, found, summarized=False)


def _completed(
    points: PointSet,
    weights: Floats,
    pricing: Pricing,
    settings: SearchOptions,
    found: Exemplars,
    summarized: bool,
) -> Exemplars:
    """Make up, on all rows, for what a summary or `select_k` could not see."""
    count_is_free = isinstance(pricing, str) and pricing == "auto" and not settings.n_clusters
    if settings.refine == "none" or not (summarized or count_is_free):
        return found
    prices = np.full(len(points), found.price) if isinstance(pricing, str) else pricing
    added = rare_exemplars(points, weights, found.exemplars)
    exemplars = np.union1d(found.exemplars, added)
    if settings.pilot is not None:
        added = np.append(added, _unserved(settings.pilot.minor_groups, exemplars))
        exemplars = np.union1d(exemplars, added)
    if len(added) and not count_is_free:  # the user's number or price decides which ones stay
        selection = Selection(Costs(points, hold=False), weights, prices, exemplars)
        count = settings.n_clusters
        exemplars = (selection.resize(count) if count else selection.prune()).exemplars
    if summarized or len(added):
        exemplars = settle_on_all_rows(points, weights, prices, exemplars)
    return found._replace(exemplars=exemplars)


def _unserved(clusters: Ints, exemplars: Ints) -> Ints:
    """A row of each cluster that has no exemplar. Rows in none have a negative number."""
    numbers, rows = np.unique(clusters, return_index=True)
    return rows[(numbers >= 0) & ~np.isin(numbers, clusters[exemplars])]


def _search_summary(
    points: PointSet, weights: Floats, pricing: Pricing, settings: SearchOptions, size: int
) -> Exemplars:
    summary = summarize(points, weights, size)
    rows = summary.rows
    if not isinstance(pricing, str):
        # A cell is as good an exemplar as its cheapest row.
        cheapest = cheapest_of_each(summary.cell_of_row, pricing)
        rows = np.where(pricing[cheapest] < pricing[rows], cheapest, rows)
        pricing = pricing[rows]
    found = _search(points.take(rows), summary.weights, pricing, settings, len(points))
    return found._replace(exemplars=np.sort(rows[found.exemplars]))


def cheapest_of_each(groups: Ints, prices: Floats) -> Ints:
    """For each group, numbered from 0, the first of its rows that have its lowest price."""
    lowest = np.full(groups.max() + 1, np.inf)
    np.minimum.at(lowest, groups, prices)
    tied = np.flatnonzero(prices == lowest[groups])
    first = np.full(len(lowest), len(groups))
    np.minimum.at(first, groups[tied], tied)
    return first


def _search(
    points: PointSet, weights: Floats, pricing: Pricing, settings: SearchOptions, n_rows: int
) -> Exemplars:
    """The exact search, on points that stand for `n_rows` distinct rows."""
    n, is_called = len(points), isinstance(points, Called)
    require_memory(bytes_needed(points, settings.schedules[0]) + is_called * 8 * n * n, n)
    if is_called:  # a Python function is too slow to be asked anything twice
        points = MatrixRows(distance_matrix(points), np.arange(n))

    price = selected = None
    if not isinstance(pricing, str):
        prices = pricing
    elif pricing == "median":
        prices = np.full(n, price := median_distance(points, weights))
    else:
        selected, price = select_k(points, weights, n_rows, settings.n_clusters, settings.pilot)
        prices = np.full(n, price)
    run = _pass_messages(points, weights, prices, settings)

    as_asked = selected is None and run.converged and settings.has_own_schedule
    refine = settings.refine or ("medoid" if as_asked else "swap")
    exemplars = run.exemplars
    if refine == "swap":
        exemplars = _polished(points, weights, prices, exemplars, selected)
    elif len(exemplars) == 0 or settings.n_clusters not in (None, len(exemplars)):
        selection = Selection(Costs(points), weights, prices, exemplars)
        exemplars = selection.resize(settings.n_clusters or 1).exemplars
    elif settings.refine is None and _has_tied_exemplars(run, prices):
        exemplars = Selection(Costs(points), weights, prices, exemplars).prune().exemplars
    if refine == "medoid":
        exemplars = medoid_step(points, weights, prices, exemplars)
    return Exemplars(exemplars, price, run.n_iter, run.converged)


def _pass_messages(
    points: PointSet, weights: Floats, prices: Floats, settings: SearchOptions
) -> Run:
    # Tied rows would take turns for ever. Their order is fixed, so this nudge leaves no chance.
    preference = -prices * (1 + _TIE_BREAK * (np.arange(len(prices)) * _GOLDEN % 1))
    for schedule in (schedules := settings.schedules):
        require_memory(bytes_needed(points, schedule), len(points))
        run = propagate(points, weights, preference, schedule)
        if run.converged or len(schedules) == 1:
            return run
    return run._replace(exemplars=NO_ROWS)  # an oscillating set is a worse start than none


def _has_tied_exemplars(run: Run, prices: Floats) -> bool:
    """Tied rivals for one cluster can both stand as exemplars for longer than the run waits."""
    return bool((np.diff(run.evidence) <= _TIED * np.abs(prices[run.exemplars]).min()).any())


def _polished(
    points: PointSet, weights: Floats, prices: Floats, exemplars: Ints, selected: Ints | None
) -> Ints:
    """The number of exemplars is free unless `selected`; then the better of two starts wins."""
    costs = Costs(points)
    if selected is None:
        return Selection(costs, weights, prices, exemplars).polish(keep_count=False).exemplars
    selections = [
        Selection(costs, weights, prices, start).resize(len(selected)).polish(keep_count=True)
        for start in (exemplars, selected)
    ]
    return min(selections, key=lambda selection: selection.cost).exemplars
