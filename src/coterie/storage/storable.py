"""The classes that a saved model may hold, under the names that its file uses.

Each is a frozen dataclass whose fields are arrays, None, booleans, numbers, strings, or other
classes listed here. These names and fields are part of the file format.
"""

from coterie.cluster.affinity.similar import MostSimilar
from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assigners.renumbered import Renumbered
from coterie.cluster.assignment import NearestCenter
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.rare_clusters import RareClusters
from coterie.distances import Coordinates, MatrixRows, Metric
from coterie.distances.composite import WeightedSum

STORABLE: dict[str, type] = {
    "composed": Composed,
    "outposts": RareClusters,
    "coordinates": Coordinates,
    "matrix_rows": MatrixRows,
    "metric": Metric,
    "nearest_center": NearestCenter,
    "nearest_rows": NearestRows,
    "prototypes": PrototypeModel,
    "view": Transform,
    "most_similar": MostSimilar,
    "renumbered": Renumbered,
    "weighted_sum": WeightedSum,
}
