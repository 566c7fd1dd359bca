"""The format of a saved model: the records that it may hold, and how old files are brought up.

A record's name and field names belong to the format, and the code's own may change freely.
Within a version, a record may gain a field with a default. Any other change raises
`FORMAT_VERSION` and adds a step to `UPGRADES`.

Predictions also rest on code: the jitter, `Scale.apply`, the votes of `NearestRows`, and the
numbers of the rules in `prototypes/rules.py`. The tests' saved models guard those.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple

from coterie.cluster.assigners.composed import Composed
from coterie.cluster.assigners.flagged import OutlierCheck, OutlierFlagging
from coterie.cluster.assigners.fringe import Fringe
from coterie.cluster.assigners.nearest_rows import NearestRows
from coterie.cluster.assigners.renumbered import Renumbered
from coterie.cluster.assignment import NearestCenter
from coterie.cluster.prototypes.model import PrototypeModel
from coterie.cluster.prototypes.transform import Transform
from coterie.cluster.sampling.rare_clusters import RareClusters
from coterie.distances import Coordinates, Metric
from coterie.distances.composite import WeightedSum
from coterie.preprocess.choices import Choices
from coterie.preprocess.components import Components
from coterie.preprocess.encoders import ENCODERS
from coterie.preprocess.encoders.categories import CategoryEncoder, Coding
from coterie.preprocess.encoders.indicators import Indicators
from coterie.preprocess.encoders.measurements import MeasurementEncoder, Scale
from coterie.preprocess.encoders.places import Place
from coterie.preprocess.encoders.texts import Text
from coterie.preprocess.logs.rollup import Measure, Rollup
from coterie.preprocess.prepare import Preparation
from coterie.preprocess.readers import Age, BlankIsZero, DaysBefore, Duration, Ranks
from coterie.tables.drift import Baseline
from coterie.tables.model import Model, NoveltyCheck

FORMAT_VERSION = 2

Json = dict[str, Any]


class Record(NamedTuple):
    holder: type
    attributes: dict[str, str]  # by the field's name in the file


def _record(holder: type, names: str, **renamed: str) -> Record:
    """`names` are the same in the file and in the class. The rest are `in_file="in_class"`."""
    return Record(holder, {name: name for name in names.split()} | renamed)


_RECORDS = {
    "table_model": _record(
        Model,
        "method n_clusters preparation assigner imputations rollup "
        "names has_own_names is_continuum baseline",
        territory="novelty",
    ),
    "baseline": _record(Baseline, "shares columns edges counts correlations"),
    "table_territory": _record(NoveltyCheck, "landmarks reach"),
    "table_preparation": _record(Preparation, "encoders donors components"),
    "components": _record(Components, "origin axes"),
    "category_indicators": _record(Indicators, "name keys slots features has_rare"),
    "measurements": _record(MeasurementEncoder, "scales"),
    "table_scale": _record(
        Scale, "name unit step knee centre spread small usual large shared reader"
    ),
    "ranks": _record(Ranks, "labels"),
    "duration": _record(Duration, ""),
    "days_before": _record(DaysBefore, "latest day_first whole_days"),
    "age": _record(Age, "year"),
    "blank_is_zero": _record(BlankIsZero, "unit"),
    "choices": _record(Choices, "name separator keys labels"),
    "text": _record(Text, "name terms axes model n_features"),
    "place": _record(Place, "latitude longitude axes is_flat spread"),
    "rollup": _record(Rollup, "per measures dates n_days"),
    "rollup_measure": _record(Measure, "name way sources key reader"),
    "categories": _record(CategoryEncoder, "codings blur"),
    "table_coding": _record(Coding, "name keys points has_rare"),
    "composed": _record(
        Composed, "view inner means numbers fringe certainty", outposts="rare_clusters"
    ),
    "renumbered": _record(Renumbered, "inner numbers"),
    "nearest_center": _record(NearestCenter, "centers"),
    "nearest_rows": _record(NearestRows, "points labels noise"),
    "prototypes": _record(PrototypeModel, "view centers factors costs kind m numbers"),
    "outposts": _record(RareClusters, "centers radii"),
    "view": _record(Transform, "origin scale tamed axes length"),
    "coordinates": _record(Coordinates, "metric rows"),
    "weighted_sum": _record(WeightedSum, "points weight rest"),
    "metric": _record(Metric, "name p unit origin whitening"),
    "outlier_flagging": _record(OutlierFlagging, "inner check"),
    "outlier_check": _record(OutlierCheck, "metric fringe"),
    "fringe": _record(Fringe, "view centers radii n_clusters"),
}


def records() -> dict[str, Record]:
    """An encoder that is not listed above is stored under its `kind` and its own field names."""
    encoders: tuple[Any, ...] = ENCODERS
    own = {one.kind: _record(one, " ".join(f.name for f in fields(one))) for one in encoders}
    return own | _RECORDS


def _to_encoders(model: Json) -> Json:
    """Version 1 had no encoders: the preparation itself held the scales and the codings."""
    old = model["fields"]["preparation"]["fields"]
    scales, codings, blur = old.pop("scales"), old.pop("codings"), old.pop("blur")
    old["encoders"] = [
        *([{"class": "measurements", "fields": {"scales": scales}}] if scales else []),
        *(
            [{"class": "categories", "fields": {"codings": codings, "blur": blur}}]
            if codings
            else []
        ),
    ]
    return model


# Each takes model.json of its version to that of the next.
UPGRADES: dict[int, Callable[[Json], Json]] = {1: _to_encoders}


def upgraded(model: Json, version: int) -> Json:
    for step in range(version, FORMAT_VERSION):
        model = UPGRADES[step](model)
    return model
