"""Options that several commands share."""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The readers and writers check paths themselves, and word their own errors.
PATH = click.Path(path_type=Path, readable=False)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _separator(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    return "\t" if value in ("tab", "\\t") else value


def _orders(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    """The levels are a line of CSV, so one that holds a comma goes in double quotes."""
    orders = {}
    for text in given:
        name, sign, levels = text.partition("=")
        if not (name and sign and levels):
            raise click.BadParameter(f"{text!r} is not of the form COLUMN=low,mid,high.")
        orders[name] = next(csv.reader([" ".join(levels.splitlines())], skipinitialspace=True))
    return orders or None


def _sizes(ctx: click.Context, param: click.Parameter, text: Any) -> Any:
    if text is None:
        return None
    if bounds := re.fullmatch(r"\s*(\d{1,9})\s*[-\u2013]\s*(\d{1,9})\s*", text):
        return int(bounds[1]), int(bounds[2])
    return click.IntRange(min=1).convert(text, param, ctx)


output = click.option(
    "-o", "--output", type=PATH, help="Write every row with its group: .csv, .tsv, .parquet, .xlsx."
)
report = click.option("--report", type=PATH, help="Write an HTML page that explains the groups.")
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on the Parquet files with this Dask cluster."
)
port = click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="The page's port.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
clusters = click.option(
    "--clusters", type=click.IntRange(min=1), metavar="K", help="Make exactly K groups."
)
sizes = click.option(
    "--clusters",
    metavar="K|A-B",
    callback=_sizes,
    help="Make exactly K groups, or compare the sizes in a range such as 3-6 and take the best.",
)
hints_may_be_wrong = click.option(
    "--hints-may-be-wrong", is_flag=True, help="Let the data overrule some hints."
)

running = _together(
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="The random seed."),
    click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="The method's threads."),
)

reading = _together(
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1252."),
    click.option("--separator", metavar="CHAR", callback=_separator, help="Such as ';' or tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--header/--no-header", default=None, help="Whether a row names the columns."),
)

roles = _together(
    click.option("--id", metavar="COL", help="The column that names the rows."),
    click.option("--ignore", metavar="COL", multiple=True, help="Leave a column out. Repeatable."),
    click.option("--measurement", metavar="COL", multiple=True, help="Use a column as numbers."),
    click.option("--category", metavar="COL", multiple=True, help="Take a column as a category."),
    click.option(
        "--describe", metavar="COL", multiple=True, help="Show a column for each group, unused."
    ),
    click.option(
        "--per", metavar="COL", help="Take the table as a log, and group this column's IDs."
    ),
    click.option("--date", metavar="COL", multiple=True, help="Use a date, as the days since."),
    click.option(
        "--ordered",
        metavar="COL=A,B,C",
        multiple=True,
        callback=_orders,
        help="A scale's levels, from low to high.",
    ),
    click.option("--location", metavar="LAT LON", nargs=2, help="Two columns that give a place."),
    click.option("--weight", metavar="COL", help="How much each row counts."),
    click.option("--text", metavar="COL", multiple=True, help="Group by what a column says."),
    click.option(
        "--text-model", metavar="NAME", help="A sentence model, by hub name or folder, for text."
    ),
    click.option(
        "--use-categories/--no-use-categories",
        default=None,
        help="Whether categories help to find groups, or only describe them.",
    ),
    click.option(
        "--scale",
        type=click.Choice(["auto", "each", "none"]),
        default="auto",
        help="Scale each column, or none. By default, columns that share a scale keep it.",
    ),
)
