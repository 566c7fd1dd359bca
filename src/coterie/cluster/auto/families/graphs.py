"""Groups of close neighbours, whatever their shape."""

from functools import partial

import numpy as np

from coterie.cluster.auto.candidates import (
    MOST_SEARCHED_CLUSTERS,
    Candidate,
    Family,
    Members,
    Placer,
    Sizes,
)
from coterie.cluster.auto.families.mixtures import ROUND, seed_labels
from coterie.cluster.auto.space import Space
from coterie.cluster.communities import join_attached, merge_down
from coterie.cluster.modularity import communities, neighbor_graph
from coterie.core.arrays import Ints

RESOLUTIONS = 2.0 ** (np.arange(-6, 11) / 2)
ROUND_ENOUGH = 0.75  # of the rows lie nearest to their own community's centre


class Linked(Family):
    """From k-means cells, the best-linked pair is joined again and again."""

    method, description = "graph", "groups of close neighbours"
    table_views: tuple[str, ...] = "half_whitened", "directions", "measurements"

    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        count = max(sizes.top, min(len(space.rows) // 6, 2 * sizes.top, MOST_SEARCHED_CLUSTERS))
        count = count if space.core.is_high_dim else sizes.top
        path = merge_down(space.neighbors, seed_labels(space, count), sizes.least)
        found = [self.around(space, core) for core in path]
        return sizes.thinned(space, [one for one in found if one.n_clusters <= sizes.top])

    def refit(self, space: Space, core: Ints) -> Candidate:
        return self.around(space, next(merge_down(space.neighbors, core, 1)))

    def around(self, space: Space, core: Ints) -> Candidate:
        members = Members(core, partial(space.extend, core))
        return Candidate(self.method, self.description, int(core.max()) + 1, members, self, space)


class Communities(Linked):
    """The communities of greatest modularity, at resolutions from a few groups to hundreds."""

    description = "communities of close neighbours"
    table_views = ()
    embedding_views = "directions", "half_whitened_directions"

    def candidates(self, space: Space, sizes: Sizes) -> list[Candidate]:
        graph, rng = neighbor_graph(space.neighbors), space.rng()
        most = max(min(MOST_SEARCHED_CLUSTERS, len(space.rows) // 8), sizes.top)
        levels: list[Ints] = []
        for resolution in RESOLUTIONS:
            if (labels := communities(graph, resolution, rng)).max() >= most:
                break
            levels.insert(0, labels)
        if sizes.told:
            finer = [labels for labels in levels if labels.max() >= sizes.told - 1]
            levels += [join_attached(space.neighbors, one, sizes.told) for one in finer[::2]]
            for labels in finer[-2:]:
                levels += list(merge_down(space.neighbors, labels, sizes.told))[-1:]
        return [self.around(space, labels) for labels in levels]

    def placer(self, candidate: Candidate) -> Placer:
        """By the nearest centre, if that keeps the communities much as they are."""
        assert candidate.space is not None
        centred = ROUND.around(candidate.space, candidate.core)
        kept = centred.n_clusters == candidate.n_clusters
        if kept and (centred.core == candidate.core).mean() >= ROUND_ENOUGH:
            return ROUND.placer(centred)
        return super().placer(candidate)


LINKED, COMMUNITIES = Linked(), Communities()
