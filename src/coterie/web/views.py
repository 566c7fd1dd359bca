"""The two views of the page: the report, and the questions."""

from typing import Any

from flask import url_for

from coterie.core.wording import InputError
from coterie.explain.differences import contrast
from coterie.grouping import Grouping
from coterie.report.page import contents, templates
from coterie.tables.conversation import Conversation, Notice
from coterie.web.exploration import Exploration
from coterie.web.groups import Cards
from coterie.web.live_map import LiveMap
from coterie.web.roles import ROLES, column_names, given_roles


class Views:
    """Keeps what is slow to draw for as long as it holds."""

    def __init__(self, exploration: Exploration) -> None:
        self._exploration, self._templates = exploration, templates("coterie.web")
        self._templates.auto_reload = False
        self._templates.globals.update(url_for=url_for, exploration=exploration)
        self._report: tuple[Grouping, dict[str, Any]] | None = None
        self._asked: tuple[Conversation, Cards, LiveMap] | None = None

    def contents(self, grouping: Grouping) -> dict[str, Any]:
        if self._report is None or self._report[0] is not grouping:
            self._exploration.progress.step("Describing the groups")
            self._report = grouping, contents(grouping.fit, grouping.summary)
        return self._report[1]

    def report(self, notice: Notice | None) -> str:
        exploration, problem = self._exploration, ""
        try:
            grouping = exploration.grouping()
        except InputError as error:
            grouping, problem = exploration.last_grouping, str(error)
        names = exploration.names.of(grouping.labels)
        overrides, prepared = exploration.options.overrides, grouping.fit.prepared
        return self._templates.get_template("explore.html").render(
            self.contents(grouping),
            view=None,
            notice=notice,
            problem=problem,
            names=names,
            command=exploration.command(names),
            roles=ROLES,
            given_roles=given_roles(overrides, prepared.table),
            column_names=column_names(overrides, prepared),
        )

    def questions(self, notice: Notice | None) -> str:
        exploration, conversation = self._exploration, self._exploration.conversation()
        if conversation.refresh() and not conversation.problem:
            notice = Notice(f"{conversation.path.name} has changed, and was read again.")
        if self._asked is None or self._asked[0] is not conversation:
            self._asked = conversation, Cards(conversation), LiveMap(conversation)
        _, cards, live_map = self._asked
        pair, groups = conversation.pair, conversation.groups
        names = exploration.names.of(groups.labels, conversation.rows[groups.rows])
        return self._templates.get_template("questions.html").render(
            view="questions",
            conversation=conversation,
            table=conversation.prepared.table.name,
            rows=contrast(conversation.prepared, pair) if pair else None,
            advice=conversation.advice,
            cards=cards(),
            names=names,
            command=exploration.command(names, asking=True),
            map=live_map,
            marked=live_map.places(pair),
            notice=notice,
        )
