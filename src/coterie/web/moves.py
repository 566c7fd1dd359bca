"""The hints that move one row to another group."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coterie.cluster.assignment import compacted
from coterie.core.arrays import Bools
from coterie.core.wording import InputError
from coterie.io.hints import Hint
from coterie.tables.fit import Fit, numbered_as_shown
from coterie.tables.numbering import NumberedGroups, following, middle_rows, what_changed


def moved(
    fit: Fit, row: int, group: int, refit: Callable[[list[Hint]], Fit]
) -> tuple[list[Hint], Fit, str]:
    """The hints to add, the fit that they give, and what that changes.

    The row is tied to one from the middle of its new group. Where that alone would join the two
    groups, it is also kept apart from the middle of its old one.
    """
    earlier, home, name = list(fit.hints or []), int(fit.labels[row]), fit.ids.shown(row)
    if home < 0:
        raise InputError(f"{name} has no usable values, so it can be in no group.")
    if home == group:
        raise InputError(f"{name} is in group {group} already.")
    for hint in earlier:
        if hint.together and row in hint[:2] and fit.is_kept(hint):
            raise InputError(
                f"A hint ties {name} to {fit.ids.shown(hint.a + hint.b - row)}. Undo that hint, or "
                "remove its line from the hints file, and then move the row."
            )
    middles = _middles(fit, fit.rows != row)
    if group not in middles:
        raise InputError(f"There is no group {group}.")
    added = [Hint(row, middles[group], True)]
    after = refit(earlier + added)
    if home in middles and after.labels[middles[home]] == after.labels[row]:
        added.append(Hint(row, middles[home], False))
        after = refit(earlier + added)
    if after.labels[row] != after.labels[middles[group]]:
        raise InputError(f"The data and the other hints overrule moving {name}.")
    before, now = _numbered(fit), _numbered(after)
    if fit.kept is None:  # a saved model numbers the groups itself
        kept = following(before, now)
        if not np.array_equal(kept.labels, now.labels) or any(one.leaders for one in earlier):
            leaders = after.rows[middle_rows(after.matrix, kept)]
            added[-1] = added[-1]._replace(leaders=tuple(leaders.tolist()))
            result = numbered_as_shown(after.result, added, after.rows)
            after, now = replace(after, result=result, hints=earlier + added), kept
    return added, after, what_changed(before, now)


def _numbered(fit: Fit) -> NumberedGroups:
    return NumberedGroups.of_all(fit.result.labels)


def _middles(fit: Fit, among: Bools) -> dict[int, int]:
    """By group, a table row from its middle."""
    rows = np.flatnonzero(among & (fit.result.labels >= 0))
    groups = NumberedGroups(rows, compacted(fit.result.labels[rows]), np.ones(len(rows)), False)
    return {int(fit.labels[row]): row for row in fit.rows[middle_rows(fit.matrix, groups)].tolist()}
