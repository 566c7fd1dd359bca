"""Search for the cutoff whose classic clusters score best."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.cluster.peaks import classic, decision
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.peaks.optimizer import maximize
from coterie.core.arrays import Floats, Ints

QUANTILES = np.geomspace(0.002, 0.2, 201)  # the usual 2 % is the middle one
FIRST = [100, 0, 67, 133, 200]
CUT_NEIGHBORS = 5


class Trial(NamedTuple):
    cutoff: float
    score: float
    graph: decision.DecisionGraph
    centers: Ints
    labels: Ints


def tightness(density_graph: DensityGraph, labels: Ints) -> float:
    """Minus the mean conductance: the share of a cluster's kNN links that leave it."""
    links = labels[density_graph.knn_density.neighbors.rows[:, :CUT_NEIGHBORS]] != labels[:, None]
    leaving = links.sum(axis=1) / max(1, links.shape[1]) * density_graph.weights
    return -float(
        np.mean(np.bincount(labels, leaving) / np.bincount(labels, density_graph.weights))
    )


def tune(
    density_graph: DensityGraph,
    pairs: Floats,
    k: int,
    gaussian: bool,
    objective: Callable[[Ints], float],
    n_calls: int,
    groups: Ints | None = None,
) -> tuple[Trial, dict[str, Floats]]:
    """The best trial (of equals, the first), and the cutoff and score of each.

    The centres are the k most prominent rows, or else the densest row of each of `groups`.
    """
    cutoffs = classic.cutoffs_at(pairs, QUANTILES)
    scores: dict[bytes, float] = {}
    best: list[Trial] = []

    def try_cutoff(setting: int) -> float:
        graph = density_graph.classic_graph(cutoffs[setting], gaussian)
        if groups is None:
            centers = decision.by_prominence(graph)[:k]
        else:
            centers = decision.densest_rows(graph, groups)
        labels = decision.follow_parents(graph, density_graph.index, centers)
        key = labels.astype(np.int16).tobytes()  # many cutoffs give the same clusters
        if key not in scores:
            scores[key] = objective(labels)
        if not best or scores[key] > best[0].score:
            best[:] = [Trial(float(cutoffs[setting]), scores[key], graph, centers, labels)]
        return scores[key]

    values = maximize(try_cutoff, len(cutoffs), FIRST, n_calls)
    return best[0], {"cutoff": cutoffs[list(values)], "score": np.array(list(values.values()))}
