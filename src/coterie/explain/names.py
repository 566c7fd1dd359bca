"""A short name for each group, from its traits or from the user."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from coterie.core.wording import InputError, printable, quoted, rounded, shortened_name
from coterie.explain.contrast import MIDDLING
from coterie.io.read import read_table
from coterie.io.spelling import FORMULA_START, NAME_JOINT, as_text, loose_keys
from coterie.preprocess.columns import Column, Role
from coterie.preprocess.encoders.base import Trait
from coterie.preprocess.readers import Age, DaysBefore, Ranks

ALL_ROWS, HEADING = "All rows", "Measure"  # the profile's other columns
_RESERVED = {ALL_ROWS.casefold(), HEADING.casefold()}
_SHORT = 56  # characters
_PHRASES, _WORDS, _LONGEST_PART, _LONGEST_NAME = 2, 3, 28, 200


# What a name may be made of, best first. A phrase such as "low age" has the group's typical value.
Phrases = dict[str, str | None]


def phrases(found: Sequence[tuple[Trait, Column]]) -> Phrases:
    """A text's words come as one phrase."""
    words = [t.level for t, column in found if column.role == Role.TEXT and t.level]
    first = [", ".join(printable(word, _LONGEST_PART) for word in words[:_WORDS])] * bool(words)
    made: Phrases = dict.fromkeys(first)
    for trait, column in found:
        if column.role != Role.TEXT:
            made.setdefault(_phrase(trait, column), _figure(trait, column))
    return made | dict.fromkeys(words[_WORDS:])


def _figure(trait: Trait, column: Column) -> str | None:
    if trait.quartiles is None or isinstance(column.reader, Ranks):
        return None
    low, high = trait.quartiles
    return column.show(rounded(trait.value, (high - low) / 3 or abs(trait.value) / 10))


def _phrase(trait: Trait, column: Column) -> str:
    name = _brief(column.name)
    if trait.level is not None:
        return f"{name}: {printable(trait.level, _LONGEST_PART)}"
    if column.role == Role.PLACE:
        return "near " + trait.text.rpartition(" near ")[2].partition(":")[0]
    if isinstance(column.reader, Ranks):
        return f"{name}: {printable(column.show(trait.value), _LONGEST_PART)}"
    if trait.text.startswith(f"{MIDDLING} {shortened_name(column.name)}"):
        return f"{MIDDLING} {name}"
    sides = {Age: ("younger", "older"), DaysBefore: (f"recent {name}", f"early {name}")}
    return sides.get(type(column.reader), (f"low {name}", f"high {name}"))[trait.effect > 0]


def _brief(name: str) -> str:
    """A long name by its last words: in a survey those are the item, and the rest the question."""
    if len(name) <= _LONGEST_PART:
        return printable(name)
    item = name.rpartition(NAME_JOINT)[2]
    if len(item) > _LONGEST_PART:
        end = item[-_LONGEST_PART:]
        item = "…" + (end.partition(" ")[2] or end)
    return printable(item or name, _LONGEST_PART + 1)


def distinct_names(
    parts: Mapping[int, Phrases], fixed: Sequence[str], has_text: bool
) -> dict[int, str]:
    """Names of the same phrases, in any order, read the same.

    Such a name ends on a phrase that its rivals lack, or else gains a figure, or else its number.
    """
    names = {k: fixed[k] for k in parts if k < len(fixed) and fixed[k]}
    # Where no group has a trait, as in an embedding, nothing says that one is average.
    plain = "all alike" if len(parts) == 1 else "average" if any(parts.values()) else "unnamed"
    made = {k: _leading(list(own), has_text) for k, own in parts.items() if k not in names}
    for k, rivals in _rivals(made).items():
        own = [part for part in parts[k] if not any(part in parts[j] for j in rivals)]
        made[k] = list(dict.fromkeys([made[k][0], own[0]])) if own else made[k]
    for k, rivals in _rivals(made).items():
        for at, part in enumerate(made[k]):
            if (figure := parts[k][part]) and all(parts[j][part] != figure for j in rivals):
                made[k] = [*made[k][:at], f"{part} (about {figure})", *made[k][at + 1 :]]
                break
    names |= {k: ", ".join(own) or plain for k, own in made.items()}
    uses = Counter([*(name.casefold() for name in names.values()), *_RESERVED])
    alike = {k for k in made if uses[names[k].casefold()] > 1} | set(_rivals(made))
    return names | {k: f"{names[k]} ({k})" for k in alike}


def _leading(parts: list[str], has_text: bool) -> list[str]:
    some = parts[:_PHRASES]
    return parts[:1] if has_text or len(", ".join(some)) > _SHORT else some


def _rivals(made: Mapping[int, list[str]]) -> dict[int, list[int]]:
    """For each name that has any, the others of the same phrases."""
    alike = defaultdict(list)
    for k, own in made.items():
        alike[frozenset(own)].append(k)
    return {k: [j for j in ks if j != k] for ks in alike.values() if len(ks) > 1 for k in ks}


def read_names(given: Any) -> dict[int, str]:
    """From a dict, or a file whose first two columns have a group's number and its name."""
    if isinstance(given, Mapping):
        lines = [(key, name, "names") for key, name in given.items()]
    else:
        table = read_table(given)
        if table.frame.width < 2:
            raise InputError(f"{table.name} needs two columns: `cluster` and `name`.")
        first, second = table.frame.columns[:2]
        numbers = table.find("cluster") or table.find("group") or first
        column = table.find("name") or table.find("cluster_name") or second
        unguarded = as_text(table.frame[column]).str.replace(f"^'({FORMULA_START})", "$1")
        cells = zip(loose_keys(table.frame[numbers]), unguarded, strict=True)
        lines = [(*pair, f"{table.name} {table.place(row)}") for row, pair in enumerate(cells)]
    names: dict[int, str] = {}
    for key, name, place in lines:
        number = str(key).casefold().replace("group", "").strip()
        name = "" if name is None else str(name).strip()
        if not (number.isdecimal() and len(number) < 10):
            raise InputError(f"{place}: {quoted(key or '')} is not the number of a group.")
        if int(number) in names:
            raise InputError(f"{place}: group {number} is named twice.")
        if len(name) > _LONGEST_NAME:
            raise InputError(f"{place}: a name has at most {_LONGEST_NAME} characters.")
        if name and name.casefold() in _RESERVED | {one.casefold() for one in names.values()}:
            raise InputError(f"{place}: the name {quoted(name)} is taken. No two may be alike.")
        names[int(number)] = name
    return names
