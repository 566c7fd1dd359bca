"""Fit any estimator on a Dask table: fit an excerpt of it here, then label every block there."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from coterie.cluster.assigners.renumbered import with_numbers
from coterie.cluster.assignment import Assigner, Assignment
from coterie.cluster.sampling.subsample import Subsample
from coterie.core.arrays import Floats, Ints
from coterie.estimators.base import Clusterer, lazy_assignment
from coterie.hints import MOST_HINTS, Contradiction, Hints
from coterie.hints.pairs import is_unknown
from coterie.parallel import thread_limit
from coterie.parallel.distributed import DaskBlocks, as_dask_array, is_dask, within

Fit = TypeVar("Fit", bound=Callable[..., Any])

_ROW_PARAMETERS = ("centers", "preference")
_ROW_VALUES = ("density_", "delta_")
_CLUSTER_VALUES = ("cluster_centers_", "covariances_")
CLUSTER_ROWS = ("center_indices_", "cluster_centers_indices_")


def accepts_dask(fit: Fit) -> Fit:
    """Let an estimator's `fit` take a Dask array or frame. It is then handed an `Subsample`."""
    signature = inspect.signature(fit)

    @wraps(fit)
    def fit_anywhere(self: Clusterer, X: Any, *args: Any, **kwargs: Any) -> Any:
        if not is_dask(X):
            self.__dict__.pop("sample_indices_", None)
            return fit(self, X, *args, **kwargs)
        call = signature.bind(self, X, *args, **kwargs)
        call.apply_defaults()
        _fit_table(self, fit, X, dict(list(call.arguments.items())[2:]))
        return self

    return cast(Fit, fit_anywhere)


def _fit_table(model: Any, fit: Callable[..., Any], X: Any, given: dict[str, Any]) -> None:
    for name in _ROW_PARAMETERS:
        if np.ndim(getattr(model, name, 0)):
            raise ValueError(f"{name} cannot name or list single rows when X is a Dask collection.")
    names = getattr(X, "columns", None)
    weights: Any = given.get("sample_weight")
    table = model._blocks(X, reset=True, weights=weights if np.ndim(weights) else None)
    pairs = _checked_pairs(table.n_rows, given)
    known_rows, known_labels = _known(table, given.get("known_labels"))
    pinned = np.unique(np.concatenate([known_rows, *map(np.ravel, pairs.values())]))
    with thread_limit(model.n_jobs):
        excerpt = Subsample.of(table, pinned, _generator(model))
    positions = excerpt.positions

    given |= {name: np.searchsorted(positions, rows) for name, rows in pairs.items()}
    if given.get("known_labels") is not None:
        given["known_labels"] = np.full(len(positions), None)
        given["known_labels"][np.searchsorted(positions, known_rows)] = known_labels
    if "sample_weight" in given:
        own = table.take(positions)[1] if np.ndim(weights) else weights
        given["sample_weight"] = excerpt.weights * (1 if own is None else own)
    try:
        fit(model, excerpt, **given)
    except Contradiction as error:
        apart, *chain = map(tuple, positions[np.array([error.apart, *error.chain])].tolist())
        raise Contradiction(apart, chain) from None
    if names is not None and all(isinstance(name, str) for name in names):
        model.feature_names_in_ = np.asarray(names, dtype=object)
    _extend_to_table(model, excerpt, np.searchsorted(positions, pinned))


def _generator(model: Clusterer) -> np.random.Generator:
    """Affinity propagation has no seed by default, but its answer must still be repeatable."""
    return np.random.default_rng(0) if model.random_state is None else model._generator()


def _checked_pairs(n_rows: int, given: dict[str, Any]) -> dict[str, Ints]:
    if "must_link" not in given:
        return {}
    ranks = np.broadcast_to(0, n_rows)  # their order is settled later, and this takes no memory
    hints = Hints.check(ranks, given["must_link"], given["cannot_link"], trusted=False)
    pairs = hints.rows[hints.ends]
    return {"must_link": pairs[hints.together], "cannot_link": pairs[~hints.together]}


def _known(table: DaskBlocks, labels: Any) -> tuple[Ints, Any]:
    """The positions of the rows whose label is known, and those labels."""
    if labels is None:
        return np.empty(0, np.int64), np.empty(0)

    def find(span: slice, block: Any) -> tuple[Ints, Any]:
        known = np.flatnonzero([not is_unknown(label) for label in block.tolist()])
        return known + span.start, block[known]

    def join(parts: list[tuple[Ints, Any]]) -> tuple[Ints, Any]:
        rows, values = map(np.concatenate, zip(*parts, strict=True))
        if len(rows) > MOST_HINTS:
            raise ValueError(f"known_labels may label at most {MOST_HINTS:,} rows.")
        return rows, values

    array = as_dask_array(np.array(labels, dtype=object) if isinstance(labels, list) else labels)
    if array.shape != (table.n_rows,):
        raise ValueError(f"known_labels has the shape {array.shape} for {table.n_rows:,} rows.")
    return DaskBlocks.of({"known_labels": array}).reduce(find, join)


def _extend_to_table(model: Any, excerpt: Subsample, hinted: Ints) -> None:
    """Number the clusters by their sizes in the table, and give the attributes every row."""
    table, positions, count = excerpt.table, excerpt.positions, model.n_clusters_
    fitted = Assignment(model.labels_, model.confidence_, model.runner_up_)
    place = _placer(model.assigner_, positions, fitted)

    def count_rows(span: slice, rows: Floats, weights: Floats | None = None) -> Any:
        return np.bincount(place(span, rows)[0] + 1, weights, count + 1)[1:]

    order = np.argsort(-table.reduce(count_rows), kind="stable")
    numbers = np.argsort(order)
    model.assigner_ = assigner = with_numbers(model.assigner_, numbers)
    placed = table.derive(_placer(assigner, positions, fitted.renamed(numbers)))
    model.labels_, model.confidence_, model.runner_up_ = lazy_assignment(placed)
    model.sample_indices_ = positions
    attributes = vars(model)
    for name in attributes.keys() & _CLUSTER_VALUES:
        attributes[name] = attributes[name][order]
    for name in attributes.keys() & CLUSTER_ROWS:
        attributes[name] = positions[attributes[name][order]]
    for name in attributes.keys() & _ROW_VALUES:
        attributes[name] = _overlaid(table, _unknown, positions, attributes[name])
    if "membership_" in attributes:
        shares = model.membership_[hinted][:, order]
        model.membership_ = _overlaid(table, model.assigner_.memberships, positions[hinted], shares)
    if "broken_hints_" in attributes:
        model.broken_hints_ = [
            (int(positions[i]), int(positions[j]), together)
            for i, j, together in model.broken_hints_
        ]


def _placer(assigner: Assigner, positions: Ints, fitted: Assignment) -> Callable[..., Any]:
    """A kernel that places a block. Fitted rows keep their labels, and so hints stay kept."""

    def place(span: slice, rows: Floats, *_: Floats) -> tuple[Any, ...]:
        fields = zip(assigner.assign(rows), fitted, strict=True)
        return tuple(_overlay(span, placed, positions, own) for placed, own in fields)

    return place


def _overlaid(
    table: DaskBlocks, usual: Callable[[Floats], Floats], positions: Ints, values: Floats
) -> Any:
    blocks = table.derive(lambda span, rows, *_: (_overlay(span, usual(rows), positions, values),))
    return blocks.array(0, np.float64, *values.shape[1:])


def _overlay(span: slice, block: Any, positions: Ints, values: Any) -> Any:
    own = within(positions, span)
    block[positions[own] - span.start] = values[own]
    return block


def _unknown(rows: Floats) -> Floats:
    return np.full(len(rows), np.nan)
