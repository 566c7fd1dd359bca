"""Answers on an ordered scale, as the numbers 1, 2, 3..."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from coterie.core.wording import InputError, listed, printable, quoted
from coterie.io.numbers import Numbers
from coterie.io.spelling import as_text, loose_keys
from coterie.io.table import Table
from coterie.preprocess.readers.scale_words import is_no_answer, places_on_scale

_FEWEST_STEPS = 3


@dataclass(frozen=True)
class Ranks:
    """From low to high. An answer such as "Don't know" is a gap."""

    labels: tuple[str, ...]

    @classmethod
    def recognised(cls, labels: Sequence[str]) -> Self | None:
        steps = {k: x for k, x in zip(_keys(labels), labels, strict=True) if not is_no_answer(k)}
        places = places_on_scale(list(steps)) if len(steps) >= _FEWEST_STEPS else None
        if places is None:
            return None
        return cls(tuple(label for _, label in sorted(zip(places, steps.values(), strict=True))))

    @classmethod
    def given(cls, table: Table, name: str, labels: Sequence[str]) -> Self:
        """The user's order, which must hold every answer in the column."""
        keys, cells = _keys(labels), as_text(table.frame[name]).drop_nulls().unique().sort()
        if len(set(keys) - {None}) < max(2, len(keys)):
            raise InputError(f"--ordered needs two or more different levels for {quoted(name)}.")
        answers = {key: cell for key, cell in zip(loose_keys(cells), cells, strict=True) if key}
        if lacking := [x for key, x in answers.items() if not (key in keys or is_no_answer(key))]:
            raise InputError(
                f"--ordered leaves out {listed(map(quoted, lacking))} of column {quoted(name)}. "
                f"Its values are {listed(map(quoted, answers.values()), 20)}."
            )
        return cls(tuple(labels))

    @property
    def treatment(self) -> str:
        low, high = (printable(self.labels[at], 24) for at in (0, -1))
        return f"used, from {low} to {high} (--ordered or --category to change)"

    def read(self, table: Table, name: str) -> Numbers:
        text, known = as_text(table.frame[name]).fill_null(""), _keys(self.labels)
        cells = text.unique()
        ranks = [_rank(key, known) for key in loose_keys(cells)]
        values = text.replace_strict(cells, ranks, return_dtype=pl.Float64).to_numpy(writable=True)
        strays = np.flatnonzero(np.isinf(values))
        values[strays] = np.nan
        return Numbers(values, strays)

    def show(self, value: float) -> str:
        return printable(self.labels[int(np.clip(np.ceil(value), 1, len(self.labels))) - 1], 60)


def _keys(labels: Sequence[str]) -> list[str]:
    return loose_keys(pl.Series(labels, dtype=pl.String)).to_list()


def _rank(key: str | None, known: list[str]) -> float:
    """NaN for no answer, and infinity for one that has no place on the scale."""
    if key in known:
        return known.index(key) + 1.0
    if key is None or is_no_answer(key):
        return np.nan
    # A step that nobody had chosen when the groups were found lies between its neighbours.
    places = places_on_scale([*known, key])
    if places and places[:-1] == sorted(places[:-1]):
        return sum(place < places[-1] for place in places) + 0.5
    return np.inf
