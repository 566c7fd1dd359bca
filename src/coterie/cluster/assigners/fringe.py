"""What lies outside the main body of the rows: small isolated clusters, and outliers."""

from dataclasses import dataclass

import numpy as np

from coterie.cluster.assignment import Assignment
from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.jit import kernel
from coterie.parallel import fill_rows

OUTLIER_CONFIDENCE = 0.2  # the most that an outlier can have
IN_BODY, OUTLIER = -1, -2


@dataclass(frozen=True)
class Fringe:
    """Balls, as seen in `view`. The first `n_clusters` are clusters; the rest cover the body."""

    view: Transform
    centers: Floats  # (n_balls, n_axes)
    radii: Floats  # (n_balls,)
    n_clusters: int

    def locate(self, X: Floats) -> Ints:
        """For each row, its small cluster, `IN_BODY` or `OUTLIER`."""
        centers, radii = (np.require(a, float, ["C", "W"]) for a in (self.centers, self.radii))

        def look(block: slice, out: Ints) -> None:
            _first_ball(self.view(X[block]), centers, radii, self.n_clusters, out)

        return fill_rows((len(X),), look, np.int64)

    def without_clusters(self) -> "Fringe":
        """Their rows become outliers."""
        cover = slice(self.n_clusters, None)
        return Fringe(self.view, self.centers[cover], self.radii[cover], 0)

    def claim(self, X: Floats, placed: Assignment, first_label: int) -> Bools:
        """Move rows to the small clusters and doubt the outliers, in place. Gives the outliers."""
        places = self.locate(X)
        outliers, rows = places == OUTLIER, np.flatnonzero(places >= 0)
        placed.confidence[outliers] *= OUTLIER_CONFIDENCE
        placed.runner_up[rows] = placed.labels[rows]
        placed.labels[rows], placed.confidence[rows] = first_label + places[rows], 1.0
        return outliers


@kernel
def _first_ball(rows: Floats, centers: Floats, radii: Floats, n_clusters: int, out: Ints) -> None:
    for i in range(len(rows)):
        out[i] = OUTLIER
        for ball in range(len(radii)):
            square = 0.0
            for f in range(rows.shape[1]):
                square += (rows[i, f] - centers[ball, f]) ** 2
            if square <= radii[ball] ** 2:
                out[i] = ball if ball < n_clusters else IN_BODY
                break
