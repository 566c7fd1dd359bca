"""One table, and all that the user has changed about its groups."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from coterie.cluster.registry import Ability
from coterie.core.wording import InputError, quoted
from coterie.explain.command import fit_command
from coterie.explain.names import read_names
from coterie.grouping import Grouping
from coterie.io.hints import Hint, read_hints
from coterie.io.hints.file import HeldHints, HintsFile, check_hints_name
from coterie.io.ids import RowIds
from coterie.io.read import read_table
from coterie.io.streams.opening import open_stream
from coterie.io.write import check_format, check_outputs
from coterie.pipeline import FitOptions
from coterie.preprocess.overrides import Overrides
from coterie.storage.archive import load
from coterie.tables.category_trial import prepare_for
from coterie.tables.choice import GivenHints, fit_as_asked, fit_like
from coterie.tables.conversation import Conversation, Notice
from coterie.tables.fit import Fit
from coterie.tables.grouped import GroupedTable
from coterie.tables.progress import Progress
from coterie.tables.settings import Settings
from coterie.web.moves import moved
from coterie.web.names import GroupNames


class Command(NamedTuple):
    """`needs` has the files that it names and that are still to be downloaded, by option."""

    text: str
    needs: dict[str, Path]


class Exploration:
    """Every grouping is made as `coterie fit` makes it, and a refused change changes nothing.

    With `asking`, it is the grouping that questions start from: that of `--hints`, even with none.
    """

    def __init__(
        self, path: Path, options: FitOptions, asking: bool = False, strategy: str = "explore"
    ) -> None:
        if path.is_dir() or options.scheduler:
            raise InputError("The page needs the table as one file, and not as a folder.")
        self.path, self.options, self.progress = path, options, Progress()
        self.lock, self._strategy, self._turns = Lock(), strategy, 0
        self._inputs = [path, options.like, options.hints, options.names]
        check_outputs([options.hints, options.names, *options.outputs], [path, options.like])
        options.settings.params(with_hints=options.hints is not None)
        if options.hints:
            check_hints_name(options.hints)
        self.table = read_table(path, options.reading)
        check_format(options.outputs.rows, self.table.n_rows)
        self._is_long = open_stream(path, options.reading) is not None
        self._like = options.like and load(options.like)
        self.names = GroupNames(options.names)
        self._conversation: Conversation | None = None
        self._given: list[Hint] = []
        self._moves: list[list[Hint]] = []
        self._shown: tuple[Grouping, dict[int, str], Grouping] | None = None
        self._plain: Grouping | None = None
        if asking:
            prepared, _ = prepare_for(self.table, options.overrides, options.settings)
        else:
            is_written = options.hints and options.hints.exists() and options.hints.stat().st_size
            written = read_hints(options.hints) if is_written else None
            fit = self._fit(options, written if written and written.places else self._no_hints())
            prepared, self._plain = fit.prepared, self._grouping_of(fit)
            if self.names.filed:
                self._plain.named(self.names.filed)  # refuses a name for no group
            self.names.attach(self.names.filed, fit.labels)
        self._prepared, ids = prepared, RowIds(prepared.table, prepared.id_column)
        held = self.download_name("-hints.csv")
        self._file = HintsFile(options.hints, ids) if options.hints else HeldHints(held, ids)
        if asking:
            self.conversation()

    @property
    def turn(self) -> int:
        """Changes with the groups, so that a page that is out of date can be told."""
        return self._turns + (self._conversation.turn if self._conversation else 0)

    @property
    def hints(self) -> HintsFile:
        return self._conversation.file if self._conversation else self._file

    @property
    def can_undo_move(self) -> bool:
        last = self._moves[-1] if self._moves else []
        return 0 < len(last) <= self.hints.n_added and self.hints.hints[-len(last) :] == last

    @property
    def why_no_moves(self) -> str:
        settings = self.options.settings
        if not settings.can(Ability.HINTS):
            return f"The method {settings.method} takes no hints."
        if settings.alternative is not None:
            return "Hints start from the first answer, so go back to it from this alternative."
        return ""

    @property
    def why_no_questions(self) -> str:
        options = self.options
        if options.settings.method != "auto" or options.like:
            return "Questions go with the automatic choice, and without --like."
        if options.overrides.weight:
            return "Questions take every row to count the same, so they go without a weight."
        if options.settings.has_range:
            return "Questions need one size, so first take one of those compared."
        return self.why_no_moves

    def conversation(self) -> Conversation:
        if self._conversation is None:
            if reason := self.why_no_questions:
                raise InputError(reason)
            self.progress.step("Choosing a question")
            self._conversation = Conversation(
                self._prepared, self.options.settings, self._file, self._strategy, self._given
            )
        return self._conversation

    def refresh(self) -> None:
        """Take up what another program has done to the hints file."""
        if self._conversation is not None:
            self._conversation.refresh()
            if self._conversation.problem:
                raise InputError(self._conversation.problem)
        elif self._file.was_edited():
            self._file, self._turns = self._file.read_again(), self._turns + 1

    def grouping(self, asking: bool = False) -> Grouping:
        self.refresh()
        hints = self._hints(asking)
        if self._plain is None or self._plain.fit.hints != hints:
            self._plain = self._grouping_of(self._fit(self.options, hints))
        return self.last_grouping

    @property
    def last_grouping(self) -> Grouping:
        """The last that could be made, whatever has become of the hints file since."""
        plain = self._plain = self._plain or self._grouping_of(self._fit(self.options, None))
        names = self.names.of(plain.labels)
        if self._shown is None or self._shown[:2] != (plain, names):
            self._shown = plain, names, plain.named(names) if names else plain
        return self._shown[2]

    def command(self, names: dict[int, str], asking: bool = False) -> Command:
        options, needs = self.options, {}
        files = {"hints": None, "names": options.names if names else None, "like": options.like}
        if has_hints := self._hints(asking) is not None:
            files["hints"] = self.hints.path
            if not options.hints:
                needs["hints"] = self.hints.path
        if names and names != self.names.filed:
            files["names"] = needs["names"] = self.download_name("-names.csv")
        steps = options.reading, options.overrides, _settings(options, has_hints)
        return Command(fit_command(self.path, *steps, **files), needs)

    def download_name(self, ending: str) -> Path:
        return Path(re.sub(r"[^\w-]+", "_", self.path.stem).lstrip("-")[:100] + ending)

    def lost_lines(self) -> list[str]:
        """The hints of this run that the file does not hold."""
        filed = {frozenset(hint[:2]) for hint in self.hints.hints if self.options.hints}
        return [self.hints.worded(one) for one in self._given if frozenset(one[:2]) not in filed]

    def change(self, overrides: Overrides | None = None, **settings: Any) -> Notice:
        """Any change but to another alternative goes back to the first answer."""
        self.refresh()
        settings.setdefault("alternative", None)
        options = replace(
            self.options,
            overrides=overrides or self.options.overrides,
            settings=replace(self.options.settings, **settings),
        )
        fit, file = self._fit(options, self._hints()), self.hints
        if fit.prepared.id_column != self._prepared.id_column:
            file = file.read_again(fit.ids)
            if [hint[:3] for hint in file.hints] != [hint[:3] for hint in self.hints.hints]:
                raise InputError(f"{file.path.name} would name other rows under that ID column.")
        grouping = self._grouping_of(fit)
        self.progress.step("Describing the groups")
        verdict = grouping.summary["verdict"]
        self.options = options
        self._adopt(grouping, file)
        return Notice(f"Now: {verdict}.")

    def name(self, group: int, name: str) -> Notice:
        """An empty name gives the group its made-up one again."""
        grouping = self.grouping()
        others = {k: old for k, old in self.names.of(grouping.labels).items() if k != group}
        names = {k: new for k, new in sorted(read_names(others | {group: name}).items()) if new}
        if group not in grouping.labels:
            raise InputError(f"There is no group {group}.")
        self.names.save(names, self._inputs[:-1])
        self.names.attach(names, grouping.labels)
        if group not in names:
            return Notice(f"Group {group} is named after its traits again.")
        return Notice(f"Group {group} is now {quoted(names[group])}.")

    def move(self, row: int, group: int) -> Notice:
        if reason := self.why_no_moves:
            raise InputError(reason)
        fit, options = self.grouping().fit, self.options
        if options.settings.has_range:  # or the hint might change the size
            one_size = replace(options.settings, clusters=fit.result.n_clusters)
            options = replace(options, settings=one_size)
        added, fit, change = moved(fit, row, group, partial(self._fit, options))
        for hint in added:
            self.hints.add(hint)
            self._given.append(hint)
        self._moves.append(added)
        self.options = options
        self._adopt(self._grouping_of(fit), self.hints)
        return Notice(f"{fit.ids.shown(row)} is now in group {fit.labels[row]}. {change}")

    def undo_move(self) -> Notice:
        self.refresh()
        if not self.can_undo_move:
            raise InputError("There is no move to undo.")
        self._adopt(self._plain, self.hints)
        for _ in self._moves[-1]:
            self._given.remove(self._file.remove_last())
        self._moves.pop()
        return Notice("Took back the move.")

    def write(self) -> Grouping:
        """The outputs that the command line named."""
        grouping, (rows, report, model) = self.grouping(), self.options.outputs
        grouping.write(rows, report=report, save=model)
        return grouping

    def _hints(self, asking: bool = False) -> list[Hint] | None:
        return list(self.hints.hints) if asking or self.hints.hints else self._no_hints()

    def _no_hints(self) -> list[Hint] | None:
        """`coterie fit` takes a sample of a long file, unless it has `--hints`, if only empty."""
        is_sampled = self._is_long and self.options.settings.method == "auto"
        return [] if is_sampled and not self.options.overrides.per else None

    def _fit(self, options: FitOptions, hints: GivenHints) -> Fit:
        settings = _settings(options, hints is not None)
        settings.params(with_hints=hints is not None)
        self.progress.step("Finding groups")
        if self._like:
            return fit_like(self._like, self.table, options.overrides, settings, hints)
        return fit_as_asked(self.table, options.overrides, settings, hints)

    def _grouping_of(self, fit: Fit) -> Grouping:
        return Grouping(fit, GroupedTable(fit, self._inputs))

    def _adopt(self, grouping: Grouping | None, file: HintsFile) -> None:
        """Questions start afresh from here."""
        self._turns, self._conversation = self.turn + 1, None
        self._plain, self._file = grouping, file
        if grouping is not None:
            self._prepared = grouping.fit.prepared


def _settings(options: FitOptions, has_hints: bool) -> Settings:
    return options.settings if has_hints else replace(options.settings, hints_may_be_wrong=False)
