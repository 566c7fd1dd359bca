"""What else the user could take: the alternatives, and the other sizes of a range."""

from dataclasses import asdict
from typing import Any

import numpy as np

from coterie.cluster.auto.choices.alternatives import change
from coterie.cluster.auto.fit import AutoDiagnostics
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Floats, Ints
from coterie.core.wording import listed, percent, shortened_name
from coterie.explain.profile import MOST_PROFILED
from coterie.tables.fit import Fit

_SAMPLE = 3000
_NAMED_COLUMNS, _LISTED_SHARES = 2, 5


def describe_alternatives(fit: Fit) -> list[dict[str, Any]]:
    found = []
    for number, other in enumerate(fit.result.alternatives() if fit.result.alternatives else [], 1):
        winner = other.diagnostics_as(AutoDiagnostics).candidates[0]
        masses = np.bincount(other.labels, fit.weights)
        shares = (masses / masses.sum()).tolist()
        sizes = f" of {listed(map(percent, shares))}" * (len(shares) <= _LISTED_SHARES)
        text = f"{other.n_clusters} groups{sizes}: {change(fit.result.labels, other.labels)}"
        if columns := _better_told(fit, other.labels):
            text += f"; follows {listed(map(shortened_name, columns))} more closely"
        found.append(
            {
                "alternative": number,
                "method": winner.method,
                "n_clusters": int(other.n_clusters),
                "evidence": float(winner.evidence),
                "shares": shares,
                "text": text,
            }
        )
    return found


def describe_sizes(fit: Fit) -> list[dict[str, Any]]:
    run = fit.result.diagnostics
    return [asdict(size) for size in run.sizes] if isinstance(run, AutoDiagnostics) else []


def _better_told(fit: Fit, labels: Ints) -> list[str]:
    """The columns of which these labels explain notably more than the answer's do."""
    if len(fit.prepared.columns) > MOST_PROFILED:  # among so many, some always are
        return []
    some, gains = spread_rows(fit.matrix, _SAMPLE), {}
    for column in fit.prepared.columns:
        if not (encoder := fit.prepared.preparation.encoder_of.get(column.name)):
            continue
        if numbers := fit.prepared.features.numbers.get(column.name):
            values = encoder.standardized(column.name, numbers.values[fit.rows[some]])[:, None]
        elif column.levels:
            values = column.levels.codes[fit.rows[some], None] == np.arange(len(column.levels.keys))
        else:
            continue
        known = ~np.isnan(values).any(axis=1)
        new, old = (
            _explained(values[known], one[some][known]) for one in (labels, fit.result.labels)
        )
        gains[column.name] = new - old
    best = sorted(gains, key=lambda name: -gains[name])[:_NAMED_COLUMNS]
    return [name for name in best if gains[name] > 0.1]


def _explained(values: Floats, labels: Ints) -> float:
    if not values.size or not (total := values.var(axis=0).sum() * len(values)):
        return 0.0
    sums = np.array([np.bincount(labels, one) for one in (values - values.mean(axis=0)).T])
    return float((sums**2 / np.bincount(labels).clip(1)).sum() / total)
