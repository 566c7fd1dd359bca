"""Rows together with the distance between them, whether computed or looked up in a matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from coterie.core.arrays import Floats, Ints
from coterie.core.jit import kernel
from coterie.core.wording import InputError
from coterie.distances.folds import Squares, fill_pairs, fill_tile
from coterie.distances.metric import Metric

PRODUCT_FEATURES = 20  # from here on, a matrix product beats direct differences


@dataclass(frozen=True)
class Coordinates:
    """Rows that `metric` has embedded."""

    metric: Metric
    rows: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def degree(self) -> int:
        return self.metric.degree

    @property
    def uses_products(self) -> bool:
        return isinstance(self.metric.fold, Squares) and self.rows.shape[1] >= PRODUCT_FEATURES

    def take(self, index: Ints | slice) -> "Coordinates":
        rows = self.rows[index] if isinstance(index, slice) else self.rows.take(index, axis=0)
        return Coordinates(self.metric, np.ascontiguousarray(rows))

    def like(self, X: Floats) -> "Coordinates":
        """New rows, ready to be measured against these."""
        return Coordinates(self.metric, self.metric.embed(X))

    def stored(self) -> Self:
        """What must be kept to measure new rows against these."""
        return self

    def totals(self, other: Self) -> Floats:
        """A tile of values that `finish` turns into distances. Keep it small enough to cache."""
        if self.uses_products and min(len(self), len(other)) >= 8:
            return _squares_by_products(self.rows, other.rows)
        out = np.empty((len(self), len(other)))
        fill_tile(self.metric.fold, self.rows, np.ascontiguousarray(other.rows.T), out)
        return out

    def finish(self, totals: Floats) -> Floats:
        return self.metric.finish(totals)

    def distances(self, other: Self) -> Floats:
        """The tile of distances from each of these rows to each of the other's."""
        return self.finish(self.totals(other))

    def paired(self, other: Self) -> Floats:
        """The distance from each row to the other's row in the same position."""
        out = np.empty(len(self))
        fill_pairs(self.metric.fold, self.rows, other.rows, out)
        return self.finish(out)


@dataclass(frozen=True)
class MatrixRows:
    """Some rows of a matrix of distances, whose columns stand for the fitted rows.

    The methods are those of `Coordinates`.
    """

    matrix: Floats
    ids: Ints

    degree = 1

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, index: Ints | slice) -> "MatrixRows":
        return MatrixRows(self.matrix, self.ids[index])

    def like(self, X: Floats) -> "MatrixRows":
        return MatrixRows(X, np.arange(len(X)))

    def stored(self) -> "MatrixRows":
        return MatrixRows(np.empty((0, 0)), self.ids)

    def totals(self, other: Self) -> Floats:
        out = np.empty((len(self), len(other)))
        _gather(self.matrix, np.ascontiguousarray(self.ids), np.ascontiguousarray(other.ids), out)
        return out

    def finish(self, totals: Floats) -> Floats:
        return totals

    def distances(self, other: Self) -> Floats:
        return self.totals(other)

    def paired(self, other: Self) -> Floats:
        return self.matrix[self.ids, other.ids].astype(np.float64, copy=False)


Points = Coordinates | MatrixRows


def as_points(
    X: Floats, metric: str = "euclidean", p: float = 2.0, weights: Floats | None = None
) -> Points:
    """The finite matrix X as points under a metric. With "precomputed", X holds distances."""
    if metric != "precomputed":
        fitted = Metric.fit(X, metric, p, weights)
        return Coordinates(fitted, fitted.embed(X))
    if X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed matrix must be square, but its shape is {X.shape}.")
    if X.min() < 0:
        row, column = divmod(int(X.argmin()), len(X))
        raise InputError(
            f"Negative values in data: row {row}, column {column} of the precomputed distances "
            f"is {X[row, column]}."
        )
    diagonal = X.diagonal()
    if diagonal.max() > 1e-6 * X.max():
        row = int(diagonal.argmax())
        raise InputError(
            f"Precomputed distances must have 0 on the diagonal, but row {row} has "
            f"{diagonal[row]}. Are these similarities?"
        )
    return MatrixRows(X, np.arange(len(X)))


@kernel
def _gather(matrix: Floats, rows: Ints, columns: Ints, out: Floats) -> None:
    for i in range(len(rows)):
        source = matrix[rows[i]]
        for j in range(len(columns)):
            out[i, j] = source[columns[j]]


def _squares_by_products(first: Floats, second: Floats) -> Floats:
    """Squared distances, to a relative error of about 1e-11."""
    origin = first.mean(axis=0)
    left, right = first - origin, second - origin
    products = left @ right.T
    norms = [np.einsum("ij,ij->i", side, side) for side in (left, right)]
    _products_to_squares(products, norms[0], norms[1], first, second)
    return products


@kernel
def _products_to_squares(
    tile: Floats, first_norms: Floats, second_norms: Floats, first: Floats, second: Floats
) -> None:
    for i in range(len(first)):
        row, own = tile[i], first_norms[i]
        # Below this, cancellation has eaten too many digits.
        trusted, doubtful = 1e-4 * own, 0
        for j in range(len(second)):
            row[j] = own + second_norms[j] - 2 * row[j]
            doubtful += row[j] <= trusted
        for j in range(len(second) if doubtful else 0):
            if row[j] <= trusted:
                total = 0.0
                for f in range(first.shape[1]):
                    total += (first[i, f] - second[j, f]) ** 2
                row[j] = total
