"""Short marks of a row's cells, by which a hint finds its row again after the table has changed."""

import hashlib

import polars as pl

from coterie.io.spelling import as_text, loose_keys


def fingerprints(frame: pl.DataFrame) -> list[str]:
    """One for each row. The order of the columns and the spelling of a number make no difference.

    The leading letter keeps a spreadsheet from taking one for a number.
    """
    # All columns at once: for the two rows of an answer, each call costs more than its work.
    cells = _cells(pl.concat([as_text(column) for column in frame], rechunk=True))
    rows = (cells[row :: frame.height] for row in range(frame.height))
    texts = ("\x1f".join(sorted(filter(None, row))) for row in rows)
    return ["r" + hashlib.blake2s(text.encode(), digest_size=5).hexdigest() for text in texts]


def _cells(column: pl.Series) -> list[str | None]:
    keys = loose_keys(column)
    pairs = zip(keys, keys.str.replace(",", ".").cast(pl.Float64, strict=False), strict=True)
    return [key if number is None else f"{number:.12g}" for key, number in pairs]
