"""Place new rows from their similarities to the fitted rows."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assignment import Assignment, NearestCenter
from coterie.core.arrays import Floats, Ints
from coterie.distances import MatrixRows


@dataclass(frozen=True)
class MostSimilar:
    """Cluster k is whatever is most similar to the fitted row `columns[k]`."""

    columns: Ints
    top: float  # the similarity that counts as a distance of 0

    def assign(self, X: Floats) -> Assignment:
        similarities = np.ascontiguousarray(X[:, self.columns])
        distances = np.maximum(similarities.max(axis=1, keepdims=True), self.top) - similarities
        centers = MatrixRows(distances, np.arange(len(self.columns)))
        return NearestCenter(centers).assign(distances)
