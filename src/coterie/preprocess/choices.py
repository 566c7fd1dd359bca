"""Several answers in one cell, such as `Email;Post` or `1,3,4`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from coterie.core.arrays import Bools, Ints
from coterie.io.spelling import as_text, loose_keys

_MOST_OPTIONS = 50
_SEPARATORS = (";", "|", "\n", ",", " ")


@dataclass(frozen=True)
class Choices:
    """The options of one column that more than one row has ticked."""

    name: str
    separator: str
    keys: tuple[str, ...]
    labels: tuple[str, ...]

    @classmethod
    def recognised(cls, cells: pl.Series, sample: pl.Series) -> Self | None:
        """A few options must recur in many combinations, unlike the parts of 'Austin, Texas'."""
        for separator in _SEPARATORS:
            several = sample.str.contains(separator, literal=True).sum()
            # Spaces part only codes: between words they make a sentence.
            if 10 * several <= len(sample) or (
                separator == " " and sample.str.contains(r"[^\d ]").any()
            ):
                continue
            if separator == "," and sample.str.contains(r"^[^,]*\d,\d[^,]*$").sum() == several:
                continue  # A decimal mark.
            ticks = _ticks(sample, separator)
            common = ticks.filter(pl.len().over("key") > 1)
            n_options = common["key"].n_unique()
            if not 2 <= n_options <= _MOST_OPTIONS or common.height < 0.9 * ticks.height:
                continue
            places = common.with_columns(at=pl.int_range(pl.len()).over("row"))
            n_moving = (places.group_by("key").agg(pl.col("at").n_unique())["at"] > 1).sum()
            if sample.n_unique() > n_options and 2 * n_moving >= n_options - 1:
                options = (
                    _ticks(cells, separator)
                    .group_by("key")
                    .agg(pl.col("label").min(), n=pl.col("row").n_unique())
                    .filter(pl.col("n") > 1)
                    .sort("n", "key", descending=[True, False])
                    .head(_MOST_OPTIONS)
                )
                return cls(cells.name, separator, tuple(options["key"]), tuple(options["label"]))
        return None

    def read(self, cells: pl.Series) -> tuple[Bools, Ints]:
        """Which options each row has, as (rows, options), and the rows that have any other."""
        ticks = _ticks(cells, self.separator)
        codes = {key: code for code, key in enumerate(self.keys)}
        found = ticks["key"].replace_strict(codes, default=-1, return_dtype=pl.Int64).to_numpy()
        ticked = np.zeros((len(cells), len(self.keys) + 1), dtype=bool)
        ticked[ticks["row"].to_numpy(), found] = True
        return ticked[:, :-1], np.flatnonzero(ticked[:, -1])


def _ticks(cells: pl.Series, separator: str) -> pl.DataFrame:
    """A line for each answer: its `row`, `label` and `key`. The brackets of a list are dropped."""
    lists = as_text(cells).str.split(separator).to_frame("label").with_row_index("row")
    ticks = lists.explode("label").with_columns(pl.col("label").str.strip_chars(" []'\""))
    return ticks.with_columns(key=loose_keys(ticks["label"])).drop_nulls()
