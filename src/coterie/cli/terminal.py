"""Printing. The user's text is never read as markup or as terminal codes."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import zip_longest
from typing import Any

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from coterie.tables.wording import printable

COMPILING = "Compiling for this machine, which happens once. Later runs start faster."


def _console() -> Console:
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else 10_000
    return Console(width=width)


def _print(renderable: Any) -> None:
    console = _console()
    with console.capture() as captured:
        console.print(renderable)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def say(text: str, indent: int = 0, style: str = "") -> None:
    _print(Padding.indent(Text(printable(text), style), indent))


def heading(text: str) -> None:
    click.echo()
    say(text, style="bold")


def section(title: str, lines: Iterable[str]) -> None:
    """A heading over its lines, or nothing if there are none."""
    if lines := list(lines):
        heading(title)
    for line in lines:
        say(line, 2)


def shortened(lines: list[str], most: int = 30) -> list[str]:
    rest = len(lines) - most
    return lines if rest <= 0 else [*lines[:most], f"and {rest:,} more, which --json lists"]


def grid(
    rows: Iterable[Sequence[object]], right: Iterable[int] = (), styles: Sequence[str] = ()
) -> None:
    """Aligned columns, of which those in `right` hold numbers. `styles` has one for each row."""
    styled = zip_longest(rows, styles, fillvalue="")
    cells = [[Text.assemble((printable(cell), style)) for cell in row] for row, style in styled]
    table, right = Table.grid(padding=(0, 2)), set(right)
    for index in range(len(cells[0])):
        table.add_column(justify="right" if index in right else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    _print(Padding.indent(table, 2))


def print_json(result: dict[str, Any]) -> None:
    click.echo(json.dumps(result, indent=2))


@contextmanager
def working(message: str) -> Iterator[None]:
    """A bar for the current step on a terminal, and a word if Numba starts to compile."""
    from numba.core import event
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from coterie.blocks import reporting_to

    errors = Console(stderr=True, highlight=False)

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                errors.print(COMPILING, soft_wrap=True)

        def on_end(self, _: Any) -> None:
            pass

    with ExitStack() as stack:
        stack.enter_context(event.install_listener("numba:compile", Announcer()))
        if sys.stderr.isatty():
            columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn()
            bar = Progress(*columns, TimeElapsedColumn(), console=errors, transient=True)
            step = stack.enter_context(bar).add_task(printable(message), total=None)
            stack.enter_context(
                reporting_to(lambda done, total: bar.update(step, completed=done, total=total))
            )
        yield
