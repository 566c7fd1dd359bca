"""Scores computed straight from their definitions, slowly."""

from collections import Counter
from decimal import Decimal, localcontext
from itertools import combinations, permutations
from math import comb

import numpy as np


def pair_counts(a, b):
    """True positives, false positives, false negatives and true negatives, pair by pair."""
    kinds = Counter((a[i] == a[j], b[i] == b[j]) for i, j in combinations(range(len(a)), 2))
    return kinds[True, True], kinds[False, True], kinds[True, False], kinds[False, False]


def accuracy(a, b):
    """Try every one-to-one matching."""
    few, many = sorted([a, b], key=lambda labels: len(set(labels)))
    cells, names = Counter(zip(few, many, strict=True)), list(set(few))
    matchings = (zip(names, others, strict=True) for others in permutations(set(many), len(names)))
    return max(sum(cells[pair] for pair in matching) for matching in matchings) / len(a)


def adjusted_mutual_info(a, b, average_method):
    """The defining sums, with exact binomials and fifty digits."""
    with localcontext(prec=50):
        n, rows, columns = len(a), Counter(a), Counter(b)

        def term(overlap, row, column):
            return Decimal(overlap) / n * (Decimal(n * overlap) / (row * column)).ln()

        cells = Counter(zip(a, b, strict=True))
        mutual = sum(term(count, rows[r], columns[c]) for (r, c), count in cells.items())
        expected = 0
        for row, row_times in Counter(rows.values()).items():
            for column, column_times in Counter(columns.values()).items():
                for x in range(max(1, row + column - n), min(row, column) + 1):
                    chance = Decimal(comb(row, x) * comb(n - row, column - x)) / comb(n, column)
                    expected += row_times * column_times * chance * term(x, row, column)
        first, second = (sum(term(s, s, s) for s in sizes.values()) for sizes in (rows, columns))
        most = {
            "arithmetic": (first + second) / 2,
            "geometric": (first * second).sqrt(),
            "min": min(first, second),
            "max": max(first, second),
        }[average_method]
        return float((mutual - expected) / (most - expected))


def silhouettes(distances, labels):
    """Each row's silhouette, from a full matrix of distances."""
    scores = np.zeros(len(labels))
    for i, label in enumerate(labels):
        own = labels == label
        if own.sum() > 1:
            inside = distances[i, own].sum() / (own.sum() - 1)
            outside = min(distances[i, labels == other].mean() for other in set(labels) - {label})
            scores[i] = (outside - inside) / (max(inside, outside) or 1)
    return scores
