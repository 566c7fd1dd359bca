"""Find the groups in a folder of Parquet files, which no process ever holds whole.

The estimator sees only usable rows. A row's position among them is its rank.
"""

from collections.abc import Sequence
from copy import copy
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from coterie.cluster.assignment import Assignment
from coterie.core.arrays import Ints
from coterie.io.folder import Folder, Piece
from coterie.io.hints import Hint, WrittenHints
from coterie.io.ids import RowIds
from coterie.io.table import Table
from coterie.parallel.distributed import is_dask, within
from coterie.preprocess.prepare import Overrides, Preparation, prepare
from coterie.tables.fit import Fit, fit_quietly, hint_pairs, in_users_terms
from coterie.tables.folder_write import Draft
from coterie.tables.methods import Settings
from coterie.tables.results import Results, Tally, membership_columns, preparation_flags

_ASSIGNMENT = ("labels_", "confidence_", "runner_up_")


class _Survey(NamedTuple):
    """Each piece's number of usable rows; the rows that hints may mean; their ranks, or -1."""

    sizes: list[int]
    named: Table
    ranks: Ints


def fit_folder(
    folder: Folder,
    overrides: Overrides,
    settings: Settings,
    written: WrittenHints | None,
    draft: Draft,
) -> tuple[Fit, Tally]:
    """Every row goes into the `draft` and the tally. The fit's table is the estimator's excerpt."""
    estimator = settings.estimator(with_hints=written is not None)
    prepared = prepare(folder.sample(np.random.default_rng(settings.seed or 0)), overrides)
    preparation = prepared.preparation
    sizes, named, ranks = _survey(folder, preparation, prepared.id_column, written)
    ids, rows = RowIds(named, prepared.id_column), np.flatnonzero(ranks >= 0)
    hints = None if written is None else written.located(ids)
    pairs = {} if hints is None else hint_pairs(hints, rows, ids)

    blocks = folder.blocks(lambda piece: preparation.apply(piece.read()).usable_matrix(), sizes)
    matrix = blocks.array(0, np.float64, prepared.features.matrix.shape[1])
    with in_users_terms(hints, ids, dict(zip(ranks[rows], rows, strict=True))):
        fit_quietly(estimator, matrix, {kind: ranks[rows[pair]] for kind, pair in pairs.items()})

    tally, excerpt, values = _place(folder, preparation, settings, estimator, sizes, draft)
    prepared, result = prepared.on(excerpt), _on_excerpt(estimator, values)
    hints = None if hints is None else _moved(hints, named, excerpt)
    own = prepared.features.usable_matrix()
    return Fit(prepared, settings, result, own, np.arange(len(own)), hints, tally.sizes), tally


def _survey(
    folder: Folder, preparation: Preparation, id_column: str | None, written: WrittenHints | None
) -> _Survey:
    def look(piece: Piece) -> tuple[int, pl.DataFrame, Ints, Ints]:
        table, rows = piece.read(), np.empty(0, int)
        usable = preparation.apply(table).usable
        if written is not None:
            in_folder = folder.gathered([table.frame], piece.start + np.arange(piece.n_rows))
            rows = RowIds(in_folder, id_column).mentioned(written.names)
        ranks = np.where(usable[rows], usable.cumsum()[rows] - 1, -1)
        return int(usable.sum()), table.frame[rows], piece.start + rows, ranks

    sizes, frames, positions, ranks = zip(*folder.map(look), strict=True)
    starts = accumulate(sizes[:-1], initial=0)
    shifted = [np.where(own < 0, -1, own + start) for own, start in zip(ranks, starts, strict=True)]
    named = folder.gathered(frames, np.concatenate(positions))
    return _Survey(list(sizes), named, np.concatenate(shifted))


def _place(
    folder: Folder,
    preparation: Preparation,
    settings: Settings,
    estimator: Any,
    sizes: list[int],
    draft: Draft,
) -> tuple[Tally, Table, dict[str, Any]]:
    """Write and count all rows. Bring back the excerpt's cells, and its part of each lazy array."""
    lazy = {name: value for name, value in vars(estimator).items() if is_dask(value)}
    names, n_clusters, wanted = list(lazy), estimator.n_clusters_, estimator.sample_indices_
    starts = list(accumulate(sizes, initial=0))

    def place(piece: Piece, *blocks: Any) -> tuple[Any, ...]:
        table, found = piece.read(), dict(zip(names, blocks, strict=True))
        features = preparation.apply(table)
        assignment = Assignment(*(found[name] for name in _ASSIGNMENT))
        extra = membership_columns(found["membership_"]) if settings.memberships else {}
        results = Results(table, features, assignment, preparation_flags(features), extra)
        draft.add(piece, results)
        span = slice(*starts[piece.index : piece.index + 2])
        own = wanted[within(wanted, span)] - span.start
        rows = np.flatnonzero(features.usable)[own]
        picked = (block[own] for block in blocks)
        return results.tally(n_clusters), table.frame[rows], piece.start + rows, *picked

    placed = folder.map_beside(place, list(lazy.values()), sizes)
    tallies, frames, *arrays = zip(*placed, strict=True)
    positions, *values = map(np.concatenate, arrays)
    excerpt = folder.gathered(frames, positions)
    return reduce(add, tallies), excerpt, dict(zip(names, values, strict=True))


def _on_excerpt(estimator: Any, values: dict[str, Any]) -> Any:
    """A copy of the estimator whose attributes cover the excerpt alone."""
    from coterie.estimators.distributed import CLUSTER_ROWS  # `predict` loads no scikit-learn

    attributes = vars(result := copy(estimator))
    attributes |= values
    for name in attributes.keys() & CLUSTER_ROWS:
        attributes[name] = np.searchsorted(estimator.sample_indices_, attributes[name])
    chosen = attributes.get("best_estimator_")
    if chosen is not None and not np.array_equal(chosen.labels_, result.labels_):
        del attributes["best_estimator_"]  # Its pictures would give the groups other numbers.
    return result


def _moved(hints: Sequence[Hint], old: Table, new: Table) -> list[Hint]:
    """The excerpt holds every hinted row, except those of unsure hints, which are only counted."""
    rows = new.numbers(np.arange(new.frame.height))
    moved = rows.searchsorted(old.numbers(np.arange(old.frame.height))).tolist()
    return [hint._replace(a=moved[hint.a], b=moved[hint.b]) for hint in hints]
