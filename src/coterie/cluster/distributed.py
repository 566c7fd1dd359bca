"""Any method on a Dask table: fit a subsample here, then extend its result to every block there.

Whatever ends up in a lazy array is a function of this module, never a closure, so that it pickles.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from coterie.cluster.assigners.flagged import OutlierFlagging, without_flagging
from coterie.cluster.assignment import Assigner, Assignment
from coterie.cluster.inputs import Dataset, Params, Supervision
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.registry import Method
from coterie.cluster.result import PER_ROW, ClusterResult
from coterie.cluster.sampling.subsample import Subsample
from coterie.core.arrays import Floats, Ints
from coterie.core.finite import check_range
from coterie.core.parameters import checked_weights
from coterie.core.wording import InputError
from coterie.hints import MOST_HINTS, Contradiction, Hints
from coterie.hints.pairs import is_unknown
from coterie.parallel import thread_limit
from coterie.parallel.distributed import DaskBlocks, as_dask_array, within

_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class DistributedFit:
    """`on_sample` covers the subsample's rows, and numbers clusters by their size in the table."""

    subsample: Subsample
    on_sample: ClusterResult
    hinted: Ints  # positions in the subsample

    def on_table(self) -> ClusterResult:
        """The result for every row, in lazy arrays. Fitted rows keep their labels, and so hints."""
        table, positions, result = self.subsample.table, self.subsample.positions, self.on_sample
        changes = {
            name: _overlaid(table, partial(_constant, PER_ROW[name]), positions, values)
            for name, values in result.present(*PER_ROW).items()
        }
        if isinstance(result.assigner, OutlierFlagging):
            flag = result.assigner.check.outliers
            changes["outliers"] = _overlaid(table, flag, positions, result.outliers)
        if result.memberships is not None:
            model = without_flagging(result.assigner)
            assert isinstance(model, PrototypeModel)
            own = positions[self.hinted], result.memberships[self.hinted]
            changes["memberships"] = _overlaid(table, model.memberships, *own)
        return replace(
            result,
            assignment=lazy_assignment(table, result.assigner, positions, result.assignment),
            center_rows=None if result.center_rows is None else positions[result.center_rows],
            sample_rows=positions,
            broken_hints=[
                (int(positions[i]), int(positions[j]), together)
                for i, j, together in result.broken_hints
            ],
            **changes,
        )


def fit_distributed(
    method: Method, table: DaskBlocks, params: Params, supervision: Supervision, weight: Any = 1
) -> DistributedFit:
    """Each block of `table` holds rows and perhaps their weights, which `weight` multiplies."""
    for name in params.listing_rows():
        raise InputError(f"{name} cannot name or list single rows when X is a Dask collection.")
    pairs = _checked_pairs(table.n_rows, supervision)
    known_rows, known_labels = _known(table, supervision.known_labels)
    pinned = np.unique(np.concatenate([known_rows, *map(np.ravel, pairs)]))
    with thread_limit(params.n_jobs):
        subsample = Subsample.of(table, pinned, params.rng())
    positions, labels, weights = subsample.positions, None, None
    check_range(subsample.matrix)
    if supervision.known_labels is not None:
        labels = np.full(len(positions), None)
        labels[np.searchsorted(positions, known_rows)] = known_labels
    if method.own_weights:
        weights = checked_weights(subsample.weights * weight, len(positions))
    elif subsample.own_weights is not None:
        weights = checked_weights(subsample.own_weights, len(positions))
    same, apart = (np.searchsorted(positions, rows) for rows in pairs)
    data = Dataset(subsample.matrix, weights, Supervision(same, apart, labels), subsample)
    try:
        result = method.fit(data, params)
    except Contradiction as error:
        ends, *chain = map(tuple, positions[np.array([error.apart, *error.chain])].tolist())
        raise Contradiction(ends, chain) from None
    numbers = _numbers_by_size(table, positions, result)
    return DistributedFit(subsample, result.renumbered(numbers), np.searchsorted(positions, pinned))


def lazy_assignment(
    table: DaskBlocks,
    assigner: Assigner,
    positions: Ints = _NO_ROWS,
    fitted: Assignment | None = None,
) -> Assignment:
    """Dask arrays that place every row. Those at `positions` are given what `fitted` says."""
    placed = table.derive(partial(_place, assigner, positions, fitted or Assignment.empty(0)))
    types = np.int64, np.float64, np.int64
    return Assignment(*(placed.array(index, dtype) for index, dtype in enumerate(types)))


def lazy_memberships(table: DaskBlocks, model: PrototypeModel) -> Any:
    return _overlaid(table, model.memberships, _NO_ROWS, np.empty((0, len(model.numbers))))


def _checked_pairs(n_rows: int, given: Supervision) -> tuple[Ints, Ints]:
    ranks = np.broadcast_to(0, n_rows)  # their order is settled later, and this takes no memory
    hints = Hints.check(ranks, given.must_link, given.cannot_link, trusted=False)
    pairs = hints.rows[hints.ends]
    return pairs[hints.together], pairs[~hints.together]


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
            raise InputError(f"known_labels may label at most {MOST_HINTS:,} rows.")
        return rows, values

    array = as_dask_array(np.array(labels, dtype=object) if isinstance(labels, list) else labels)
    if array.shape != (table.n_rows,):
        raise InputError(f"known_labels has the shape {array.shape} for {table.n_rows:,} rows.")
    return DaskBlocks.of({"known_labels": array}).reduce(find, join)


def _numbers_by_size(table: DaskBlocks, positions: Ints, result: ClusterResult) -> Ints:
    place = partial(_place, result.assigner, positions, result.assignment)
    count = result.n_clusters

    def count_rows(span: slice, rows: Floats, weights: Floats | None = None) -> Any:
        return np.bincount(place(span, rows)[0] + 1, weights, count + 1)[1:]

    return np.argsort(np.argsort(-table.reduce(count_rows), kind="stable"))


def _place(
    assigner: Assigner, positions: Ints, fitted: Assignment, span: slice, rows: Floats, *_: Floats
) -> tuple[Any, ...]:
    fields = zip(assigner.assign(rows), fitted, strict=True)
    return tuple(_overlay(span, placed, positions, own) for placed, own in fields)


def _overlaid(
    table: DaskBlocks, usual: Callable[[Floats], Any], positions: Ints, values: Any
) -> Any:
    """A Dask array of `usual(rows)`, but with these `values` at these `positions`."""
    blocks = table.derive(partial(_overlaid_block, usual, positions, values))
    return blocks.array(0, values.dtype, *values.shape[1:])


def _overlaid_block(
    usual: Callable[[Floats], Any],
    positions: Ints,
    values: Any,
    span: slice,
    rows: Floats,
    *_: Floats,
) -> tuple[Any]:
    return (_overlay(span, usual(rows), positions, values),)


def _overlay(span: slice, block: Any, positions: Ints, values: Any) -> Any:
    own = within(positions, span)
    block[positions[own] - span.start] = values[own]
    return block


def _constant(value: Any, rows: Floats) -> Any:
    return np.full(len(rows), value)
