"""Affinity propagation from input rows to numbered clusters."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from coterie.cluster.affinity.medoids import nearest_exemplars
from coterie.cluster.affinity.problem import Problem
from coterie.cluster.affinity.search import Pricing, Settings, cheapest_of_each, find_exemplars
from coterie.cluster.assignment import Assignment, NearestCenter, numbering
from coterie.core.arrays import Floats, Ints

_LARGEST_TOTAL = 1e290  # leaves room for messages, which add up many such totals


@dataclass(frozen=True)
class Clustering:
    assignment: Assignment  # of the input rows
    exemplars: Ints  # each cluster's exemplar among the distinct rows
    exemplar_rows: Ints  # and among the input rows
    preference: float | None  # the one that was chosen, unless it was given
    n_iter: int
    converged: bool


def cluster(
    problem: Problem,
    weights: Floats,
    preference: Floats | Literal["auto", "median"],
    settings: Settings,
) -> Clustering:
    """`weights`, and `preference` if it is an array, have an entry for each input row."""
    points, (input_rows, totals, inverse) = problem.points, problem.distinct
    pricing: Pricing
    with np.errstate(over="ignore", invalid="ignore"):
        largest = points.distances(points.take(slice(1))).max() * totals.sum()
        if isinstance(preference, str):
            pricing = preference
        else:
            prices = problem.prices(preference, weights)
            largest = max(largest, np.abs(prices).max())
    if not largest < _LARGEST_TOTAL:
        raise ValueError("The distances or the preference are too large to add up. Rescale them.")
    if not isinstance(preference, str):
        cheapest = cheapest_of_each(inverse, prices)
        input_rows = np.where(prices[cheapest] < prices[input_rows], cheapest, input_rows)
        pricing = prices[input_rows]

    found = find_exemplars(points, totals, pricing, settings)
    exemplars, assignment = _numbered(problem, found.exemplars)
    return Clustering(
        assignment.take(inverse),
        exemplars,
        input_rows[exemplars],
        None if found.price is None else problem.preference(found.price),
        found.n_iter,
        found.converged,
    )


def _numbered(problem: Problem, exemplars: Ints) -> tuple[Ints, Assignment]:
    """The exemplars by falling weight of their clusters, and each distinct row's assignment."""
    points, weights, own = problem.points, problem.distinct.weights, np.arange(len(exemplars))
    numbers = numbering(nearest_exemplars(points, exemplars)[0], weights)
    # A row halfway between two exemplars joins the lower number, which may change the numbers.
    # Such rows only ever move to a heavier cluster, so this ends.
    while True:
        exemplars = exemplars[np.argsort(numbers)]
        assignment = NearestCenter(points.take(exemplars)).assign_points(points)
        labels, _, runner_up = assignment
        # An exemplar leads its own cluster, even if another lies at distance 0 from it.
        displaced = exemplars[labels[exemplars] != own]
        runner_up[displaced] = labels[displaced]
        labels[exemplars] = own
        numbers = numbering(labels, weights)
        if np.array_equal(numbers, own):
            return exemplars, assignment
