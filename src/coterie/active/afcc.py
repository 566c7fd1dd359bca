"""AFCC's way to choose a question: at the border of the least well-defined fuzzy cluster."""

import numpy as np

from coterie.active.answers import Knowledge
from coterie.active.questions import Question
from coterie.cluster.prototypes.transform import centring
from coterie.core.arrays import Floats, Ints

BORDER = 0.7  # the greatest membership of a row on a border
PARTNERS = 3  # the nearest rows across it that are tried


def afcc_question(X: Floats, rows: Ints, k: int, known: Knowledge) -> Question | None:
    """Among these `rows` of X, the weakest member of the cluster with the largest fuzzy
    hypervolume, paired with the nearest row of the cluster that is its runner-up.
    """
    from coterie.estimators.fuzzy import AFCC  # the usual strategy needs no scikit-learn

    sample, hints = centring(X[rows], np.ones(len(rows)))(X[rows]), known.hints
    position = {row: place for place, row in enumerate(rows.tolist())}
    ends = np.array([position.get(row, -1) for row in hints.rows.tolist()], np.int64)[hints.ends]
    inside = (ends >= 0).all(axis=1)
    model = AFCC(min(max(2, k), len(rows)), trust_hints=False)
    model.fit(
        sample, must_link=ends[inside & hints.together], cannot_link=ends[inside & ~hints.together]
    )
    volumes = np.array([_log_hypervolume(sample, shares**2) for shares in model.membership_.T])
    labels, asked = model.labels_, np.isin(rows, known.asked)
    # Each cluster's turn comes as the vaguer ones run out of rows on their borders.
    inland = model.confidence_ > BORDER
    for row in np.lexsort((model.confidence_, -volumes[labels], inland, asked)):
        others = np.flatnonzero(labels == model.runner_up_[row])
        gaps = np.linalg.norm(sample[others] - sample[row], axis=1)
        for other in others[np.argsort(gaps)[:PARTNERS]]:
            if known.is_open(int(rows[row]), int(rows[other])):
                worth = 2 * (1 - model.confidence_[row]) / len(X)
                return Question(int(rows[row]), int(rows[other]), "border", float(worth))
    return None


def _log_hypervolume(X: Floats, weights: Floats) -> float:
    """The log of the root of the determinant of the fuzzy covariance."""
    gaps = X - np.average(X, axis=0, weights=weights + 1e-300)
    variances = np.linalg.eigvalsh((gaps.T * weights) @ gaps / (weights.sum() + 1e-300))
    return float(np.log(variances.clip(1e-9 * X.var(axis=0).sum())).sum() / 2)
