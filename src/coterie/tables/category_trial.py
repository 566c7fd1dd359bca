"""Lets a fit decide whether the categories take part, beside the measurements."""

from dataclasses import replace

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.io.table import Table
from coterie.preprocess.encoders.indicators import IndicatorEncoder
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Prepared, prepare, prepare_columns
from coterie.tables.fit import Fit, fit_prepared
from coterie.tables.settings import Settings

_SAMPLE = 2000
_FEW_ROWS = 0.02


def prepare_for(
    table: Table, overrides: Overrides, settings: Settings
) -> tuple[Prepared, Fit | None]:
    """The table as this method is to see it, and its fit without hints if that has been made.

    Categories that the method's answer does not rest on are taken out again. They would blur the
    shapes of the groups, and a saved model would ask for them.
    """
    prepared = prepare(table, overrides, settings.takes_discrete)
    features = prepared.preparation.features_of(IndicatorEncoder)
    if overrides.use_categories or features.all() or not features.any():
        return prepared, None
    fit = fit_prepared(prepared, replace(settings, hints_may_be_wrong=False))
    rows = fit.matrix[spread_rows(fit.matrix, _SAMPLE)]
    swapped = np.where(features, np.random.default_rng(0).permutation(rows), rows)
    before, after = (fit.result.assigner.assign(X).labels for X in (rows, swapped))
    if (before != after).mean() > _FEW_ROWS:
        return prepared, fit
    without = replace(overrides, use_categories=False)
    return prepare_columns(prepared.table, prepared.columns, without, discrete=True), None
