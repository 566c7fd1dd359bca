"""How much of a grouping comes back when its method starts afresh on part of the rows."""

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.auto import candidates
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import SearchData, threads_for
from coterie.cluster.auto.measures import agreements
from coterie.cluster.prototypes.mixture import TIED
from coterie.core.arrays import Ints
from coterie.parallel import map_tasks

SHARE, REPEATS = 0.75, 2


def stability(data: SearchData, winner: Candidate, rivals: list[Candidate]) -> float:
    """The mean adjusted Rand index with such refits. For one group, its share of the evidence."""
    k = winner.n_clusters
    if k == 1:
        others = [one.evidence for one in rivals if one.n_clusters > 1]
        return float(1 / (1 + np.exp(max(others, default=-np.inf) - winner.evidence)))
    by_peaks = winner.model is None and winner.method != "graph"
    rows = np.arange(len(data.X)) if by_peaks else data.core
    size = max(k, int(SHARE * len(rows)))

    def refit(rng: np.random.Generator) -> float:
        some = np.sort(rng.permutation(rows)[:size])
        part = SearchData(data.X[some], data.weights[some], rng)
        found = [part.density_graph.clusters(k)] if by_peaks else _refits(part, winner.method, k)
        return float(agreements(np.array(found), compacted(winner.labels[some])[None]).max())

    seeds = [np.random.default_rng(seed) for seed in range(REPEATS)]
    with threads_for(data.X):
        return float(np.clip(np.mean(map_tasks(refit, seeds)), 0, 1))


def _refits(part: SearchData, method: str, k: int) -> list[Ints]:
    start = candidates.seeds(part, 2 * k + 4 if method == "graph" else candidates.headroom(k))
    if method == "graph":
        return [list(candidates.linked_groups(part, start, k))[-1].labels]
    round_ = list(candidates.round_groups(part, start, k, k))[-1]
    oval = list(candidates.oval_groups(part, start, k, 3, k))[-1]
    return [one.labels for one in (round_, oval, candidates.refitted(part, round_, TIED))]
