"""The one way in which this package compiles a loop."""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would drop NaN and infinity checks. Kernels are serial and release the GIL, so
# that `coterie.parallel` can run them on threads, which is safe under fork, joblib and Dask.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _OptionalCache(FunctionCache):
    """A cache only saves time, so a full disk or a damaged file must not stop the work."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # Numba would first import its whole compiler, which takes longer than a small fit.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, and cache the result on disk wherever a folder is writable."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled._cache = _OptionalCache(function)  # what `cache=True` does, with Numba's class
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a long step of a kernel, which makes no array. Python cannot call it.

    Without wrappers and reference counts it compiles in about half the time.
    """
    return cast(Function, numba.njit(**_INLINED | {"forceinline": False, "_nrt": False})(function))


def inlined(function: Function) -> Function:
    """Compile a small step into the kernels that call it. Python cannot call it."""
    return cast(Function, numba.njit(**_INLINED)(function))


def inlined_in_order(function: Function) -> Function:
    """Like `inlined`, for arithmetic whose accuracy depends on the order of its terms."""
    return cast(Function, numba.njit(**_INLINED | {"fastmath": {"contract"}})(function))
