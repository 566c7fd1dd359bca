"""From a table to the matrix that a method sees, and the recipe to do it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.core.parameters import MOST_FEATURES
from coterie.core.wording import InputError, counted, listed, quoted
from coterie.io.numbers import Numbers
from coterie.io.spelling import name_key
from coterie.io.table import Table
from coterie.parallel import map_blocks
from coterie.preprocess.columns import Column, level_codes
from coterie.preprocess.components import Components
from coterie.preprocess.encoders import ENCODERS
from coterie.preprocess.encoders.base import Encoder, Offer, ParsedColumns
from coterie.preprocess.impute import choose_donors, fill_gaps
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.roles import assign_roles, naming_columns

_BLOCK_ROWS = 1 << 15  # few enough for the steps in between to stay in the cache


@dataclass(frozen=True)
class Features:
    """A row of `matrix` for each row of the table. Rows that are not `usable` had no value."""

    matrix: Floats  # (n, d)
    usable: Bools  # (n,)
    parsed: ParsedColumns

    @lazy
    def gaps(self) -> dict[str, Ints]:
        """For each column that was used, the rows with no value."""
        return {name: np.flatnonzero(own.missing) for name, own in self.parsed.items()}

    @lazy
    def unseen(self) -> dict[str, Ints]:
        return {name: own.unseen for name, own in self.parsed.items() if own.unseen is not None}

    @lazy
    def numbers(self) -> dict[str, Numbers]:
        return {name: own.numbers for name, own in self.parsed.items() if own.numbers}

    def usable_matrix(self) -> Floats:
        return np.ascontiguousarray(self.matrix if self.usable.all() else self.matrix[self.usable])


@dataclass(frozen=True)
class Preparation:
    """All that is needed to prepare new rows. It holds no ID and no free text."""

    encoders: tuple[Encoder, ...]
    donors: Floats  # (m, d): the prepared rows from which missing features are imputed
    components: Components | None = None  # the last step, for very many features

    @property
    def columns(self) -> list[str]:
        return [name for encoder in self.encoders for name in encoder.columns]

    @property
    def feature_names(self) -> list[str]:
        if self.components:
            return [f"component_{axis + 1}" for axis in range(len(self.components.axes))]
        return [name for encoder in self.encoders for name in encoder.feature_names]

    @lazy
    def encoder_of(self) -> dict[str, Encoder]:
        """By the name of each column that was used."""
        return {name: encoder for encoder in self.encoders for name in encoder.columns}

    def features_of(self, kind: type[Encoder]) -> Bools:
        """Which columns of the matrix are this kind's alone."""
        if self.components:
            return np.zeros(len(self.components.axes), dtype=bool)
        widths = [len(encoder.feature_names) for encoder in self.encoders]
        return np.repeat([isinstance(encoder, kind) for encoder in self.encoders], widths)

    def apply(self, table: Table) -> Features:
        """Prepare another table, whose columns are matched by name."""
        if missing := [name for name in self.columns if table.find(name) is None]:
            raise InputError(
                f"{table.name} lacks {counted(len(missing), 'column')} that the groups were found "
                f"with: {listed(map(quoted, missing))}. {table.list_columns()}"
            )
        parsed = {name: own for one in self.encoders for name, own in one.parse(table).items()}
        features = _encode(self.encoders, parsed, table.frame.height)
        fill_gaps(features.matrix, _incomplete_rows(features), self.donors)
        return self.reduced(features)

    def reduced(self, features: Features) -> Features:
        if self.components is None:
            return features
        return replace(features, matrix=self.components(features.matrix))


@dataclass(frozen=True)
class Prepared:
    table: Table
    columns: list[Column]
    id_column: str | None
    preparation: Preparation
    features: Features

    def on(self, table: Table) -> "Prepared":
        """Other rows of the same columns, under the same roles and scales."""
        features = self.preparation.apply(table)

        def reread(column: Column) -> Column:
            if levels := column.levels:
                levels = replace(levels, codes=level_codes(table.frame[column.name], levels.keys))
            return replace(column, numbers=features.numbers.get(column.name), levels=levels)

        columns = list(map(reread, self.columns))
        return replace(self, table=table, columns=columns, features=features)


def prepare(table: Table, overrides: Overrides | None = None, discrete: bool = False) -> Prepared:
    """`discrete` keeps flags and counts as they are, for a method that copes with them."""
    overrides = overrides or Overrides()
    if table.frame.height < 2:
        raise InputError(f"{table.name} has only one row. Finding groups takes at least two.")
    return prepare_columns(table, assign_roles(table, overrides.roles(table)), overrides, discrete)


def prepare_columns(
    table: Table, columns: list[Column], overrides: Overrides, discrete: bool
) -> Prepared:
    # By name, so that the order of the columns cannot settle a tie.
    by_name = sorted(columns, key=lambda column: (name_key(column.name), column.name))
    encoders, parsed = _fit_encoders(Offer(table, by_name, overrides, 0, discrete))
    if not encoders:
        reasons = listed(f"{quoted(c.name)} ({c.role}: {c.reason})" for c in columns)
        raise InputError(
            f"{table.name} has no usable column to find groups with. It has {reasons}. "
            "If one of these holds measurements, name it with --measurement."
        )
    features = _encode(encoders, parsed, table.frame.height)
    if features.usable.sum() < 2:
        raise InputError(f"{table.name} has fewer than two rows with a usable value.")
    incomplete = _incomplete_rows(features)
    donors = choose_donors(features.matrix, np.delete(np.arange(table.frame.height), incomplete))
    fill_gaps(features.matrix, incomplete, donors)
    likeliest = next(iter(naming_columns(columns)), None)
    id_column = table.require(overrides.id) if overrides.id else likeliest
    too_wide = features.matrix.shape[1] > MOST_FEATURES
    preparation = Preparation(
        encoders, donors, Components.of(features.matrix) if too_wide else None
    )
    return Prepared(table, columns, id_column, preparation, preparation.reduced(features))


def _fit_encoders(offer: Offer) -> tuple[tuple[Encoder, ...], ParsedColumns]:
    encoders: list[Encoder] = []
    parsed: ParsedColumns = {}
    for kind in ENCODERS:
        if fitted := kind.fit(offer):
            encoder, own = fitted
            encoders.append(encoder)
            parsed |= own
            offer = offer._replace(
                columns=[column for column in offer.columns if column.name not in own],
                n_features=offer.n_features + len(encoder.feature_names),
            )
    return tuple(encoders), parsed


def _encode(encoders: Sequence[Encoder], parsed: ParsedColumns, n_rows: int) -> Features:
    """The features, with NaN where they are still to be imputed."""
    bounds = np.cumsum([0, *(len(encoder.feature_names) for encoder in encoders)])
    matrix = np.zeros((n_rows, bounds[-1]), order="F")

    def encode_block(rows: slice) -> None:
        for encoder, start, stop in zip(encoders, bounds[:-1], bounds[1:], strict=True):
            values = [parsed[name].values[rows] for name in encoder.columns]
            encoder.encode(values, matrix[rows, :start], matrix[rows, start:stop])

    map_blocks(encode_block, n_rows, _BLOCK_ROWS)
    return Features(
        matrix, ~np.logical_and.reduce([own.missing for own in parsed.values()]), parsed
    )


def _incomplete_rows(features: Features) -> Ints:
    return np.flatnonzero(np.isnan(features.matrix.sum(axis=1)))
