"""Questions about the rows of a table, with each answer kept in a hints file."""

from pathlib import Path

import numpy as np

from coterie.active.session import ActiveSession
from coterie.core.wording import counted
from coterie.io.hints import RELATIONS, Hint
from coterie.io.hints_file import HintsFile
from coterie.io.ids import RowIds
from coterie.preprocess.prepare import Prepared
from coterie.tables.fit import Fit, hint_pairs, in_users_terms, usable_rows
from coterie.tables.grouped import GroupedTable
from coterie.tables.results import Results
from coterie.tables.settings import Settings


class Conversation:
    """Its grouping is at all times what `coterie fit` gives with the hints file as it stands.

    `answer` and `undo` return a sentence on what they did. `turn` changes with each of them, so
    that a reply to an earlier question can be told from a reply to this one.
    """

    def __init__(
        self, prepared: Prepared, settings: Settings, path: Path, strategy: str = "explore"
    ) -> None:
        self.prepared, self.path, self.turn = prepared, path, 0
        self._ids, self._strategy = RowIds(prepared.table, prepared.id_column), strategy
        self._settings = settings
        self._rows, self._matrix = usable_rows(prepared, settings)
        self._read()

    @property
    def pair(self) -> list[int]:
        """The two table rows to ask about, or none once nothing is left to ask."""
        return [int(self._rows[row]) for row in self._session.ask() or ()]

    @property
    def n_answers(self) -> int:
        return len(self._file.hints) + self._file.n_added

    @property
    def can_undo(self) -> bool:
        return self._file.n_added > 0

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self._session.labels_).tolist()

    @property
    def status(self) -> str:
        groups, rows = counted(len(self.sizes), "group"), counted(len(self._rows), "row")
        labels, answers = self._session.labels_, self._session.answers_
        firm = (answer for answer in answers if answer.together is not None)
        n_broken = sum(bool(labels[i] == labels[j]) != together for i, j, together in firm)
        broken = f", with {n_broken:,} given up" if n_broken else ""
        return f"{groups} in {rows} after {counted(self.n_answers, 'answer')}{broken}"

    @property
    def advice(self) -> str:
        """Why one might stop now, or nothing."""
        if not self.pair:
            return "Nothing is left to ask."
        # AFCC's questions carry no estimate of their worth, and before the first answer nothing
        # says that the data's groups are the ones meant.
        if self._strategy != "afcc" and self.n_answers and self._session.settled_:
            return "More questions are unlikely to move more than a few rows, so you can stop here."
        return ""

    @property
    def fit(self) -> Fit:
        return Fit(
            self.prepared, self._settings, self._session.result_, self._matrix, self._rows, None
        )

    @property
    def results(self) -> Results:
        return GroupedTable(self.fit).results

    def answer(self, relation: str) -> str:
        """Record "same", "different" or "unsure" for `pair`."""
        if self._file.was_edited():
            return self._read_again()
        asked = self._session.ask()
        if asked is None:
            return self.advice
        a, b = self.pair
        self._file.add(Hint(a, b, RELATIONS[relation]))
        self._session.tell(*asked, RELATIONS[relation])
        self.turn += 1
        return f"Saved: {self._ids.shown(a)} and {self._ids.shown(b)}, {relation}."

    def undo(self) -> str:
        """Take back the last answer of this run. Lines that were there before it are safe."""
        if self._file.was_edited():
            return self._read_again()
        if not self.can_undo:
            return (
                "There is no answer of this run to undo. To take back an earlier one, remove its "
                f"line from {self.path.name}."
            )
        self._file.remove_last()
        a, b = self._rows[list(self._session.answers_[-1][:2])]
        self._session.undo()
        self.turn += 1
        return f"Took back the answer on {self._ids.shown(a)} and {self._ids.shown(b)}."

    def _read_again(self) -> str:
        self._read()
        self.turn += 1
        return (
            f"{self.path.name} was changed by another program, so it has been read again and "
            "your last reply was not applied."
        )

    def _read(self) -> None:
        file = HintsFile(self.path, self._ids)
        hint_pairs(file.hints, self._rows, self._ids)  # refuses a hint on a row with no values
        usable, settings = self.prepared.features.usable, self._settings
        answers = [
            (*self._rows.searchsorted(hint[:2]), hint.together)
            for hint in file.hints
            if usable[hint.a] and usable[hint.b]
        ]
        with in_users_terms(file.hints, self._ids, self._rows):
            self._session = ActiveSession(
                self._matrix,
                strategy=self._strategy,
                answers=answers,
                n_clusters=settings.clusters,
                trust_hints=not settings.hints_may_be_wrong,
                random_state=settings.seed or 0,
                scale=self.prepared.scale,
                n_jobs=settings.jobs,
            )
        self._file = file
