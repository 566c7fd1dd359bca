"""Distances, each defined once."""

from coterie.distances.metric import METRICS, Metric
from coterie.distances.points import Coordinates, MatrixRows, Points, as_points

__all__ = ["METRICS", "Coordinates", "MatrixRows", "Metric", "Points", "as_points"]
