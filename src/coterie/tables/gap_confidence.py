"""The confidence of a row with gaps: how often it joins its group however they are filled."""

import numpy as np

from coterie.cluster.assignment import Assigner, Assignment
from coterie.core.arrays import Floats
from coterie.preprocess.impute import completions
from coterie.preprocess.prepare import Features, Preparation

IMPUTATIONS = 12
_BLOCK_ROWS = 1 << 13


def allowing_for_gaps(
    placed: Assignment,
    features: Features,
    preparation: Preparation,
    assigner: Assigner,
    count: int = IMPUTATIONS,
) -> Assignment:
    """`placed` covers the usable rows. Their labels stay; confidence and runner-up may change."""
    imputed = features.imputed
    wanted = np.flatnonzero(features.usable[imputed.rows])
    if not len(wanted) or not count:
        return placed
    confidence, runner_up = placed.confidence.copy(), placed.runner_up.copy()
    positions = features.usable.cumsum()[imputed.rows] - 1
    for block in np.array_split(wanted, 1 + len(wanted) // _BLOCK_ROWS):
        at, drawn = positions[block], []
        for rows in completions(
            imputed.filled[block], imputed.gaps[block], preparation.donors, count
        ):
            drawn.append(assigner.assign(np.ascontiguousarray(preparation.reduced(rows))))
        chances = _chances(drawn, 1 + int(placed.labels.max()))
        own = np.arange(len(at)), placed.labels[at]
        confidence[at], chances[own] = chances[own], 0.0
        runner_up[at] = np.where(chances.any(axis=1), chances.argmax(axis=1), runner_up[at])
    return Assignment(placed.labels, confidence, runner_up)


def _chances(drawn: list[Assignment], n_clusters: int) -> Floats:
    """Each row's mean probability of each cluster. What a label lacks goes to its runner-up."""
    width = max(n_clusters, *(1 + int(max(one.labels.max(), one.runner_up.max())) for one in drawn))
    rows = np.arange(len(drawn[0].labels))
    chances = np.zeros((len(rows), width + 1))  # a label of -1 falls in the last column
    for labels, confidence, runner_up in drawn:
        chances[rows, labels] += confidence
        chances[rows, runner_up] += np.minimum(confidence, 1 - confidence)
    return chances[:, :-1] / len(drawn)
