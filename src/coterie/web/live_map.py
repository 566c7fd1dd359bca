"""The map of a conversation's rows. They keep their places, so only their groups are redrawn."""

from html import escape
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from coterie.core.arrays import Ints
from coterie.report.rowmap import group_numbers, place_rows
from coterie.tables.conversation import Conversation


class Drawn(NamedTuple):
    marks: dict[int, Markup]  # by group, as SVG
    numbers: list[tuple[int, float, float]]


class LiveMap:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, fit, rows = conversation, conversation.fit, conversation.groups.rows
        self._rows = fit.rows[rows]
        self._places, self.radius, self.caption = place_rows(fit, rows)
        self._last: tuple[Ints, Drawn] | None = None
        named = zip(self._places.tolist(), fit.ids.captions(self._rows), strict=True)
        self._marks = np.array(
            [f'" x="{x}" y="{y}"><title>{escape(name)}</title></use>' for (x, y), name in named],
            object,
        )

    def drawn(self) -> Drawn:
        """Most answers move no row, and a template takes too long over thousands of marks."""
        labels = self._conversation.groups.labels
        if self._last is None or not np.array_equal(self._last[0], labels):
            starts = enumerate(f'<use href="#mark{group}' for group in range(labels.max() + 1))
            marks = {k: Markup(use + use.join(self._marks[labels == k])) for k, use in starts}
            self._last = labels, Drawn(marks, group_numbers(self._places, labels))
        return self._last[1]

    def places(self, rows: list[int]) -> list[list[float]]:
        """Of these table rows, if all of them are drawn."""
        if not np.isin(rows, self._rows).all():
            return []
        return self._places[self._rows.searchsorted(rows)].tolist()
