"""A conversation in which each answer improves the grouping."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from coterie.active.afcc import afcc_question
from coterie.active.anchors import AnchorAsker
from coterie.active.answers import Knowledge, Said
from coterie.active.questions import Asker, Question
from coterie.active.settling import is_settled
from coterie.cluster.assignment import Assignment, compacted
from coterie.cluster.auto.fit import auto_result, solver_for
from coterie.cluster.auto.learning.hinted import Hinted
from coterie.cluster.result import ClusterResult
from coterie.cluster.sampling.distinct import distinct_rows
from coterie.core.arrays import Floats, Ints
from coterie.core.finite import check_range
from coterie.core.lazy import lazy
from coterie.core.parameters import check_choice, check_n_clusters
from coterie.core.wording import InputError
from coterie.hints import Hints
from coterie.parallel import thread_limit
from coterie.parallel.distributed import is_dask

STRATEGIES = ("explore", "afcc")
_REMEMBERED_STAGES, _ROWS_APART = 40, 20


class ActiveSession:
    """Asks whether two rows belong together, choosing the pairs that tell most.

    `labels_` is at all times what `AutoCluster` gives with the answers so far as hints.

    Parameters
    ----------
    X : matrix of numbers
    strategy : {"explore", "afcc"}
        "explore" asks what tells most about the groups as a whole.
        "afcc" asks only at the border of the least well-defined fuzzy cluster.
    answers : list of (row, row, together)
        Earlier answers to go on from.
    n_clusters, trust_hints, scale, random_state, n_jobs
        As in `AutoCluster`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, species = load_iris(return_X_y=True)
    >>> session = ActiveSession(X)
    >>> for _ in range(10):
    ...     i, j = session.ask()
    ...     session.tell(i, j, species[i] == species[j])
    >>> session.n_clusters_
    3
    """

    def __init__(
        self,
        X: ArrayLike,
        *,
        strategy: str = "explore",
        answers: Any = (),
        n_clusters: int | None = None,
        trust_hints: bool = True,
        scale: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        check_choice("strategy", strategy, STRATEGIES)
        check_choice("trust_hints", trust_hints, (True, False))
        self._strategy, self._trusted, self._n_jobs = strategy, trust_hints, n_jobs
        if is_dask(X):
            raise InputError("Questions need the rows in memory. Give a sample of the Dask table.")
        self._X = _own_matrix(X)
        self._result: ClusterResult | None = None
        self._next: list[Question | None] = []
        self._stages: dict[tuple[Said, ...], Hinted] = {}
        with thread_limit(n_jobs):
            self._distinct = distinct = distinct_rows(self._X)
            self._k = check_n_clusters(n_clusters, len(self._X), len(distinct.first)) or 1
            self.restart(answers)
            self._solver = solver_for(self._X, distinct, n_clusters, random_state, scale)
            self._probe = distinct.first[self._solver.search.sample[self._solver.editor.probe]]

    @property
    def answers_(self) -> list[Said]:
        """(row, row, together) for each answer, in order. `together` is None for "unsure"."""
        return list(self._known.answers)

    @property
    def assignment_(self) -> Assignment:
        """Each row's cluster, the confidence in it, and its second-best cluster."""
        return self.result_.assignment

    @property
    def result_(self) -> ClusterResult:
        """All that the automatic choice says, given the answers so far."""
        if self._result is None:
            with thread_limit(self._n_jobs):
                self._result = auto_result(self._solver, self._known.hints, self._n_jobs)
        return self._result

    @property
    def labels_(self) -> Ints:
        return self.assignment_.labels

    @property
    def n_clusters_(self) -> int:
        return int(self.labels_.max()) + 1

    @property
    def question_(self) -> Question | None:
        """The next question, with its `kind` ("split", "join", "move" or "border") and `worth`."""
        if not self._next:
            with thread_limit(self._n_jobs):
                self._next.append(self._choose())
        return self._next[0]

    @property
    def settled_(self) -> bool:
        """Whether the groups have foreseen the latest answers, and stood through many."""
        if self.question_ is None:
            return True
        firm = tuple(one for one in self._known.answers if one.together is not None)
        with thread_limit(self._n_jobs):
            return is_settled(firm, self._stage)

    def sketch(self) -> tuple[Ints, Ints, Floats]:
        """Some rows, their groups, and how many rows each stands for, without placing all rows.

        The rows are always the same, and questions are about them. Group numbers are arbitrary.
        """
        rows, weights, apart = self._sample
        with thread_limit(self._n_jobs):
            labels = self._solver.hinted(self._known.hints).labels
        return rows, compacted(np.append(labels, labels.max() + 1 + apart)), weights

    def restart(self, answers: Any) -> None:
        """Put these answers in the place of all earlier ones."""
        self._remember([self._checked(*answer) for answer in answers])

    def ask(self) -> tuple[int, int] | None:
        """The positions of two rows, or None once nothing is left to ask."""
        question = self.question_
        return None if question is None else (question.first, question.second)

    def tell(self, i: int, j: int, together: bool | None) -> None:
        """Answer for any two rows: True, False, or None for unsure.

        An answer that contradicts earlier ones raises `Contradiction`, and one that leaves fewer
        sets of rows than `n_clusters` raises `ValueError`. Neither changes anything.
        """
        self._remember([*self._known.answers, self._checked(i, j, together)])

    def allows(self, i: int, j: int, together: bool | None) -> bool:
        """Whether `tell` would take this answer."""
        try:
            self._knowing([*self._known.answers, self._checked(i, j, together)])
        except InputError:
            return False
        return True

    def undo(self) -> Said | None:
        """Take back the last answer and return it; None if there is none."""
        answers = self._known.answers
        self._remember(answers[:-1])
        return answers[-1] if answers else None

    def _checked(self, i: int, j: int, together: bool | None) -> Said:
        for row in (i, j):
            if not isinstance(row, Integral) or not 0 <= row < len(self._X):
                raise InputError(f"There is no row {row!r}: they run from 0 to {len(self._X) - 1}.")
        if together is not None and not isinstance(together, bool | np.bool_):
            raise InputError(f"An answer must be True, False or None, not {together!r}.")
        return Said(int(i), int(j), None if together is None else bool(together))

    def _knowing(self, answers: list[Said]) -> Knowledge:
        known = Knowledge(self._distinct.inverse, answers, self._trusted)
        known.hints.check_room(len(self._X), self._k)
        return known

    def _remember(self, answers: list[Said]) -> None:
        self._known, self._result, self._next = self._knowing(answers), None, []

    def _stage(self, answers: tuple[Said, ...]) -> Hinted:
        if answers not in self._stages:
            is_now = len(answers) == len(self._known.answers) - len(self._known.unsure)
            known = self._known if is_now else self._knowing(list(answers))
            self._stages = dict(list(self._stages.items())[-_REMEMBERED_STAGES:])
            self._stages[answers] = self._solver.hinted(known.hints)
        return self._stages[answers]

    @lazy
    def _sample(self) -> tuple[Ints, Floats, Ints]:
        """The probe and some rows of each cluster that it misses; weights; those clusters."""
        with thread_limit(self._n_jobs):
            first = self._solver.answer(Hints.check(self._distinct.inverse)).assignment.labels
        sizes = np.bincount(first)
        missed = np.setdiff1d(np.flatnonzero(sizes), first[self._probe])
        extra = [np.flatnonzero(first == cluster)[:_ROWS_APART] for cluster in missed]
        rows = np.concatenate([self._probe, *extra])
        weights = sizes[first[rows]] / np.bincount(first[rows])[first[rows]]
        return rows, weights, first[rows[len(self._probe) :]]

    @lazy
    def _anchor_asker(self) -> AnchorAsker | None:
        learner = self._solver.learner
        return None if learner is None else AnchorAsker(learner, self._probe)

    def _choose(self) -> Question | None:
        if len(self._probe) < 2 or self._solver.search.k == 1:
            return None
        if self._known.hints.most_clusters(len(self._X)) == self._k:
            return None  # no two more rows could be together
        hinted = self._solver.hinted(self._known.hints)
        editor, evidence, draft = hinted.editor, hinted.evidence, hinted.draft
        if self._strategy == "afcc":
            return afcc_question(
                self._X, self._probe, int(np.count_nonzero(draft.sizes)), self._known
            )
        if self._anchor_asker and (found := self._anchor_asker.question(hinted, self._known)):
            return found
        asker = Asker(editor, self._probe, draft, self._known)
        questions = (asker.about_structure(evidence), asker.about_border())
        return max(filter(None, questions), key=lambda question: question.worth, default=None)


def _own_matrix(X: Any) -> Floats:
    """A checked copy. A clean matrix spares the command line the import of scikit-learn."""
    if (
        type(X) is np.ndarray
        and X.dtype == float
        and X.ndim == 2
        and X.size
        and np.isfinite(X).all()
    ):
        check_range(X)
        return X.copy()
    from coterie.estimators.auto import AutoCluster

    return AutoCluster()._matrix(X).copy()
