"""The hints that move one row to another group."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coterie.core.wording import InputError
from coterie.io.hints import Hint
from coterie.tables.fit import Fit, numbered_as_shown
from coterie.tables.numbering import NumberedGroups, following, middle_rows, what_changed

_FEW = 0.01  # of the rows


class _Tried(NamedTuple):
    added: list[Hint]
    fit: Fit
    groups: NumberedGroups  # under the numbers that the user is to see


def moved(
    fit: Fit, row: int, group: int, refit: Callable[[list[Hint]], Fit]
) -> tuple[list[Hint], Fit, str]:
    """The hints to add, the fit that they give, and what that changes.

    Hints teach, so one may rearrange whole groups. Of a few ways to say the move, this takes the
    one that changes least.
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
    if group not in fit.labels:
        raise InputError(f"There is no group {group}.")
    before, at, tried = NumberedGroups.of_all(fit.result.labels), fit.rows.searchsorted(row), []

    def upset(one: _Tried) -> tuple[bool, float]:
        return one.groups.labels[at] != group, np.mean(one.groups.labels != before.labels)

    for added in _ways(fit, row, group):
        after = refit(earlier + added)
        now = NumberedGroups.of_all(after.result.labels)
        # A saved model numbers the groups itself.
        one = _Tried(added, after, following(before, now) if fit.kept is None else now)
        if after.is_kept(added[0]):
            tried.append(one)
            if upset(one) <= (False, _FEW + 1 / len(fit.rows)):
                break
    if not tried:
        raise InputError(f"The data and the other hints overrule moving {name}.")
    added, after, now = min(tried, key=upset)
    is_plain = np.array_equal(now.labels, after.result.labels)
    if fit.kept is None and (not is_plain or any(hint.leaders for hint in earlier)):
        leaders = after.rows[middle_rows(after.matrix, now)]
        added[-1] = added[-1]._replace(leaders=tuple(leaders.tolist()))
        result = numbered_as_shown(after.result, added, after.rows)
        after = replace(after, result=result, hints=earlier + added)
    return added, after, what_changed(before, now)


def _ways(fit: Fit, row: int, group: int) -> Iterator[list[Hint]]:
    """Tie it to a row of the new group, and then also keep it apart from one of the old."""
    new, old = (_partners(fit, row, one) for one in (group, fit.labels[row]))
    for partner in dict.fromkeys(new):
        yield [Hint(row, partner, True)]
    for partner, former in dict.fromkeys(zip(new, old, strict=False)):
        yield [Hint(row, partner, True), Hint(row, former, False)]


def _partners(fit: Fit, row: int, group: int) -> list[int]:
    """A table row from the middle of the group, and its nearest to `row` that is not a copy."""
    gaps = np.abs(fit.matrix - fit.matrix[fit.rows.searchsorted(row)]).sum(axis=1)
    inside = np.flatnonzero((fit.result.labels == group) & (gaps > 0))
    if not len(inside):
        return []
    members = NumberedGroups(inside, np.zeros_like(inside), np.ones(len(inside)), False)
    return fit.rows[[middle_rows(fit.matrix, members)[0], inside[gaps[inside].argmin()]]].tolist()
