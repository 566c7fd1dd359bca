"""The grouping that agrees best with many weighted candidates, though none of them proposed it.

Each candidate has its own accidents: a border here, a split there. Moving rows so as to raise the
expected adjusted Rand index averages them away, as in Fritsch and Ickstadt's PEAR.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.families.mixtures import OVAL, ROUND, SAME_OVAL
from coterie.cluster.auto.ranker import ODDS_PER_AGREEMENT, compared_rows, eligible
from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.metrics.agreements import agreements

_PASSES, _VOTES = 10, 250
LEAST_GAIN = 0.001  # in expected index; below it the winner keeps its own fit


def led_by_consensus(data: SearchData, ranked: list[Candidate], k: int | None) -> list[Candidate]:
    """With the consensus in front, as the model that can best repeat it on new rows."""
    winner, voters = ranked[0], sorted(ranked, key=lambda one: -one.chance)[:_VOTES]
    votes, chances = np.array([one.core for one in voters]), np.array([o.chance for o in voters])
    labels = consensus(winner.core, votes, chances, data.core_weights)
    assert winner.family is not None
    assert winner.space is not None
    ways = {(winner.family, winner.space): None}
    for family in () if data.is_embedding else (ROUND, SAME_OVAL, OVAL):
        ways |= {
            (family, space): None for space in filter(None, map(data.space, family.table_views))
        }
    found = [family.around(space, labels) for family, space in ways]
    found = [winner, *(one for one in found if one.n_clusters > 1)]
    found = [winner, *compress(found[1:], eligible(data, found, k)[1:])]
    rows = compared_rows(data)
    expected = agreements(np.array([one.core[rows] for one in found]), votes[:, rows]) @ chances
    gain = float(expected.max() - expected[0])
    if gain < LEAST_GAIN:
        return ranked
    behind = (replace(one, evidence=one.evidence - ODDS_PER_AGREEMENT * gain) for one in ranked)
    return [found[expected.argmax()], *behind]


def consensus(start: Ints, votes: Ints, chances: Floats, weights: Floats) -> Ints:
    """From the labels `start` (n_rows,), under groupings `votes` (n_votes, n_rows)."""
    shares, labels = weights / weights.sum(), start
    theirs = np.array([np.square(np.bincount(vote, shares)).sum() for vote in votes])
    for _ in range(_PASSES):
        sizes = np.bincount(labels, shares)
        tables = _overlaps(votes, labels, shares, int(votes.max()) + 1, len(sizes))
        # Shares of all pairs: together in this grouping, in a vote, and in both.
        ours, both = sizes @ sizes, np.square(tables).sum(axis=(1, 2))
        spans = (ours + theirs) / 2 - ours * theirs
        indices, says = (both - ours * theirs) / spans, chances / spans
        # The index's slope: joining a pair pays where the votes for it pass this threshold.
        threshold = says @ (theirs + indices * (0.5 - theirs))
        gains = _gathered(votes, tables * says[:, None, None]) - threshold * sizes
        moved = compacted(gains.argmax(axis=1))
        if not moved.any() or (moved == labels).all():
            break
        labels = moved
    return labels


@kernel
def _overlaps(votes: Ints, labels: Ints, shares: Floats, theirs: int, ours: int) -> Floats:
    tables = np.zeros((len(votes), theirs, ours))
    for v in range(len(votes)):
        for i in range(len(labels)):
            tables[v, votes[v, i], labels[i]] += shares[i]
    return tables


@kernel
def _gathered(votes: Ints, tables: Floats) -> Floats:
    sums = np.zeros((votes.shape[1], tables.shape[2]))
    for v in range(len(votes)):
        for i in range(len(sums)):
            for k in range(tables.shape[2]):
                sums[i, k] += tables[v, votes[v, i], k]
    return sums
