"""What is known of one column once its cells have been read."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np
import polars as pl

from coterie.core.arrays import Floats, Ints
from coterie.core.wording import amount
from coterie.io.numbers import Numbers
from coterie.io.spelling import as_text, exact_keys, loose_keys
from coterie.preprocess.choices import Choices
from coterie.preprocess.readers import Reader

MOST_LEVELS = 50
NOT_ASKED = "not asked"
_GAP_KEYS = frozenset({"na", "n/a", "n.a", "#n/a", "<na>", "nan", "null"})
_PLACE_CODE = r"^([A-MO-Z][A-Z]|N[B-NP-Z]|EMEA|APAC|LATAM)$"


class Role(StrEnum):
    MEASUREMENT = "measurement"
    CATEGORY = "category"
    PLACE = "place"
    EMBEDDING = "embedding"
    DESCRIBED = "described"
    WEIGHT = "weight"
    ID = "id"
    DATE = "date"
    TEXT = "text"
    CONSTANT = "constant"
    IGNORED = "ignored"


_FORMING_ROLES = (Role.MEASUREMENT, Role.CATEGORY, Role.PLACE, Role.EMBEDDING)


@dataclass(frozen=True)
class Levels:
    """A category's common values, commonest first. Its rare values share the code `len(keys)`.

    Where a blank is a value, and no gap, its key is the empty string.
    """

    keys: tuple[str, ...]
    labels: tuple[str, ...]
    codes: Ints
    n_distinct: int

    def as_tick_box(self) -> "Levels":
        return replace(self, labels=("ticked",)).with_blank("not ticked")

    def with_blank(self, label: str) -> "Levels":
        if "" in self.keys:
            return self
        counts = np.bincount(self.codes + 1, minlength=len(self.keys) + 1)
        at = int((counts[1 : len(self.keys) + 1] >= counts[0]).sum())
        codes = np.where(self.codes < 0, at, self.codes + (self.codes >= at)).astype(np.int16)
        keys, labels = list(self.keys), list(self.labels)
        keys.insert(at, "")
        labels.insert(at, label)
        return Levels(tuple(keys), tuple(labels), codes, self.n_distinct + 1)


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    reason: str
    names_rows: bool = False
    numbers: Numbers | None = None
    ordered: Floats | None = None
    levels: Levels | None = None
    reader: Reader | None = None  # what made `numbers` of cells that are not plain ones
    choices: Choices | None = None
    longitude: str | None = None  # of a latitude: the column that goes with it
    skipped_if: str | None = None  # the answer after which this question was not asked
    is_read: bool = False  # of a text: whether what it says forms groups

    @classmethod
    def measured(
        cls, name: str, reason: str, numbers: Numbers, reader: Reader | None = None
    ) -> Self:
        ordered = in_order(numbers)
        return cls(name, Role.MEASUREMENT, reason, numbers=numbers, ordered=ordered, reader=reader)

    @property
    def forms_groups(self) -> bool:
        return self.is_read or self.role in _FORMING_ROLES

    def show(self, value: float) -> str:
        """One of its `numbers`, in the column's own terms."""
        if self.reader:
            return self.reader.show(value)
        return amount(value, self.numbers.unit if self.numbers else "")


def vector_length(cells: pl.Series) -> int:
    """How many numbers each filled cell holds, or 0 if the cells are not vectors of one length."""
    if not isinstance(cells.dtype, pl.List | pl.Array) or not cells.dtype.inner.is_numeric():
        return 0
    if isinstance(cells.dtype, pl.Array):
        return cells.dtype.size
    lengths = cells.list.len().drop_nulls().unique()
    return int(lengths[0]) if len(lengths) == 1 else 0


def in_order(numbers: Numbers) -> Floats:
    ordered = np.sort(numbers.values)
    return ordered[: np.searchsorted(ordered, np.inf)]


def find_levels(column: pl.Series) -> Levels:
    """Spellings are compared once for each distinct cell, and not once for each row."""
    text = as_text(column).alias("cell")
    cells = text.drop_nulls().value_counts()
    cells = cells.with_columns(key=loose_keys(cells["cell"]), label=exact_keys(cells["cell"]))
    # Among other codes, NA is Namibia or North America.
    has_codes = cells["label"].str.contains(_PLACE_CODE).any()
    cells = cells.filter(~pl.col("key").is_in(_GAP_KEYS - ({"na"} if has_codes else set())))
    levels = (
        cells.drop_nulls()
        .sort("count", "label", descending=[True, False])
        .group_by("key", maintain_order=True)
        .agg(pl.col("label").first(), pl.col("count").sum())
        .sort("count", "key", descending=[True, False])
    )
    # A value seen once says nothing about groups, and might identify someone in a saved model.
    common = levels.filter(pl.col("count") > 1).head(MOST_LEVELS)
    keys = tuple(common["key"])
    return Levels(keys, tuple(common["label"]), _codes(text, cells, keys), levels.height)


def level_codes(column: pl.Series, keys: tuple[str, ...]) -> Ints:
    """Each row's index in `keys`: `len(keys)` for any other value, and -1 for a gap."""
    text = as_text(column)
    distinct = text.drop_nulls().unique()
    return _codes(text, pl.DataFrame({"cell": distinct, "key": loose_keys(distinct)}), keys)


def _codes(text: pl.Series, cells: pl.DataFrame, keys: tuple[str, ...]) -> Ints:
    blank = keys.index("") if "" in keys else -1
    index = dict.fromkeys([None, *_GAP_KEYS], blank) | {key: code for code, key in enumerate(keys)}
    codes = pl.Series([index.get(key, len(keys)) for key in cells["key"]], dtype=pl.Int16)
    if codes.is_empty():
        return np.full(len(text), blank, dtype=np.int16)
    return text.replace_strict(
        cells["cell"], codes, default=blank, return_dtype=pl.Int16
    ).to_numpy()
