"""Questions on a table: each sets a telling row beside the best-known row of a group."""

import numpy as np

from coterie.active.answers import Knowledge
from coterie.active.questions import Question
from coterie.cluster.auto.learning import likeness
from coterie.cluster.auto.learning.hinted import Hinted
from coterie.cluster.auto.learning.learner import Learner, Lesson
from coterie.core.arrays import Floats, Ints

WITNESSES = 300  # rows whose variance a question is to lower
MARGIN_DISCOUNT = 2.0
# A row that has only been told apart is asked about again while its group is in this much doubt.
DOUBT, FOUNDER_DOUBT = 0.15, 0.001
_TRIED = 20


class AnchorAsker:
    """The learner's probe is `rows` of the input."""

    def __init__(self, learner: Learner, rows: Ints) -> None:
        self._probe, self._rows = learner.probe, rows
        self._witnesses = np.random.default_rng(0).permutation(len(rows))[:WITNESSES]
        witnesses = self._probe.take(self._witnesses)
        self._covariances = likeness.mixed(likeness.kernels(witnesses, self._probe))

    def question(self, hinted: Hinted, known: Knowledge) -> Question | None:
        """None before the first answer, and once every row has had its turn."""
        if (lesson := hinted.lesson) is None:
            return None
        scores, gains = hinted.scores, self._gains(lesson)
        leading = np.sort(scores, axis=1)[:, -2:]
        gains *= np.exp(-MARGIN_DISCOUNT * (leading[:, -1] - leading[:, 0]))
        anchors = _anchors(lesson, known)
        if again := _follow_up(lesson, known, anchors, float(gains.max())):
            return again
        fresh = np.flatnonzero(~np.isin(self._rows, known.asked))
        for place in fresh[np.argsort(-gains[fresh], kind="stable")[:_TRIED]]:
            row, anchor = (
                int(self._rows[place]),
                anchors[max(anchors, key=scores[place].__getitem__)],
            )
            if known.is_open(row, anchor):
                return Question(row, anchor, "move", float(gains[place]))
        return None

    def _gains(self, lesson: Lesson) -> Floats:
        """By how much knowing each row's group would lower the witnesses' mean variance."""
        noise, known = float(likeness.VARIANCES[-1]), lesson.rows
        cross = likeness.mixed(likeness.kernels(known, self._probe))
        own = likeness.mixed(likeness.kernels(known, known)) + noise * np.eye(len(cross))
        weights = np.linalg.inv(own).astype(np.float32) @ cross
        left = self._covariances - cross[:, self._witnesses].T @ weights
        variances = likeness.own_variances(self._probe) - (cross * weights).sum(axis=0)
        return np.einsum("ij,ij->j", left, left) / len(left) / (variances.clip(0) + noise)


def _anchors(lesson: Lesson, known: Knowledge) -> dict[int, int]:
    """For each group, the most asked row of its largest set, so that mistakes form no chain."""
    ties, hints = lesson.ties, known.hints
    asked = dict(zip(hints.rows.tolist(), np.bincount(hints.ends.ravel()).tolist(), strict=False))
    times = np.array([asked.get(row, 0) for row in ties.rows.tolist()])
    groups, sureness = lesson.shares.argmax(axis=1)[ties.sets], lesson.shares.max(axis=1)[ties.sets]
    order = np.lexsort((sureness, times, ties.sizes[ties.sets]))
    return dict(zip(groups[order].tolist(), ties.rows[order].tolist(), strict=True))


def _follow_up(
    lesson: Lesson, known: Knowledge, anchors: dict[int, int], worth: float
) -> Question | None:
    row, ties = known.answers[-1].first, lesson.ties
    if row not in ties.rows or row in known.placed:
        return None
    shares = lesson.shares[ties.sets[ties.rows == row][0]]
    doubt, is_founder = float(1 - shares.max()), anchors[int(shares.argmax())] == row
    if doubt > (FOUNDER_DOUBT if is_founder else DOUBT):
        for group in sorted(anchors, key=lambda group: -shares[group]):
            if known.is_open(row, anchors[group]):
                return Question(row, anchors[group], "split" if is_founder else "move", worth)
    return None
