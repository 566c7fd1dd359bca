"""Classic density peaks, with the cutoff that Bayesian optimisation finds best (BO-DPC)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coterie.cluster.inputs import Dataset
from coterie.cluster.peaks.fit import (
    PeaksDiagnostics,
    SharedPeaksParams,
    distances_for_cutoff,
    peaks_result,
    training_sample,
)
from coterie.cluster.peaks.training_sample import TrainingSample
from coterie.cluster.peaks.tuning import tightness, tune
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.core.parameters import check_choice, check_number
from coterie.core.wording import InputError
from coterie.metrics import silhouette_score

EXACT_ROWS = 10_000  # each trial takes time in proportion to the square of this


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


def fit(data: Dataset, params: BayesParams) -> ClusterResult:
    training = training_sample(data, params, EXACT_ROWS)
    best, trials = tune(
        training.density_graph,
        distances_for_cutoff(params, training.density_graph),
        params.n_clusters or training.density_graph.clusters().max() + 1,
        params.density == "gaussian",
        partial(_score, params, training),
        params.n_calls,
    )
    diagnostics = PeaksDiagnostics(best.cutoff, trials)
    return peaks_result(training, params, best.graph, best.labels, best.centers, diagnostics)


def _score(params: BayesParams, training: TrainingSample, labels: Ints) -> float:
    if params.objective == "leak":
        return tightness(training.density_graph, labels)
    X, rows, _, sample = training
    X, labels = (X, labels[rows.inverse]) if sample is None else (X[rows.first[sample]], labels)
    if callable(params.objective):
        score = float(params.objective(X, labels))
        if not np.isfinite(score):
            raise InputError(f"The objective must return a finite number, not {score}.")
        return score
    if not 0 < labels.max() < len(X) - 1:
        return 0.0
    options: dict[str, Any] = {"p": params.p} if params.metric == "minkowski" else {}
    return silhouette_score(X, labels, metric=params.metric, **options)
