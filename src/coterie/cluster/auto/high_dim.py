"""The choice in more dimensions, where groups overlap and no valley can be seen."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.cluster.assignment import cluster_means
from coterie.cluster.auto import candidates
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.low_dim import MOST_SEARCHED_CLUSTERS
from coterie.cluster.auto.measures import agreements, conductances, mean_conductance, unparted_pairs
from coterie.cluster.peaks.cut import cut_at
from coterie.cluster.prototypes.mixture import TIED, Mixture, gaussians_from, moments_of
from coterie.cluster.prototypes.roots import inverse_roots
from coterie.cluster.prototypes.rules import POSTERIOR, Rule
from coterie.cluster.prototypes.sweep import sweep
from coterie.core.arrays import Floats, Ints
from coterie.core.union_find import components
from coterie.parallel import map_tasks

PRIOR = 3  # rows of the common shape, for each axis, that steady each group's own
USUAL_TOP = 24
# The weight of each measure in the evidence. docs/auto.md gives their meaning and their fit.
AGREEMENT, CONTRAST, SMALLEST = 49.0, 4.6, 1.6
SHORTFALL, OVERLAP, CONDUCTANCE = 3.5, 43.0, 20.0
BOX_MARGIN = 0.06  # nats a row; slices of a uniform box gain exactly 0, give or take chance
CURVED_DIMENSION, CLEAN = 3.5, 0.02


def rank_high_dim(data: SearchData, k: int | None) -> list[Candidate]:
    """Groupings by four families of methods, each judged by the same six measures."""
    pieces = cut_at(data.density_graph.tree, 2.5).max() + 1
    ceiling = min(max(2, len(data.core) // 8), MOST_SEARCHED_CLUSTERS)
    top = min(max(USUAL_TOP, int(1.3 * pieces) + 6), ceiling)
    top = max(top, 0 if k is None else min(candidates.headroom(k), MOST_SEARCHED_CLUSTERS))
    peaks = candidates.peak_groups(data, data.density_graph.clusters(k))
    while True:
        panel = [
            one
            for one in [*_panel(data, top, k), peaks]
            if 1 < one.n_clusters <= MOST_SEARCHED_CLUSTERS
        ]
        evidence = _evidence(data, panel) if panel else np.empty(0)
        # Groups so many and so clean that the ladders started too low.
        best = panel[evidence.argmax()] if panel else peaks
        if k is not None or top >= ceiling or best.n_clusters < 0.8 * top:
            break
        top = min(2 * top, ceiling)
    ranked = [
        replace(one, evidence=float(odds))
        for one, odds in zip(panel, evidence - evidence.max(initial=-np.inf), strict=True)
    ]
    ranked.sort(key=lambda one: -one.evidence)
    if k is not None:
        winner = next((one for one in ranked if one.n_clusters == k), peaks)
    elif not ranked or _are_curved(data, peaks, ranked[0]):
        winner = peaks
    else:
        winner = ranked[0] if peaks.n_clusters > 1 or _has_groups(data, ranked) else peaks
    if ranked and winner is ranked[0]:
        return ranked
    lead = 0.0 if k is not None else 2.0
    return [replace(winner, evidence=0.0)] + [
        replace(one, evidence=min(-0.1, one.evidence - lead - winner.evidence)) for one in ranked
    ]


def _panel(data: SearchData, top: int, k: int | None) -> list[Candidate]:
    start = candidates.seeds(data, top)
    data.whitened  # noqa: B018 (build it once, before the threads need it)

    def linked() -> list[Candidate]:
        count = max(top, min(len(data.core) // 6, 2 * top, MOST_SEARCHED_CLUSTERS))
        return list(candidates.linked_groups(data, candidates.seeds(data, count), 2))

    def modelled() -> list[Candidate]:
        rungs = list(candidates.round_groups(data, start, 2, k))
        alike = [candidates.refitted(data, rung, TIED) for rung in rungs]
        return [*rungs, *alike, *candidates.oval_groups(data, start, 2, PRIOR, k)]

    # One is mostly Python and the other mostly compiled, so neither waits for the GIL.
    first, second = map_tasks(lambda build: build(), (modelled, linked))
    return first + second


def _evidence(data: SearchData, panel: list[Candidate]) -> Floats:
    # Families often find the very same groups, which are measured once but keep all their votes.
    places: dict[bytes, int] = {}
    same = [places.setdefault(one.members.signature, len(places)) for one in panel]
    labels = np.array([panel[same.index(place)].core for place in places.values()])
    jobs: list[Callable[[], Floats]] = [
        lambda: np.array([_measures(data, row) for row in labels]),
        lambda: agreements(labels),
    ]
    measures, alike = map_tasks(lambda job: job(), jobs)
    gain, overlap, mean_conductance, smallest, contrast = measures.T
    # Fine rungs are many and alike, and would rule if each had a full vote.
    votes = np.bincount(same) * (labels.max(axis=1) + 1.0) ** -0.75
    agreement = alike @ votes / votes.sum()
    shortfall = np.log(gain.max() - gain + 0.1)
    faults = SHORTFALL * shortfall + OVERLAP * overlap + CONDUCTANCE * mean_conductance
    merits = AGREEMENT * agreement + CONTRAST * np.log(contrast) + SMALLEST * np.log(smallest)
    return (merits - faults)[same]


def _calinski_harabasz(data: SearchData, labels: Ints) -> float:
    """Variance between groups, for each group, over variance within: Calinski and Harabasz's."""
    rows, weights = data.principal.rows, data.core_weights
    sizes, means = np.bincount(labels, weights), cluster_means(rows, labels, weights)
    means -= sizes @ means / sizes.sum()
    explained = sizes @ np.einsum("ij,ij->i", means, means) / data.scatter
    return float(max(explained, 1e-9) / max(1, labels.max()) / (1.001 - explained))


def _measures(data: SearchData, labels: Ints) -> tuple[float, ...]:
    """With a Gaussian for each group, the nats saved on each row and the share misplaced; the
    mean leak; the share of the smallest group, unless that one stands clear; and the contrast.
    """
    space, count = data.whitened, labels.max() + 1
    kind = Mixture(PRIOR * space.features, 0.02)
    moments = moments_of(space.rows, data.core_weights, labels)
    shapes, rows = kind.shapes(moments), np.arange(len(labels))
    shares = space.tiles.memberships(gaussians_from(moments, shapes), Rule(POSTERIOR))
    overlap = 1 - shares[rows, labels] @ data.core_weights / len(rows)
    leaking = conductances(data.neighbors, labels)
    smallest = (moments.sizes[leaking > CLEAN] / len(rows)).min(initial=1 / count)
    gain = _gain(moments.sizes, shapes)
    return gain, float(overlap), leaking.mean(), smallest, _calinski_harabasz(data, labels)


def _gain(sizes: Floats, shapes: Floats) -> float:
    """Over one Gaussian in whitened coordinates, less the cost of naming each row's group."""
    shares = sizes / sizes.sum()
    return float(shares @ (np.log(shares) - inverse_roots(shapes)[1] / 2))


def _has_groups(data: SearchData, ranked: list[Candidate]) -> bool:
    """Whether any leading candidate describes the rows better than one Gaussian does.

    Overlapping groups only show if rows may be shared (BIC). But so would the corners of a
    uniform box, so that test counts only where the columns are correlated.
    """
    space, n = data.linear, len(data.core)
    one = -space.features / 2 * (np.log(2 * np.pi) + 1)
    single = space.features * (space.features + 3) / 2
    margin = 0.0 if data.is_correlated else BOX_MARGIN
    coarse = sorted(ranked[10:], key=lambda candidate: candidate.n_clusters)[:6]
    for candidate in ranked[:10] + coarse:
        moments = moments_of(space.rows, data.core_weights, candidate.core)
        for kind in (Mixture(TIED, space.ridge), Mixture(PRIOR * space.features, space.ridge)):
            charge = (kind.free_parameters(moments) - single) * np.log(n) / (2 * n)
            if _gain(moments.sizes, kind.shapes(moments)) > charge + margin:
                return True
            if data.is_correlated:
                shared = sweep(
                    space.tiles,
                    kind.gaussians(kind.fit(space.tiles, moments, 3)),
                    Rule(POSTERIOR),
                    False,
                )
                if -shared.objective / (2 * n) - one > charge:
                    return True
    return False


def _are_curved(data: SearchData, peaks: Candidate, best: Candidate) -> bool:
    """Whether the rows lie along clean shapes that the best candidate chops up or mixes."""
    knn = data.density_graph.knn_density
    neighbors = np.ascontiguousarray(knn.neighbors.rows[:, :10])
    largest = np.bincount(peaks.labels, data.weights).max() / data.weights.sum()
    if (
        largest > 0.9 or mean_conductance(neighbors, peaks.labels) > CLEAN
    ):  # a mass with crumbs has no shapes
        return False
    cells = np.zeros((best.n_clusters, peaks.n_clusters))
    np.add.at(cells, (best.labels, peaks.labels), data.weights)
    if cells.max(axis=1).sum() < 0.95 * cells.sum():
        # Columns with few values also make clean, thin strands, which are not shapes.
        smooth = np.median([len(np.unique(column)) for column in data.X.T]) > 20
        return bool(smooth and knn.full_dimension <= CURVED_DIMENSION)
    weights = data.weights / data.weights.mean()
    pairs = unparted_pairs(data.whitened.all_rows, weights, neighbors, best.labels)
    joined = components(best.n_clusters, pairs)
    return bool(joined.max() + 1 <= min(peaks.n_clusters, best.n_clusters / 2))
