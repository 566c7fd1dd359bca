"""The map of a conversation's rows. They keep their places, so only their groups are redrawn."""

from html import escape

import numpy as np
from markupsafe import Markup

from coterie.report.rowmap import group_numbers, place_rows
from coterie.tables.conversation import Conversation


class LiveMap:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation, fit, rows = conversation, conversation.fit, conversation.groups.rows
        self._rows = fit.rows[rows]
        self._places, self.radius, self.caption = place_rows(fit, rows)
        named = zip(self._places.tolist(), fit.ids.captions(self._rows), strict=True)
        self._marks = np.array(
            [f'" x="{x}" y="{y}"><title>{escape(name)}</title></use>' for (x, y), name in named],
            object,
        )

    def marks(self) -> dict[int, Markup]:
        """Each group's marks, as SVG. A template takes too long over thousands of them."""
        labels = self._conversation.groups.labels
        starts = {group: f'<use href="#mark{group}' for group in range(labels.max() + 1)}
        return {k: Markup(use + use.join(self._marks[labels == k])) for k, use in starts.items()}

    def numbers(self) -> list[tuple[int, float, float]]:
        return group_numbers(self._places, self._conversation.groups.labels)

    def places(self, rows: list[int]) -> list[list[float]]:
        """Of these table rows, if all of them are drawn."""
        if not np.isin(rows, self._rows).all():
            return []
        return self._places[self._rows.searchsorted(rows)].tolist()
