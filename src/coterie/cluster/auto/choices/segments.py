"""A given number of slices of rows that form one cloud.

With no valley to follow, the family that wins is a matter of chance, and next month it is another.
So there is no contest: the slices are those of k-means, run to the end from many starts.
"""

from dataclasses import replace

import numpy as np

from coterie.cluster.auto import views
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import TABLE_AXES, SearchData
from coterie.cluster.auto.families import ROUND
from coterie.cluster.auto.space import Space
from coterie.cluster.prototypes.mixture import k_means
from coterie.cluster.prototypes.moments import Moments
from coterie.cluster.prototypes.seeding import spread_out
from coterie.cluster.prototypes.transform import Transform, centring, principal_axes, spreads
from coterie.core.arrays import Floats

SEGMENTS = "slices of a continuum"
MOST_SEGMENTS = 30
# Columns that were compressed once lie near the usual limit, and would cross it in some months.
_VERY_SKEWED = 2.5
_STARTS, _MOST_STEPS = 10, 100


def segments(data: SearchData, k: int) -> Candidate:
    space = segment_space(data)
    rng, count = space.rng(), min(k, len(space.rows))
    starts = (spread_out(space.rows, space.weights, count, rng) for _ in range(_STARTS))
    best = min((_settled(space, start) for start in starts), key=lambda one: one.objective)
    return as_segments(ROUND.of_moments(space, best))


def as_segments(candidate: Candidate) -> Candidate:
    return replace(candidate, description=SEGMENTS)


def segment_space(data: SearchData) -> Space:
    """Strong axes are stretched further, since a cut along a weak one turns with every sample."""
    X, weights = data.X[data.core], data.core_weights
    view = centring(X, weights)
    factors: Floats = np.ones(X.shape[1])
    if not data.shares_scale:
        mean, deviations = spreads(X, weights)
        standard = Transform(mean, np.where(deviations > 0, deviations, 1.0))
        view, factors = views.unskewed(X, standard, data.flags, _VERY_SKEWED)
    axes, deviations = principal_axes(view(X) * factors, weights, TABLE_AXES)
    return data.seen_in(view.onto(np.sqrt(deviations)[:, None] * axes * factors))


def _settled(space: Space, centers: Floats) -> Moments:
    """In one cloud the objective is nearly flat, and the centres creep for a long time."""
    for _ in range(_MOST_STEPS):
        moments = k_means(space.tiles, centers, 1)
        if np.array_equal(moments.means, centers):
            break
        centers = moments.means
    return moments
