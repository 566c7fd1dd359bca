"""What a command shows on standard error while it works."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from coterie.parallel import reporting_to
from coterie.tables import progress

COMPILING = "Compiling the code that this table needs. It is kept, so later runs start faster."
NOTICEABLE_SECONDS = 3.0  # Another kind of table may need a little more, which takes less.


class Bar(event.Listener, progress.Progress):
    """One line for the current step, and a word once Numba has compiled for a while."""

    def __init__(self, message: str) -> None:
        self.display = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}"),
            BarColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True, highlight=False),
            transient=True,
        )
        self.display.add_task(message, total=None)
        self._task, self._announced = self.display.tasks[0], False
        self._depth, self._since, self._compiled = 0, 0.0, 0.0

    def step(self, message: str) -> None:
        self._task.description, self._task.total = message, None

    def report(self, begun: int, total: int) -> None:
        """Once the last task has begun, nothing says how long is left, so the bar pulses."""
        self._task.completed, self._task.total = begun, total if begun + 1 < total else None

    def on_start(self, _: Any) -> None:
        self._count_time(1)

    def on_end(self, _: Any) -> None:
        self._count_time(-1)

    def _count_time(self, change: int) -> None:
        """A kernel's steps compile within it. Numba's lock lets only one thread come here."""
        now = time.monotonic()
        self._compiled += (now - self._since) * (self._depth > 0)
        self._depth, self._since = self._depth + change, now
        if not self._announced and self._compiled >= NOTICEABLE_SECONDS:
            self._announced = True
            self.display.console.print(COMPILING, soft_wrap=True)


@contextmanager
def working(message: str) -> Iterator[Bar]:
    """The bar shows only on a terminal."""
    bar = Bar(message)
    with event.install_listener("numba:compile", bar):
        if sys.stderr.isatty():
            with bar.display, reporting_to(bar.report):
                yield bar
        else:
            yield bar
