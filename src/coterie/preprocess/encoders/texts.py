"""What texts are about: latent semantic analysis of their words, or a sentence model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from coterie.core.arrays import Floats, Ints
from coterie.core.lazy import lazy
from coterie.core.wording import InputError, percent, printable, quoted
from coterie.io.spelling import as_text
from coterie.io.table import Table
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.components import Components
from coterie.preprocess.encoders.base import Encoder, Offer, Parsed, ParsedColumns, Trait
from coterie.preprocess.encoders.vectors import length_beside
from coterie.preprocess.sentence_model import sentence_model
from coterie.preprocess.terms import STEM, term_matrix, vocabulary

_AXES, _LEARNED_TEXTS, _DISTINCTIVE_WORDS = 64, 50_000, 5


@dataclass(frozen=True)
class Read:
    """Rows of one text column. A row that says nothing known has a vector of NaN."""

    vectors: Floats
    terms: Any  # sparse, (n_rows, n_terms)

    def __getitem__(self, rows: slice) -> Floats:
        return self.vectors[rows]


@dataclass(frozen=True)
class Text:
    """One column. With a sentence `model`, its terms only describe the groups."""

    name: str
    terms: tuple[str, ...]
    axes: Floats  # (n_features, n_terms), times each term's inverse document frequency
    model: str | None
    n_features: int

    @classmethod
    def of(cls, name: str, cells: pl.Series, model: str | None) -> Self:
        texts = as_text(cells).drop_nulls().unique().sort()
        texts = texts.gather_every(1 + len(texts) // _LEARNED_TEXTS)
        terms, rarity = vocabulary(texts)
        if model is not None:
            model = str(Path(model).resolve()) if Path(model).is_dir() else model
            return cls(name, terms, np.empty((0, 0)), model, sentence_model(model).embed([""]).size)
        if len(terms) < 2:
            raise InputError(f"The texts in column {quoted(name)} have no words in common.")
        weighted = term_matrix(texts, terms) * rarity
        lengths = np.sqrt((weighted * weighted).sum(axis=1)).clip(1e-12)
        axes = Components.of_sparse((weighted / lengths[:, None]).tocsr(), _AXES).axes
        return cls(name, terms, (axes * rarity).astype(np.float32), None, len(axes))

    def parse(self, table: Table) -> Parsed:
        cells = as_text(table.frame[table.require(self.name)]).fill_null("")
        texts = cells.unique().sort()
        places = texts.search_sorted(cells).to_numpy()
        terms = term_matrix(texts, self.terms)
        if self.model is None or not len(texts):
            vectors = terms @ self.axes.T if len(texts) else np.empty((0, self.n_features))
        else:
            vectors = sentence_model(self.model).embed(texts.to_list()).astype(np.float64)
            if vectors.shape[1] != self.n_features:
                raise InputError(f"The text model {quoted(self.model)} is not the one of the fit.")
            vectors[(texts.str.strip_chars() == "").to_numpy()] = 0
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors = (vectors / np.where(lengths > 0, lengths, np.nan))[places]
        return Parsed(Read(vectors, terms[places]), np.isnan(vectors[:, 0]))

    @lazy
    def is_word(self) -> Any:
        return np.array([not term.endswith(STEM) for term in self.terms], bool)


@dataclass(frozen=True)
class TextEncoder(Encoder):
    """Each text is a direction, at the same `length`."""

    kind = "texts"
    is_embedding = True
    texts: tuple[Text, ...]
    length: float

    @classmethod
    def fit(cls, offer: Offer) -> tuple[Self, ParsedColumns] | None:
        names, model = (
            [c.name for c in offer.columns if c.role == Role.TEXT],
            offer.overrides.text_model,
        )
        if not names:
            if model is not None:
                raise InputError("--text-model needs a column of text. Name one with --text.")
            return None
        texts = tuple(
            Text.of(name, offer.table.frame[name], model and str(model)) for name in names
        )
        encoder = cls(texts, length_beside(offer))
        return encoder, encoder.parse(offer.table)

    @property
    def columns(self) -> list[str]:
        return [one.name for one in self.texts]

    @property
    def feature_names(self) -> list[str]:
        return [f"{one.name}_{axis + 1}" for one in self.texts for axis in range(one.n_features)]

    def parse(self, table: Table) -> ParsedColumns:
        return {one.name: one.parse(table) for one in self.texts}

    def encode(self, values: Sequence[Floats], earlier: Floats, out: Floats) -> None:
        out[:] = self.length * np.hstack(values)

    def traits(
        self, column: Column, parsed: Mapping[str, Parsed], inside: Ints, outside: Ints
    ) -> list[Trait]:
        """The words that the group uses much, and much more than the other rows."""
        text, terms = self.texts[self.columns.index(column.name)], parsed[column.name].values.terms
        own, others = (terms[rows].sum(axis=0) / len(rows) for rows in (inside, outside))
        floor = 1 / len(inside)
        telling = own * np.log((own + floor) / (others + floor)) * text.is_word * (own > floor)
        return [
            Trait(
                column.name,
                f"says “{printable(text.terms[term], 30)}” in {percent(own[term])} "
                f"(others: {percent(others[term])})",
                round(float(3 * np.sqrt(telling[term])), 3),
                float(own[term]),
                float(others[term]),
                level=text.terms[term],
            )
            for term in np.argsort(-telling, kind="stable")[:_DISTINCTIVE_WORDS]
            if telling[term] > 0
        ]

    def is_consistent(self) -> bool:
        return all(
            0 < one.n_features <= 1 << 16
            and len(set(one.terms)) == len(one.terms)
            and (one.model is not None or one.axes.shape == (one.n_features, len(one.terms)))
            for one in self.texts
        )

    def treatment(self, name: str) -> str:
        model = self.texts[self.columns.index(name)].model
        return f"used, by {'its words' if model is None else f'the model {model}'}"
