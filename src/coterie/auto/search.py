"""Everything that `AutoCluster` works out before it looks at any hint."""

from dataclasses import replace

import numpy as np

from coterie.algorithms import few
from coterie.algorithms.outposts import SEEN, Outposts, find_outposts
from coterie.algorithms.sample import draw, enough_for
from coterie.algorithms.strays import find_strays
from coterie.arrays import Floats, Ints
from coterie.auto import candidates
from coterie.auto.candidates import Candidate
from coterie.auto.field import MOST_SHAPE_DIMENSIONS, SHAPE_CORE, TABLE_CORE, Field
from coterie.auto.shapes import MOST_CLUSTERS, rank_shapes
from coterie.auto.tables import rank_tables
from coterie.distances import as_points
from coterie.lazy import lazy
from coterie.neighbors import NeighborIndex

SHAPE_ROWS, TABLE_ROWS = 20_000, 5000  # the most distinct rows that a search looks at
UNCHOSEN_CUT, UNCHOSEN_SINGLE = -7.0, -8.0  # the evidence of groupings kept only for hints to pick


class Search:
    """Candidates, best first, for a sample of the distinct rows, and the outposts beside it."""

    def __init__(
        self, rows: Floats, weights: Floats, k: int | None, rng: np.random.Generator
    ) -> None:
        narrow = rows.shape[1] <= MOST_SHAPE_DIMENSIONS
        size = int(enough_for(k, SHAPE_ROWS if narrow else TABLE_ROWS))
        core = size if len(rows) <= size else SHAPE_CORE if narrow else TABLE_CORE
        self.outposts = find_outposts(rows, weights, core)
        if not len(self.outposts.radii):
            self.outposts = find_strays(rows, SEEN)
        if k is not None and not _leave_room(self.outposts, rows, k):
            self.outposts = self.outposts.none()
        self.sample, counts = draw(weights, size, rng)
        inside = self.outposts.locate(rows[self.sample]) < 0
        self.sample = self.sample[inside]
        self.field = Field(rows[self.sample], counts[inside], rng)
        self.k = None if k is None else k - len(self.outposts.radii)
        self.ranked = _without_repeats(self._rank())

    def _rank(self) -> list[Candidate]:
        field, k = self.field, self.k
        single = candidates.one_group(field)
        if len(field.X) == 1 or k == 1:
            return [single]
        obvious = few.obvious_groups(field.terrain.islands, field.weights)
        if obvious is not None and k in (None, obvious.max() + 1):
            ranked = [candidates.peak_groups(field, obvious)]
        elif k is not None and k > MOST_CLUSTERS:
            ranked = [candidates.peak_groups(field, field.terrain.clusters(k))]
        else:
            ranked = (rank_tables if field.is_table else rank_shapes)(field, k)
        ranked = [
            replace(single, evidence=one.evidence) if one.n_clusters == 1 else one for one in ranked
        ]
        return [*ranked, replace(single, evidence=UNCHOSEN_SINGLE)]

    @lazy
    def widened(self) -> list[Candidate]:
        """With more ways to cut shapes up, which only hints could make win."""
        field, extra = self.field, []
        if not field.is_table and len(field.X) > 2:
            top = min(len(field.core) // 4, 30 + self.ranked[0].n_clusters, MOST_CLUSTERS)
            start = candidates.seeds(field, max(2, top))
            extra = [
                *candidates.linked_groups(field, start, 2),
                *candidates.round_groups(field, start, 2, None),
            ]
        return _without_repeats(
            self.ranked + [replace(one, evidence=UNCHOSEN_CUT) for one in extra]
        )

    def stand_ins(self, X: Floats) -> Ints:
        """The row of the field that is nearest to each of these."""
        if not len(X):
            return np.empty(0, np.int32)
        return self._index.nearest(1, self._index.points.like(self.field.plain.view(X))).rows[:, 0]

    @lazy
    def _index(self) -> NeighborIndex:
        return NeighborIndex(as_points(self.field.plain.all_rows))


def _leave_room(outposts: Outposts, rows: Floats, k: int) -> bool:
    """Whether most of the k clusters remain for the other rows, and those can fill them."""
    count = len(outposts.radii)
    return 2 * count <= k <= count + int((outposts.locate(rows) < 0).sum())


def _without_repeats(found: list[Candidate]) -> list[Candidate]:
    kept: dict[tuple[int, bytes], Candidate] = {}
    for one in sorted(found, key=lambda one: -one.evidence):
        key = one.n_clusters, one.members.signature
        # Of two ways to the same groups, a mixture is the quicker at placing further rows.
        if kept.setdefault(key, one).model is None and one.model is not None and one.n_clusters > 1:
            kept[key] = replace(one, evidence=kept[key].evidence)
    return list(kept.values())
