"""The choice in more dimensions, where groups overlap and no valley can be seen."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.algorithms.assignment import cluster_means
from coterie.algorithms.peaks.cut import cut_at
from coterie.algorithms.prototypes.mixture import TIED, Mixture, gaussians_from, moments_of
from coterie.algorithms.prototypes.roots import inverse_roots
from coterie.algorithms.prototypes.rules import POSTERIOR, Rule
from coterie.algorithms.prototypes.sweep import sweep
from coterie.arrays import Floats, Ints
from coterie.auto import candidates
from coterie.auto.candidates import Candidate
from coterie.auto.field import Field
from coterie.auto.measures import agreements, leak, leaks, unparted_pairs
from coterie.auto.shapes import MOST_CLUSTERS
from coterie.blocks import map_tasks
from coterie.forest import components

PRIOR = 3  # rows of the common shape, for each axis, that steady each group's own
USUAL_TOP = 24
# The weight of each measure in the evidence. docs/auto.md gives their meaning and their fit.
AGREEMENT, CONTRAST, SMALLEST = 49.0, 4.6, 1.6
SHORTFALL, OVERLAP, LEAK = 3.5, 43.0, 20.0
BOX_MARGIN = 0.06  # nats a row; slices of a uniform box gain exactly 0, give or take chance
CURVED_DIMENSION, CLEAN = 3.5, 0.02


def rank_tables(field: Field, k: int | None) -> list[Candidate]:
    """Groupings by four families of methods, each judged by the same six measures."""
    pieces = cut_at(field.terrain.tree, 2.5).max() + 1
    ceiling = min(max(2, len(field.core) // 8), MOST_CLUSTERS)
    top = min(max(USUAL_TOP, int(1.3 * pieces) + 6), ceiling)
    top = max(top, 0 if k is None else min(candidates.headroom(k), MOST_CLUSTERS))
    peaks = candidates.peak_groups(field, field.terrain.clusters(k))
    while True:
        panel = [
            one for one in [*_panel(field, top, k), peaks] if 1 < one.n_clusters <= MOST_CLUSTERS
        ]
        evidence = _evidence(field, panel) if panel else np.empty(0)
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
    elif not ranked or _are_curved(field, peaks, ranked[0]):
        winner = peaks
    else:
        winner = ranked[0] if peaks.n_clusters > 1 or _has_groups(field, ranked) else peaks
    if ranked and winner is ranked[0]:
        return ranked
    lead = 0.0 if k is not None else 2.0
    return [replace(winner, evidence=0.0)] + [
        replace(one, evidence=min(-0.1, one.evidence - lead - winner.evidence)) for one in ranked
    ]


def _panel(field: Field, top: int, k: int | None) -> list[Candidate]:
    start = candidates.seeds(field, top)
    field.whitened  # noqa: B018 (build it once, before the threads need it)

    def linked() -> list[Candidate]:
        count = max(top, min(len(field.core) // 6, 2 * top, MOST_CLUSTERS))
        return list(candidates.linked_groups(field, candidates.seeds(field, count), 2))

    def modelled() -> list[Candidate]:
        rungs = list(candidates.round_groups(field, start, 2, k))
        alike = [candidates.refitted(field, rung, TIED) for rung in rungs]
        return [*rungs, *alike, *candidates.oval_groups(field, start, 2, PRIOR, k)]

    # One is mostly Python and the other mostly compiled, so neither waits for the GIL.
    first, second = map_tasks(lambda build: build(), (modelled, linked))
    return first + second


def _evidence(field: Field, panel: list[Candidate]) -> Floats:
    # Families often find the very same groups, which are measured once but keep all their votes.
    places: dict[bytes, int] = {}
    same = [places.setdefault(one.members.signature, len(places)) for one in panel]
    labels = np.array([panel[same.index(place)].core for place in places.values()])
    jobs: list[Callable[[], Floats]] = [
        lambda: np.array([_measures(field, row) for row in labels]),
        lambda: agreements(labels),
    ]
    measures, alike = map_tasks(lambda job: job(), jobs)
    gain, overlap, leak, smallest, contrast = measures.T
    # Fine rungs are many and alike, and would rule if each had a full vote.
    votes = np.bincount(same) * (labels.max(axis=1) + 1.0) ** -0.75
    agreement = alike @ votes / votes.sum()
    shortfall = np.log(gain.max() - gain + 0.1)
    faults = SHORTFALL * shortfall + OVERLAP * overlap + LEAK * leak
    merits = AGREEMENT * agreement + CONTRAST * np.log(contrast) + SMALLEST * np.log(smallest)
    return (merits - faults)[same]


def _contrast(field: Field, labels: Ints) -> float:
    """Variance between groups, for each group, over variance within: Calinski and Harabasz's."""
    rows, weights = field.plain.rows, field.core_weights
    sizes, means = np.bincount(labels, weights), cluster_means(rows, labels, weights)
    means -= sizes @ means / sizes.sum()
    explained = sizes @ np.einsum("ij,ij->i", means, means) / field.scatter
    return float(max(explained, 1e-9) / max(1, labels.max()) / (1.001 - explained))


def _measures(field: Field, labels: Ints) -> tuple[float, ...]:
    """With a Gaussian for each group, the nats saved on each row and the share misplaced; the
    mean leak; the share of the smallest group, unless that one stands clear; and the contrast.
    """
    space, count = field.whitened, labels.max() + 1
    kind = Mixture(PRIOR * space.features, 0.02)
    moments = moments_of(space.rows, field.core_weights, labels)
    shapes, rows = kind.shapes(moments), np.arange(len(labels))
    shares = space.tiles.memberships(gaussians_from(moments, shapes), Rule(POSTERIOR))
    overlap = 1 - shares[rows, labels] @ field.core_weights / len(rows)
    leaking = leaks(field.neighbors, labels)
    smallest = (moments.sizes[leaking > CLEAN] / len(rows)).min(initial=1 / count)
    gain = _gain(moments.sizes, shapes)
    return gain, float(overlap), leaking.mean(), smallest, _contrast(field, labels)


def _gain(sizes: Floats, shapes: Floats) -> float:
    """Over one Gaussian in whitened coordinates, less the cost of naming each row's group."""
    shares = sizes / sizes.sum()
    return float(shares @ (np.log(shares) - inverse_roots(shapes)[1] / 2))


def _has_groups(field: Field, ranked: list[Candidate]) -> bool:
    """Whether any leading candidate describes the rows better than one Gaussian does.

    Overlapping groups only show if rows may be shared (BIC). But so would the corners of a
    uniform box, so that test counts only where the columns are correlated.
    """
    space, n = field.linear, len(field.core)
    one = -space.features / 2 * (np.log(2 * np.pi) + 1)
    single = space.features * (space.features + 3) / 2
    margin = 0.0 if field.is_correlated else BOX_MARGIN
    coarse = sorted(ranked[10:], key=lambda candidate: candidate.n_clusters)[:6]
    for candidate in ranked[:10] + coarse:
        moments = moments_of(space.rows, field.core_weights, candidate.core)
        for kind in (Mixture(TIED, space.ridge), Mixture(PRIOR * space.features, space.ridge)):
            charge = (kind.free_parameters(moments) - single) * np.log(n) / (2 * n)
            if _gain(moments.sizes, kind.shapes(moments)) > charge + margin:
                return True
            if field.is_correlated:
                shared = sweep(
                    space.tiles,
                    kind.gaussians(kind.fit(space.tiles, moments, 3)),
                    Rule(POSTERIOR),
                    False,
                )
                if -shared.objective / (2 * n) - one > charge:
                    return True
    return False


def _are_curved(field: Field, peaks: Candidate, best: Candidate) -> bool:
    """Whether the rows lie along clean shapes that the best candidate chops up or mixes."""
    land = field.terrain.landscape
    neighbors = np.ascontiguousarray(land.neighbors.rows[:, :10])
    largest = np.bincount(peaks.labels, field.weights).max() / field.weights.sum()
    if largest > 0.9 or leak(neighbors, peaks.labels) > CLEAN:  # a mass with crumbs has no shapes
        return False
    cells = np.zeros((best.n_clusters, peaks.n_clusters))
    np.add.at(cells, (best.labels, peaks.labels), field.weights)
    if cells.max(axis=1).sum() < 0.95 * cells.sum():
        # Columns with few values also make clean, thin strands, which are not shapes.
        smooth = np.median([len(np.unique(column)) for column in field.X.T]) > 20
        return bool(smooth and land.full_dimension <= CURVED_DIMENSION)
    weights = field.weights / field.weights.mean()
    pairs = unparted_pairs(field.whitened.all_rows, weights, neighbors, best.labels)
    joined = components(best.n_clusters, pairs)
    return bool(joined.max() + 1 <= min(peaks.n_clusters, best.n_clusters / 2))
