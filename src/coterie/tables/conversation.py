"""Questions about the rows of a table, with each answer kept in a hints file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from coterie.active.session import ActiveSession
from coterie.cluster.assignment import renumbered
from coterie.core.wording import InputError, counted
from coterie.io.hints import RELATIONS, Hint
from coterie.io.hints.file import HintsFile
from coterie.io.ids import RowIds
from coterie.preprocess.prepare import Prepared
from coterie.tables.fit import Fit, hint_pairs, in_users_terms, numbered_as_shown, usable_rows
from coterie.tables.grouped import GroupedTable
from coterie.tables.numbering import NumberedGroups, following, middle_rows, what_changed
from coterie.tables.results import Results
from coterie.tables.settings import Settings

EXACT_ROWS = 5_000  # of a longer table, a sample is followed between answers


class Notice(NamedTuple):
    text: str
    failed: bool = False


class Conversation:
    """Its grouping is at all times what `coterie fit` gives with the hints file as it stands.

    `turn` changes with the answers, so that a reply to an earlier question can be told from a reply
    to this one. `problem` says why the file cannot be used just now. `lost` holds the answers of
    this run that another program has since dropped from the file.
    """

    def __init__(
        self,
        prepared: Prepared,
        settings: Settings,
        hints: Path | HintsFile,
        strategy: str = "explore",
        given: list[Hint] | None = None,
    ) -> None:
        """`given` has this run's answers so far, and is kept up to date."""
        self._ids, self._settings = RowIds(prepared.table, prepared.id_column), settings
        self.rows, self.matrix = usable_rows(prepared, settings)
        self._given = [] if given is None else given
        self.file = HintsFile(hints, self._ids) if isinstance(hints, Path) else hints
        self.prepared, self.path, self.turn, self.problem = prepared, self.file.path, 0, ""
        with in_users_terms(None, self._ids, self.rows):
            self._session = ActiveSession(
                self.matrix,
                strategy=strategy,
                scale=prepared.scale,
                n_clusters=settings.clusters,
                trust_hints=not settings.hints_may_be_wrong,
                random_state=settings.seed or 0,
                n_jobs=settings.jobs,
            )
        self._tell(self.file.hints)
        self._earlier = [self._as_filed()]

    @property
    def groups(self) -> NumberedGroups:
        return self._earlier[-1]

    @property
    def pair(self) -> list[int]:
        """The two table rows to ask about, or none once nothing is left to ask."""
        return [] if self.problem else [int(self.rows[row]) for row in self._session.ask() or ()]

    @property
    def n_answers(self) -> int:
        return len(self.file.hints)

    @property
    def can_undo(self) -> bool:
        return self.file.n_added > 0 and not self.problem

    @property
    def lost(self) -> list[Hint]:
        filed = {frozenset(hint[:2]) for hint in self.file.hints}
        return [hint for hint in self._given if frozenset(hint[:2]) not in filed]

    @property
    def status(self) -> str:
        return self._status(self.groups)

    def final_status(self) -> str:
        """Of all rows, where `status` may be that of a sample."""
        return self._status(self._exact())

    def lost_lines(self) -> list[str]:
        return list(map(self.file.worded, self.lost))

    def _status(self, groups: NumberedGroups) -> str:
        firm = (answer for answer in self._session.answers_ if answer.together is not None)
        labels, n_broken = groups.labels, 0
        if not groups.is_sample:
            n_broken = sum(bool(labels[i] == labels[j]) != together for i, j, together in firm)
        broken = f", with {n_broken:,} given up" if n_broken else ""
        found, rows = counted(len(groups.sizes), "group"), counted(len(self.rows), "row")
        return f"{found} in {rows} after {counted(self.n_answers, 'answer')}{broken}"

    @property
    def advice(self) -> str:
        """Why one might stop now, or nothing."""
        if self.problem:
            return ""
        if not self.pair:
            return "Nothing is left to ask."
        if self._session.settled_:
            return "Your last answers have hardly changed the groups, so you can stop here."
        return ""

    @property
    def fit(self) -> Fit:
        self.refresh()
        if self.problem:
            raise InputError(self.problem)
        result = numbered_as_shown(self._session.result_, self.file.hints, self.rows)
        return Fit(self.prepared, self._settings, result, self.matrix, self.rows, None)

    @property
    def results(self) -> Results:
        return GroupedTable(self.fit).results

    def refresh(self) -> bool:
        """Read the file again if another program has changed it, and say whether it had."""
        try:
            if not self.problem and not self.file.was_edited():
                return False
            file = self.file.read_again()
            self._tell(file.hints)
        except InputError as error:
            self.problem = str(error)
        else:
            self.file, self.problem = file, ""
            self._earlier = [self._as_filed()]
        self.turn += 1
        return True

    def answer(self, relation: str) -> Notice:
        """Record "same", "different" or "unsure" for `pair`."""
        if self.refresh():
            return self._interrupted()
        if not (pair := self.pair):
            return Notice(self.advice, failed=True)
        hint = Hint(pair[0], pair[1], RELATIONS[relation])
        change = self._add(hint)
        self._given.append(hint)
        return Notice(f"Saved: {self._named(hint)}, {relation}. {change}")

    def undo(self) -> Notice:
        """Take back the last answer of this run. Lines that were there before it are safe."""
        if self.refresh():
            return self._interrupted()
        if not self.can_undo:
            advice = f"To take back an earlier one, remove its line from {self.path.name}."
            return Notice(f"There is no answer of this run to undo. {advice}", failed=True)
        hint = self.file.remove_last()
        self._given[:] = [one for one in self._given if one[:2] != hint[:2]]
        self._session.undo()
        self.turn += 1
        before = self._earlier.pop()
        self._earlier = self._earlier or [self._as_filed()]
        change = what_changed(before, self.groups)
        return Notice(f"Took back the answer on {self._named(hint)}. {change}")

    def restore(self) -> Notice:
        """Put the `lost` answers back, but for those that the file now contradicts."""
        if self.refresh():
            return self._interrupted()
        before, lost = self.groups, self.lost
        for hint in lost:
            if self._session.allows(*self._in_matrix(hint)):
                self._add(hint)
        n_refused = len(self.lost)
        self.forget()
        refused = f" Left out {n_refused:,} that the file now contradicts." if n_refused else ""
        restored = counted(len(lost) - n_refused, "answer")
        return Notice(f"Put back {restored}.{refused} {what_changed(before, self.groups)}")

    def forget(self) -> Notice:
        lost = self.lost
        self._given[:] = [hint for hint in self._given if hint not in lost]
        return Notice(f"Left out {counted(len(lost), 'answer')}.")

    def _add(self, hint: Hint) -> str:
        with in_users_terms(None, self._ids, self.rows):
            self._session.tell(*self._in_matrix(hint))
        before, by_size = self.groups, self._by_size()
        now = following(before, by_size)
        is_plain = not now.is_sample and np.array_equal(now.labels, by_size.labels)
        if not is_plain or any(earlier.leaders for earlier in self.file.hints):
            hint = hint._replace(leaders=tuple(self.rows[middle_rows(self.matrix, now)].tolist()))
        try:
            self.file.add(hint)
        except InputError:
            self._session.undo()
            raise
        self._earlier.append(now)
        self.turn += 1
        return what_changed(before, now)

    def _exact(self) -> NumberedGroups:
        return NumberedGroups.of_all(self._session.labels_)

    def _by_size(self) -> NumberedGroups:
        if len(self.rows) <= EXACT_ROWS:
            return self._exact()
        rows, labels, weights = self._session.sketch()
        order = np.argsort(rows)
        return NumberedGroups(rows[order], renumbered(labels, weights)[order], weights[order], True)

    def _as_filed(self) -> NumberedGroups:
        """Numbered as `coterie fit` would number them."""
        groups = self._by_size()
        labels = numbered_as_shown(self._session.result_, self.file.hints, self.rows).labels
        return following(groups._replace(labels=labels[groups.rows]), groups)

    def _tell(self, hints: list[Hint]) -> None:
        hint_pairs(hints, self.rows, self._ids)  # refuses a hint on a row with no values
        usable = self.prepared.features.usable
        with in_users_terms(hints, self._ids, self.rows):
            self._session.restart(self._in_matrix(h) for h in hints if usable[h.a] and usable[h.b])

    def _in_matrix(self, hint: Hint) -> tuple[int, int, bool | None]:
        a, b = self.rows.searchsorted(hint[:2]).tolist()
        return a, b, hint.together

    def _named(self, hint: Hint) -> str:
        return f"{self._ids.shown(hint.a)} and {self._ids.shown(hint.b)}"

    def _interrupted(self) -> Notice:
        return Notice(
            f"{self.path.name} was changed by another program, so it has been read again and "
            "your last reply was not applied.",
            failed=True,
        )
