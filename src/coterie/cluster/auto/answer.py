"""From a search and the hints to a label for every row."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assignment import (
    Assignment,
    NearestCenter,
    cluster_means,
    numbering,
)
from coterie.cluster.auto.candidates import Candidate, Placer, by_neighbors
from coterie.cluster.auto.data import threads_for
from coterie.cluster.auto.edits import Editor
from coterie.cluster.auto.learning.hinted import Hinted
from coterie.cluster.auto.learning.learner import Learner
from coterie.cluster.auto.search import Search
from coterie.cluster.sampling.distinct import Distinct
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.distances import as_points
from coterie.hints import Hints, fill_empty_clusters, keep_hints
from coterie.parallel import take_rows

LISTED_CANDIDATES = 10


class Answer(NamedTuple):
    assignment: Assignment  # of the input rows
    outliers: Bools
    assigner: Composed
    ranked: list[Candidate]  # the winner first, as the hints have revised it
    base: Candidate  # and as it was before


class Solver:
    """Searches once, and then answers for any hints."""

    def __init__(
        self,
        X: Floats,
        distinct: Distinct,
        k: int | None,
        rng: np.random.Generator,
        scale: str,
        is_continuum: bool = False,
    ) -> None:
        self.X, self.distinct, self._k, self._scale = X, distinct, k, scale
        self._rows = take_rows(X, distinct.first)
        with threads_for(self._rows):
            self.search = Search(self._rows, distinct.weights, k, rng, scale, is_continuum)
        self._pick: Callable[[Search], Candidate] | None = None
        self._hinted: tuple[Hints, Hinted] | None = None
        self._placed: tuple[object, Composed, Assignment, Bools] | None = None

    @lazy
    def editor(self) -> Editor:
        return Editor(self.search)

    @lazy
    def learner(self) -> Learner | None:
        return Learner(self.editor) if self.search.data.is_high_dim else None

    def hinted(self, hints: Hints) -> Hinted:
        if self._hinted is None or self._hinted[0] is not hints:
            self._hinted = hints, Hinted(self.editor, self.learner, hints, self.X)
        return self._hinted[1]

    def answer(self, hints: Hints) -> Answer:
        base, ranked = self._ranked(hints)
        assigner, placed, outliers = self._place(ranked[0])
        placed = placed.take(self.distinct.inverse)
        count, before = len(assigner.numbers), placed.labels[hints.rows]
        if len(hints):
            shares = _shares(placed.take(hints.rows), count)
            moved = keep_hints(hints, shares, may_add=self._k is None)
            count = max(count, int(moved.max()) + 1)
            shares = np.pad(shares, ((0, 0), (0, count - shares.shape[1])))
            placed.overrule(hints.rows, moved, shares)
        if self._k is not None:
            fill_empty_clusters(hints, placed, self.distinct.inverse, self._k)
        numbers = numbering(
            placed.labels, self.distinct.weights_of_rows(), count, self.distinct.inverse
        )
        # A cluster that the hints have emptied goes where its rows went.
        for emptied in np.flatnonzero(numbers > numbers[placed.labels].max()):
            went = placed.labels[hints.rows[before == emptied]]
            numbers[emptied] = numbers[went[0]] if len(went) else 0
        placed = placed.renamed(numbers)
        placed.runner_up[placed.runner_up == placed.labels] = -1
        outliers = take_rows(outliers, self.distinct.inverse)
        return Answer(placed, outliers, replace(assigner, numbers=numbers), ranked, base)

    def rerun(self, X: Floats, distinct: Distinct, rng: np.random.Generator) -> Ints:
        """The labels that the same settings give to other rows."""
        k = self._k and min(self._k, len(distinct.first))
        solver = Solver(X, distinct, k, rng, self._scale, self.search.is_continuum)
        winner = self._pick(solver.search) if self._pick else solver.search.ranked[0]
        return solver._assigner(winner).labels(solver._rows)[distinct.inverse]

    def led_by(self, winner: Candidate, pick: Callable[[Search], Candidate]) -> "Solver":
        """The same search with another answer, whose like `pick` finds in a rerun."""
        other = copy(self)
        other.search, other._pick = copy(self.search), pick
        rest = [one for one in self.search.ranked if one is not winner]
        other.search.ranked = [replace(winner, evidence=0.0), *rest]
        return other

    def assigner_of(self, candidate: Candidate) -> Composed:
        return self._place(candidate)[0]

    def _ranked(self, hints: Hints) -> tuple[Candidate, list[Candidate]]:
        if not len(hints):
            return self.search.ranked[0], self.search.ranked
        editor, hinted = self.editor, self.hinted(hints)
        evidence, revision = hinted.evidence, hinted.draft.revision
        base, winner = editor.candidates[revision.base], hinted.winner()
        scores = editor.prior + evidence.score(evidence.panel)
        lead = max(scores.max(), scores[revision.base] + len(revision.edits))
        rivals = (
            replace(editor.candidates[c], evidence=float(scores[c] - lead))
            for c in np.argsort(-scores, kind="stable")
            if c != revision.base
        )
        return base, [replace(winner, evidence=0.0), *rivals]

    def _place(self, winner: Candidate) -> tuple[Composed, Assignment, Bools]:
        """The winner's model, and its assignment of the distinct rows."""
        key = winner.labels.tobytes(), winner.description, winner.space
        if self._placed is None or self._placed[0] != key:
            assigner = self._assigner(winner)
            self._placed = key, assigner, *assigner.assign_and_flag(self._rows)
        return self._placed[1:]

    def _assigner(self, winner: Candidate) -> Composed:
        search, data, certainty = self.search, self.search.data, 1.0
        means = as_points(cluster_means(data.X, winner.labels, data.weights))
        if winner.n_clusters == 1:
            placer: Placer = None, NearestRows(means, np.zeros(1, np.int64))
            certainty = search.certainty_of_no_groups
        elif winner.family is not None:
            placer = winner.family.placer(winner)
        elif winner.space is None and (winner.method == "peaks" or not data.is_high_dim):
            placer = data.lens, NearestRows(data.density_graph.index.points, winner.labels)
        else:
            placer = by_neighbors(winner.space or data.principal, winner.labels)
        numbers = np.arange(winner.n_clusters + search.n_apart)
        return Composed(
            *placer, NearestCenter(means), search.rare_clusters, numbers, search.fringe, certainty
        )


def _shares(placed: Assignment, count: int) -> Floats:
    """Memberships that put a row's doubt on its runner-up, with a trace for every other cluster."""
    rows, confidence = np.arange(len(placed.labels)), placed.confidence.clip(0.51, 0.99)
    shares = np.full((len(rows), count + 1), 1e-3)  # the last column takes a runner-up of -1
    shares[rows, placed.runner_up] = 1 - confidence
    shares[rows, placed.labels] = confidence
    return shares[:, :-1]


@dataclass(frozen=True)
class Listed:
    """What users are told of a candidate."""

    method: str
    description: str
    n_clusters: int
    evidence: float


def listed(ranked: list[Candidate], added: int) -> list[Listed]:
    """The best candidate of each size. `added` counts the clusters that lie apart."""
    best: dict[int, Listed] = {}
    for one in ranked:
        count = one.n_clusters + added
        best.setdefault(count, Listed(one.method, one.description, count, one.evidence))
    return list(best.values())[:LISTED_CANDIDATES]
