"""The words of texts, and the first letters of words, as a sparse matrix."""

from typing import Any

import numpy as np
import polars as pl

from coterie.core.arrays import Floats

STEM = "-"  # ends a term that stands for all the words which begin with it
_STEM_LETTERS = 4
_MOST_TERMS = 20_000
# Scripts without spaces. Their terms are single characters and pairs.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"


def _terms(texts: pl.Series) -> pl.DataFrame:
    """Each distinct pair of a `row` and a `term`."""
    rows = texts.str.normalize("NFKC").str.to_lowercase().alias("text").to_frame()
    rows, text = rows.with_row_index("row"), pl.col("text")

    def matches(source: pl.Expr, pattern: str) -> pl.DataFrame:
        return rows.select("row", term=source.str.extract_all(pattern)).explode("term").drop_nulls()

    words = matches(text, rf"[\w&&[^{UNSPACED}]]+")
    found = [words, words.with_columns(pl.col("term").str.head(_STEM_LETTERS) + STEM)]
    if rows["text"].str.contains(f"[{UNSPACED}]").any():
        shifted = text.str.replace_all(f"[{UNSPACED}]([{UNSPACED}]*)", " $1")
        pair = f"[{UNSPACED}]{{2}}"
        found += [matches(text, f"[{UNSPACED}]"), matches(text, pair), matches(shifted, pair)]
    return pl.concat(found).unique()


def vocabulary(texts: pl.Series) -> tuple[tuple[str, ...], Floats]:
    """The commonest terms of distinct texts, and their inverse document frequencies.

    None is, or spells, a word that only one text has, since that might identify someone.
    """
    counts = _terms(texts)["term"].value_counts(name="texts")
    lone = counts.filter(pl.col("texts") == 1)["term"].implode()
    shared = counts.filter(pl.col("texts") > 1, ~pl.col("term").str.strip_suffix(STEM).is_in(lone))
    kept = shared.sort("texts", "term", descending=[True, False]).head(_MOST_TERMS)
    return tuple(kept["term"]), np.log((len(texts) + 1) / kept["texts"].to_numpy())


def term_matrix(texts: pl.Series, terms: tuple[str, ...]) -> Any:
    """SciPy's compressed rows (n_texts, n_terms), with 1 where a text has a term."""
    from scipy.sparse import csr_array

    known = pl.DataFrame({"term": pl.Series(terms, dtype=pl.String)}).with_row_index("column")
    cells = _terms(texts).join(known, on="term").sort("row", "column")
    places = cells["row"].to_numpy(), cells["column"].to_numpy()
    return csr_array((np.ones(cells.height), places), shape=(len(texts), len(terms)))
