"""The best number of groups within a range, and how the others compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from coterie.cluster.auto.choices.alternatives import change
from coterie.cluster.auto.search import Search
from coterie.cluster.result import ClusterResult
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats
from coterie.core.parameters import MOST_CLUSTERS, check_number
from coterie.core.wording import InputError
from coterie.metrics import silhouette_samples

MOST_SIZES = 12
_SILHOUETTE_ROWS = 2000


@dataclass(frozen=True)
class Size:
    """`change` says what this size does to the groups of the one before, under their numbers."""

    n_clusters: int
    silhouette: float
    stability: float | None
    shares: list[float]
    change: str | None
    chosen: bool


def size_range(given: Any) -> range | None:
    """The sizes in a pair of bounds, or None for anything that is no pair."""
    if not isinstance(given, tuple | list):
        return None
    if len(given) != 2:
        raise InputError(f"A range of sizes is a pair, such as (3, 6), not {given!r}.")
    for bound in given:
        check_number("n_clusters", bound, 2, MOST_CLUSTERS, whole=True)
    if not 1 <= len(sizes := range(given[0], given[1] + 1)) <= MOST_SIZES:
        raise InputError(
            f"A range runs from low to high and holds at most {MOST_SIZES} sizes, "
            f"unlike {given[0]}-{given[1]}."
        )
    return sizes


def compare_sizes(
    X: Floats,
    weights: Floats | None,
    sizes: range,
    fit: Callable[[int], ClusterResult],
    free: Search,
    preferred: Sequence[int],
) -> tuple[ClusterResult, list[Size]]:
    """The first `preferred` size in the range wins, or else the most distinct and steady one."""
    results = [fit(k) for k in sizes]
    rows = spread_rows(X, _SILHOUETTE_ROWS)
    seen = free.data.unskewed.view(X[rows])
    silhouettes = [_silhouette(seen, one.labels[rows]) for one in results]
    merits = [
        max(0.0, distinct) * (1.0 if one.stability is None else one.stability)
        for distinct, one in zip(silhouettes, results, strict=True)
    ]
    best = next((sizes.index(k) for k in preferred if k in sizes), int(np.argmax(merits)))
    compared = []
    for at, one in enumerate(results):
        masses = np.bincount(one.labels, weights)
        step = change(results[at - 1].labels, one.labels) if at else None
        shares = (masses / masses.sum()).tolist()
        compared.append(Size(sizes[at], silhouettes[at], one.stability, shares, step, at == best))
    return results[best], compared


def _silhouette(rows: Floats, labels: Any) -> float:
    if not 1 < len(np.unique(labels)) < len(rows):
        return 0.0
    return round(float(silhouette_samples(rows, labels).mean()), 4)
