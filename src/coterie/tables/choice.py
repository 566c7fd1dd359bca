"""The fit that was asked for: of a size, within a range, an alternative, or like a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy  # loads each of its parts, which are slow to import, on first use

from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.sampling.spread import spread_rows
from coterie.core.wording import InputError, listed, quoted
from coterie.distances import as_points
from coterie.io.hints import Hint, WrittenHints
from coterie.io.ids import RowIds
from coterie.io.table import Table
from coterie.preprocess.encoders.measurements import MeasurementEncoder, Scale, UnitChanged
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Prepared, prepare
from coterie.tables.category_trial import prepare_for
from coterie.tables.fit import Fit, fit_prepared
from coterie.tables.model import Model
from coterie.tables.results import UNFAMILIAR
from coterie.tables.settings import Settings

GivenHints = WrittenHints | list[Hint] | None
_START_ROWS = 10_000


def fit_as_asked(table: Table, overrides: Overrides, settings: Settings, hints: GivenHints) -> Fit:
    plain = replace(settings, alternative=None)
    prepared, fit = prepare_for(table, overrides, settings.for_trial)
    if hints is not None:
        return fit_prepared(prepared, plain, _located(hints, prepared))
    fit = fit or fit_prepared(prepared, settings.for_trial)
    if settings.has_range and fit.result.n_clusters == 1:
        fit = fit_prepared(_without_jitter(prepared), plain, is_continuum=True)
    elif settings.has_range:
        fit = fit_prepared(prepared, plain)
    elif fit.is_continuum and (exact := _without_jitter(prepared)) is not prepared:
        fit = fit_prepared(exact, plain, is_continuum=True)
    return fit if settings.alternative is None else fit.alternative(settings.alternative)


def fit_like(
    model: Model, table: Table, overrides: Overrides, settings: Settings, hints: GivenHints
) -> Fit:
    """A group that no row joins keeps its number free."""
    if settings.clusters is not None or settings.alternative is not None:
        raise InputError("--like keeps the model's groups, so give no --clusters or --alternative.")
    try:
        placed = model.place(table)
    except UnitChanged as error:
        raise InputError(f"{error.finding} Convert it, or fit without --like.") from None
    before = np.full(len(placed.features.usable), -1)
    before[placed.features.usable] = placed.assignment.labels
    prepared = _compressed_as_in(model, _prepared_like(model, table, overrides, settings))
    known = np.flatnonzero((before >= 0) & prepared.features.usable)
    present, start = np.unique(before[known], return_inverse=True)
    settings, located = replace(settings, clusters=len(present)), _located(hints, prepared)

    def fitted(prepared: Prepared, is_continuum: bool) -> Fit:
        if settings.method != "auto":
            return fit_prepared(prepared, settings, located)
        matrix = prepared.features.matrix[known]
        some = spread_rows(matrix, _START_ROWS)
        earlier = NearestRows(as_points(np.ascontiguousarray(matrix[some])), start[some])
        return fit_prepared(prepared, settings, located, start=earlier, is_continuum=is_continuum)

    fit = None if model.is_continuum else fitted(prepared, False)
    if fit is None or fit.is_continuum:
        fit = fitted(_without_jitter(prepared), True)
    shared = np.zeros((fit.result.n_clusters, len(present)))
    np.add.at(shared, (fit.labels[known], start), 1)
    numbers = present[scipy.optimize.linear_sum_assignment(shared, maximize=True)[1]]
    return replace(
        fit,
        # Reruns would start from the same saved groups, and say nothing of a search.
        result=replace(
            fit.result.renumbered(numbers), n_clusters=model.n_clusters, measure_stability=None
        ),
        n_unfamiliar=len(placed.flags[UNFAMILIAR]),
        names=model.names,
        has_own_names=model.has_own_names,
        kept=float(np.mean(numbers[fit.labels[known]] == before[known])),
    )


def _prepared_like(
    model: Model, table: Table, overrides: Overrides, settings: Settings
) -> Prepared:
    """Columns that the model did without only describe the groups, unless the user names them."""
    if model.rollup and overrides.per is None:
        overrides = replace(overrides, per=model.rollup.per)
    prepared = prepare(table, overrides, settings.takes_discrete)
    used = {prepared.table.find(name) for name in model.preparation.columns}
    if lost := [name for name in used if name and name not in prepared.preparation.encoder_of]:
        raise InputError(
            f"The model's groups rest on {listed(map(quoted, sorted(lost)))}, which this fit would "
            "leave out. Give the options for columns that the model was fitted with."
        )
    used |= {prepared.table.find(name) for name, _ in overrides.named()}
    if extra := [name for name in prepared.preparation.columns if name not in used]:
        shown = [overrides.describe] if isinstance(overrides.describe, str) else overrides.describe
        overrides = replace(overrides, describe=[*(shown or ()), *extra])
        prepared = prepare(table, overrides, settings.takes_discrete)
    return prepared


def _located(hints: GivenHints, prepared: Prepared) -> list[Hint] | None:
    if not isinstance(hints, WrittenHints):
        return hints
    return hints.located(RowIds(prepared.table, prepared.id_column))


def _without_jitter(prepared: Prepared) -> Prepared:
    """Jitter keeps counts from passing for groups. Between segments it only blurs the borders."""
    return _rescaled(prepared, lambda scale: replace(scale, step=0.0))


def _compressed_as_in(model: Model, prepared: Prepared) -> Prepared:
    """A skew near the limit is compressed in one month and not in the next, which moves borders."""
    encoders = [one for one in model.preparation.encoders if isinstance(one, MeasurementEncoder)]
    earlier = {prepared.table.find(old.name): old for one in encoders for old in one.scales}

    def as_before(scale: Scale) -> Scale:
        old = earlier.get(scale.name, scale)
        if bool(old.knee) == bool(scale.knee) or old.shared or scale.shared:
            return scale
        return replace(scale, knee=old.knee, centre=old.centre, spread=old.spread)

    return _rescaled(prepared, as_before)


def _rescaled(prepared: Prepared, change: Callable[[Scale], Scale]) -> Prepared:
    encoders, has_changed = list(prepared.preparation.encoders), False
    for at, one in enumerate(encoders):
        if isinstance(one, MeasurementEncoder):
            scales = tuple(map(change, one.scales))
            encoders[at], has_changed = (
                replace(one, scales=scales),
                has_changed or scales != one.scales,
            )
    if not has_changed:
        return prepared
    preparation = replace(prepared.preparation, encoders=tuple(encoders))
    return replace(prepared, preparation=preparation, features=preparation.apply(prepared.table))
