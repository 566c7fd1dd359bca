"""Pairs of rows that do or do not belong together: checking them, and keeping them."""

from coterie.hints.pairs import HINT_DOUBT, MOST_HINTS, Contradiction, Hints
from coterie.hints.repair import fill_empty_clusters, keep_hints

__all__ = [
    "HINT_DOUBT",
    "MOST_HINTS",
    "Contradiction",
    "Hints",
    "fill_empty_clusters",
    "keep_hints",
]
