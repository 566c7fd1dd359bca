"""Kernel regression from the hinted rows to all others, about a grouping that is given."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.auto.edits import Editor, Revision
from coterie.cluster.auto.learning import likeness
from coterie.cluster.auto.learning.likeness import Relevance, Rows, kernels, mixed
from coterie.cluster.auto.learning.ties import Ties
from coterie.cluster.auto.space import AXES, Space
from coterie.cluster.prototypes.transform import Transform, principal_axes, spreads
from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy

VOTERS = 40
# The given grouping's lead falls with the hints that go against the data's own, for each group.
MOST_TRUST, LEAST_TRUST, TRUST_PER_SURPRISE = 0.7, 0.25, 2.0
HALF_RELEVANCE = 10  # hinted rows, at which single columns get half of their variance
MOST_FOUNDED = 12
_REGRESSED_AXES = 48
_FARTHEST = 1e3  # deviations: a farther row would only cost the kernels their precision


@dataclass(frozen=True)
class Lesson:
    """What some hints teach. A row's score for a group is roughly its membership."""

    revision: Revision
    ties: Ties
    shares: Floats  # sets by groups
    rows: Rows  # of the ties
    relevance: Relevance
    variances: Floats
    duals: Floats
    trust: float
    offsets: Floats  # which rule out the new groups that no set is in

    def scores(self, rows: Rows, panel: Ints) -> Floats:
        """`panel` has every candidate's labels for `rows`."""
        scores = mixed(kernels(self.rows, rows, self.relevance), self.variances).T @ self.duals
        scores[np.arange(len(scores)), self.revision.labels(panel)] += self.trust
        return scores + self.offsets


class Learner:
    def __init__(self, editor: Editor) -> None:
        self.editor, data = editor, editor.search.data
        core, ones = data.X[data.core], np.ones(len(data.core))
        self._voters = np.argsort(-editor.evidence, kind="stable")[:VOTERS]
        deviations = spreads(core, ones)[1]
        scale = np.where(deviations > 0, deviations, 1.0)
        self._tamed = Transform(np.median(core, axis=0), scale, tamed=True)
        self._mean, deviations = spreads(self._tamed(core), ones)
        self._unit = np.where(deviations > 0, deviations, np.inf)
        self._centre, deviations = spreads(data.half_whitened.rows, ones)
        self._radius = np.hypot.reduce(deviations) or 1.0

    def seen(self, X: Floats, panel: Ints) -> Rows:
        axes = (self.editor.search.data.half_whitened.view(X) - self._centre) / self._radius
        columns = (self._tamed(X) - self._mean) / self._unit
        narrow = (part.clip(-_FARTHEST, _FARTHEST).astype(np.float32) for part in (axes, columns))
        return Rows(panel[self._voters], *narrow)

    @lazy
    def probe(self) -> Rows:
        return self.seen(self.editor.search.data.X[self.editor.probe], self.editor.panel)

    def learn(self, ties: Ties, X: Floats, revision: Revision, surprises: int) -> Lesson:
        """Place the sets; see which columns and kernels explain that; and place them again."""
        editor, n = self.editor, len(ties.rows)
        panel = editor.panel_at(editor.search.nearest_searched(X[ties.rows]))
        rows, count = self.seen(X[ties.rows], panel), editor.n_labels(revision)
        free, room = (0, count) if editor.search.k else (count, count + MOST_FOUNDED)
        kept = np.exp(-TRUST_PER_SURPRISE * surprises / count)
        trust = LEAST_TRUST + (MOST_TRUST - LEAST_TRUST) * kept
        prior = trust * np.eye(room)[revision.labels(panel)]

        def precision(parts: list[Floats], variances: Floats) -> Floats:
            return np.linalg.inv(mixed(parts, variances) + variances[-1] * np.eye(n))

        shares = ties.shares(precision(kernels(rows, rows), likeness.VARIANCES), prior, free)
        relevance = Relevance.of(rows.columns, shares[ties.sets])
        parts, variances = kernels(rows, rows, relevance), likeness.VARIANCES.copy()
        variances[3:5] *= n / (n + HALF_RELEVANCE)
        variances = likeness.fitted_variances(parts, shares[ties.sets] - prior, variances)
        inverse = precision(parts, variances)
        shares = ties.shares(inverse, prior, free, shares)
        duals = inverse @ (shares[ties.sets] - prior)
        offsets = -1.0 * ((np.arange(room) >= count) & (shares.max(axis=0) < 0.5))
        return Lesson(revision, ties, shares, rows, relevance, variances, duals, trust, offsets)

    def taught(self, lesson: Lesson) -> tuple[Ints, Space]:
        """A label for each searched row, and a view in which new rows can follow their neighbours.

        Its axes are the directions in which the scores change, and then the leading others.
        """
        data, panel = self.editor.search.data, self.editor.all_labels
        rows = self.seen(data.X, panel)
        scores = lesson.scores(rows, panel)
        weights = np.full(len(self._unit), len(self._unit) ** -0.5)
        weights[lesson.relevance.columns] += lesson.relevance.weights
        core = rows.columns[data.core] * weights
        axes, deviations = principal_axes(core, np.ones(len(core)), _REGRESSED_AXES)
        slopes = (scores[data.core].T @ (core @ axes.T) / len(core)) / deviations
        directions = principal_axes(slopes, np.ones(len(slopes)), AXES)
        telling = (directions[0].T * directions[1] / np.linalg.norm(directions[1])).T / deviations
        leading = axes[:AXES] / np.linalg.norm(deviations[:AXES])
        view = self._tamed.onto(np.vstack([telling @ axes, leading]) * weights / self._unit)
        return scores.argmax(axis=1), data.seen_in(view)
