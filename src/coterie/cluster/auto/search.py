"""Everything that `AutoCluster` works out before it looks at any hint."""

from dataclasses import replace

import numpy as np

from coterie.cluster.auto.candidates import (
    MOST_SEARCHED_CLUSTERS,
    Candidate,
    Sizes,
    one_group,
    peak_groups,
)
from coterie.cluster.auto.choices.segments import MOST_SEGMENTS, SEGMENTS, segments
from coterie.cluster.auto.clean_groups import clean_groups
from coterie.cluster.auto.data import (
    SearchData,
    is_embedding,
)
from coterie.cluster.auto.families import LINKED, ROUND
from coterie.cluster.auto.high_dim import rank_high_dim
from coterie.cluster.auto.low_dim import rank_low_dim
from coterie.cluster.auto.selection import select_rows
from coterie.cluster.auto.space import AXES
from coterie.cluster.structure import small_sample
from coterie.cluster.structure.curves import are_pieces_of_a_curve
from coterie.cluster.structure.existence import DECISIVE, group_evidence, has_groups
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.neighbors import NeighborIndex

UNCHOSEN_CUT, UNCHOSEN_SINGLE = -7.0, -8.0  # the evidence of groupings kept only for hints to pick


class Search:
    """Candidates, best first, for a sample of the distinct rows, and what lies apart from it."""

    def __init__(
        self,
        rows: Floats,
        weights: Floats,
        k: int | None,
        rng: np.random.Generator,
        scale: str,
        is_continuum: bool = False,
    ) -> None:
        """`is_continuum` says that the rows are known to form one cloud."""
        embedded = is_embedding(rows)
        rows = rows if embedded else rows.astype(np.float64, copy=False)
        selected = select_rows(rows, weights, k, rng, embedded)
        drawn, self._body, self.rare_clusters, self._isolation, self.fringe = selected
        self.sample = drawn.rows[self._body]  # the searched rows, among the distinct ones
        searched, seed = rows[self.sample].astype(float, copy=False), int(rng.integers(1 << 62))
        self.data = SearchData(searched, drawn.weights[self._body], seed, scale, embedded)
        self.k: int | None = None
        if k and self.fringe and self.fringe.n_clusters:
            # Large groups are not merged to make room for small ones.
            room = k - len(self.rare_clusters.radii)
            if self._rank()[0].n_clusters >= room:
                self.fringe = self.fringe.without_clusters()
        self.k = k and k - self.n_apart
        self.ranked = _without_repeats(self._rank())
        if self.k and (is_continuum or self._is_one_cloud()):
            self.ranked = _led_by(segments(self.data, self.k), self.ranked)

    @property
    def is_continuum(self) -> bool:
        return self.ranked[0].description == SEGMENTS

    def _is_one_cloud(self) -> bool:
        """Whether a search that had been told no number would have found no groups."""
        data = self.data
        if self.n_apart or not 1 < (self.k or 0) <= min(MOST_SEGMENTS, len(data.core) // 8):
            return False
        if data.is_high_dim:
            return self.ranked[0].method != "peaks" and not self._has_groups()
        if data.density_graph.clusters().any() and self.group_evidence > 0:
            return False
        return rank_low_dim(data, None, lambda: self.group_evidence > 0)[0].n_clusters == 1

    @property
    def n_apart(self) -> int:
        """The clusters that lie apart from the searched rows."""
        return len(self.rare_clusters.radii) + (self.fringe.n_clusters if self.fringe else 0)

    def is_apart(self, X: Floats) -> Bools:
        apart = self.rare_clusters.locate(X) >= 0
        return apart | (self.fringe.locate(X) >= 0) if self.fringe else apart

    @lazy
    def group_evidence(self) -> float:
        X = self.data.X
        return group_evidence(X, self.data.screening) if len(X) > 1 else -DECISIVE

    @property
    def certainty_of_no_groups(self) -> float:
        """The evidence as log odds, from a half to 1. A single group that was asked for is sure."""
        return 1.0 if self.k else float(1 / (1 + np.exp(min(0.0, self.group_evidence))))

    def _rank(self) -> list[Candidate]:
        data, k = self.data, self.k
        single = one_group(data)
        if len(data.X) == 1 or k == 1:
            return [single]
        obvious = None
        if len(data.X) <= small_sample.MOST_ROWS:
            obvious = small_sample.obvious_groups(data.density_graph.mst_components, data.weights)
        if obvious is not None and k in (None, obvious.max() + 1):
            ranked = [peak_groups(data, obvious)]
            if (
                k is None
                and small_sample.is_a_grid(data.X, data.weights)
                and self.group_evidence < 0
            ):
                ranked = _led_by(single, ranked)
        elif k is not None and k > MOST_SEARCHED_CLUSTERS:
            ranked = [peak_groups(data, data.density_graph.clusters(k))]
        elif data.is_high_dim:
            ranked = self._rank_high_dim(single)
        else:
            ranked = rank_low_dim(data, k, lambda: self.group_evidence > 0)
        ranked = [
            replace(single, evidence=one.evidence) if one.n_clusters == 1 else one for one in ranked
        ]
        return [*ranked, replace(single, evidence=UNCHOSEN_SINGLE)]

    def _rank_high_dim(self, single: Candidate) -> list[Candidate]:
        data, k = self.data, self.k
        ranked = rank_high_dim(data, k)
        if self._isolation and ranked:
            clean = clean_groups(self._isolation, self._body, ranked[0], k)
            if clean is not None:
                return _led_by(
                    replace(peak_groups(data, clean), space=data.seen_in(self._isolation.view)),
                    ranked,
                )
        if k is not None:
            if ranked and ranked[0].n_clusters == k:
                return ranked
            return _led_by(peak_groups(data, data.density_graph.clusters(k)), ranked)
        ranked, main = ranked or [single], data.principal
        pieces = main.rows[:, :AXES], main.weights, ranked[0].core
        if not self._has_groups() or are_pieces_of_a_curve(*pieces):
            return _led_by(single, ranked)
        if len(data.X) <= small_sample.MOST_ROWS:
            for space in (data.directions, data.half_whitened_directions):
                tight = small_sample.tight_groups(space.all_rows)
                if tight.max() >= ranked[0].n_clusters:
                    ranked = _led_by(LINKED.around(space, tight[data.core]), ranked)
        return ranked

    def _has_groups(self) -> bool:
        """Where nothing but its sparsest rows speak for groups, a cloud is not to be cut up."""
        if self.group_evidence < 0 or self._isolation is None:
            return self.group_evidence > 0
        screening = self.data.screening
        if len(self._body) < 200 or screening.flags.any():
            return True
        dense = np.ones(len(self._body), bool)
        dense[self._isolation.sparsest[: len(dense) // 40]] = False
        return has_groups(self.data.X[dense[self._body]], self.data.weights[dense[self._body]])

    @lazy
    def widened(self) -> list[Candidate]:
        """With more ways to cut shapes up, which only hints could make win."""
        data, extra = self.data, []
        if not data.is_high_dim and len(data.X) > 2:
            top = min(len(data.core) // 4, 30 + self.ranked[0].n_clusters, MOST_SEARCHED_CLUSTERS)
            sizes = Sizes(max(2, top))
            extra = LINKED.candidates(data.principal, sizes)
            for space in filter(None, (data.principal, data.all_columns)):
                extra = extra + ROUND.candidates(space, sizes)
        return _without_repeats(
            self.ranked + [replace(one, evidence=UNCHOSEN_CUT) for one in extra]
        )

    def nearest_searched(self, X: Floats) -> Ints:
        """The searched row that is nearest to each of these."""
        if not len(X):
            return np.empty(0, np.int32)
        queries = self._index.points.like(self.data.principal.view(X))
        return self._index.nearest(1, queries).rows[:, 0]

    @lazy
    def _index(self) -> NeighborIndex:
        return NeighborIndex(as_points(self.data.principal.all_rows))


def _led_by(winner: Candidate, ranked: list[Candidate]) -> list[Candidate]:
    return [winner, *(replace(one, evidence=one.evidence - 2) for one in ranked)]


def _without_repeats(found: list[Candidate]) -> list[Candidate]:
    kept: dict[tuple[int, bytes], Candidate] = {}
    for one in sorted(found, key=lambda one: -one.evidence):
        key = one.n_clusters, one.members.signature
        # Of two ways to the same groups, a mixture is the quicker at placing further rows.
        if kept.setdefault(key, one).model is None and one.model is not None and one.n_clusters > 1:
            kept[key] = replace(one, evidence=kept[key].evidence)
    return list(kept.values())
