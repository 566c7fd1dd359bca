"""Lets a fit decide whether the categories take part, beside the measurements."""

from dataclasses import replace

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.arrays import Bools
from coterie.core.wording import InputError
from coterie.io.table import Table
from coterie.metrics import homogeneity_score
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Prepared, prepare, prepare_columns
from coterie.tables.fit import Fit, fit_prepared
from coterie.tables.settings import Settings

_SAMPLE = 2000
_NESTED = 0.9
_NOTABLE = 0.1  # of a flag's variance


def prepare_for(
    table: Table, overrides: Overrides, settings: Settings
) -> tuple[Prepared, Fit | None]:
    """The table as this method is to see it, and its fit without hints if that has been made.

    Categories are taken out again if they only slice the measurements' groups, or have nothing to
    do with the answer. They would blur the shapes of the groups, and a saved model would ask for
    them.
    """
    prepared = prepare(table, overrides, settings.takes_discrete)
    features = prepared.preparation.categorical
    is_settled = overrides.use_categories or prepared.preparation.has_embedding
    if is_settled or features.all() or not features.any():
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
    if plain.result.n_clusters == 1 < fit.result.n_clusters:
        return prepared, fit
    if _only_slices(fit, plain) or not _bear_on(fit, features):
        return measured, plain
    return prepared, fit


def _only_slices(fit: Fit, plain: Fit) -> bool:
    """Whether its groups are those that the measurements alone give, or pieces of them."""
    both = (fit.labels >= 0) & (plain.labels >= 0)
    return bool(homogeneity_score(plain.labels[both], fit.labels[both]) >= _NESTED)


def _bear_on(fit: Fit, features: Bools) -> bool:
    """Whether the groups explain more of any of these features than chance would, by a margin."""
    rows = spread_rows(fit.matrix, _SAMPLE)
    flags, labels = fit.matrix[rows][:, features], compacted(fit.result.labels[rows])
    explained = cluster_means(flags, labels)[labels].var(axis=0) / flags.var(axis=0).clip(1e-12)
    return bool(explained.max() > _NOTABLE + labels.max() / len(rows))
