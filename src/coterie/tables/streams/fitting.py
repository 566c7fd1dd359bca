"""Fits a stream's sample, and fits again if placing the rows turns up a group that it missed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from coterie.cluster.assignment import cluster_means, compacted
from coterie.cluster.sampling.subsample import with_rare_clusters
from coterie.core.arrays import Floats, Ints
from coterie.io.streams.stream import Stream
from coterie.io.table import Sheet, Table
from coterie.io.write import write_files
from coterie.parallel import thread_limit
from coterie.parallel.distributed import OneBlock, within
from coterie.preprocess.logs.plan import log_advice
from coterie.tables.fit import Fit
from coterie.tables.gap_confidence import allowing_for_gaps
from coterie.tables.grouped import Files, fitted_results
from coterie.tables.model import assigned_and_flagged
from coterie.tables.results import UNFAMILIAR, Results, Tally
from coterie.tables.streams.placing import PlacedStream, place_stream, with_latest_dates

_TAIL, _USUAL_SUSPECTS = 0.005, 25_000  # at each end of the distances from a group's mean
_MOST_SUSPECTS = 2000  # from one block


@dataclass(frozen=True)
class GroupedStream:
    """No output may take the place of one of `inputs`."""

    fit: Fit
    placed: PlacedStream
    inputs: Sequence[Path | None]

    def rows(self) -> pl.DataFrame:
        return self.placed.rows()

    def labels(self) -> Ints:
        return self.placed.labels()

    def under(self, fit: Fit) -> tuple[Fit, "GroupedStream"]:
        placed = self.placed
        if fit.result is not self.fit.result:
            fit, placed = _with_sizes(fit, _place(placed.stream, fit))
        names = fit.names * fit.has_own_names
        return fit, replace(self, fit=fit, placed=replace(placed, names=names))

    def facts(self) -> dict[str, Any]:
        prepared, placed = self.fit.prepared, self.placed
        as_log = log_advice(prepared.table, prepared.columns, prepared.id_column)
        return {"notes": as_log + placed.notes, "n_unfamiliar": placed.tally.flags[UNFAMILIAR]}

    def write(self, output: Path | None, others: Files, sheets: Sequence[Sheet] = ()) -> None:
        with thread_limit(self.fit.settings.jobs):
            rows = [] if output is None else [(output, self.placed.writer(output, sheets))]
            write_files([*rows, *others], self.inputs)


def fit_stream(stream: Stream, fit_sample: Callable[[Table], Fit]) -> tuple[Fit, PlacedStream]:
    fit = fit_sample(stream.drawn)
    with thread_limit(fit.settings.jobs):
        if (dated := with_latest_dates(stream, fit.prepared.preparation)) is not stream:
            stream, fit = dated, fit_sample(dated.drawn)
        watch = _Watch(fit, stream.drawn.n_rows)
        placed = _place(stream, fit, watch)
        if len(missed := watch.missed_rows()):
            stream = stream.with_rows(missed)
            fit = fit_sample(stream.drawn)
            placed = _place(stream, fit)
    return _with_sizes(fit, placed)


class _Suspects(NamedTuple):
    positions: Ints
    rows: Floats


class _Watch:
    """Keeps the rows that lie unusually far from their group's mean, or near that of a ring.

    They are few, so only they are measured against the sample in the search for small clusters.
    """

    def __init__(self, fit: Fit, n_rows: int) -> None:
        self._fit, self._found = fit, list[_Suspects]()
        labels, count = fit.result.labels, fit.result.n_clusters
        self._means, self._bounds = np.zeros((count, fit.matrix.shape[1])), np.zeros((2, count))
        self._means[np.unique(labels)] = cluster_means(fit.matrix, compacted(labels))
        squares, tail = self._squares(fit.matrix, labels), min(_TAIL, _USUAL_SUSPECTS / n_rows)
        for label in np.unique(labels):
            self._bounds[:, label] = np.quantile(squares[labels == label], [tail, 1 - tail])

    def look(self, matrix: Floats, labels: Ints, positions: Ints, fitted: Ints) -> None:
        squares = self._squares(matrix, labels)
        low, high = self._bounds[:, labels]
        is_odd = (squares < low) | (squares > high)
        is_odd[fitted] = False
        rows = np.flatnonzero(is_odd)
        rows = np.sort(rows[np.argsort(high[rows] - squares[rows])[:_MOST_SUSPECTS]])
        if len(rows):
            self._found.append(_Suspects(positions[rows], matrix[rows]))

    def missed_rows(self) -> Ints:
        """The positions of the small far-off clusters of which the sample has too little."""
        if not self._found:
            return np.empty(0, int)
        in_order = sorted(self._found, key=lambda one: one.positions[0])
        positions, rows = map(np.concatenate, zip(*in_order, strict=True))
        matrix, rng = self._fit.matrix, np.random.default_rng(self._fit.settings.seed or 0)
        # The sampled rows are given negative places, so those that are added stand out.
        places, _ = with_rare_clusters(OneBlock(rows), np.arange(-len(matrix), 0), matrix, rng)
        return positions[places[places >= 0]]

    def _squares(self, matrix: Floats, labels: Ints) -> Floats:
        offsets = self._means.take(labels, axis=0)
        offsets -= matrix
        return np.einsum("ij,ij->i", offsets, offsets)


def _place(stream: Stream, fit: Fit, watch: _Watch | None = None) -> PlacedStream:
    """The sampled rows keep what the fit gave them."""
    result, preparation = fit.result, fit.prepared.preparation
    sampled = stream.drawn.numbers(fit.rows) - 1
    flagged = np.zeros(len(sampled), bool) if result.outliers is None else result.outliers

    def place(table: Table) -> tuple[Results, Tally]:
        features = preparation.apply(table)
        usable = np.flatnonzero(features.usable)
        # With every row placed, the assigner never meets an empty matrix.
        matrix = np.ascontiguousarray(features.matrix)
        placed, outliers = assigned_and_flagged(result.assigner, matrix)
        positions = table.numbers(np.arange(len(matrix))) - 1
        own = within(sampled, slice(positions[0], positions[-1] + 1))
        fitted = sampled[own] - positions[0]
        for values, given in zip((*placed, outliers), (*result.assignment, flagged), strict=True):
            values[fitted] = given[own]
        if watch:
            skipped = np.append(fitted, np.flatnonzero(~features.usable))
            watch.look(matrix, placed.labels, positions, skipped)
        placed = allowing_for_gaps(placed.take(usable), features, preparation, result.assigner)
        results = fitted_results(table, features, placed, outliers[usable], None, None)
        return results, results.tally(result.n_clusters)

    return place_stream(stream, preparation, fit.prepared.features.numbers, place)


def _with_sizes(fit: Fit, placed: PlacedStream) -> tuple[Fit, PlacedStream]:
    """Groups are numbered by their sizes in the whole table, unless they follow a saved model."""
    sizes = placed.tally.sizes
    if fit.kept is not None:
        return replace(fit, whole_sizes=sizes), replace(placed, names=fit.names * fit.has_own_names)
    order = np.argsort(-sizes, kind="stable")
    numbers = np.argsort(order)
    fit = replace(fit, result=fit.result.renumbered(numbers), whole_sizes=sizes[order])
    return fit, replace(placed, numbers=numbers)
