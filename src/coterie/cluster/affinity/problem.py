"""Bring every kind of input to one form: distinct weighted points, and distances of at least 0."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy  # loads each of its parts, which are slow to import, on first use

from coterie.cluster.affinity.similar import MostSimilar
from coterie.cluster.assignment import Assigner, NearestCenter
from coterie.cluster.sampling.distinct import Distinct, distinct_points, distinct_rows
from coterie.core.arrays import Floats, Ints
from coterie.distances import Coordinates, MatrixRows
from coterie.distances.composite import Called, WeightedSum


@dataclass(frozen=True)
class Problem:
    """Between distinct rows, the user's similarity is `top - distance * unit ** degree`."""

    distinct: Distinct
    points: Any
    unit: float = 1.0
    top: float | None = None  # None unless similarities were given

    @classmethod
    def of_rows(cls, X: Floats, weights: Floats, metric: Any, p: float) -> "Problem":
        """Rows under a named metric, a weighted sum or a function, or a matrix of distances."""
        if isinstance(metric, Mapping) or callable(metric):
            distinct = distinct_rows(X, weights)
            rows = X[distinct.first]
            if callable(metric):
                return cls(
                    distinct, Called(partial(scipy.spatial.distance.cdist, metric=metric), rows)
                )
            return cls(distinct, WeightedSum.fit(rows, metric, p, distinct.weights))
        distinct, points = distinct_points(X, metric, p, weights)
        if isinstance(points, MatrixRows):
            distinct = _unless_columns_differ(X, weights, distinct)
            return cls(distinct, MatrixRows(X, distinct.first))
        # In the metric's own unit, no squared distance overflows.
        unscaled = Coordinates(replace(points.metric, unit=1.0), points.rows)
        return cls(distinct, unscaled, points.metric.unit)

    @classmethod
    def of_similarities(cls, S: Floats, weights: Floats, preference_given: bool) -> "Problem":
        """Adding a constant to a row's similarities and to its preference changes no message."""
        top = max(float(S.max()), 0.0) if preference_given else float(S.max())
        distances = top - S
        np.fill_diagonal(distances, 0)
        return replace(cls.of_rows(distances, weights, "precomputed", 2.0), top=top)

    def prices(self, preference: Floats, weights: Floats) -> Floats:
        """What it costs to make each input row an exemplar."""
        prices = weights * (self.top or 0.0) - preference
        for _ in range(self.points.degree):
            prices = prices / self.unit
        return prices

    def preference(self, price: float) -> float:
        """The preference that gives a row of weight 1 this price."""
        for _ in range(self.points.degree):
            price *= float(self.unit)
        return (self.top or 0.0) - price

    def assigner(self, exemplars: Ints, input_rows: Ints) -> Assigner:
        """What places new rows. `input_rows` are the exemplars' columns in a matrix."""
        if self.top is not None:
            return MostSimilar(input_rows, self.top)
        if isinstance(self.points, MatrixRows):
            return NearestCenter(replace(self.points, ids=input_rows).stored())
        centers = self.points.take(exemplars)
        if isinstance(centers, Coordinates):
            # Lengths rank centres as their squares do, and cannot overflow.
            name = centers.metric.name.removeprefix("sq")
            centers = Coordinates(replace(centers.metric, name=name, unit=self.unit), centers.rows)
        return NearestCenter(centers)


def _unless_columns_differ(distances: Floats, weights: Floats, distinct: Distinct) -> Distinct:
    """In an asymmetric matrix, equal rows are copies only if their columns are equal too."""
    originals = distinct.first[distinct.inverse]
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    if all(np.array_equal(row[copies], row[originals[copies]]) for row in distances if len(copies)):
        return distinct
    order = np.lexsort((distances.sum(axis=0), distinct.inverse))
    return Distinct(order, weights[order], np.argsort(order))
