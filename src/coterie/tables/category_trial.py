"""Lets a fit decide whether the categories take part, beside the measurements."""

from dataclasses import replace

import numpy as np

from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Bools
from coterie.core.wording import InputError
from coterie.io.table import Table
from coterie.metrics import adjusted_rand_score
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Prepared, prepare, prepare_columns
from coterie.tables.fit import Fit, fit_prepared
from coterie.tables.settings import Settings

_SAMPLE = 2000
_FEW_ROWS = 0.02
_SAME = 0.95  # an adjusted Rand index


def prepare_for(
    table: Table, overrides: Overrides, settings: Settings
) -> tuple[Prepared, Fit | None]:
    """The table as this method is to see it, and its fit without hints if that has been made.

    Categories are taken out again if the answer does not rest on them, or is the same without.
    They would blur the shapes of the groups, and a saved model would ask for them.
    """
    prepared = prepare(table, overrides, settings.takes_discrete)
    features = prepared.preparation.categorical
    if overrides.use_categories or features.all() or not features.any():
        return prepared, None
    settings = replace(settings, hints_may_be_wrong=False)
    fit = fit_prepared(prepared, settings)
    try:
        alone = replace(overrides, use_categories=False)
        measured = prepare_columns(prepared.table, prepared.columns, alone, discrete=True)
        measured = replace(measured, overrides=overrides, rollup=prepared.rollup)
        plain = fit_prepared(measured, settings)
    except InputError:  # The measurements alone have too few rows, or too few distinct ones.
        return prepared, fit
    if adjusted_rand_score(fit.labels, plain.labels) >= _SAME or not _rests_on(fit, features):
        return measured, plain
    return prepared, fit


def _rests_on(fit: Fit, features: Bools) -> bool:
    """Whether rows change their groups when they get these features from other rows."""
    rows = fit.matrix[spread_rows(fit.matrix, _SAMPLE)]
    swapped = np.where(features, np.random.default_rng(0).permutation(rows), rows)
    before, after = (fit.result.assigner.assign(X).labels for X in (rows, swapped))
    return bool((before != after).mean() > _FEW_ROWS)
