"""Whether the rows lie along one unbroken curve, in which chance digs deep valleys."""

import numpy as np

from coterie.cluster.prototypes.mixture import moments_of
from coterie.cluster.structure.valleys import valley_evidence
from coterie.core.arrays import Floats, Ints

_ROWS, _PROBES, _LINKS, _WINDOW = 400, 60, 8, 15
STRINGY = 1.55
BEADED = 4.0  # standard errors
DEEP = 10.0  # nats of a valley: rows may thin out along a curve, but not by so much
THIN = 0.08  # the most that a curve is wide, for its length
ELONGATED = 4.0  # the ratio of variances in a piece of a curve
SURPRISE = 5.0  # minus the log of the chance of so wide a gap


def are_pieces_of_a_curve(X: Floats, weights: Floats, labels: Ints) -> bool:
    """Whether these groups are thin, and together make one curve."""
    if X.shape[1] < 2:
        return False
    variances = np.linalg.eigvalsh(moments_of(X, weights, labels).scatters)
    is_thin = np.median(variances[:, -1] / variances[:, -2].clip(1e-300)) > ELONGATED
    return bool(is_thin) and is_one_curve(X, np.inf)  # beads would not be thin


def is_one_curve(X: Floats, most_beaded: float = BEADED) -> bool:
    """For rows (n_rows, n_columns). A closed curve is first cut open."""
    X = X[np.random.default_rng(0).permutation(len(X))[:_ROWS]]
    if len(X) < 4 * _WINDOW or not _is_stringy(X):
        return False
    opened = X[np.argsort(np.square(X - X[0]).sum(axis=1))[len(X) // 10 :]]
    return _unrolled(X, most_beaded) is not None or _closes(X, opened, most_beaded)


def _is_stringy(X: Floats) -> bool:
    """Twice as many neighbours lie twice as far along a curve, and 1.4 times in a plane."""
    centred = X - X.mean(axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    distances = np.sort(squares[:_PROBES, None] + squares - 2 * centred[:_PROBES] @ centred.T)
    return bool(np.median(distances[:, len(X) // 6] - STRINGY**2 * distances[:, len(X) // 12]) > 0)


def _closes(X: Floats, opened: Floats, most_beaded: float) -> bool:
    places = _unrolled(opened, most_beaded)
    if places is None:
        return False
    ends = opened[[places.argmin(), places.argmax()]]
    return bool(np.linalg.norm(ends - X[0], axis=1).max() < 2 * THIN * places.max())


def _unrolled(X: Floats, most_beaded: float) -> Floats | None:
    """Each row's path length from one end, as in Isomap, if they make one curve.

    They do if rows that come next to each other are close, and no gap is wider than by chance.
    """
    from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

    n, distances = len(X), np.linalg.norm(X[:, None] - X, axis=2)
    is_link = distances <= np.partition(distances, _LINKS, axis=1)[:, _LINKS, None]
    links = distances * (is_link | (minimum_spanning_tree(distances).toarray() > 0))
    end = dijkstra(links, False, 0).argmax()
    places = dijkstra(links, False, end)
    order = np.argsort(places)
    widths = distances[order[:-1], order[1:]]
    if not np.isfinite(places).all() or np.quantile(widths, 0.97) > THIN * places.max():
        return None
    ordered = places[order]
    gaps = np.diff(ordered)[_WINDOW:-_WINDOW]
    spacings = (ordered[_WINDOW:] - ordered[:-_WINDOW]) / _WINDOW
    around = np.maximum(spacings[: len(gaps)], spacings[_WINDOW + 1 :]).clip(1e-300)
    gaps = gaps / around
    # Random gaps vary by as much as their mean (Greenwood, 1946); those in a row of clumps by more.
    is_beaded = (gaps.var() / gaps.mean() ** 2 - 1) * np.sqrt(len(gaps)) / 2 > most_beaded
    is_broken = gaps.max() > np.log(n) + SURPRISE or valley_evidence(places) > DEEP
    return None if is_broken or is_beaded else places
