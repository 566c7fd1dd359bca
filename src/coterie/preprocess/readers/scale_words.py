"""The order of a survey's answers, from their English words or their numbers."""

import re
from collections.abc import Sequence
from itertools import pairwise

from coterie.io.spelling import GAP_MARKS

_NO_ANSWER = re.compile(
    r"(?:i )?(?:don.?t|do not) know|does(?:n.?t| not) apply|(?:i )?prefer not\b.*"
    r"|no (?:answer|opinion|response)|refused|(?:can.?t|rather not) say|.*\(n/a\)"
)
_MIDDLE = re.compile(r"neither\b.*|neutral\b.*|undecided|unsure|not sure|uncertain|indifferent")
# From the weakest to the strongest. A bare word stands at the empty place.
_DEGREES = (
    "slightly|a little|a bit|mildly",
    "somewhat|partly|partially|tend to",
    "moderately|fairly|rather",
    "",
    "quite|mostly",
    "very|strongly|highly",
    "extremely|completely|totally|entirely|definitely|very strongly",
)
_DENIALS = {"not at all": -9.0, "not very": -0.5, "not so": -0.5, "not too": -0.5, "not": -4.0}
_OPPOSITES = {"oppose": "support", "difficult": "easy", "hard": "easy", "bad": "good"}
_OPPOSITES |= {"poor": "good", "negative": "positive", "worse": "better", "false": "true"}
# Each scale from low to high. Words between bars share a step.
_SCALES = (
    "never, almost never|very rarely|hardly ever, rarely|seldom, occasionally, sometimes, "
    "about half the time, often|frequently|regularly, usually|most of the time, "
    "very often|very frequently, almost always, always|all the time",
    "never, rarely|less often, yearly|annually|once a year, a few times a year, quarterly, "
    "less than once a month|less than monthly, monthly|once a month, "
    "a few times a month|several times a month|fortnightly, less than once a week, "
    "weekly|once a week, a few times a week|several times a week|2-3 times a week, most days, "
    "daily|every day|once a day, several times a day",
    "terrible|awful, very poor|very bad, poor|bad, below average, fair, "
    "average|ok|okay|neutral|satisfactory, above average, good, very good, great, excellent, "
    "outstanding",
    "none, very low, low, medium|moderate|mid|middle|average|normal, high, very high",
    "none, mild, moderate, severe, very severe",
    "not at all|none, very little, a little|slightly, somewhat|some, moderately|a moderate amount, "
    "quite a bit, a lot|very|very much, a great deal|extremely",
    "definitely not|definitely would not, probably not|probably would not, "
    "maybe|possibly|might or might not|not sure|unsure, probably|probably yes|probably would, "
    "definitely|definitely yes|definitely would",
)
_PLACES = [
    {word: float(at) for at, step in enumerate(scale.split(", ")) for word in step.split("|")}
    for scale in _SCALES
]
_AMOUNT = r"[$€£¥₹]?(\d[\d,]*(?:\.\d+)?) ?(k\b)?"
_UNIT = r"(?: ?[^\W\d]+| ?[%$€£]){0,2}"
_BELOW = re.compile(rf"(?:<=?|≤|under|below|less than|fewer than|up to) ?{_AMOUNT}{_UNIT}")
_ABOVE = re.compile(rf"(?:>=?|≥|over|above|more than) ?{_AMOUNT}{_UNIT}")
_RANGE = re.compile(
    rf"{_AMOUNT} ?(?:(?:[-\u2013]|to) ?{_AMOUNT}|\+|{_UNIT} ?(?:or|and) [a-z]+){_UNIT}"
)
_INTERVAL = re.compile(r"[(\[](-?\d+\.?\d*|-inf), ?(-?\d+\.?\d*|inf)[)\]]")
_MINUTES = {"min": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_200, "year": 518_400}
_TIME = re.compile(rf"(?:(\d+) ?(?:[-\u2013]|to) ?)?(\d+)(\+?) ?({'|'.join(_MINUTES)})[a-z]*")
_NUMBERED = re.compile(r"(\d\d?)(?: ?[-=:.)(\u2013] ?[^\W\d].*)?")


def is_no_answer(key: str) -> bool:
    return (key in GAP_MARKS and key != "none") or bool(_NO_ANSWER.fullmatch(key))


def places_on_scale(keys: Sequence[str]) -> list[float] | None:
    """A different number for each of these lower-case answers, if all lie on one scale."""
    # As in STRONGLY_AGREE and 'Agree (4)'.
    words = [re.sub(r" ?\(\d+\)$", "", key.replace("_", " ")) for key in keys]
    readings = [
        _by_degree(words),
        *([scale.get(word) for word in words] for scale in _PLACES),
        _by_range(keys),
        _by_number(keys),
    ]
    for places in readings:
        if len(set(places) - {None}) == len(keys):
            return [place for place in places if place is not None]
    return None


def _by_degree(keys: Sequence[str]) -> list[float | None]:
    """Such as 'strongly disagree' and 'not at all likely': degrees of one word or its opposite."""
    split = {key: _split(key) for key in keys if not _MIDDLE.fullmatch(key)}
    words = {_OPPOSITES.get(word, word) for _, word in split.values()}
    stem = min(words, key=len, default="")
    signs = {stem: 1} | {prefix + stem: -1 for prefix in ("dis", "un", "in", "im", "ir")}
    signs |= {word: -1 for word, opposite in _OPPOSITES.items() if opposite == stem}
    if any(word not in signs for _, word in split.values()):
        return []
    return [split[key][0] * signs[split[key][1]] if key in split else 0.0 for key in keys]


def _split(key: str) -> tuple[float, str]:
    degrees = _DENIALS | {
        word: float(at) for at, step in enumerate(_DEGREES, 1) for word in step.split("|")
    }
    for degree in sorted(filter(None, degrees), key=len, reverse=True):
        if key.startswith(degree + " ") or key.endswith(" " + degree):
            return degrees[degree], key.replace(degree, "", 1).strip().replace("  ", " ")
    return degrees[""], key


def _by_range(keys: Sequence[str]) -> list[float | None]:
    """Such as 'under 18', '18-29' and '60+'. Ranges that overlap are scores or codes."""
    if len({match[4] for key in keys for match in _TIME.finditer(key)}) > 1:
        keys = [_TIME.sub(_in_minutes, key) for key in keys]
    spans = [_span(key) for key in keys]
    ordered = sorted(span for span in spans if span)
    apart = all(high <= low for (_, high), (low, _) in pairwise(ordered))
    # Such as '1', '2', '3' and '4 or more'.
    counts_up = all(low - high <= 1 for (_, high), (low, _) in pairwise(ordered))
    is_capped = counts_up and any(high == float("inf") for _, high in ordered)
    if not apart or not (is_capped or 2 * sum(low < high for low, high in ordered) >= len(keys)):
        return []
    return [float(ordered.index(span)) if span else None for span in spans]


def _in_minutes(match: re.Match[str]) -> str:
    ends = (str(int(end) * _MINUTES[match[4]]) for end in (match[1], match[2]) if end)
    return "-".join(ends) + match[3]


def _span(key: str) -> tuple[float, float] | None:
    def value(digits: str, thousands: str | None) -> float:
        return float(digits.replace(",", "")) * (1000 if thousands else 1)

    if match := _INTERVAL.fullmatch(key):
        return float(match[1]), float(match[2])
    if match := _BELOW.fullmatch(key):
        return -float("inf"), value(*match.groups())
    if match := _ABOVE.fullmatch(key):
        return value(*match.groups()), float("inf")
    if match := _RANGE.fullmatch(key):
        low = value(match[1], match[2] or match[4])
        if match[3]:
            return (low, high) if (high := value(match[3], match[4])) > low else None
        downward = key.endswith(("less", "fewer", "under", "below", "younger"))
        return (-float("inf"), low) if downward else (low, float("inf"))
    single = "0" if key == "none" else key
    return (float(single),) * 2 if single.isdecimal() else None


def _by_number(keys: Sequence[str]) -> list[float | None]:
    """Such as '1 - Poor', '2', '3 - Good'. '1 - North' and '2 - South' have no order."""
    found = [_NUMBERED.fullmatch(key) for key in keys]
    words = [re.sub(r"^[\d\W]+|\)$", "", key) for key in keys]
    if not all(found) or not any(words) or (all(words) and not places_on_scale(words)):
        return []
    return [float(match[1]) for match in found if match]
