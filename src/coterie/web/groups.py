"""What each group of a conversation holds, quickly enough to be shown after every answer."""

from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Ints
from coterie.preprocess.prepare import Prepared
from coterie.tables.conversation import Conversation

MOST_GROUPS, MOST_DESCRIBED = 30, 12
_TRAITS, _NOTABLE, _ROWS = 2, 0.5, 500


class Card(NamedTuple):
    size: str
    traits: list[str]


class Cards:
    """Remembers the traits of the groups that an answer has left alone."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._traits: dict[bytes, list[str]] = {}

    def __call__(self) -> list[Card]:
        conversation, groups = self._conversation, self._conversation.groups
        rows, earlier, cards = conversation.rows[groups.rows], self._traits, []
        self._traits = {}
        for group, size in enumerate(groups.sizes[:MOST_GROUPS]):
            inside = groups.labels == group
            key, traits = np.packbits(inside).tobytes(), []
            if key in earlier:
                traits = earlier[key]
            elif group < MOST_DESCRIBED and not inside.all():
                traits = _standing_out(conversation.prepared, rows[inside], rows[~inside])
            self._traits[key] = traits
            cards.append(Card(groups.worded(size), traits))
        return cards


def _standing_out(prepared: Prepared, inside: Ints, outside: Ints) -> list[str]:
    encoders = prepared.preparation.encoder_of
    sides = [rows[:: 1 + len(rows) // _ROWS] for rows in (inside, outside)]
    found = [
        trait
        for column in prepared.columns
        if column.name in encoders
        for trait in encoders[column.name].traits(column, prepared.features.parsed, *sides)
    ]
    found.sort(key=lambda trait: -abs(trait.effect))
    return [trait.text for trait in found[:_TRAITS] if abs(trait.effect) >= _NOTABLE]
