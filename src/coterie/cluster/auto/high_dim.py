"""The choice in more than three dimensions, where groups overlap and no valley can be seen."""

from dataclasses import replace

import numpy as np

from coterie.cluster.auto.candidates import (
    MOST_SEARCHED_CLUSTERS,
    Candidate,
    Family,
    Sizes,
    headroom,
)
from coterie.cluster.auto.consensus import led_by_consensus
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.families import FAMILIES
from coterie.cluster.auto.measures import conductances
from coterie.cluster.auto.ranker import ODDS_PER_AGREEMENT, Panel, eligible, measure, weighting_for
from coterie.cluster.auto.space import Space
from coterie.cluster.communities import cut_share
from coterie.core.arrays import Bools, Floats
from coterie.parallel import map_tasks

USUAL_TOP, _NEAR_THE_TOP, _CLOSEST = 20, 0.8, 5
APART, DOUBT = 0.02, 0.1  # the share of links between such Gaussians, and the chance left to others


def rank_high_dim(data: SearchData, k: int | None) -> list[Candidate]:
    """Every family's groupings in every view, with their evidence. None may have k groups."""
    ceiling = _most_groups(data)
    top = max(first_top(data), 0 if k is None else min(headroom(k), MOST_SEARCHED_CLUSTERS))
    while panel := build_panel(data, Sizes(top, told=k)):
        chances = chances_of(data, panel, weighting_for(data), k)
        best = panel.candidates[(panel.alike @ chances).argmax()]
        if (
            k is not None
            or data.is_embedding
            or top >= ceiling
            or best.n_clusters < _NEAR_THE_TOP * top
        ):
            allowed = eligible(data, panel.candidates, k)
            return led_by_consensus(data, _with_evidence(panel, chances, allowed), k)
        top = min(2 * top, ceiling)  # so many groups that the paths started too low
    return []


def chances_of(
    data: SearchData, panel: Panel, weighting: dict[str, float], k: int | None = None
) -> Floats:
    """The ranker's, but communities that lie apart are not merged, nor such Gaussians cut."""
    chances = panel.probabilities(weighting, k)
    if data.is_embedding:
        neighbors = np.ascontiguousarray(data.directions.neighbors[:, :_CLOSEST])
        cuts = np.array([conductances(neighbors, one.core).max() for one in panel.candidates])
        sizes = panel.measures["log_size"]
        chances *= sizes >= sizes[cuts < 3 * APART].max(initial=0)
        return chances / chances.sum()
    if data.flags.any():
        return chances
    likeliest = panel.measures["bic"].argmax()
    count, core = panel.candidates[likeliest].n_clusters, panel.candidates[likeliest].core
    richer_were_tried = count < _NEAR_THE_TOP * max(one.n_clusters for one in panel.candidates)
    may_win = k in (None, count) and richer_were_tried
    if may_win and cut_share(data.principal.neighbors[:, :_CLOSEST], core) < APART:
        chances *= DOUBT
        chances[likeliest] += 1 - DOUBT
    return chances


def first_top(data: SearchData) -> int:
    """The size at which the merge paths start."""
    return min(USUAL_TOP, _most_groups(data))


def _most_groups(data: SearchData) -> int:
    return min(max(2, len(data.core) // 8), MOST_SEARCHED_CLUSTERS)


def build_panel(data: SearchData, sizes: Sizes) -> Panel | None:
    """None if no family can part the rows."""
    work: dict[Space, dict[Family, None]] = {}
    for family in FAMILIES:
        for name in family.embedding_views if data.is_embedding else family.table_views:
            if space := data.space(name):
                work.setdefault(space, {})[family] = None

    def search(space: Space) -> list[Candidate]:
        return [one for family in work[space] for one in family.candidates(space, sizes)]

    found = [one for some in map_tasks(search, list(work)) for one in some if one.n_clusters > 1]
    return measure(data, found) if found else None


def _with_evidence(panel: Panel, chances: Floats, allowed: Bools) -> list[Candidate]:
    expected = panel.alike @ chances
    evidence = ODDS_PER_AGREEMENT * (expected - expected[allowed].max(initial=expected.min()))
    evidence = np.where(allowed, evidence, np.minimum(evidence, -0.1))
    return [
        replace(
            panel.candidates[place], evidence=float(evidence[place]), chance=float(chances[place])
        )
        for place in np.argsort(-evidence, kind="stable")
    ]
