"""From a table to the matrix that an estimator sees, and the recipe to do it again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.wording import InputError, counted, listed, quoted
from coterie.io.numbers import Numbers, read_numbers
from coterie.io.spelling import has_id_name, name_key
from coterie.io.table import Table
from coterie.parallel import map_blocks
from coterie.preprocess.categories import Coding, blur_for, embed
from coterie.preprocess.columns import Column, Role, level_codes
from coterie.preprocess.impute import choose_donors, fill_gaps
from coterie.preprocess.jitter import find_steps, offsets
from coterie.preprocess.roles import assign_roles
from coterie.preprocess.scaling import Scale, fit_scale

Names = str | Sequence[str] | None

_BLOCK_ROWS = 1 << 15  # few enough for the steps in between to stay in the cache


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """Roles that the user sets. `use_categories=None` uses them only where they are needed."""

    id: str | None = None
    ignore: Names = None
    measurement: Names = None
    category: Names = None
    use_categories: bool | None = None

    def roles(self, table: Table) -> dict[str, Role]:
        given: dict[str, Role] = {}
        roles = (Role.IGNORED, Role.MEASUREMENT, Role.CATEGORY, Role.ID)
        choices = (self.ignore, self.measurement, self.category, self.id)
        for role, names in zip(roles, choices, strict=True):
            for name in [names] if isinstance(names, str) else names or ():
                column = table.require(str(name))
                if given.get(column, role) != role != Role.ID:
                    raise InputError(f"Column {quoted(column)} is both {given[column]} and {role}.")
                given[column] = role
        return given


@dataclass(frozen=True)
class Features:
    """A row of `matrix` for each row of the table. Rows that are not `usable` had no value.

    `gaps` and `unseen` give, by column, the rows with no value and those with a new one.
    """

    matrix: Floats
    usable: Bools
    gaps: dict[str, Ints]
    unseen: dict[str, Ints]
    numbers: dict[str, Numbers]

    def usable_matrix(self) -> Floats:
        return np.ascontiguousarray(self.matrix if self.usable.all() else self.matrix[self.usable])


@dataclass(frozen=True)
class Preparation:
    """All that is needed to prepare new rows. It holds no ID and no free text."""

    scales: tuple[Scale, ...]
    codings: tuple[Coding, ...]
    blur: float
    donors: Floats

    @property
    def columns(self) -> list[str]:
        return [scale.name for scale in self.scales] + [coding.name for coding in self.codings]

    def apply(self, table: Table) -> Features:
        """Prepare another table, whose columns are matched by name."""
        found = {name: table.find(name) for name in self.columns}
        if missing := [name for name, match in found.items() if match is None]:
            raise InputError(
                f"{table.name} lacks {counted(len(missing), 'column')} that the groups were found "
                f"with: {listed(map(quoted, missing))}. {table.list_columns()}"
            )
        read = read_numbers(table, [str(found[scale.name]) for scale in self.scales])
        numbers = {scale.name: read[str(found[scale.name])] for scale in self.scales}
        codes = [level_codes(table.frame[str(found[c.name])], c.keys) for c in self.codings]
        return self.fill(self.encode(table.frame.height, numbers, codes))

    def encode(self, n_rows: int, numbers: dict[str, Numbers], codes: list[Ints]) -> Features:
        """The features, with NaN where a measurement is missing."""
        n_axes = self.codings[0].points.shape[1] if self.codings else 0
        matrix = np.zeros((n_rows, len(self.scales) + n_axes), order="F")
        values = [numbers[scale.name].values for scale in self.scales]

        def encode_block(rows: slice) -> None:
            self._encode(matrix[rows], [own[rows] for own in values], [own[rows] for own in codes])

        map_blocks(encode_block, n_rows, _BLOCK_ROWS)
        missing = [*map(np.isnan, values), *(code < 0 for code in codes)]
        gaps: dict[str, Ints] = dict(zip(self.columns, map(np.flatnonzero, missing), strict=True))
        unseen: dict[str, Ints] = {
            coding.name: np.flatnonzero(code == len(coding.keys))
            for coding, code in zip(self.codings, codes, strict=True)
            if not coding.has_rare
        }
        return Features(matrix, ~np.logical_and.reduce(missing), gaps, unseen, numbers)

    def _encode(self, matrix: Floats, values: list[Floats], codes: list[Ints]) -> None:
        measured, coded = np.hsplit(matrix, [len(self.scales)])
        for index, scale in enumerate(self.scales):
            measured[:, index] = scale.apply(values[index])
        stepped = [(index, scale) for index, scale in enumerate(self.scales) if scale.step]
        shifts = offsets(measured, len(stepped)) if stepped else []
        for (index, scale), shift in zip(stepped, shifts, strict=True):
            measured[:, index] = scale.apply(values[index] + scale.step * shift)
        for coding, code in zip(self.codings, codes, strict=True):
            coded += coding.points[code]
        if self.blur:
            from scipy.special import ndtri

            # Bell-shaped shifts, cut off at the outer hundredths.
            coded += self.blur * ndtri(0.5 + 0.98 * np.transpose(offsets(matrix, coded.shape[1])))

    def fill(self, features: Features) -> Features:
        fill_gaps(features.matrix, np.flatnonzero(_has_gaps(features)), self.donors)
        return features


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


def prepare(table: Table, overrides: Overrides | None = None) -> Prepared:
    overrides = overrides or Overrides()
    if table.frame.height < 2:
        raise InputError(f"{table.name} has only one row. Finding groups takes at least two.")
    columns = assign_roles(table, overrides.roles(table))
    # By name, so that the order of the columns cannot settle a tie.
    by_name = sorted(columns, key=lambda column: (name_key(column.name), column.name))
    measured = [(c, c.numbers, c.ordered) for c in by_name if c.numbers and c.ordered is not None]
    steps = find_steps([ordered for _, _, ordered in measured])
    scales = tuple(
        fit_scale(column.name, numbers.unit, step, ordered)
        for (column, numbers, ordered), step in zip(measured, steps, strict=True)
    )
    codings, codes, blur = _code_categories(by_name, len(scales), overrides.use_categories)
    if not scales and not codings:
        reasons = listed(f"{quoted(c.name)} ({c.role}: {c.reason})" for c in columns)
        raise InputError(
            f"{table.name} has no usable column to find groups with. It has {reasons}. "
            "If one of these holds measurements, name it with --measurement."
        )
    preparation = Preparation(scales, codings, blur, np.empty(0))
    features = preparation.encode(table.frame.height, {c.name: n for c, n, _ in measured}, codes)
    if features.usable.sum() < 2:
        raise InputError(f"{table.name} has fewer than two rows with a usable value.")
    donors = choose_donors(features.matrix, np.flatnonzero(~_has_gaps(features)))
    preparation = replace(preparation, donors=donors)
    id_column = table.require(overrides.id) if overrides.id else _naming_column(by_name)
    return Prepared(table, columns, id_column, preparation, preparation.fill(features))


def _has_gaps(features: Features) -> Bools:
    has_gaps = np.zeros(len(features.matrix), dtype=bool)
    for name in features.numbers:
        has_gaps[features.gaps[name]] = True
    return has_gaps


def _naming_column(columns: list[Column]) -> str | None:
    """The likeliest column to name the rows: one called an ID before any other."""
    candidates = [column for column in columns if column.names_rows]
    candidates.sort(key=lambda c: (name_key(c.name) != "id", not has_id_name(c.name)))
    return candidates[0].name if candidates else None


def _code_categories(
    columns: list[Column], n_measurements: int, wanted: bool | None
) -> tuple[tuple[Coding, ...], list[Ints], float]:
    """Beside measurements, categories count only where they are many and agree with each other.

    Otherwise any weight at all would slice each real group by sex, region and so on.
    """
    found = [(column.name, column.levels) for column in columns if column.levels]
    needed = wanted or not n_measurements
    if not found or wanted is False or not (needed or len(found) >= max(3, 2 * n_measurements)):
        return (), [], 0.0
    codes = [levels.codes for _, levels in found]
    points, agreement = embed(codes, [len(levels.keys) + 1 for _, levels in found])
    if not points[0].size or not (needed or agreement > 2):
        return (), [], 0.0
    # Together they never weigh more than the measurements do.
    weight = np.sqrt(min(len(found) / 2, n_measurements) or 1)
    codings = tuple(
        Coding(name, levels.keys, weight * own, bool((levels.codes == len(levels.keys)).any()))
        for (name, levels), own in zip(found, points, strict=True)
    )
    return codings, codes, float(weight * blur_for(len(found), agreement))
