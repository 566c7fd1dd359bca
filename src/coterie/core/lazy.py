"""Values that are worked out on first use."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


def lazy(work: Callable[[Any], Value]) -> cached_property[Value]:
    """`cached_property`, without the lock by which Python 3.11 makes all instances take turns."""
    attribute = cached_property(work)
    vars(attribute)["lock"] = nullcontext()
    return attribute


class Deferred(Generic[Value]):
    """A value that is worked out when first called for. A pickle holds the value, not the work."""

    def __init__(self, work: Callable[[], Value]) -> None:
        self._work: Callable[[], Value] | None = work

    def __call__(self) -> Value:
        if (work := self._work) is not None:
            self._value, self._work = work(), None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return {"_work": None, "_value": self()}
