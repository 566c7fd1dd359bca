"""Run tasks on a pool of threads."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from coterie.core.wording import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_STREAMED = 8  # each holds a block of a file

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_listener: ContextVar[Callable[[int, int], None] | None] = ContextVar("progress", default=None)


@cache
def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="coterie")


class _SerialBlas:
    """Holds BLAS to one thread while any of our work runs, as its threads would fight ours.

    The setting is global to the process, so the last of several callers restores it.
    """

    def __init__(self) -> None:
        self._controller = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limiter = self._controller.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limiter.restore_original_limits()


_serial_blas = cache(_SerialBlas)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
    os.register_at_fork(after_in_child=_serial_blas.cache_clear)


def thread_count() -> int:
    """How many threads work started here may use."""
    return _limit.get() or _cores()


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Use at most `n_jobs` threads inside. None and -1 mean all cores, -2 all but one."""
    if n_jobs is None:
        count = thread_count()
    elif not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    else:
        count = min(n_jobs, _cores()) if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)
    token = _limit.set(count)
    try:
        with _serial_blas():
            yield
    finally:
        _limit.reset(token)


@contextmanager
def reporting_to(listener: Callable[[int, int], None]) -> Iterator[None]:
    """Inside, each step of the work calls `listener(tasks begun, tasks)` as it goes."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def map_tasks(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`work(task)` for each task, in order. Calls nested inside `work` stay on their thread."""
    helpers = min(thread_count(), len(tasks)) - 1
    report = _listener.get() if len(tasks) > 1 else None
    if helpers < 1 and report is None:
        return [work(task) for task in tasks]
    results: list[Any] = [None] * len(tasks)
    waiting = list(reversed(range(len(tasks))))

    def drain() -> None:
        _limit.set(1)
        try:
            while (position := _take(waiting)) is not None:
                if report is not None:
                    report(position, len(tasks))
                results[position] = work(tasks[position])
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    with _serial_blas():
        futures = [_pool().submit(Context().run, drain) for _ in range(helpers)]
        Context().run(drain)
        for future in futures:
            if not future.cancel():
                future.result()
    return results


def stream_tasks(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Like `map_tasks`, but only a few tasks run ahead of the reader, so few results are held."""
    count, report = min(thread_count(), _MOST_STREAMED), _listener.get()
    if count == 1:
        yield from map(work, tasks)
        return

    def alone(task: Task) -> Result:
        _limit.set(1)
        return work(task)

    running: deque[Future[Result]] = deque()
    with _serial_blas():
        try:
            for position, task in enumerate(tasks):
                if report is not None:
                    report(position, len(tasks))
                running.append(_pool().submit(Context().run, alone, task))
                # One more waits, to start at once, if the pool itself keeps to the count.
                if len(running) >= count + (count == _cores()):
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            wait([future for future in running if not future.cancel()])


def _take(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None


def fill_rows(
    shape: tuple[int, ...], fill: Callable[[slice, Any], object], dtype: Any = float
) -> Any:
    """A new array, whose blocks of rows `fill(rows, out)` writes on several threads."""
    out = np.empty(shape, dtype)
    block_rows = 1 + (1 << 17) // max(1, math.prod(shape[1:]))
    map_blocks(lambda rows: fill(rows, out[rows]), len(out), block_rows)
    return out


def take_rows(X: Any, rows: Any) -> Any:
    """`X[rows]`, on several threads."""
    shape = len(rows), *X.shape[1:]
    return fill_rows(shape, lambda block, out: X.take(rows[block], 0, out, "clip"), X.dtype)


def map_blocks(work: Callable[[slice], Result], n_rows: int, block_rows: int) -> list[Result]:
    """`work(rows)` for each slice of `block_rows` consecutive rows, in order."""
    starts = range(0, n_rows, block_rows)
    return map_tasks(work, [slice(start, min(start + block_rows, n_rows)) for start in starts])
