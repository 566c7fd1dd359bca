"""Attributes that are worked out on first use."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


def lazy(work: Callable[[Any], Value]) -> cached_property[Value]:
    """`cached_property`, without the lock by which Python 3.11 makes all instances take turns."""
    attribute = cached_property(work)
    vars(attribute)["lock"] = nullcontext()
    return attribute
