"""The rows on which density peaks are sought: all the distinct ones, or a sample of very many."""

from typing import NamedTuple

import numpy as np

from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.sampling.distinct import Distinct
from coterie.cluster.sampling.rare_clusters import SEEN, find_rare_clusters
from coterie.cluster.sampling.sample import draw
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates, Points


class TrainingSample(NamedTuple):
    X: Floats
    rows: Distinct
    density_graph: DensityGraph
    sample: Ints | None = None  # the distinct rows in the graph, unless that has them all


def sampled_training(
    X: Floats, rows: Distinct, points: Coordinates, size: int, rng: np.random.Generator
) -> TrainingSample:
    """A small far-off cluster gets enough rows in the sample to make a peak of its own."""
    chosen, counts = draw(rows.weights, size, rng)
    weights = np.zeros(len(points))
    weights[chosen] = counts
    balls = find_rare_clusters(points.rows, rows.weights, size).locate(points.rows)
    for ball in range(balls.max() + 1):
        members = np.flatnonzero(balls == ball)
        members = members[:: 1 + len(members) // (2 * SEEN)]
        weights[members] = rows.weights[members]
    sample = np.flatnonzero(weights)
    return TrainingSample(X, rows, DensityGraph(points.take(sample), weights[sample]), sample)


def exact_rows(points: Points) -> tuple[float, float]:
    """The most distinct rows for an exact neighbour search by default, and the sample beyond.

    Boxes prune less with each feature, and not at all once matrix products take over.
    """
    if not isinstance(points, Coordinates):
        return np.inf, np.inf
    if points.rows.shape[1] <= 3:
        return 500_000, 100_000
    return (20_000, 10_000) if points.uses_products else (50_000, 20_000)
