"""What is known of one column once its cells have been read."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import polars as pl

from coterie.core.arrays import Floats, Ints
from coterie.io.numbers import Numbers
from coterie.io.spelling import as_text, exact_keys, loose_keys

MOST_LEVELS = 50


class Role(StrEnum):
    MEASUREMENT = "measurement"
    CATEGORY = "category"
    ID = "id"
    DATE = "date"
    TEXT = "text"
    CONSTANT = "constant"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Levels:
    """A category's common values, commonest first. Its rare values share the code `len(keys)`."""

    keys: tuple[str, ...]
    labels: tuple[str, ...]
    codes: Ints
    n_distinct: int


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    reason: str
    names_rows: bool = False
    numbers: Numbers | None = None
    ordered: Floats | None = None
    levels: Levels | None = None


def find_levels(column: pl.Series) -> Levels:
    """Spellings are compared once for each distinct cell, and not once for each row."""
    text = as_text(column).alias("cell")
    cells = text.drop_nulls().value_counts()
    cells = cells.with_columns(key=loose_keys(cells["cell"]), label=exact_keys(cells["cell"]))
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
    index = {None: -1} | {key: code for code, key in enumerate(keys)}
    codes = pl.Series([index.get(key, len(keys)) for key in cells["key"]], dtype=pl.Int16)
    if codes.is_empty():
        return np.full(len(text), -1, dtype=np.int16)
    return text.replace_strict(cells["cell"], codes, default=-1, return_dtype=pl.Int16).to_numpy()
