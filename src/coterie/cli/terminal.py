"""Printing. The user's text is never read as markup or as terminal codes."""

import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from coterie.core.wording import printable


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
