"""Find the groups in a folder of Parquet files, which no process ever holds whole.

The method sees only usable rows. A row's position among them is its rank.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from coterie.cluster.assignment import Assignment
from coterie.cluster.distributed import fit_distributed
from coterie.cluster.inputs import Supervision
from coterie.cluster.registry import METHODS, Ability
from coterie.cluster.result import ClusterResult
from coterie.core.arrays import Floats, Ints
from coterie.io.folder import Folder, Piece
from coterie.io.hints import Hint, WrittenHints
from coterie.io.ids import RowIds
from coterie.io.table import Table
from coterie.parallel.distributed import within
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Preparation, Prepared
from coterie.tables.category_trial import prepare_for
from coterie.tables.fit import Fit, hint_pairs, in_users_terms
from coterie.tables.folder_write import Draft
from coterie.tables.gap_confidence import allowing_for_gaps
from coterie.tables.grouped import fitted_results
from coterie.tables.results import Results, Tally
from coterie.tables.settings import Settings


class _Survey(NamedTuple):
    """Each piece's number of usable rows; the rows that hints may mean; their ranks, or -1."""

    sizes: list[int]
    named: Table
    ranks: Ints


@dataclass(frozen=True)
class FolderLabeller:
    """Gives each piece of a folder its part of a fit's result, in one pass."""

    folder: Folder
    preparation: Preparation
    result: ClusterResult  # lazy, over the usable rows
    sizes: list[int]  # each piece's usable rows
    with_memberships: bool
    exemplars: list[str] | None

    def map(self, work: Callable[[Piece, Results], Any]) -> list[Any]:
        result, preparation, exemplars = self.result, self.preparation, self.exemplars
        extra = result.present("outliers", *["memberships"] * self.with_memberships)
        lazy, names, assigner = [*result.assignment, *extra.values()], list(extra), result.assigner

        def label(piece: Piece, *blocks: Any) -> Any:
            table, own = piece.read(), dict(zip(names, blocks[3:], strict=True))
            features = preparation.apply(table)
            placed = allowing_for_gaps(Assignment(*blocks[:3]), features, preparation, assigner)
            outliers, memberships = own.get("outliers"), own.get("memberships")
            return work(
                piece, fitted_results(table, features, placed, outliers, memberships, exemplars)
            )

        return self.folder.map_beside(label, lazy, self.sizes)


def fit_folder(
    folder: Folder,
    overrides: Overrides,
    settings: Settings,
    written: WrittenHints | None,
    draft: Draft,
) -> tuple[Fit, Tally, FolderLabeller]:
    """Every row goes into the `draft` and the tally. The fit's table is the subsample."""
    settings.params(with_hints=written is not None)  # refuses options before any work
    sample = folder.sample(np.random.default_rng(settings.seed or 0))
    prepared, _ = prepare_for(sample, overrides, settings.for_trial)
    preparation, params = prepared.preparation, settings.params(written is not None, prepared.scale)
    sizes, named, ranks = _survey(folder, preparation, prepared.id_column, written)
    ids, rows = RowIds(named, prepared.id_column), np.flatnonzero(ranks >= 0)
    hints = None if written is None else written.located(ids)
    same, apart, _ = hint_pairs(hints or [], rows, ids)
    pairs = Supervision(ranks[rows[same]], ranks[rows[apart]])

    blocks = folder.blocks(partial(_usable_matrix, preparation), sizes)
    with in_users_terms(hints, ids, dict(zip(ranks[rows], rows, strict=True))):
        fitted = fit_distributed(METHODS[settings.method], blocks, params, pairs)

    whole, exemplars = fitted.on_table(), None
    if settings.can(Ability.EXEMPLARS) and whole.center_rows is not None:
        exemplars = _names_of(whole.center_rows, folder, prepared, sizes)
    labeller = FolderLabeller(folder, preparation, whole, sizes, settings.memberships, exemplars)
    tally, subsample = _place(labeller, fitted.subsample.positions, draft)
    prepared, result = prepared.on(subsample), fitted.on_sample
    hints = None if hints is None else _moved(hints, named, subsample)
    own = prepared.features.usable_matrix()
    return (
        Fit(prepared, settings, result, own, np.arange(len(own)), hints, tally.sizes),
        tally,
        labeller,
    )


def _usable_matrix(preparation: Preparation, piece: Piece) -> Floats:
    return preparation.apply(piece.read()).usable_matrix()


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


def _names_of(ranks: Ints, folder: Folder, prepared: Prepared, sizes: list[int]) -> list[str]:
    """The IDs of the rows of these ranks. Only the pieces that hold them are read."""
    names: dict[int, str] = {}
    starts = np.cumsum([0, *sizes])
    pieces = starts.searchsorted(ranks, "right") - 1
    for index in np.unique(pieces):
        piece, own = folder.pieces[index], ranks[pieces == index]
        table = piece.read()
        rows = np.flatnonzero(prepared.preparation.apply(table).usable)[own - starts[index]]
        ids = RowIds(folder.gathered([table.frame[rows]], piece.start + rows), prepared.id_column)
        names.update(zip(own.tolist(), ids.of(range(len(own))), strict=True))
    return [names[rank] for rank in ranks.tolist()]


def _place(labeller: FolderLabeller, wanted: Ints, draft: Draft) -> tuple[Tally, Table]:
    """Write and count all rows, and bring back the cells of those with the `wanted` ranks."""
    n_clusters, starts = labeller.result.n_clusters, list(accumulate(labeller.sizes, initial=0))

    def place(piece: Piece, results: Results) -> tuple[Tally, pl.DataFrame, Ints]:
        draft.add(piece, results)
        span = slice(*starts[piece.index : piece.index + 2])
        rows = np.flatnonzero(results.features.usable)[wanted[within(wanted, span)] - span.start]
        return results.tally(n_clusters), results.table.frame[rows], piece.start + rows

    tallies, frames, positions = zip(*labeller.map(place), strict=True)
    return reduce(add, tallies), labeller.folder.gathered(frames, np.concatenate(positions))


def _moved(hints: Sequence[Hint], old: Table, new: Table) -> list[Hint]:
    """The subsample holds every hinted row, except for unsure hints, which are only counted."""
    rows = new.numbers(np.arange(new.frame.height))
    moved = rows.searchsorted(old.numbers(np.arange(old.frame.height))).tolist()
    return [hint._replace(a=moved[hint.a], b=moved[hint.b]) for hint in hints]
