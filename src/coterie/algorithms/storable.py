"""The classes that a saved model may hold, under the names that its file uses.

Each is a frozen dataclass whose fields are arrays, None, booleans, numbers, strings, or other
classes listed here. These names and fields are part of the file format.
"""

from coterie.algorithms.affinity.similar import MostSimilar
from coterie.algorithms.assignment import NearestCenter
from coterie.algorithms.composed import Composed
from coterie.algorithms.nearest_rows import NearestRows
from coterie.algorithms.outposts import Outposts
from coterie.algorithms.prototypes.model import PrototypeModel
from coterie.algorithms.prototypes.view import View
from coterie.algorithms.renumbered import Renumbered
from coterie.distances import Coordinates, MatrixRows, Metric
from coterie.distances.composite import WeightedSum

STORABLE: dict[str, type] = {
    "composed": Composed,
    "outposts": Outposts,
    "coordinates": Coordinates,
    "matrix_rows": MatrixRows,
    "metric": Metric,
    "nearest_center": NearestCenter,
    "nearest_rows": NearestRows,
    "prototypes": PrototypeModel,
    "view": View,
    "most_similar": MostSimilar,
    "renumbered": Renumbered,
    "weighted_sum": WeightedSum,
}
