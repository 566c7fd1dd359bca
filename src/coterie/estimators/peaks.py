"""Density peaks."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from coterie.algorithms.assignment import numbering
from coterie.algorithms.distinct import Distinct, distinct_points
from coterie.algorithms.nearest_rows import NearestRows
from coterie.algorithms.peaks import classic, decision
from coterie.algorithms.peaks.terrain import Terrain
from coterie.arrays import Floats, Ints
from coterie.blocks import thread_limit
from coterie.estimators.base import Clusterer, check_choice, check_number
from coterie.estimators.distributed import accepts_dask


class PeaksClusterer(Clusterer):
    """The steps that the density-peak estimators share."""

    metric: str
    p: float
    halo: bool

    def _terrain(self, X: Floats) -> tuple[Distinct, Terrain]:
        check_choice("halo", self.halo, (False, True))
        rows, points = distinct_points(X, self.metric, self.p)
        return rows, Terrain(points, rows.weights)

    def _pair_distances(self, terrain: Terrain) -> Floats:
        return classic.pair_distances(terrain.index.points, self._generator())

    def _publish_peaks(
        self,
        X: Floats,
        rows: Distinct,
        terrain: Terrain,
        graph: decision.DecisionGraph,
        labels: Ints,
        centers: Ints,
        cutoff: float | None,
    ) -> None:
        land, noise = terrain.landscape, None
        if self.halo and cutoff is None:
            close = land.neighbors._make(field[:, : land.scale] for field in land.neighbors)
            noise = classic.halo_among(close, graph.density, labels)
        elif self.halo and cutoff is not None:
            noise = classic.halo_within(terrain.index, graph.density, labels, cutoff)
        if noise is not None:
            noise[centers] = False
        labels = numbering(labels, rows.weights if noise is None else rows.weights * ~noise)[labels]
        assigner = NearestRows(terrain.index.points.stored(), labels, noise)
        self.density_ = graph.density[rows.inverse]
        self.delta_ = np.zeros(len(X))  # later copies of a row lie on a row that outranks them
        self.delta_[rows.first] = graph.delta
        self.center_indices_ = rows.first[centers[np.argsort(labels[centers])]]
        self.cutoff_ = cutoff
        self._publish(
            assigner.assign_fitted(land.neighbors).take(rows.inverse),
            assigner,
            None if self.metric == "precomputed" else X[self.center_indices_],
        )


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
    random_state : int
        Seeds the sample of pairs for the default cutoff.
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
        self.random_state = random_state
        self.n_jobs = n_jobs

    @accepts_dask
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        self._check_parameters()
        matrix = self._matrix(X)
        with thread_limit(self.n_jobs):
            rows, terrain = self._terrain(matrix)
            k = self._check_n_clusters(len(matrix), len(rows.first))
            cutoff = self._choose_cutoff(terrain)
            gaussian = self.density == "gaussian"
            graph = terrain.graph if cutoff is None else terrain.classic_graph(cutoff, gaussian)
            centers = self._chosen_centers(rows, graph)
            if centers is None and cutoff is None:
                labels = terrain.clusters(k)
                centers = decision.densest_rows(graph, labels)
            else:
                if centers is None:
                    centers = decision.by_prominence(graph)[: k or terrain.clusters().max() + 1]
                labels = decision.follow_parents(graph, terrain.index, centers)
            self._publish_peaks(matrix, rows, terrain, graph, labels, centers, cutoff)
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
        ways = (self.n_clusters, self.centers, self.min_density or self.min_delta)
        if sum(way is not None for way in ways) > 1:
            raise ValueError("Give one of n_clusters, centers, or min_density and min_delta.")

    def _choose_cutoff(self, terrain: Terrain) -> float | None:
        if self.density == "knn":
            return None
        if self.cutoff is not None:
            return float(self.cutoff)
        return float(classic.cutoffs_at(self._pair_distances(terrain), classic.DEFAULT_QUANTILE))

    def _chosen_centers(self, rows: Distinct, graph: decision.DecisionGraph) -> Ints | None:
        if self.centers is not None:
            given, n = np.asarray(self.centers), len(rows.inverse)
            if (
                given.ndim != 1
                or given.dtype.kind not in "iu"
                or given.min() < 0
                or given.max() >= n
            ):
                raise ValueError(f"centers must list rows from 0 to {n - 1}, not {self.centers!r}.")
            if len(np.unique(rows.inverse[given])) < len(given):
                raise ValueError(
                    f"centers names one row, or copies of it, twice: {self.centers!r}."
                )
            return rows.inverse[given]
        if self.min_density is None and self.min_delta is None:
            return None
        passing = (graph.density >= (self.min_density or 0)) & (
            graph.delta >= (self.min_delta or 0)
        )
        if not passing.any():
            raise ValueError(
                "No row reaches min_density and min_delta. The greatest density is "
                f"{graph.density.max():.4g}, and the greatest delta {graph.delta.max():.4g}."
            )
        return np.flatnonzero(passing)
