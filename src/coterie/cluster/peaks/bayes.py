"""Classic density peaks, with the cutoff that Bayesian optimisation finds best (BO-DPC)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coterie.cluster.inputs import Dataset
from coterie.cluster.peaks.default import default_clusters
from coterie.cluster.peaks.density_graph import DensityGraph
from coterie.cluster.peaks.discriminant import discriminant_metric
from coterie.cluster.peaks.fit import (
    PeaksDiagnostics,
    SharedPeaksParams,
    distances_for_cutoff,
    peaks_result,
    training_sample,
)
from coterie.cluster.peaks.training_sample import TrainingSample
from coterie.cluster.peaks.tuning import tightness, tune
from coterie.cluster.pilot import MOST_COLUMNS
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.core.parameters import check_choice, check_number
from coterie.core.wording import InputError
from coterie.distances import Coordinates
from coterie.distances.folds import Squares
from coterie.metrics import silhouette_score

EXACT_ROWS = 10_000  # each trial takes time in proportion to the square of this
SAMPLE_ROWS = 5000


@dataclass(frozen=True, kw_only=True)
class BayesParams(SharedPeaksParams):
    density: str = "gaussian"
    objective: str | Callable[[Floats, Ints], float] = "leak"
    n_calls: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("density", self.density, ("gaussian", "cutoff"))
        check_number("n_calls", self.n_calls, 1, whole=True)
        if not callable(self.objective):
            check_choice("objective", self.objective, ("leak", "silhouette"))

    def checks_outliers(self) -> bool:
        return self.objective == "leak" and self.metric != "precomputed"


def fit(data: Dataset, params: BayesParams) -> ClusterResult:
    training = training_sample(data, params, EXACT_ROWS, SAMPLE_ROWS)
    k, groups = params.n_clusters, None
    if k is None:
        labels, by_pilot = default_clusters(training.density_graph)
        k = int(labels.max()) + 1
        if by_pilot and k > 1 and params.objective == "leak":
            training, groups = _reduced(training, labels), labels
    best, trials = tune(
        training.density_graph,
        distances_for_cutoff(params, training.density_graph),
        k,
        params.density == "gaussian",
        partial(_score, params, training, data.weights),
        params.n_calls,
        groups,
    )
    diagnostics = PeaksDiagnostics(best.cutoff, trials)
    return peaks_result(training, params, best.graph, best.labels, best.centers, diagnostics)


def _reduced(training: TrainingSample, labels: Ints) -> TrainingSample:
    """In many dimensions all distances are much alike, and no cutoff tells groups apart."""
    X, rows, graph, sample = training
    points = graph.index.points
    if not isinstance(points.metric.fold, Squares) or X.shape[1] > MOST_COLUMNS:
        return training
    metric = discriminant_metric(points, graph.weights, labels)
    fitted = X[rows.first if sample is None else rows.first[sample]]
    reduced = Coordinates(metric, metric.embed(fitted))
    return training._replace(density_graph=DensityGraph(reduced, graph.weights))


def _score(
    params: BayesParams, training: TrainingSample, weights: Floats | None, labels: Ints
) -> float:
    if params.objective == "leak":
        return tightness(training.density_graph, labels)
    X, rows, _, sample = training
    X, labels = (X, labels[rows.inverse]) if sample is None else (X[rows.first[sample]], labels)
    if sample is None and weights is not None:
        kept = np.flatnonzero(weights)
        X = X[np.ix_(kept, kept)] if params.metric == "precomputed" else X[kept]
        labels = labels[kept]
    if callable(params.objective):
        score = float(params.objective(X, labels))
        if not np.isfinite(score):
            raise InputError(f"The objective must return a finite number, not {score}.")
        return score
    if not 0 < labels.max() < len(X) - 1:
        return 0.0
    options: dict[str, Any] = {"p": params.p} if params.metric == "minkowski" else {}
    rows_in = np.radians(X) if params.metric == "haversine" else X
    return silhouette_score(rows_in, labels, metric=params.metric, **options)
