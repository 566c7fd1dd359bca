"""Turns a cell of several answers into a column of 0 and 1 for each option."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.io.table import Table
from coterie.preprocess.choices import Choices
from coterie.preprocess.columns import Column
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.encoders.categories import share_trait


@dataclass(frozen=True)
class MultipleChoiceEncoder(Encoder):
    """An empty cell ticks nothing, which is an answer too."""

    kind = "multiple_choice"
    is_categorical = True
    questions: tuple[Choices, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        questions = tuple(column.choices for column in offer.columns if column.choices)
        wanted = offer.overrides.use_categories
        if (
            not questions
            or wanted is False
            or not (wanted or offer.discrete or not offer.n_features)
        ):
            return None
        encoder = cls(questions)
        return encoder, {
            n: own._replace(unseen=None) for n, own in encoder.parse(offer.table).items()
        }

    @property
    def columns(self) -> list[str]:
        return [one.name for one in self.questions]

    @property
    def feature_names(self) -> list[str]:
        return [f"{one.name}={label}" for one in self.questions for label in one.labels]

    def parse(self, table: Table) -> ParsedColumns:
        read = {one.name: one.read(table.frame[table.require(one.name)]) for one in self.questions}
        none = np.zeros(table.frame.height, dtype=bool)
        return {name: Parsed(ticked, none, others) for name, (ticked, others) in read.items()}

    def encode(self, values: Sequence[Bools], earlier: Floats, out: Floats) -> None:
        out[:] = np.hstack(values)

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        labels = self.questions[self.columns.index(column.name)].labels
        here, there = (parsed[column.name].values[rows].mean(axis=0) for rows in (inside, outside))
        return [
            share_trait(column.name, "has", label, value, others, inside, outside)
            for label, value, others in zip(labels, here, there, strict=True)
            if value > others
        ]

    def is_consistent(self) -> bool:
        return all(one.separator and len(one.keys) == len(one.labels) > 0 for one in self.questions)

    def treatment(self, name: str) -> str:
        return "used, option by option (--category takes each cell whole)"
