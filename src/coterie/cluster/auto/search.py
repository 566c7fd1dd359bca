"""Everything that `AutoCluster` works out before it looks at any hint."""

from dataclasses import replace

import numpy as np

from coterie.cluster.auto import candidates
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import HIGH_DIM_CORE, LOW_DIM_CORE, MOST_LOW_DIM, SearchData
from coterie.cluster.auto.high_dim import rank_high_dim
from coterie.cluster.auto.low_dim import MOST_SEARCHED_CLUSTERS, rank_low_dim
from coterie.cluster.sampling.extreme_outliers import find_extreme_outliers
from coterie.cluster.sampling.rare_clusters import SEEN, RareClusters, find_rare_clusters
from coterie.cluster.sampling.sample import draw, enough_for
from coterie.cluster.structure import small_sample
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

LOW_DIM_ROWS, HIGH_DIM_ROWS = 20_000, 5000  # the most distinct rows that a search looks at
UNCHOSEN_CUT, UNCHOSEN_SINGLE = -7.0, -8.0  # the evidence of groupings kept only for hints to pick


class Search:
    """Candidates, best first, for a sample of the distinct rows, and the outposts beside it."""

    def __init__(
        self, rows: Floats, weights: Floats, k: int | None, rng: np.random.Generator
    ) -> None:
        narrow = rows.shape[1] <= MOST_LOW_DIM
        size = int(enough_for(k, LOW_DIM_ROWS if narrow else HIGH_DIM_ROWS))
        core = size if len(rows) <= size else LOW_DIM_CORE if narrow else HIGH_DIM_CORE
        self.rare_clusters = find_rare_clusters(rows, weights, core)
        if not len(self.rare_clusters.radii):
            self.rare_clusters = find_extreme_outliers(rows, SEEN)
        if k is not None and not _leave_room(self.rare_clusters, rows, k):
            self.rare_clusters = self.rare_clusters.none()
        self.sample, counts = draw(weights, size, rng)
        inside = self.rare_clusters.locate(rows[self.sample]) < 0
        self.sample = self.sample[inside]
        self.data = SearchData(rows[self.sample], counts[inside], rng)
        self.k = None if k is None else k - len(self.rare_clusters.radii)
        self.ranked = _without_repeats(self._rank())

    def _rank(self) -> list[Candidate]:
        data, k = self.data, self.k
        single = candidates.one_group(data)
        if len(data.X) == 1 or k == 1:
            return [single]
        obvious = small_sample.obvious_groups(data.density_graph.mst_components, data.weights)
        if obvious is not None and k in (None, obvious.max() + 1):
            ranked = [candidates.peak_groups(data, obvious)]
        elif k is not None and k > MOST_SEARCHED_CLUSTERS:
            ranked = [candidates.peak_groups(data, data.density_graph.clusters(k))]
        else:
            ranked = (rank_high_dim if data.is_high_dim else rank_low_dim)(data, k)
        ranked = [
            replace(single, evidence=one.evidence) if one.n_clusters == 1 else one for one in ranked
        ]
        return [*ranked, replace(single, evidence=UNCHOSEN_SINGLE)]

    @lazy
    def widened(self) -> list[Candidate]:
        """With more ways to cut shapes up, which only hints could make win."""
        data, extra = self.data, []
        if not data.is_high_dim and len(data.X) > 2:
            top = min(len(data.core) // 4, 30 + self.ranked[0].n_clusters, MOST_SEARCHED_CLUSTERS)
            start = candidates.seeds(data, max(2, top))
            extra = [
                *candidates.linked_groups(data, start, 2),
                *candidates.round_groups(data, start, 2, None),
            ]
        return _without_repeats(
            self.ranked + [replace(one, evidence=UNCHOSEN_CUT) for one in extra]
        )

    def nearest_searched(self, X: Floats) -> Ints:
        """The row of the field that is nearest to each of these."""
        if not len(X):
            return np.empty(0, np.int32)
        return self._index.nearest(1, self._index.points.like(self.data.principal.view(X))).rows[
            :, 0
        ]

    @lazy
    def _index(self) -> NeighborIndex:
        return NeighborIndex(as_points(self.data.principal.all_rows))


def _leave_room(rare_clusters: RareClusters, rows: Floats, k: int) -> bool:
    """Whether most of the k clusters remain for the other rows, and those can fill them."""
    count = len(rare_clusters.radii)
    return 2 * count <= k <= count + int((rare_clusters.locate(rows) < 0).sum())


def _without_repeats(found: list[Candidate]) -> list[Candidate]:
    kept: dict[tuple[int, bytes], Candidate] = {}
    for one in sorted(found, key=lambda one: -one.evidence):
        key = one.n_clusters, one.members.signature
        # Of two ways to the same groups, a mixture is the quicker at placing further rows.
        if kept.setdefault(key, one).model is None and one.model is not None and one.n_clusters > 1:
            kept[key] = replace(one, evidence=kept[key].evidence)
    return list(kept.values())
