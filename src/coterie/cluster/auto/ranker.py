"""Which of many groupings of a table is likeliest to be the one that its owner has in mind.

A softmax over a few measures gives each candidate a probability of being right. The winner is the
one that agrees best with all of them under it, which is the choice of minimum Bayes risk.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.auto import weights
from coterie.cluster.auto.candidates import Candidate
from coterie.cluster.auto.data import SearchData
from coterie.cluster.auto.measures import cut_shares
from coterie.cluster.auto.space import Space
from coterie.cluster.communities import link_counts
from coterie.cluster.prototypes.mixture import TIED, Mixture, moments_of
from coterie.cluster.prototypes.moments import Moments
from coterie.cluster.prototypes.roots import inverse_roots
from coterie.cluster.sampling.sample import draw
from coterie.cluster.structure.variables import variable_numbers
from coterie.core.arrays import Bools, Floats, Ints
from coterie.metrics.agreements import agreements
from coterie.parallel import map_tasks

PRIOR = 3  # rows of the common shape, for each axis, that steady each group's own
ODDS_PER_AGREEMENT = 40.0  # puts a difference in expected agreement on the scale of the hints
# Fine groupings come back less often. This costs 0.006 of the score on real tables, and gains 0.03.
STEADYING, FEW_GROUPS = {"log_size_beyond_few": -0.5}, 4
NEGLIGIBLE = 0.03  # nats a row
FLAT = 0.5  # nats a row that shapes with no prior must save: ordinary groups give them less
CRUMB = 0.125  # of an even share of the rows
_COMPARED_ROWS = 600


class Panel(NamedTuple):
    """Candidates, with what has been measured of them."""

    candidates: list[Candidate]
    measures: dict[str, Floats]  # each (n_candidates,)
    alike: Floats  # (n_candidates, n_candidates): their adjusted Rand indices

    def probabilities(self, weighting: dict[str, float], told: int | None = None) -> Floats:
        scores = sum(weight * self.measures[name] for name, weight in weighting.items())
        if told is not None:
            scores = scores - np.abs(self.measures["log_size"] - np.log(told))
        odds = np.exp(scores - np.max(scores))
        return odds / odds.sum()


def weighting_for(data: SearchData) -> dict[str, float]:
    return weights.EMBEDDINGS if data.is_embedding else weights.TABLES | STEADYING


def eligible(data: SearchData, found: list[Candidate], k: int | None) -> Bools:
    """Told k, a table's candidates may not make up the number with crumbs, unless all do.

    Small clusters that lie apart were set aside before the search.
    """
    allowed = np.array([k in (None, one.n_clusters) for one in found])
    if k is None or data.is_embedding:
        return allowed
    least = CRUMB * len(data.core) / k
    usable = allowed & [np.bincount(one.core, data.core_weights).min() >= least for one in found]
    return usable if usable.any() else allowed


def measure(data: SearchData, found: list[Candidate]) -> Panel:
    """Families often find the very same groups, which then count once."""
    copies: dict[bytes, list[Candidate]] = {}
    for one in found:
        copies.setdefault(one.members.signature, []).append(one)
    distinct = [max(same, key=lambda one: one.model is not None) for same in copies.values()]
    labels = np.array([one.core for one in distinct])
    compared = labels[:, compared_rows(data)]
    describe = _of_embedding if data.is_embedding else _of_table
    jobs: list[Callable[[], Any]] = [
        lambda: describe(data, labels),
        lambda: agreements(np.array([compacted(row) for row in compared])),
    ]
    measures, alike = map_tasks(lambda job: job(), jobs)
    measures["log_size"] = sizes = np.log([one.n_clusters for one in distinct])
    measures["log_size_beyond_few"] = (sizes - np.log(FEW_GROUPS)).clip(0)
    measures["evenness"] = np.array([_evenness(row, data.core_weights) for row in labels])
    if data.is_embedding:
        # A level that is real comes out much the same at the resolutions around it.
        votes = [len(same) for same in copies.values()]
        peers = np.exp(-20 * (sizes[:, None] - sizes) ** 2) * votes - np.eye(len(sizes))
        measures["coarseness"] = np.exp(-sizes)
        measures["steadiness"] = (alike * peers).sum(axis=1) / (peers.sum(axis=1) + 0.1)
    return Panel(distinct, measures, alike)


def compared_rows(data: SearchData) -> Ints:
    """Core rows, each as often as its weight says. Many small groups need many rows."""
    count = _COMPARED_ROWS * (4 if data.is_embedding else 1)
    rows, weights = draw(data.core_weights, count, np.random.default_rng(0))
    return np.repeat(
        rows,
        np.rint(weights * min(1 / weights.min(), 4 * count / weights.sum()))
        .astype(np.int64)
        .clip(1),
    )


def _of_table(data: SearchData, labels: Ints) -> dict[str, Floats]:
    """Flags part rows cleanly whatever they mean, so measurements also judge alone."""
    cut, alone = cut_shares(data.blurred_neighbors, labels), data.measurements
    cut_alone = cut_shares(alone.neighbors, labels) if alone else cut
    return {
        **_as_gaussians(data.principal, labels),
        "shortfall_as_classes": (1 - data.measured_share) * _as_latent_classes(data, labels),
        "cut": cut,
        "cut_in_measurements": data.measured_share * cut_alone,
    }


def _of_embedding(data: SearchData, labels: Ints) -> dict[str, Floats]:
    space = data.directions
    # k groups can explain at most the variance along the k - 1 leading axes.
    explicable = np.cumsum(np.sort(space.rows.var(axis=0))[::-1])

    def efficiency(row: Ints) -> float:
        shares, means = np.bincount(row) / len(row), cluster_means(space.rows, row)
        explained = shares @ np.square(means - shares @ means).sum(axis=1)
        return float(explained / explicable[min(len(shares) - 2, len(explicable) - 1)])

    def closest_tie(row: Ints) -> float:
        """The share of a group's links that go to one other group, as when one is cut in two."""
        links = link_counts(space.neighbors, row)
        np.fill_diagonal(links, 0)
        return float(links.max(axis=1).sum() / (2 * space.neighbors.size))

    return {
        one.__name__: np.array([one(row) for row in labels]) for one in (efficiency, closest_tie)
    }


def _evenness(labels: Ints, weights: Floats) -> float:
    shares = np.bincount(labels, weights) / weights.sum()
    return float(-shares @ np.log(shares) / np.log(max(2, len(shares))))


def _as_latent_classes(data: SearchData, labels: Ints) -> Floats:
    """The like of the Gaussians' shortfall for categories, each independent within a group."""
    X, n = data.X[data.core][:, data.flags], labels.shape[1]
    if not X.size:
        return np.zeros(len(labels))
    levels = np.ascontiguousarray(X.min(axis=0) < X, np.float64)
    variables = variable_numbers(levels, np.full(levels.shape[1], True))
    firsts = np.flatnonzero(np.diff(variables, prepend=-1))

    def gain(row: Ints) -> float:
        shares = np.bincount(row, data.core_weights) / n
        rates = cluster_means(levels, row, data.core_weights)
        rates = np.hstack([rates, 1 - np.add.reduceat(rates, firsts, axis=1)]).clip(1e-12)
        saved = shares @ ((rates * np.log(rates)).sum(axis=1) + np.log(shares))
        return float(saved - len(shares) * levels.shape[1] / n)

    gains = np.array([gain(row) for row in labels])
    return np.log(gains.max() - gains + NEGLIGIBLE)


def _as_gaussians(space: Space, labels: Ints) -> dict[str, Floats]:
    """How many nats a row each grouping saves with a Gaussian for each group, after it has paid
    for naming every row's group and for its parameters.
    """
    white, n = space.whitened, labels.shape[1]
    # The last suits groups that are flat in different columns, as in a pivot table.
    kinds = Mixture(PRIOR * white.features, 0.02), Mixture(TIED, 0.005), Mixture(0.1, 0.005)

    def saved_and_cost(kind: Mixture, moments: Moments) -> tuple[float, float]:
        shares = moments.sizes / moments.sizes.sum()
        saved = shares @ (np.log(shares) - inverse_roots(kind.shapes(moments))[1] / 2)
        return saved, kind.free_parameters(moments) / (2 * n)

    each = (moments_of(white.rows, white.weights, row) for row in labels)
    saved, cost = np.transpose([[saved_and_cost(kind, one) for kind in kinds] for one in each])
    gain = saved[0] - cost[0]
    return {
        "shortfall": np.log(gain.max() - gain + NEGLIGIBLE),
        "bic": (saved - np.log(n) * cost - [[0], [0], [FLAT]]).max(axis=0),
    }
