"""The choice in up to three dimensions, where valleys of density can be seen."""

from dataclasses import replace

import numpy as np

from coterie.algorithms.assignment import compacted
from coterie.algorithms.peaks.cut import cut_at
from coterie.algorithms.plain import is_plain_cloud
from coterie.auto import candidates
from coterie.auto.candidates import Candidate
from coterie.auto.field import Field
from coterie.auto.measures import agreements, joined_unless_apart, leak

PRIOR = 10  # rows of the common shape, for each dimension, that steady each group's own
CONFIRMED = 0.9  # the adjusted Rand index at which two methods have found the same groups
LEVELS = (1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 12, np.inf)  # of evidence, at which to cut the tree
MOST_CLUSTERS = 250


def rank_shapes(field: Field, k: int | None) -> list[Candidate]:
    """Density peaks, unless a mixture finds at least as many groups and the tree bears it out."""
    terrain, n = field.terrain, len(field.core)
    cuts = {level: cut_at(terrain.tree, level) for level in LEVELS}
    top = min(n // (3 * field.plain.features + 3), 12 + 1.5 * (cuts[2.5].max() + 1), MOST_CLUSTERS)
    top = max(2, int(top), 0 if k is None else min(k + 2 + k // 4, MOST_CLUSTERS))
    mixtures = list(candidates.oval_groups(field, candidates.seeds(field, top), 1, PRIOR, k))
    likeliest = max(mixtures, key=lambda mixture: mixture.icl)
    joined, peaks = _valleys_only(field, likeliest), candidates.peak_groups(terrain.clusters())
    if peaks.n_clusters == 1:
        winner = peaks if joined.n_clusters == 1 or is_plain_cloud(field.X) else joined
    else:
        borne_out = (
            agreements(joined.labels[None], np.array(list(cuts.values()))).max() >= CONFIRMED
        )
        winner = joined if borne_out and joined.n_clusters >= peaks.n_clusters else peaks
    if k is not None and winner.n_clusters != k:
        winner = _with_count(field, k, mixtures)

    rivals = [(0.0, peaks), (0.0, joined)]
    rivals += [(np.log1p((likeliest.icl - mixture.icl) / 0.02), mixture) for mixture in mixtures]
    for level, labels in cuts.items():
        if labels.max() < MOST_CLUSTERS:
            rivals.append((abs(np.log(min(level, 12) / 5)), candidates.peak_groups(labels)))
    # The rule gives no odds, so a rival is less likely the less its own method prefers it, and
    # the further it is from the winner.
    core = np.array([rival.labels[field.core] for _, rival in rivals])
    closeness = agreements(core, winner.labels[field.core][None])[:, 0]
    return [winner] + [
        replace(rival, evidence=float(-1 - doubt - 4 * (1 - close)))
        for (doubt, rival), close in zip(rivals, closeness, strict=True)
    ]


def _valleys_only(field: Field, mixture: Candidate) -> Candidate:
    neighbors = np.ascontiguousarray(field.terrain.landscape.neighbors.rows[:, :12])
    weights = field.weights / field.weights.mean()
    labels = joined_unless_apart(field.whitened.all_rows, weights, neighbors, mixture.labels)
    if labels.max() + 1 == mixture.n_clusters:
        return mixture
    return candidates.labelled("mixture", "oval pieces, joined where no valley parts them", labels)


def _with_count(field: Field, k: int, mixtures: list[Candidate]) -> Candidate:
    """The mixture of k groups, unless it cuts through much more than the peaks' k groups do."""
    peaks = candidates.peak_groups(field.terrain.clusters(k))
    mixture = next((one for one in mixtures if one.n_clusters == k), None)
    if mixture is None:
        return peaks
    leaks = [leak(field.neighbors, compacted(one.labels[field.core])) for one in (mixture, peaks)]
    return mixture if leaks[0] <= 1.3 * leaks[1] else peaks
