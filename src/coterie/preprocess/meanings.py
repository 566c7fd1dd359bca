"""What a column's name says that it is for: a place, an age, an outcome or a weight."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from coterie.core.wording import InputError
from coterie.io.spelling import name_key, name_words
from coterie.io.table import Table
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.readers import Age, DaysBefore

_LATITUDES, _LONGITUDES = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}
_OUTCOME = re.compile(
    "(is|has|did|will)?(churn(ed)?|attrition|exited|converted|survived|fraud|defaulted|outcome"
    "|target|response)(flag|label|status|value)?"
)
_SURVEY_WEIGHT = re.compile(
    "(survey|sampling|respondent|poststrat|design)(weight|wgt|wt)|pweight|wgt"
)
_BIRTH_YEAR = re.compile(".*(birthy(ea)?r|y(ea)?r(of)?birth|yearborn)|yob|born|geburtsjahr")


def is_birth_year(name: str) -> bool:
    return bool(_BIRTH_YEAR.fullmatch(name_key(name)))


def read_meanings(table: Table, columns: list[Column], fixed: Collection[str]) -> list[Column]:
    """The columns named in `fixed` stay as the user set them."""
    free = [column for column in columns if column.name not in fixed]
    changed = {c.name: c for c in (*_places(free), *_outcomes(free), *_weights(free))}
    for column in free:
        if is_birth_year(column.name) and _lies_within(column, 1800, 2200):
            age = Age(_latest_year(table, columns))
            numbers = age.read(table, column.name)
            changed[column.name] = Column.measured(column.name, "years of birth", numbers, age)
    return [changed.get(column.name, column) for column in columns]


def as_place(latitude: Column, longitude: Column, reason: str) -> list[Column]:
    return [
        replace(latitude, role=Role.PLACE, reason=reason, longitude=longitude.name),
        replace(longitude, role=Role.PLACE, reason=reason),
    ]


def _lies_within(column: Column, low: float, high: float) -> bool:
    ordered = column.ordered
    return ordered is not None and not column.reader and low <= ordered[0] <= ordered[-1] <= high


def _places(columns: list[Column]) -> list[Column]:
    """`pickup_lat` goes with `pickup_lon`."""

    def by_rest(words: set[str], most: int) -> dict[tuple[str, ...], Column]:
        return {
            tuple(word for word in own if word not in words): column
            for column in columns
            if words.intersection(own := name_words(column.name))
            and _lies_within(column, -most, most)
        }

    north, east = by_rest(_LATITUDES, 90), by_rest(_LONGITUDES, 360)
    pairs = [(north[rest], east[rest]) for rest in north.keys() & east.keys()]
    return [column for pair in pairs for column in as_place(*pair, "latitude and longitude")]


def _outcomes(columns: list[Column]) -> list[Column]:
    """Groups formed by an outcome would predict it perfectly, and new rows do not have it yet."""
    if sum(column.role in (Role.MEASUREMENT, Role.CATEGORY) for column in columns) < 2:
        return []
    return [
        replace(column, role=Role.DESCRIBED, reason="named like an outcome")
        for column in columns
        if column.levels and column.levels.n_distinct == 2 and column.role == Role.CATEGORY
        if _OUTCOME.fullmatch(name_key(column.name))
    ]


def _weights(columns: list[Column]) -> list[Column]:
    return [
        Column(column.name, Role.IGNORED, "named like a survey's weight; apply it with --weight")
        for column in columns
        if column.numbers and _SURVEY_WEIGHT.fullmatch(name_key(column.name))
    ]


def _latest_year(table: Table, columns: list[Column]) -> int:
    """That of the table's latest date, or else this year."""
    years = []
    for column in columns:
        if column.role == Role.DATE:
            try:
                day = DaysBefore.of(table, column.name)[0].day
            except InputError:  # Times of day, or days that could be months.
                continue
            years.append(int(day.astype("datetime64[Y]").astype(int)) + 1970)
    return max(years, default=date.today().year)
