"""Tells the blanks that mean something from gaps. It takes several columns to see which."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from coterie.core.arrays import Bools
from coterie.core.wording import percent, printable
from coterie.io.spelling import name_key
from coterie.preprocess.columns import NOT_ASKED, Column, Role
from coterie.preprocess.readers import BlankIsZero

_TICKS = {"x", "y", "yes", "1", "true", "checked", "selected", "on", "✓", "✔"}
_LEAST_SKIPPED, _FEWEST_SKIPPED = 0.03, 10


def read_blanks(columns: list[Column], fixed: Collection[str]) -> list[Column]:
    """The columns named in `fixed` stay as the user set them."""
    by_name = {column.name: column for column in columns}
    for step in (_tick_boxes, _follow_ups, _pivot_cells, _mostly_empty):
        ordered = [by_name[name] for name in sorted(by_name)]
        by_name |= {c.name: c for c in step(ordered) if c.name not in fixed}
    return list(by_name.values())


def _blanks(column: Column) -> Bools:
    if column.levels:
        return column.levels.codes < 0
    assert column.numbers
    return np.isnan(column.numbers.values)


def _tick_boxes(columns: list[Column]) -> list[Column]:
    """One value or nothing. The value is a tick or the option's name, or there are several such."""
    found = [
        (column, levels)
        for column in columns
        if column.role == Role.CONSTANT and (levels := column.levels) and levels.keys
    ]
    n_sparse = sum(_blanks(column).mean() > 0.2 for column, _ in found)
    return [
        replace(column, role=Role.CATEGORY, reason="a tick box", levels=levels.as_tick_box())
        if _blanks(column).mean() >= _LEAST_SKIPPED
        and (
            n_sparse >= 3
            or levels.keys[0] in _TICKS
            or name_key(levels.keys[0]) in name_key(column.name)
        )
        else replace(column, levels=None)
        for column, levels in found
    ]


def _follow_ups(columns: list[Column]) -> list[Column]:
    """Questions that are blank after a certain answer to another, and mostly filled elsewhere."""
    gates = [(c, c.levels) for c in columns if c.role == Role.CATEGORY and c.levels]
    found = []
    for column in columns if gates else []:
        if column.role not in (Role.MEASUREMENT, Role.CATEGORY) or column.choices:
            continue
        blank = _blanks(column)
        least = max(_FEWEST_SKIPPED, _LEAST_SKIPPED * len(blank))
        options = []
        for gate, levels in gates if blank.sum() >= least else []:
            sizes, blanks = (
                np.bincount(codes + 1, minlength=len(levels.keys) + 2)[1:-1]
                for codes in (levels.codes, levels.codes[blank])
            )
            # A blank opens no gate, and says nothing of who was asked.
            answers = np.array(levels.keys) != ""
            closed = answers & (sizes >= least) & (blanks >= 0.98 * sizes)
            asked = answers & ~closed
            if closed.any() and 2 * blanks[asked].sum() < sizes[asked].sum():
                label = printable(levels.labels[int(closed.argmax())], 30)
                options.append((-sizes[closed].sum(), f"{printable(gate.name, 40)} is {label}"))
        if options:
            why, own = min(options)[1], column.levels and column.levels.with_blank(NOT_ASKED)
            reason = f"{column.reason}; {NOT_ASKED} if {why}"
            found.append(replace(column, reason=reason, skipped_if=why, levels=own))
    return found


def _pivot_cells(columns: list[Column]) -> list[Column]:
    """Positive amounts with many blanks that go together, and with something in every row."""
    measured = [c for c in columns if c.role == Role.MEASUREMENT and not (c.reader or c.skipped_if)]
    cells = [
        (column, column.numbers)
        for column in measured
        if column.numbers and column.ordered is not None
        if len(column.ordered) < 0.9 * len(column.numbers.values)
        and (column.ordered > 0).mean() > 0.98
    ]
    if len(cells) < max(3, len(measured) / 2):
        return []
    blank = np.array([_blanks(column) for column, _ in cells])
    if blank.mean() < 0.3 or blank.all(axis=0).mean() > 0.01:
        return []
    ties = np.corrcoef(blank[:100])[np.triu_indices(len(blank[:100]), 1)]
    # Between independent columns this mean is 1, with a variance of 2 over the number of pairs.
    if blank.shape[1] * np.mean(ties**2) < 1.2 + 6 * np.sqrt(2 / len(ties)):
        return []
    return [
        Column.measured(column.name, "the cells of a pivot table", reader.filled(numbers), reader)
        for column, numbers in cells
        for reader in [BlankIsZero(numbers.unit)]
    ]


def _mostly_empty(columns: list[Column]) -> list[Column]:
    return [
        Column(column.name, Role.IGNORED, f"{percent(share)} empty")
        for column in columns
        if column.role == Role.MEASUREMENT
        and not column.skipped_if
        and (share := _blanks(column).mean()) > 0.5
    ]
