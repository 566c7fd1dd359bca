"""The groups of the searched rows under some hints: edited and, on a table, then learned."""

from dataclasses import replace

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.cluster.auto.candidates import Candidate, labelled
from coterie.cluster.auto.edits import Editor
from coterie.cluster.auto.learning.learner import Learner, Lesson
from coterie.cluster.auto.learning.ties import Ties
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.hints import Hints


class Hinted:
    """`learner` is None among shapes, where edits do better alone."""

    def __init__(self, editor: Editor, learner: Learner | None, hints: Hints, X: Floats) -> None:
        self.editor, self.learner, self._X = editor, learner, X
        self.evidence, self.draft = editor.judge(hints, X)
        self.lesson: Lesson | None = None
        inside = np.flatnonzero(~editor.search.is_apart(X[hints.rows]))
        self._surprises = surprises = int(
            self.evidence.broken(self.evidence.panel[editor.unhinted]).sum()
        )
        if learner and len(inside):
            self.lesson = learner.learn(Ties.of(hints, inside), X, self.draft.revision, surprises)

    @lazy
    def scores(self) -> Floats:
        """The probe's rows by groups."""
        if self.learner and self.lesson:
            return self.lesson.scores(self.learner.probe, self.editor.panel)
        return np.eye(self.draft.labels.max() + 1)[self.draft.labels]

    @lazy
    def labels(self) -> Ints:
        """Of the probe. Numbers may be missing."""
        return self.scores.argmax(axis=1) if self._is_taught else self.draft.labels

    def labels_of(self, rows: Ints) -> Ints:
        """Those of any input rows that do not lie apart, before single rows are moved."""
        X = self._X[rows]
        panel = self.editor.panel_at(self.editor.search.nearest_searched(X))
        if self.learner and self.lesson and self._is_taught:
            return self.lesson.scores(self.learner.seen(X, panel), panel).argmax(axis=1)
        return self.draft.revision.labels(panel)

    @lazy
    def _is_taught(self) -> bool:
        """Whether the lesson changes the groups, and leaves as many as were asked for."""
        if self.lesson is None or not self._surprises:
            return False
        labels = self.scores.argmax(axis=1)
        has_all = self.editor.search.k in (None, len(np.unique(labels)))
        return has_all and bool((labels != self.draft.labels).any())

    def winner(self) -> Candidate:
        revision, data = self.draft.revision, self.editor.search.data
        base = self.editor.candidates[revision.base]
        words = f"{base.description}, revised by the hints"
        if self.learner and self.lesson and self._is_taught:
            labels, space = self.learner.taught(self.lesson)
            return replace(labelled(data, base.method, words, compacted(labels)), space=space)
        if revision.edits:
            return labelled(data, base.method, words, self.editor.searched_labels(revision))
        return base
