"""The one way in which this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would drop NaN and infinity checks. Kernels are serial and release the GIL, so
# that `coterie.parallel` can run them on threads, which is safe under fork, joblib and Dask.
_OPTIONS = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_INLINED = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, and cache the result on disk wherever a folder is writable."""
    try:
        return cast(Function, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small step into the kernels that call it. Python cannot call it."""
    return cast(Function, numba.njit(**_INLINED)(function))


def inlined_in_order(function: Function) -> Function:
    """Like `inlined`, for arithmetic whose accuracy depends on the order of its terms."""
    return cast(Function, numba.njit(**_INLINED | {"fastmath": {"contract"}})(function))
