"""The roles that the page can give a column, as changes to the options of `coterie fit`."""

from dataclasses import replace
from typing import Any

from coterie.io.table import Table
from coterie.preprocess.overrides import Overrides
from coterie.preprocess.prepare import Prepared

# By option. The empty one leaves the column to coterie.
ROLES = {
    "": "Automatic",
    "measurement": "Measurement",
    "category": "Category",
    "date": "Date",
    "text": "Text",
    "describe": "Describe only",
    "ignore": "Leave out",
    "weight": "Weight",
    "id": "Names the rows",
}
_SINGLE = ("weight", "id")
_OPTIONS = [*filter(None, ROLES), "ordered", "location"]


def given_roles(overrides: Overrides, table: Table) -> dict[str, str]:
    """The option that names each column, if one does."""
    return {
        table.find(name) or name: option
        for option in _OPTIONS
        for name in _named(overrides, option)
    }


def column_names(overrides: Overrides, prepared: Prepared) -> list[str]:
    """The table's columns, and then those of a log that an option has kept out of the table."""
    own = [column.name for column in prepared.columns]
    return list(dict.fromkeys([*own, *given_roles(overrides, prepared.table)]))


def with_role(overrides: Overrides, table: Table, column: str, role: str) -> Overrides:
    changes: dict[str, Any] = {}
    for option in _OPTIONS:
        named = _named(overrides, option)
        kept = [name for name in named if (table.find(name) or name) != column]
        if option == role:
            changes[option] = column if option in _SINGLE else (*kept, column)
        elif kept == named:
            continue
        elif option == "ordered":
            changes[option] = {k: v for k, v in (overrides.ordered or {}).items() if k in kept}
        else:
            changes[option] = None if option in (*_SINGLE, "location") else tuple(kept)
    return replace(overrides, **changes)


def _named(overrides: Overrides, option: str) -> list[str]:
    value = getattr(overrides, option)
    return [value] if isinstance(value, str) else list(value or ())
