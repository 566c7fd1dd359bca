"""Measurements that only some rows were asked for. Not being asked is a fact, and no gap."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.io.table import Table
from coterie.preprocess.columns import NOT_ASKED, Column
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.encoders.categories import share_trait
from coterie.preprocess.encoders.measurements import MeasurementEncoder

_APART = 3.0  # deviations between the rows that were asked and the others


@dataclass(frozen=True)
class FollowUpEncoder(Encoder):
    """Each block of questions is skipped as a whole, and has one more feature that says so.

    A row that answers none of a block lies at the middle of each of its questions.
    """

    kind = "follow_ups"
    blocks: tuple[MeasurementEncoder, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        blocks = []
        parsed: ParsedColumns = {}
        for gate in dict.fromkeys(c.skipped_if for c in offer.columns if c.skipped_if):
            own = [column for column in offer.columns if column.skipped_if == gate]
            if fitted := MeasurementEncoder.fit(offer._replace(columns=own)):
                blocks.append(fitted[0])
                parsed |= _without_skips(fitted[1])
        return (cls(tuple(blocks)), parsed) if blocks else None

    @property
    def columns(self) -> list[str]:
        return [name for block in self.blocks for name in block.columns]

    @property
    def feature_names(self) -> list[str]:
        return [n for one in self.blocks for n in (*one.columns, f"{one.columns[0]}={NOT_ASKED}")]

    def parse(self, table: Table) -> ParsedColumns:
        return {
            n: own for one in self.blocks for n, own in _without_skips(one.parse(table)).items()
        }

    def encode(self, values: Sequence[Floats], earlier: Floats, out: Floats) -> None:
        start = 0
        for index, block in enumerate(self.blocks):
            stop = start + len(block.columns)
            own = out[:, start + index : stop + index]
            block.encode(values[start:stop], earlier, own)
            skipped = np.isnan(own).all(axis=1)
            own[skipped], out[:, stop + index] = 0.0, _APART * skipped
            start = stop

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        block, own = self._block_of(column.name), parsed[column.name]
        skipped = np.isnan(own.values) & ~own.missing
        here, there = skipped[inside].mean(), skipped[outside].mean()
        traits = block.traits(column, parsed, inside, outside) if here < 0.5 else []
        if column.name == block.columns[0] and here > there:
            traits.append(share_trait(column.name, "is", NOT_ASKED, here, there, inside, outside))
        return traits

    def is_consistent(self) -> bool:
        return all(block.columns and block.is_consistent() for block in self.blocks)

    def treatment(self, name: str) -> str:
        return self._block_of(name).treatment(name)

    def standardized(self, name: str, values: Floats) -> Floats:
        return self._block_of(name).standardized(name, values)

    def _block_of(self, name: str) -> MeasurementEncoder:
        return next(block for block in self.blocks if name in block.columns)


def _without_skips(parsed: ParsedColumns) -> ParsedColumns:
    skipped = np.logical_and.reduce([own.missing for own in parsed.values()])
    return {name: own._replace(missing=own.missing & ~skipped) for name, own in parsed.items()}
