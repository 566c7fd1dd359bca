"""Other good groupings of the same search, and how one grouping differs from another."""

import numpy as np

from coterie.cluster.assignment import Assigner, compacted
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.search import Search
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Ints
from coterie.core.wording import InputError, listed
from coterie.metrics import contingency_table
from coterie.metrics.agreements import agreements

MOST_ALTERNATIVES = 3
ALIKE = 0.8  # the adjusted Rand index from which two groupings are much the same
_LEAST_GAIN = 1e-3  # in the expected index of the best grouping on offer
_COMPARED_ROWS = 1000
_PART, _WHOLE = 0.2, 0.7  # of a group's rows


def alternatives(search: Search) -> list[Candidate]:
    """Each most raises the expected agreement with the truth of the best one on offer."""
    ranked = search.ranked
    chances = np.array([one.chance for one in ranked])
    if not chances.any():
        if ranked[0].n_clusters == 1:  # in so few dimensions, any groups would have been seen
            return []
        chances = np.exp([one.evidence - ranked[0].evidence for one in ranked])
    every = 1 + len(search.data.core) // _COMPARED_ROWS
    alike = agreements(np.array([compacted(one.core[::every]) for one in ranked]))
    allowed = np.array(
        [one.n_clusters > 1 and search.k in (None, one.n_clusters) for one in ranked]
    )
    chosen = [0]
    for _ in range(MOST_ALTERNATIVES):
        covered = alike[chosen].max(axis=0)
        gains = (alike - covered).clip(0) @ chances / chances.sum() * (allowed & (covered < ALIKE))
        if gains.max() < _LEAST_GAIN:
            break
        chosen.append(int(gains.argmax()))
    return [ranked[place] for place in chosen[1:]]


def counterpart(assigner: Assigner, search: Search) -> Candidate:
    """Of what another search offers, the grouping that is most like this one."""
    return most_alike([search.ranked[0], *alternatives(search)], core_labels(assigner, search))


def core_labels(assigner: Assigner, search: Search) -> Ints:
    return compacted(assigner.assign(search.data.X[search.data.core]).labels)


def most_alike(found: list[Candidate], core: Ints) -> Candidate:
    return found[agreements(np.array([one.core for one in found]), core[None]).argmax()]


def nth_alternative(result: ClusterResult, number: int) -> ClusterResult:
    """Counted from 1."""
    offered = result.alternatives() if result.alternatives else []
    if not 1 <= number <= len(offered):
        have = f"only {listed(map(str, range(1, len(offered) + 1)))}" if offered else "none"
        raise InputError(f"There is no alternative {number}: this answer has {have}.")
    return offered[number - 1]


def change(before: Ints, after: Ints) -> str:
    """What becomes of the groups `before`, under their numbers."""
    if not before.any():
        return "divides the one cloud"
    table = contingency_table(before, after)
    counts, names = table.to_dense(), np.asarray(table.a_labels)
    shares = counts / counts.sum(axis=1, keepdims=True)
    whole, homes = shares.max(axis=1) >= _WHOLE, shares.argmax(axis=1)
    joined = [names[whole & (homes == home)] for home in np.unique(homes[whole])]
    joined = [some for some in joined if len(some) > 1]
    steps = [f"joins {_groups(some)}" for some in joined]
    if len(joined) > 2:
        steps = [f"joins {sum(map(len, joined))} groups into {len(joined)}"]
    if len(split := names[~whole | ((shares >= _PART).sum(axis=1) > 1)]):
        nested = counts.max(axis=0).sum() >= _WHOLE * counts.sum()
        if not nested and len(split) == len(names):
            return "cuts across the groups"
        verb = "splits" if joined or counts.shape[1] > len(names) else "moves part of"
        steps.append(f"{verb} {_groups(split)}")
    return ", and ".join(steps) or "moves the borders"


def _groups(numbers: Ints) -> str:
    return f"group{'s' * (len(numbers) > 1)} {listed(map(str, numbers), 5)}"
