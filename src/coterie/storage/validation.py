"""Checks that the parts of a model fit each other.

Compiled kernels check no bounds, so a wrong shape or index in a file would crash the process.
"""

from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.flagged import OutlierFlagging
from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assigners.renumbered import Renumbered
from coterie.cluster.assignment import Assigner, NearestCenter
from coterie.cluster.prototypes import rules
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.core.arrays import Bools, Floats, Ints
from coterie.core.parameters import MOST_CLUSTERS
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import WeightedSum
from coterie.distances.metric import DEFINITIONS
from coterie.tables.model import Model

_DTYPE_KINDS = {Floats: "f", Ints: "i", Bools: "b"}
_annotations = cache(get_type_hints)


class Inconsistent(ValueError):
    """A model that no fit could have made."""


def check_types(holder: type, values: dict[str, Any]) -> None:
    """Hold the fields that were read for a record to its class's annotations."""
    for name, value in values.items():
        _require(_has_type(value, _annotations(holder)[name]), f"the type of {name}")


def _has_type(value: Any, wanted: Any) -> bool:
    if wanted in _DTYPE_KINDS:
        is_array = isinstance(value, np.ndarray) and value.ndim > 0 and value.dtype.isnative
        is_array = is_array and value.dtype.kind == _DTYPE_KINDS[wanted] and value.dtype != "f2"
        return is_array and value.itemsize <= 8 and bool(np.isfinite(value).all())
    if get_origin(wanted) in (Union, UnionType):
        return any(_has_type(value, option) for option in get_args(wanted))
    if get_origin(wanted) is tuple:
        return isinstance(value, tuple) and all(_has_type(x, get_args(wanted)[0]) for x in value)
    if wanted is Assigner:
        return hasattr(value, "assign")
    return isinstance(value, int | float if wanted is float else wanted)


def check_model(model: Model) -> None:
    preparation, novelty = model.preparation, model.novelty
    _require(all(one.columns and one.is_consistent() for one in preparation.encoders), "an encoder")
    _require(len(set(preparation.columns)) == len(preparation.columns), "the columns")
    _require(model.rollup is None or model.rollup.is_consistent(), "the derived columns")
    width = sum(len(one.feature_names) for one in preparation.encoders)
    _require(width > 0 and _is_matrix(preparation.donors, width), "the donors")
    if components := preparation.components:
        _require(components.origin.shape == (width,), "the components' origin")
        _require(_is_matrix(components.axes, width), "the components")
        width = len(components.axes)
    _require(_is_matrix(novelty.landmarks, width) and novelty.reach > 0, "the landmarks")
    count = _n_clusters(model.assigner, width)
    _require(len(model.names) in (0, model.n_clusters), "the names")
    if baseline := model.baseline:
        _require(baseline.is_consistent(model.n_clusters, preparation.columns), "the baseline")
    # Hints can add clusters that no new row will join.
    _require(count <= model.n_clusters <= count + 100 * MOST_CLUSTERS, "the number of clusters")


def _n_clusters(assigner: Assigner, width: int) -> int:
    """A bound on the labels that it gives to rows of this many features."""
    match assigner:
        case NearestCenter(centers):
            _require(_n_points(centers, width) > 0, "the centres")
            return len(centers)
        case OutlierFlagging(inner, check):
            _n_small_clusters(check.fringe, _n_embedded(check.metric, width))
            return _n_clusters(inner, width)
        case NearestRows(points, labels, noise):
            _require(isinstance(points, Coordinates), "the fitted rows")
            _require(noise is None or noise.shape == labels.shape, "the halo")
            count = _n_labels(labels, _n_points(points, width))
            _require(count <= len(labels), "the labels")
            return count
        case PrototypeModel(view, centers, factors, costs, kind, m, numbers):
            count, width = len(centers), _n_features(view, width)
            _require(_is_matrix(centers, width) and costs.shape == (count,), "the prototypes")
            _require(factors.shape in ((count, 0, 0), (count, width, width)), "their shapes")
            is_rule = kind in (rules.NEAREST, rules.POSTERIOR, rules.FUZZY, rules.COMPETING)
            _require(is_rule and (kind != rules.FUZZY or 1 < m < np.inf), "their rule")
            return _n_labels(numbers, count)
        case Renumbered(inner, numbers):
            _require(len(numbers) >= _n_clusters(inner, width), "the numbers")
            return _n_labels(numbers, len(numbers))
        case Composed(view, inner, means, rare, numbers, fringe, certainty):
            count = _n_clusters(means, width)
            inner_width = width if view is None else _n_features(view, width)
            _require(_n_clusters(inner, inner_width) <= len(numbers), "the inner labels")
            _require(rare.radii.shape == (_n_points(rare.centers, width),), "the rare clusters")
            _require(0 <= certainty <= 1, "the certainty")
            count += len(rare.radii) + (_n_small_clusters(fringe, width) if fringe else 0)
            _require(len(numbers) >= count, "the numbers")
            return _n_labels(numbers, len(numbers))
    raise Inconsistent(f"There is no check for {type(assigner).__name__}.")


def _n_small_clusters(fringe: Fringe, width: int) -> int:
    _require(_is_matrix(fringe.centers, _n_features(fringe.view, width)), "the fringe")
    _require(fringe.radii.shape == (len(fringe.centers),), "the fringe's radii")
    _require(0 <= fringe.n_clusters <= len(fringe.radii), "the small clusters")
    return fringe.n_clusters


def _n_labels(labels: Ints, length: int) -> int:
    _require(labels.shape == (length,) and length > 0 and labels.min() >= 0, "the labels")
    return int(labels.max()) + 1


def _n_features(view: Transform, width: int) -> int:
    """How many it makes of rows with this many."""
    _require(view.origin.shape == view.scale.shape == (width,) and (view.scale > 0).all(), "a view")
    _require(0 <= view.length < np.inf, "the length of a view")
    _require(view.axes is None or _is_matrix(view.axes, width), "the axes")
    return width if view.axes is None else len(view.axes)


def _n_points(points: Any, width: int) -> int:
    """How many there are, if rows of this many features can be measured against them."""
    if isinstance(points, WeightedSum):
        count = _n_points(points.points, width)
        _require(points.rest is None or _n_points(points.rest, width) == count, "a sum of metrics")
        _require(0 < points.weight < np.inf, "the weight of a metric")
        return count
    _require(points.rows.shape[1:] == (_n_embedded(points.metric, width),), "the points")
    return len(points)


def _n_embedded(metric: Metric, width: int) -> int:
    _require(
        metric.name in DEFINITIONS and 0 < metric.p < np.inf and 0 < metric.unit < np.inf,
        "a metric",
    )
    if metric.whitening is not None:
        _require(metric.origin is not None and metric.origin.shape == (width,), "a metric's origin")
        _require(_is_matrix(metric.whitening.T, width), "a metric's whitening")
    _require(metric.name != "haversine" or width == 2, "a metric's columns")
    return int(metric.embed(np.ones((1, width))).shape[1])


def _is_matrix(values: Floats, width: int) -> bool:
    return values.shape[1:] == (width,) and len(values) > 0


def _require(holds: Any, what: str) -> None:
    if not holds:
        raise Inconsistent(f"The model is inconsistent in {what}.")
