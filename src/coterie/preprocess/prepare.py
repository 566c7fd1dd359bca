"""From a table to the matrix that a method sees, and the recipe to do it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.lazy import lazy
from coterie.core.parameters import MOST_FEATURES
from coterie.core.wording import InputError, counted, listed, quoted
from coterie.io.limits import check_matrix
from coterie.io.numbers import Numbers
from coterie.io.spelling import name_key
from coterie.io.table import Table
from coterie.parallel import map_blocks
from coterie.preprocess.columns import Column, Role, level_codes
from coterie.preprocess.components import Components
from coterie.preprocess.encoders import ENCODERS
from coterie.preprocess.encoders.base import Encoder, Offer, ParsedColumns
from coterie.preprocess.impute import choose_donors, fill_gaps
from coterie.preprocess.logs.plan import summed_up
from coterie.preprocess.logs.rollup import Rollup
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.readers import read_measurements
from coterie.preprocess.roles import assign_roles, naming_columns

_MOST_SEARCHED_FEATURES = 1024  # the automatic choice looks at the leading axes of more anyway
_BLOCK_ROWS = 1 << 15  # few enough for the steps in between to stay in the cache


class Imputed(NamedTuple):
    """The rows in which features were imputed; those rows as encoded; and which features."""

    rows: Ints
    filled: Floats
    gaps: Bools


@dataclass(frozen=True)
class Features:
    """A row of `matrix` for each row of the table. Rows that are not `usable` had no value."""

    matrix: Floats  # (n, d)
    usable: Bools  # (n,)
    parsed: ParsedColumns
    imputed: Imputed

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
    """All that is needed to prepare new rows. It holds no ID and no whole text."""

    encoders: tuple[Encoder, ...]
    donors: Floats  # (m, d): the prepared rows from which missing features are imputed
    components: Components | None = None  # the last step, for very many features

    @property
    def columns(self) -> list[str]:
        return [name for encoder in self.encoders for name in encoder.columns]

    @property
    def feature_names(self) -> list[str]:
        if self.components:
            return self.components.names
        return [name for encoder in self.encoders for name in encoder.feature_names]

    @property
    def has_embedding(self) -> bool:
        return any(encoder.is_embedding for encoder in self.encoders)

    @lazy
    def encoder_of(self) -> dict[str, Encoder]:
        """By the name of each column that was used."""
        return {name: encoder for encoder in self.encoders for name in encoder.columns}

    @property
    def categorical(self) -> Bools:
        """Which columns of the matrix are the flags of categories."""
        if self.components:
            return np.zeros(len(self.components.axes), dtype=bool)
        widths = [len(encoder.feature_names) for encoder in self.encoders]
        return np.repeat([encoder.is_categorical for encoder in self.encoders], widths)

    def apply(self, table: Table) -> Features:
        """Prepare another table, whose columns are matched by name."""
        require_columns(table, self.columns)
        parsed = {name: own for one in self.encoders for name, own in one.parse(table).items()}
        features = _imputed(_encode(self.encoders, parsed, table.frame.height), parsed, self.donors)
        return replace(features, matrix=self.reduced(features.matrix))

    def reduced(self, matrix: Floats) -> Floats:
        return self.components(matrix) if self.components else matrix


@dataclass(frozen=True)
class Prepared:
    table: Table
    columns: list[Column]
    id_column: str | None
    preparation: Preparation
    features: Features
    overrides: Overrides
    rollup: Rollup | None = None  # if `table` was derived from a log

    @property
    def scale(self) -> str:
        """The `scale` that `AutoCluster` is to be given with the matrix."""
        preparation = self.preparation
        settled = preparation.components or preparation.has_embedding
        settled = settled or all(one.has_one_scale for one in preparation.encoders)
        return "none" if settled else self.overrides.scale

    @lazy
    def weights(self) -> Floats | None:
        """How much each row counts, if the user has said."""
        for column in self.columns:
            if column.role == Role.WEIGHT and column.numbers:
                return _checked_weights(self.table, column.name, column.numbers.values)
        return None

    def on(self, table: Table) -> "Prepared":
        """Other rows of the same columns, under the same roles and scales."""
        features = self.preparation.apply(table)

        def reread(column: Column) -> Column:
            if levels := column.levels:
                levels = replace(levels, codes=level_codes(table.frame[column.name], levels.keys))
            numbers = features.numbers.get(column.name)
            if column.numbers and not numbers:
                numbers = read_measurements(table, {column.name: column.reader})[column.name]
            return replace(column, numbers=numbers, levels=levels)

        columns = list(map(reread, self.columns))
        return replace(self, table=table, columns=columns, features=features)


def prepare(table: Table, overrides: Overrides | None = None, discrete: bool = False) -> Prepared:
    """`discrete` makes flags of categories, for a method that weighs them by itself."""
    overrides = overrides or Overrides()
    rollup = None
    if overrides.per is None:
        columns = assign_roles(table, overrides.roles(table))
    else:
        rollup, table, columns = summed_up(table, overrides)
    if table.frame.height < 2:
        what = "row" if rollup is None else quoted(rollup.per)
        raise InputError(f"{table.name} has only one {what}. Finding groups takes at least two.")
    return replace(prepare_columns(table, columns, overrides, discrete), rollup=rollup)


def prepare_columns(
    table: Table, columns: list[Column], overrides: Overrides, discrete: bool
) -> Prepared:
    # By name, so that the order of the columns cannot settle a tie.
    by_name = sorted(columns, key=lambda column: (name_key(column.name), column.name))
    offered = [column for column in by_name if column.forms_groups]
    encoders, parsed = _fit_encoders(Offer(table, offered, overrides, 0, discrete))
    if not encoders:
        reasons = listed(f"{quoted(c.name)} ({c.role}: {c.reason})" for c in columns)
        raise InputError(
            f"{table.name} has no usable column to find groups with. It has {reasons}. "
            "If one of these holds measurements, name it with --measurement; if text, with --text."
        )
    check_matrix(table.name, table.frame.height, sum(len(one.feature_names) for one in encoders))
    matrix = _encode(encoders, parsed, table.frame.height)
    donors = choose_donors(matrix, np.flatnonzero(~np.isnan(matrix.sum(axis=1))))
    features = _imputed(matrix, parsed, donors)
    if features.usable.sum() < 2:
        raise InputError(f"{table.name} has fewer than two rows with a usable value.")
    named = overrides.per or overrides.id
    id_column = table.require(named) if named else next(iter(naming_columns(columns)), None)
    most = _MOST_SEARCHED_FEATURES if discrete else MOST_FEATURES
    components = Components.of(matrix) if matrix.shape[1] > most else None
    preparation = Preparation(encoders, donors, components)
    features = replace(features, matrix=preparation.reduced(matrix))
    return Prepared(table, columns, id_column, preparation, features, overrides)


def require_columns(table: Table, names: Sequence[str]) -> None:
    if missing := [name for name in dict.fromkeys(names) if table.find(name) is None]:
        raise InputError(
            f"{table.name} lacks {counted(len(missing), 'column')} that the groups were found "
            f"with: {listed(map(quoted, missing))}. {table.list_columns()}"
        )


def _checked_weights(table: Table, name: str, weights: Floats) -> Floats:
    for row in np.flatnonzero(~(weights >= 0))[:1].tolist():
        cell = table.frame[name][row]
        raise InputError(
            f"{table.name} {table.place(row)}, column {quoted(name)}: a weight is a number from 0 "
            f"up, but this one is {'empty' if cell in (None, '') else quoted(cell)}."
        )
    if np.count_nonzero(weights) < 2:
        raise InputError(
            f"Column {quoted(name)} of {table.name} has fewer than two weights above 0."
        )
    return weights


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


def _encode(encoders: Sequence[Encoder], parsed: ParsedColumns, n_rows: int) -> Floats:
    """The features, with NaN where they are still to be imputed."""
    bounds = np.cumsum([0, *(len(encoder.feature_names) for encoder in encoders)])
    matrix = np.zeros((n_rows, bounds[-1]), order="F")

    def encode_block(rows: slice) -> None:
        for encoder, start, stop in zip(encoders, bounds[:-1], bounds[1:], strict=True):
            values = [parsed[name].values[rows] for name in encoder.columns]
            encoder.encode(values, matrix[rows, :start], matrix[rows, start:stop])

    map_blocks(encode_block, n_rows, _BLOCK_ROWS)
    return matrix


def _imputed(matrix: Floats, parsed: ParsedColumns, donors: Floats) -> Features:
    """Fills the matrix in place."""
    rows = np.flatnonzero(np.isnan(matrix.sum(axis=1)))
    gaps = np.isnan(matrix[rows])
    fill_gaps(matrix, rows, donors)
    usable = ~np.logical_and.reduce([own.missing for own in parsed.values()])
    return Features(matrix, usable, parsed, Imputed(rows, matrix[rows], gaps))
