"""Which rows are searched: a sample of the distinct ones, without those that lie apart."""

from typing import NamedTuple

import numpy as np

from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.auto.clean_groups import rows_for_many_groups
from coterie.cluster.auto.data import HIGH_DIM_CORE, LOW_DIM_CORE, MOST_LOW_DIM
from coterie.cluster.sampling.extreme_outliers import find_extreme_outliers
from coterie.cluster.sampling.isolation import FEWEST_ROWS, Isolation
from coterie.cluster.sampling.rare_clusters import SEEN, RareClusters, find_rare_clusters
from coterie.cluster.sampling.sample import Sample, draw, enough_for
from coterie.core.arrays import Bools, Floats

# The most distinct rows that a search looks at.
LOW_DIM_ROWS, HIGH_DIM_ROWS, EMBEDDING_ROWS = 20_000, 5000, 10_000
MOST_SMALL_CLUSTERS = 10  # more are the table's usual groups, and no fringe


class SelectedRows(NamedTuple):
    drawn: Sample  # of the rows outside the rare clusters
    body: Bools  # which of those are searched
    rare_clusters: RareClusters
    isolation: Isolation | None = None  # of the drawn rows
    fringe: Fringe | None = None


def select_rows(
    rows: Floats, weights: Floats, k: int | None, rng: np.random.Generator, is_embedding: bool
) -> SelectedRows:
    """Of distinct rows. What lies apart takes at most half of `k` clusters."""
    narrow = rows.shape[1] <= MOST_LOW_DIM
    size = EMBEDDING_ROWS if is_embedding else LOW_DIM_ROWS if narrow else HIGH_DIM_ROWS
    size, core = int(enough_for(k, size)), LOW_DIM_CORE if narrow else HIGH_DIM_CORE
    # In an embedding all distances are much alike, so no row or small cluster stands apart.
    rare = _rare_clusters(
        rows, weights, k, len(rows) if is_embedding or len(rows) <= size else core
    )
    k = k and k - len(rare.radii)

    def drawn_outside(size: int) -> Sample:
        sample, counts = draw(weights, size, rng)
        outside = rare.locate(rows[sample]) < 0
        return Sample(sample[outside], counts[outside])

    drawn = drawn_outside(size)
    if is_embedding or len(drawn.rows) < max(FEWEST_ROWS, 4 * (k or 0)):
        return SelectedRows(drawn, np.full(len(drawn.rows), True), rare)
    isolation = Isolation(rows[drawn.rows], drawn.weights)
    may_grow = k is None and not narrow and len(drawn.rows) < len(rows)
    if may_grow and (needed := rows_for_many_groups(isolation)) > size:
        drawn = drawn_outside(needed)
        isolation = Isolation(rows[drawn.rows], drawn.weights)
    # In few dimensions, density peaks see small clusters for themselves.
    fringe, body = isolation.fringe(0 if narrow else MOST_SMALL_CLUSTERS if k is None else k // 2)
    return SelectedRows(drawn, body, rare, isolation, fringe)


def _rare_clusters(rows: Floats, weights: Floats, k: int | None, seen: int) -> RareClusters:
    """Those that a sample of `seen` rows would miss, or else the extreme outliers."""
    rare = find_rare_clusters(rows, weights, seen)
    rare = rare if len(rare.radii) else find_extreme_outliers(rows, SEEN)
    count = len(rare.radii)
    leave_room = k is None or 2 * count <= k <= count + int((rare.locate(rows) < 0).sum())
    return rare if leave_room else rare.none()
