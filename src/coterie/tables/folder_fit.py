"""Find the groups in a folder of Parquet files, which no process ever holds whole."""

from dataclasses import replace
from functools import partial

import numpy as np

from coterie.arrays import Floats
from coterie.tables.columns import Role
from coterie.tables.fit import Fit, explain
from coterie.tables.folder import Folder, Piece
from coterie.tables.methods import Settings
from coterie.tables.model import Model
from coterie.tables.prepare import Overrides, Preparation, Prepared, prepare
from coterie.tables.results import Results, preparation_flags
from coterie.tables.table import Table
from coterie.tables.wording import InputError


def fit_folder(folder: Folder, overrides: Overrides, settings: Settings) -> Fit:
    """The result's table is the sample that gave roles and scales. Its estimator saw every row."""
    estimator = settings.estimator()
    sample = folder.sample(np.random.default_rng(settings.seed or 0))
    prepared = _without_counters(prepare(sample, overrides), overrides, folder.n_rows)
    features, matrix_of = prepared.features, partial(_matrix, prepared.preparation)
    blocks = folder.blocks(matrix_of, folder.map(lambda piece: len(matrix_of(piece))))
    usable = features.usable.nonzero()[0]
    fit = Fit(prepared, settings, estimator, features.usable_matrix(), usable, None)
    try:
        estimator.fit(blocks.array(0, np.float64, features.matrix.shape[1]))
    except ValueError as error:
        raise InputError(explain(error, fit)) from error
    return fit


def place_fitted(model: Model, table: Table) -> Results:
    """`Model.place` for rows that the model was found from, which need none of its checks."""
    features = model.preparation.apply(table)
    placed = model.assigner.assign(np.ascontiguousarray(features.matrix))
    usable = np.flatnonzero(features.usable)
    return Results(table, features, placed.take(usable), preparation_flags(features))


def _matrix(preparation: Preparation, piece: Piece) -> Floats:
    return preparation.apply(piece.read()).usable_matrix()


def _without_counters(prepared: Prepared, overrides: Overrides, n_rows: int) -> Prepared:
    """In a sample, a row counter has gaps, and would pass for a measurement."""
    table, given = prepared.table, overrides.roles(prepared.table)
    counters = [
        column.name
        for column in prepared.columns
        if column.name not in given
        and column.ordered is not None
        and table.frame.height < n_rows
        and (column.ordered % 1 == 0).all()
        and np.diff(column.ordered).all()
        and 0.9 * n_rows < np.ptp(column.ordered) < 1.1 * n_rows
    ]
    if not counters:
        return prepared
    ignored = [name for name, role in given.items() if role == Role.IGNORED]
    prepared = prepare(table, replace(overrides, ignore=[*ignored, *counters]))
    columns = [
        replace(column, role=Role.ID, reason="a counter") if column.name in counters else column
        for column in prepared.columns
    ]
    return replace(prepared, columns=columns)
