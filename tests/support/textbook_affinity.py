"""Affinity propagation as Frey and Dueck wrote it, with full matrices of messages."""

from itertools import combinations

import numpy as np


def dense_exemplars(similarities, preference, damping, max_iter, convergence_iter):
    """(exemplars, iterations, converged)."""
    s = np.array(similarities, dtype=float)
    np.fill_diagonal(s, preference)
    r, a, rows, sets = np.zeros_like(s), np.zeros_like(s), np.arange(len(s)), []
    for done in range(1, max_iter + 1):
        values = a + s
        winners = values.argmax(axis=1)
        rivals = np.repeat(values.max(axis=1, keepdims=True), len(s), axis=1)
        values[rows, winners] = -np.inf
        rivals[rows, winners] = values.max(axis=1)
        r = damping * r + (1 - damping) * (s - rivals)

        support = np.maximum(r, 0)
        support[rows, rows] = r.diagonal()
        from_others = support.sum(axis=0) - support
        target = np.minimum(from_others, 0)
        target[rows, rows] = from_others.diagonal()
        a = damping * a + (1 - damping) * target

        sets.append(np.flatnonzero(a.diagonal() + r.diagonal() > 0).tolist())
        stable = all(earlier == sets[-1] for earlier in sets[-convergence_iter:])
        if done > convergence_iter and stable and sets[-1]:
            return sets[-1], done, True
    return sets[-1], max_iter, False


def net_similarity(similarities, preference, exemplars):
    exemplars = list(exemplars)
    best = similarities[:, exemplars].max(axis=1)
    best[exemplars] = np.broadcast_to(preference, len(best))[exemplars]
    return best.sum()


def neighboring_sets(exemplars, n_rows):
    """Every set that one addition, removal or swap makes of these exemplars."""
    chosen = set(exemplars)
    others = set(range(n_rows)) - chosen
    kept = [set(rest) for rest in combinations(chosen, len(chosen) - 1)]
    yield from (rest for rest in kept if rest)
    yield from (rest | {row} for rest in [chosen, *kept] for row in others)
