"""Columns whose every cell is a vector: embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import InputError, quoted
from coterie.io.table import Table
from coterie.preprocess.columns import Column, Role, vector_length
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait

_MOST_WEIGHT = 9  # in columns


def length_beside(offer: Offer) -> float:
    """The length of an embedding that counts as much as the other columns together."""
    return float(np.sqrt(np.clip(offer.n_features, 1, _MOST_WEIGHT)))


@dataclass(frozen=True)
class VectorEncoder(Encoder):
    """The numbers of a vector keep their one scale."""

    kind = "vectors"
    is_embedding = True
    names: tuple[str, ...]
    widths: tuple[int, ...]
    factors: tuple[float, ...]

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        names = tuple(column.name for column in offer.columns if column.role == Role.EMBEDDING)
        if not names:
            return None
        widths = tuple(vector_length(offer.table.frame[name]) for name in names)
        parsed = cls(names, widths, ()).parse(offer.table)
        lengths = (np.linalg.norm(own.values[~own.missing], axis=1) for own in parsed.values())
        usual = (float(np.median(own)) if own.any() else 0.0 for own in lengths)
        return cls(names, widths, tuple(length_beside(offer) / (one or 1) for one in usual)), parsed

    @property
    def columns(self) -> list[str]:
        return list(self.names)

    @property
    def feature_names(self) -> list[str]:
        pairs = zip(self.names, self.widths, strict=True)
        return [f"{name}_{place + 1}" for name, width in pairs for place in range(width)]

    def parse(self, table: Table) -> ParsedColumns:
        parsed = {}
        for name, width in zip(self.names, self.widths, strict=True):
            cells = table.frame[table.require(name)]
            if cells.null_count() < len(cells) and vector_length(cells) != width:
                raise InputError(
                    f"Column {quoted(name)} of {table.name} must hold vectors of {width} numbers."
                )
            values = np.full((len(cells), width), np.nan, np.float32)
            filled = cells.drop_nulls().cast(pl.Array(pl.Float32, width))
            values[cells.is_not_null().to_numpy()] = filled.to_numpy()
            values[~np.isfinite(values).all(axis=1)] = np.nan
            parsed[name] = Parsed(values, np.isnan(values[:, 0]))
        return parsed

    def encode(self, values: Sequence[Floats], earlier: Floats, out: Floats) -> None:
        out[:] = np.hstack([factor * own for factor, own in zip(self.factors, values, strict=True)])

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        return []  # its numbers mean nothing to a reader

    def is_consistent(self) -> bool:
        is_whole = len(self.names) == len(self.widths) == len(self.factors)
        return is_whole and all(0 < width <= 1 << 16 for width in self.widths)
