"""Density peaks."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import numbering
from coterie.cluster.peaks import classic, decision
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.peaks.training_sample import TrainingSample, exact_rows, sampled_training
from coterie.cluster.sampling.distinct import Distinct, distinct_points
from coterie.cluster.sampling.sample import enough_for
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.parameters import check_choice, check_features, check_number
from coterie.distances import Coordinates
from coterie.estimators.base import Clusterer
from coterie.estimators.distributed import accepts_dask
from coterie.parallel import thread_limit

MOST_QUADRATIC_ROWS = 500_000
MOST_SQUARABLE = 1e140  # and its inverse is the least


class PeaksClusterer(Clusterer):
    """The steps that the density-peak estimators share."""

    metric: str
    p: float
    halo: bool
    summarize: bool | str

    def _training_sample(self, X: Floats, most_rows: float | None = None) -> TrainingSample:
        """Sampled if there are more distinct rows than `most_rows`, or than suits a search."""
        check_choice("halo", self.halo, (False, True))
        check_choice("summarize", self.summarize, ("auto", False))
        if self.metric == "mahalanobis":
            check_features("The Mahalanobis distance", X.shape[1])
        rows, points = distinct_points(X, self.metric, self.p)
        k = self._check_n_clusters(len(X), len(points))
        if self.metric == "sqeuclidean":
            _check_squarable(X)
        most, size = exact_rows(points) if most_rows is None else (most_rows, most_rows)
        most, size = enough_for(k, most), enough_for(k, size)
        if self.summarize and isinstance(points, Coordinates) and len(points) > most:
            return sampled_training(X, rows, points, int(size), self._generator())
        return TrainingSample(X, rows, DensityGraph(points, rows.weights))

    def _pair_distances(self, density_graph: DensityGraph) -> Floats:
        if len(density_graph.weights) > MOST_QUADRATIC_ROWS:
            raise ValueError(
                f"A cutoff that is a quantile makes the work grow with the square of the rows, so "
                f"it takes at most {MOST_QUADRATIC_ROWS:,} distinct ones, and there are "
                f"{len(density_graph.weights):,}. Use the default settings, or give a small cutoff."
            )
        return classic.pair_distances(density_graph.index.points, self._generator())

    def _publish_peaks(
        self,
        training: TrainingSample,
        graph: decision.DecisionGraph,
        labels: Ints,
        centers: Ints,
        cutoff: float | None,
    ) -> None:
        X, rows, density_graph, sample = training
        noise = self._halo(density_graph, graph.density, labels, cutoff)
        if noise is not None:
            noise[centers] = False
        assigner = NearestRows(density_graph.index.points.stored(), labels, noise)
        if sample is None:
            placed, fitted = assigner.assign_fitted(density_graph.knn_density.neighbors), rows.first
        else:
            placed, fitted = assigner.assign(X).take(rows.first), rows.first[sample]
            self.sample_indices_ = np.sort(fitted)
        kept = placed.labels >= 0
        numbers = numbering(placed.labels[kept], rows.weights[kept], len(centers))
        # Later copies of a row lie on a row that outranks them. Rows outside a sample have neither.
        density, self.delta_ = np.full(len(X), np.nan), np.zeros(len(X))
        density[fitted], self.delta_[fitted] = graph.density, graph.delta
        self.density_ = density[rows.first[rows.inverse]]
        self.delta_[np.isnan(self.density_)] = np.nan
        self.center_indices_ = fitted[centers[np.argsort(numbers[labels[centers]])]]
        self.cutoff_ = cutoff
        self._publish(
            placed.renamed(numbers).take(rows.inverse),
            replace(assigner, labels=numbers[labels]),
            None if self.metric == "precomputed" else X[self.center_indices_],
        )

    def _halo(
        self, density_graph: DensityGraph, density: Floats, labels: Ints, cutoff: float | None
    ) -> Bools | None:
        if not self.halo:
            return None
        if cutoff is not None:
            return classic.halo_within(density_graph.index, density, labels, cutoff)
        knn = density_graph.knn_density
        return classic.halo_among(knn.neighbors.rows[:, : knn.scale], density, labels)


class DensityPeaks(PeaksClusterer):
    """Clusters of any shape, each around a peak of density.

    Parameters
    ----------
    n_clusters : int, optional
        Exactly this many clusters. By default the number is found.
    density : {"knn", "gaussian", "cutoff"}
        "knn" needs no parameter. The others are Rodriguez and Laio's kernels.
    cutoff : float, optional
        Their distance d_c. By default, the 2 % quantile of the distances between rows.
    centers : list of int, optional
        The positions of the rows that are to be the centres.
    min_density, min_delta : float, optional
        Take as centres the rows whose `density_` and `delta_` reach these.
    halo : bool
        Label -1 the rows that are less dense than their cluster's border.
    metric : str
        "euclidean", "sqeuclidean", "manhattan", "minkowski", "chebyshev", "cosine",
        "mahalanobis", or "precomputed" for a square matrix of distances.
    p : float
        The power of the "minkowski" metric.
    summarize : "auto" or False
        "auto" fits a sample of very many rows, and gives every other row the cluster of the
        nearest one in it; `sample_indices_` then lists the sample. False is exact at any size.
    random_state : int
        Seeds that sample, and the sample of pairs for the default cutoff.
    n_jobs : int, optional
        The most threads to use. By default, one for each core.

    Attributes
    ----------
    labels_, confidence_, runner_up_ : arrays with a value for each row
    n_clusters_ : int
    cluster_centers_, center_indices_ : each cluster's centre, and its position in X
    density_, delta_ : each row's density, and its distance to the nearest denser row
    cutoff_ : the cutoff used; None for "knn"

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, _ = make_moons(400, noise=0.05, random_state=0)
    >>> DensityPeaks().fit(X).n_clusters_
    2
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        density: str = "knn",
        cutoff: float | None = None,
        centers: ArrayLike | None = None,
        min_density: float | None = None,
        min_delta: float | None = None,
        halo: bool = False,
        metric: str = "euclidean",
        p: float = 2.0,
        summarize: bool | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.density = density
        self.cutoff = cutoff
        self.centers = centers
        self.min_density = min_density
        self.min_delta = min_delta
        self.halo = halo
        self.metric = metric
        self.p = p
        self.summarize = summarize
        self.random_state = random_state
        self.n_jobs = n_jobs

    @accepts_dask
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        self._check_parameters()
        matrix = self._matrix(X)
        with thread_limit(self.n_jobs):
            # A sample would change what a cutoff, a threshold or a chosen row means.
            by_hand = (self.centers, self.min_density, self.min_delta)
            plain = self.density == "knn" and all(choice is None for choice in by_hand)
            training = self._training_sample(matrix, None if plain else np.inf)
            rows, density_graph, k = (
                training.rows,
                training.density_graph,
                int(self.n_clusters or 0) or None,
            )
            cutoff = self._choose_cutoff(density_graph)
            gaussian = self.density == "gaussian"
            graph = (
                density_graph.graph
                if cutoff is None
                else density_graph.classic_graph(cutoff, gaussian)
            )
            centers = self._chosen_centers(rows, graph)
            if centers is None and cutoff is None:
                labels = density_graph.clusters(k)
                centers = decision.densest_rows(graph, labels)
            else:
                if centers is None:
                    centers = decision.by_prominence(graph)[
                        : k or density_graph.clusters().max() + 1
                    ]
                labels = decision.follow_parents(graph, density_graph.index, centers)
            self._publish_peaks(training, graph, labels, centers, cutoff)
        return self

    def _check_parameters(self) -> None:
        check_choice("density", self.density, ("knn", "gaussian", "cutoff"))
        if self.cutoff is not None:
            check_number("cutoff", self.cutoff, 0, above=True)
            if self.density == "knn":
                raise ValueError('A cutoff needs density="gaussian" or density="cutoff".')
        for name in ("min_density", "min_delta"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0)
        threshold = self.min_delta if self.min_density is None else self.min_density
        if sum(way is not None for way in (self.n_clusters, self.centers, threshold)) > 1:
            raise ValueError("Give one of n_clusters, centers, or min_density and min_delta.")

    def _choose_cutoff(self, density_graph: DensityGraph) -> float | None:
        if self.density == "knn":
            return None
        if self.cutoff is not None:
            return float(self.cutoff)
        return float(
            classic.cutoffs_at(self._pair_distances(density_graph), classic.DEFAULT_QUANTILE)
        )

    def _chosen_centers(self, rows: Distinct, graph: decision.DecisionGraph) -> Ints | None:
        if self.centers is not None:
            return _checked_centers(self.centers, rows)
        if self.min_density is None and self.min_delta is None:
            return None
        passing = graph.density >= (self.min_density or 0)
        passing &= graph.delta >= (self.min_delta or 0)
        if not passing.any():
            raise ValueError(
                "No row reaches min_density and min_delta. The greatest density is "
                f"{graph.density.max():.4g}, and the greatest delta {graph.delta.max():.4g}."
            )
        return np.flatnonzero(passing)


def _checked_centers(centers: ArrayLike, rows: Distinct) -> Ints:
    """The distinct rows at these positions of the input."""
    given, n = np.asarray(centers), len(rows.inverse)
    are_positions = given.ndim == 1 and len(given) > 0 and given.dtype.kind in "iu"
    if not are_positions or given.min() < 0 or given.max() >= n:
        raise ValueError(f"centers must list rows from 0 to {n - 1}, not {centers!r}.")
    if len(np.unique(rows.inverse[given])) < len(given):
        raise ValueError(f"centers names one row, or copies of it, twice: {centers!r}.")
    return rows.inverse[given]


def _check_squarable(X: Floats) -> None:
    largest = max(X.max(), -X.min())
    if largest and not 1 / MOST_SQUARABLE < largest < MOST_SQUARABLE:
        raise ValueError(
            f"The largest value is {largest:.3g}, so squared distances do not fit in a float. "
            'Rescale the rows, or use metric="euclidean".'
        )
