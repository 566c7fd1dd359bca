"""Density peaks, from rows to a result.

The classic form is Rodriguez and Laio's (Science 344, 2014). The default form merges basins of a
kNN density at their saddles, as do ToMATo (Chazal et al., J. ACM 60, 2013) and d'Errico et al.
(Information Sciences 560, 2021), and selects clusters by excess of mass, as HDBSCAN does
(Campello et al., PAKDD 2013).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import numbering
from coterie.cluster.inputs import Dataset, Params
from coterie.cluster.peaks import classic, decision
from coterie.cluster.peaks.default import default_clusters
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.peaks.training_sample import TrainingSample, exact_rows, sampled_training
from coterie.cluster.result import ClusterResult, Diagnostics
from coterie.cluster.sampling.distinct import Distinct, distinct_points
from coterie.cluster.sampling.sample import enough_for
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.parameters import check_choice, check_features, check_n_clusters, check_number
from coterie.core.wording import InputError
from coterie.distances import Coordinates

MOST_QUADRATIC_ROWS = 500_000
MOST_SQUARABLE = 1e140  # and its inverse is the least


@dataclass(frozen=True, kw_only=True)
class SharedPeaksParams(Params):
    halo: bool = False
    metric: str = "euclidean"
    p: float = 2.0
    summarize: bool | str = "auto"

    def __post_init__(self) -> None:
        check_choice("halo", self.halo, (False, True))
        check_choice("summarize", self.summarize, ("auto", False))


@dataclass(frozen=True, kw_only=True)
class PeaksParams(SharedPeaksParams):
    density: str = "knn"
    cutoff: float | None = None
    centers: ArrayLike | None = None
    min_density: float | None = None
    min_delta: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("density", self.density, ("knn", "gaussian", "cutoff"))
        if self.cutoff is not None:
            check_number("cutoff", self.cutoff, 0, above=True)
            if self.density == "knn":
                raise InputError('A cutoff needs density="gaussian" or density="cutoff".')
        for name in ("min_density", "min_delta"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0)
        threshold = self.min_delta if self.min_density is None else self.min_density
        if sum(way is not None for way in (self.n_clusters, self.centers, threshold)) > 1:
            raise InputError("Give one of n_clusters, centers, or min_density and min_delta.")

    def listing_rows(self) -> list[str]:
        return [] if self.centers is None else ["centers"]

    @property
    def is_default_form(self) -> bool:
        by_hand = (self.centers, self.min_density, self.min_delta)
        return self.density == "knn" and all(choice is None for choice in by_hand)

    def checks_outliers(self) -> bool:
        return self.is_default_form and self.metric != "precomputed"


@dataclass(frozen=True)
class PeaksDiagnostics(Diagnostics):
    cutoff: float | None  # None for the kNN density
    trials: dict[str, Floats] | None = None  # the "cutoff" and "score" of each, if it was tuned


def fit(data: Dataset, params: PeaksParams) -> ClusterResult:
    # A sample would change what a cutoff, a threshold or a chosen row means.
    training = training_sample(data, params, None if params.is_default_form else np.inf)
    density_graph, k = training.density_graph, int(params.n_clusters or 0) or None
    cutoff = _choose_cutoff(params, density_graph)
    if cutoff is None:
        graph = density_graph.graph
    else:
        graph = density_graph.classic_graph(cutoff, params.density == "gaussian")
    centers = _chosen_centers(params, data, training.rows, graph)
    if centers is None and cutoff is None:
        labels, _ = default_clusters(density_graph, k)
        centers = decision.densest_rows(graph, labels)
    else:
        if centers is None:
            count = k or default_clusters(density_graph)[0].max() + 1
            centers = decision.by_prominence(graph)[:count]
        labels = decision.follow_parents(graph, density_graph.index, centers)
    return peaks_result(training, params, graph, labels, centers, PeaksDiagnostics(cutoff))


def training_sample(
    data: Dataset, params: SharedPeaksParams, most_rows: float | None = None, size: float = np.inf
) -> TrainingSample:
    """Sampled if there are more distinct rows than `most_rows`, or than suits a search."""
    X = data.X
    if params.metric == "mahalanobis":
        check_features("The Mahalanobis distance", X.shape[1])
    rows, points = distinct_points(X, params.metric, params.p, data.weights)
    k = check_n_clusters(params.n_clusters, len(X), len(points))
    if params.metric == "sqeuclidean":
        _check_squarable(X)
    most, size = exact_rows(points) if most_rows is None else (most_rows, size)
    most, size = enough_for(k, most), enough_for(k, size)
    if params.summarize and isinstance(points, Coordinates) and len(points) > most:
        return sampled_training(X, rows, points, int(size), params.rng())
    return TrainingSample(X, rows, DensityGraph(points, rows.weights))


def distances_for_cutoff(params: Params, density_graph: DensityGraph) -> Floats:
    if len(density_graph.weights) > MOST_QUADRATIC_ROWS:
        raise InputError(
            f"A cutoff that is a quantile makes the work grow with the square of the rows, so "
            f"it takes at most {MOST_QUADRATIC_ROWS:,} distinct ones, and there are "
            f"{len(density_graph.weights):,}. Use the default settings, or give a small cutoff."
        )
    return classic.pair_distances(density_graph.index.points, params.rng())


def peaks_result(
    training: TrainingSample,
    params: SharedPeaksParams,
    graph: decision.DecisionGraph,
    labels: Ints,
    centers: Ints,
    diagnostics: PeaksDiagnostics,
) -> ClusterResult:
    """Extend to every input row the `labels` and `centers` of the density graph's rows."""
    X, rows, density_graph, sample = training
    noise = None
    if params.halo:
        noise = _halo(density_graph, graph.density, labels, diagnostics.cutoff)
        noise[centers] = False
    assigner = NearestRows(density_graph.index.points.stored(), labels, noise)
    if sample is None:
        placed, fitted = assigner.assign_fitted(density_graph.knn_density.neighbors), rows.first
    else:
        placed, fitted = assigner.assign(X).take(rows.first), rows.first[sample]
    kept = placed.labels >= 0
    numbers = numbering(placed.labels[kept], rows.weights[kept], len(centers))
    # Later copies of a row lie on a row that outranks them. Rows outside a sample have neither.
    density, delta = np.full(len(X), np.nan), np.zeros(len(X))
    density[fitted], delta[fitted] = graph.density, graph.delta
    density = density[rows.first[rows.inverse]]
    delta[np.isnan(density)] = np.nan
    center_rows = fitted[centers[np.argsort(numbers[labels[centers]])]]
    return ClusterResult(
        assignment=placed.renamed(numbers).take(rows.inverse),
        assigner=replace(assigner, labels=numbers[labels]),
        n_clusters=len(centers),
        centers=None if params.metric == "precomputed" else X[center_rows],
        center_rows=center_rows,
        density=density,
        delta=delta,
        sample_rows=None if sample is None else np.sort(fitted),
        diagnostics=diagnostics,
    )


def _halo(
    density_graph: DensityGraph, density: Floats, labels: Ints, cutoff: float | None
) -> Bools:
    if cutoff is not None:
        return classic.halo_within(density_graph.index, density, labels, cutoff)
    knn = density_graph.knn_density
    return classic.halo_among(knn.neighbors.rows[:, : knn.scale], density, labels)


def _choose_cutoff(params: PeaksParams, density_graph: DensityGraph) -> float | None:
    if params.density == "knn":
        return None
    if params.cutoff is not None:
        return float(params.cutoff)
    return float(
        classic.cutoffs_at(distances_for_cutoff(params, density_graph), classic.DEFAULT_QUANTILE)
    )


def _chosen_centers(
    params: PeaksParams, data: Dataset, rows: Distinct, graph: decision.DecisionGraph
) -> Ints | None:
    if params.centers is not None:
        return _checked_centers(params.centers, rows, data.weights)
    if params.min_density is None and params.min_delta is None:
        return None
    passing = graph.density >= (params.min_density or 0)
    passing &= graph.delta >= (params.min_delta or 0)
    if not passing.any():
        raise InputError(
            "No row reaches min_density and min_delta. The greatest density is "
            f"{graph.density.max():.4g}, and the greatest delta {graph.delta.max():.4g}."
        )
    return np.flatnonzero(passing)


def _checked_centers(centers: ArrayLike, rows: Distinct, weights: Floats | None) -> Ints:
    """The distinct rows at these positions of the input."""
    given, n = np.asarray(centers), len(rows.inverse)
    are_positions = given.ndim == 1 and len(given) > 0 and given.dtype.kind in "iu"
    if not are_positions or given.min() < 0 or given.max() >= n:
        raise InputError(f"centers must list rows from 0 to {n - 1}, not {centers!r}.")
    if weights is not None and not weights[given].all():
        raise InputError(f"centers names a row whose sample_weight is 0: {centers!r}.")
    if len(np.unique(rows.inverse[given])) < len(given):
        raise InputError(f"centers names one row, or copies of it, twice: {centers!r}.")
    return rows.inverse[given]


def _check_squarable(X: Floats) -> None:
    largest = max(X.max(), -X.min())
    if largest and not 1 / MOST_SQUARABLE < largest < MOST_SQUARABLE:
        raise InputError(
            f"The largest value is {largest:.3g}, so squared distances do not fit in a float. "
            'Rescale the rows, or use metric="euclidean".'
        )
