"""How messages, summaries and reports put things."""

import math
import re
from collections import Counter
from collections.abc import Iterable

# Control characters drive terminals, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
CURRENCY_SIGNS = ("$", "£", "€", "¥", "₹")


class InputError(ValueError):
    """A file or an option that cannot be used. The message names the cause and the place."""


class NoRows(InputError):
    """A table that has a header and nothing else."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has no rows of data.")


def printable(text: object, limit: int | None = None) -> str:
    """The user's text on one line, with its control characters spelled out."""
    shown = _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"


def shortened_name(name: str, limit: int = 60) -> str:
    """A column's name, cut in the middle: a survey's long names differ at their ends."""
    shown = printable(name)
    return (
        shown if len(shown) <= limit else f"{shown[: limit // 3]}…{shown[limit // 3 + 1 - limit :]}"
    )


def told_apart(names: Iterable[str], limit: int = 60) -> dict[str, str]:
    """Each name shortened, or in full where another would then read the same."""
    short = {name: shortened_name(name, limit) for name in names}
    uses = Counter(short.values())
    return {name: cut if uses[cut] == 1 else printable(name) for name, cut in short.items()}


def quoted(text: object) -> str:
    return f"'{printable(text, 60)}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 8) -> str:
    """'a, b and c', or 'a, b and 5 more'."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def rounded(value: float, spread: float) -> float:
    """Keep the digits that matter among values that differ by about `spread`."""
    return round(value, 1 - math.floor(math.log10(spread))) if spread > 0 else value


def amount(value: float, unit: str = "") -> str:
    number = f"{value + 0.0:,.12g}"
    if unit in CURRENCY_SIGNS:
        cents = value != round(value) and value == round(value, 2)
        return "-" * bool(value < 0) + unit + (f"{value:,.2f}" if cents else number).lstrip("-")
    return number + unit if unit in ("", "%") else f"{number} {unit}"


def percent(share: float) -> str:
    """A whole percentage that says 0% and 100% only when they are exact."""
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
