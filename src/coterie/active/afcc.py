"""AFCC's way to choose a question: at the border of the least well-defined fuzzy cluster."""

import numpy as np

from coterie.active.answers import Knowledge
from coterie.active.questions import Question
from coterie.cluster.fuzzy.methods import AfccParams, fit
from coterie.cluster.inputs import Dataset, Supervision
from coterie.cluster.prototypes.transform import centring
from coterie.core.arrays import Floats, Ints

BORDER = 0.7  # the greatest membership of a row on a border
PARTNERS = 3  # the nearest rows across it that are tried


def afcc_question(X: Floats, rows: Ints, k: int, known: Knowledge) -> Question | None:
    """Among these `rows` of X, the weakest member of the cluster with the largest fuzzy
    hypervolume, paired with the nearest row of the cluster that is its runner-up.
    """
    sample, hints = centring(X[rows], np.ones(len(rows)))(X[rows]), known.hints
    position = {row: place for place, row in enumerate(rows.tolist())}
    ends = np.array([position.get(row, -1) for row in hints.rows.tolist()], np.int64)[hints.ends]
    inside = (ends >= 0).all(axis=1)
    pairs = Supervision(ends[inside & hints.together], ends[inside & ~hints.together])
    params = AfccParams(n_clusters=min(max(2, k), len(rows)), trust_hints=False)
    result = fit(Dataset(np.ascontiguousarray(sample), supervision=pairs), params)
    assert result.memberships is not None
    labels, confidence, runner_up = result.assignment
    volumes = np.array([_log_hypervolume(sample, shares**2) for shares in result.memberships.T])
    asked = np.isin(rows, known.asked)
    # Each cluster's turn comes as the vaguer ones run out of rows on their borders.
    inland = confidence > BORDER
    for row in np.lexsort((confidence, -volumes[labels], inland, asked)):
        others = np.flatnonzero(labels == runner_up[row])
        gaps = np.linalg.norm(sample[others] - sample[row], axis=1)
        for other in others[np.argsort(gaps)[:PARTNERS]]:
            if known.is_open(int(rows[row]), int(rows[other])):
                worth = 2 * (1 - confidence[row]) / len(X)
                return Question(int(rows[row]), int(rows[other]), "border", float(worth))
    return None


def _log_hypervolume(X: Floats, weights: Floats) -> float:
    """The log of the root of the determinant of the fuzzy covariance."""
    gaps = X - np.average(X, axis=0, weights=weights + 1e-300)
    variances = np.linalg.eigvalsh((gaps.T * weights) @ gaps / (weights.sum() + 1e-300))
    return float(np.log(variances.clip(1e-9 * X.var(axis=0).sum())).sum() / 2)
