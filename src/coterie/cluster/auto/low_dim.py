"""The choice in up to three dimensions, where valleys of density can be seen."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.cluster.auto import candidates
from coterie.cluster.auto.candidates import MOST_SEARCHED_CLUSTERS, Candidate, Sizes
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.families.mixtures import Oval
from coterie.cluster.auto.measures import mean_conductance, unparted_pairs
from coterie.cluster.peaks.cut import cut_at, is_beyond_doubt
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.prototypes.mixture import TIED
from coterie.cluster.structure.curves import are_pieces_of_a_curve
from coterie.cluster.structure.dependence import normal_scores, t_log_likelihood
from coterie.cluster.structure.entropy_test import is_single_cloud
from coterie.core.arrays import Ints
from coterie.core.union_find import components
from coterie.distances import as_points
from coterie.metrics.agreements import agreements
from coterie.parallel import map_tasks

PRIOR = 1  # rows of the common shape, for each dimension, that steady each group's own
CONFIRMED = 0.9  # the adjusted Rand index at which two methods have found the same groups
LEVELS = (1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 12, np.inf)  # of evidence, at which to cut the tree
SPARE = 0.01  # nats a row that a richer mixture may still gain over the true one
NEARLY_GAUSSIAN = 0.03  # nats a row, short of the best mixture
SAME_CORES = 0.7  # the adjusted Rand index of groupings that differ in their borders alone
ROWS_FOR_A_VOLUME = 300
MOST_OVERLAP = 0.12
LEAKY = 0.02  # the share of links that leave groups which no empty space parts


def rank_low_dim(
    data: SearchData, k: int | None, has_groups: Callable[[], bool]
) -> list[Candidate]:
    """Density peaks, unless a mixture finds at least as many groups and the tree bears it out."""
    density_graph, n = data.density_graph, len(data.core)
    cuts = {level: cut_at(density_graph.tree, level) for level in LEVELS}
    top = min(
        n // (3 * data.principal.features + 3),
        14 + 2 * (cuts[2.5].max() + 1),
        MOST_SEARCHED_CLUSTERS,
    )
    top = max(2, int(top), 0 if k is None else min(candidates.headroom(k), MOST_SEARCHED_CLUSTERS))
    data.principal.whitened  # noqa: B018 (built once, before the threads need it)
    own, alike = map_tasks(
        lambda prior: Oval(prior).candidates(data.principal, Sizes(top, 1, k)), (PRIOR, TIED)
    )
    # Many small groups cannot each pay for a shape, but show plainly if they may share one.
    mixtures = max(own, alike, key=lambda path: max(mixture.fit.bic for mixture in path))
    likeliest = max(mixtures, key=lambda mixture: mixture.fit.icl)
    unparted = _unparted(data, likeliest)
    joined, peaks = (
        _joined(data, likeliest, unparted),
        candidates.peak_groups(data, density_graph.clusters()),
    )
    if (
        peaks.n_clusters == 1
        and np.ptp(data.weights) <= 2
        and is_single_cloud(density_graph.index.points.rows)
    ):
        winner = peaks
    else:
        borne_out = agreements(joined.labels[None], np.array(list(cuts.values()))).max()
        if peaks.n_clusters == 1 or (
            borne_out >= CONFIRMED and joined.n_clusters >= peaks.n_clusters
        ):
            winner = joined
        else:
            winner = peaks
        winner = _true_mixture(mixtures, own + alike, likeliest, winner, n) or winner
        if winner is peaks and peaks.n_clusters > 1:
            winner = (
                _where_sparse(data, peaks, mixtures)
                or _as_gaussians(data, peaks, mixtures)
                or peaks
            )
    if k is None and winner.n_clusters > 1 and _is_one_thing(data, winner, mixtures, has_groups):
        winner = candidates.one_group(data)
    if k is not None and winner.n_clusters != k:
        winner = _with_count(data, k, mixtures)

    rivals = [(0.0, peaks), (0.0, joined)]
    rivals += [
        (np.log1p((likeliest.fit.icl - mixture.fit.icl) / 0.02), mixture) for mixture in mixtures
    ]
    for level, labels in cuts.items():
        if labels.max() < MOST_SEARCHED_CLUSTERS:
            rivals.append((abs(np.log(min(level, 12) / 5)), candidates.peak_groups(data, labels)))
    # The rule gives no odds, so a rival is less likely the less its own method prefers it, and
    # the further it is from the winner.
    core = np.array([rival.core for _, rival in rivals])
    closeness = agreements(core, winner.core[None])[:, 0]
    return [winner] + [
        replace(rival, evidence=float(-1 - doubt - 4 * (1 - close)))
        for (doubt, rival), close in zip(rivals, closeness, strict=True)
    ]


def _unparted(data: SearchData, mixture: Candidate) -> Ints:
    neighbors = np.ascontiguousarray(data.density_graph.knn_density.neighbors.rows[:, :12])
    weights = data.votes / data.votes.min()
    return unparted_pairs(data.principal.whitened.all_rows, weights, neighbors, mixture.labels)


def _joined(data: SearchData, mixture: Candidate, pairs: Ints) -> Candidate:
    if not len(pairs):
        return mixture
    labels = components(mixture.n_clusters, pairs)[mixture.labels]
    return candidates.labelled(
        data, "mixture", "oval pieces, joined where no valley parts them", labels
    )


def _is_one_thing(
    data: SearchData, winner: Candidate, mixtures: list[Candidate], has_groups: Callable[[], bool]
) -> bool:
    """Whether the winner has cut up a single curve, or a cloud with skew or heavy tails."""
    best, space = max(mixtures, key=lambda mixture: mixture.fit.bic), data.principal
    if best.n_clusters > 2 and are_pieces_of_a_curve(space.rows, space.weights, best.core):
        return True
    if _has_only_tails_and_steps(data, winner, has_groups):
        return True
    if is_beyond_doubt(data.density_graph.tree) or np.ptp(space.weights) > 0:
        return False
    n, d = space.rows.shape
    cloud = (t_log_likelihood(space.whitened.rows) - d * (d + 3) / 4 * np.log(n)) / n
    return cloud > best.fit.bic and not has_groups()


def _has_only_tails_and_steps(
    data: SearchData, winner: Candidate, has_groups: Callable[[], bool]
) -> bool:
    """These make peaks that vanish once each column is made normal, where shapes stay."""
    if len(data.X) < ROWS_FOR_A_VOLUME:
        return False
    if mean_conductance(data.principal.neighbors, winner.core) < LEAKY or has_groups():
        return False
    scores = normal_scores(data.screening.smooth[:, data.kept])
    return not DensityGraph(as_points(scores), np.ones(len(scores))).clusters().any()


def _true_mixture(
    mixtures: list[Candidate],
    rivals: list[Candidate],
    likeliest: Candidate,
    otherwise: Candidate,
    n: int,
) -> Candidate | None:
    """The mixture, if the rows really are one: then its groups count even without valleys.

    Pieces that only tile some other shape give themselves away, as more of them keep helping.
    """
    best = max(mixtures, key=lambda mixture: mixture.fit.bic)

    def aic(mixture: Candidate) -> float:
        charge = mixture.fit.likelihood - mixture.fit.bic
        return float(mixture.fit.likelihood - 2 * charge / np.log(n))

    settled = (
        best.n_clusters <= likeliest.n_clusters + 1 and max(map(aic, rivals)) < aic(best) + SPARE
    )
    fits = otherwise.n_clusters / 2 < best.n_clusters <= 2 * otherwise.n_clusters + 2
    tested = best.n_clusters < 0.85 * mixtures[0].n_clusters  # there were richer ones to try
    return best if tested and settled and fits and best.fit.overlap < MOST_OVERLAP else None


def _where_sparse(
    data: SearchData, peaks: Candidate, mixtures: list[Candidate]
) -> Candidate | None:
    """Among few rows in three dimensions, a density misses valleys that a mixture still sees."""
    if data.principal.features < 3 or len(data.X) >= ROWS_FOR_A_VOLUME:
        return None
    finer = [one for one in mixtures if 1 <= one.n_clusters / peaks.n_clusters <= 2]
    return max(finer, key=lambda one: one.fit.icl, default=None)


def _as_gaussians(
    data: SearchData, peaks: Candidate, mixtures: list[Candidate]
) -> Candidate | None:
    """A Gaussian for each peak, if that is nearly what they are. Its borders are then the better,
    since the lowest point of a shallow valley is a matter of chance.
    """
    if peaks.n_clusters > mixtures[0].n_clusters:
        return None
    smooth = Oval(PRIOR).refit(data.principal, peaks.core)
    fits = smooth.fit.bic > max(mixture.fit.bic for mixture in mixtures) - NEARLY_GAUSSIAN
    same = agreements(smooth.core[None], peaks.core[None])[0, 0] >= SAME_CORES
    return smooth if fits and same and smooth.n_clusters == peaks.n_clusters else None


def _with_count(data: SearchData, k: int, mixtures: list[Candidate]) -> Candidate:
    """The mixture of k groups, unless it cuts through much more than the peaks' k groups do."""
    peaks = candidates.peak_groups(data, data.density_graph.clusters(k))
    mixture = next((one for one in mixtures if one.n_clusters == k), None)
    if mixture is None:
        return peaks
    conductances = [
        mean_conductance(data.principal.neighbors, one.core) for one in (mixture, peaks)
    ]
    return mixture if conductances[0] <= 1.3 * conductances[1] else peaks
