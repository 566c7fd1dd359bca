"""A given number of slices of rows that form one cloud.

With no valley to follow, the family that wins is a matter of chance, and next month it is another.
So there is no contest: the slices are those of k-means, run to the end from many starts.
"""

from dataclasses import replace

import numpy as np

from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.families import ROUND
from coterie.cluster.auto.space import Space
from coterie.cluster.prototypes.mixture import k_means
from coterie.cluster.prototypes.moments import Moments
from coterie.cluster.prototypes.seeding import spread_out
from coterie.core.arrays import Floats

SEGMENTS = "slices of a continuum"
MOST_SEGMENTS = 30
_STARTS, _MOST_STEPS = 10, 100


def segments(data: SearchData, k: int) -> Candidate:
    space = segment_space(data)
    rng, count = space.rng(), min(k, len(space.rows))
    starts = (spread_out(space.rows, space.weights, count, rng) for _ in range(_STARTS))
    best = min((_settled(space, start) for start in starts), key=lambda one: one.objective)
    return segments_from(space, best.means)


def segments_from(space: Space, centers: Floats) -> Candidate:
    return replace(ROUND.of_moments(space, _settled(space, centers)), description=SEGMENTS)


def segment_space(data: SearchData) -> Space:
    """Strong axes are stretched further, since a cut along a weak one turns with every sample."""
    main = data.unskewed
    return data.seen_in(main.view.onto(np.diag(np.sqrt(main.rows.std(axis=0)))))


def _settled(space: Space, centers: Floats) -> Moments:
    """In one cloud the objective is nearly flat, and the centres creep long after it seems still."""
    for _ in range(_MOST_STEPS):
        moments = k_means(space.tiles, centers, 1)
        if np.array_equal(moments.means, centers):
            break
        centers = moments.means
    return moments
