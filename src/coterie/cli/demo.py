"""`coterie demo`."""

from typing import Any

import click

from coterie.cli import options
from coterie.cli.fit import run_fit


@click.command()
@options.output
@options.report
@options.as_json
def demo(**given: Any) -> None:
    """Find the groups in an invented table of customers."""
    from coterie.tables.demo import demo_table
    from coterie.tables.table import Table

    run_fit(Table(demo_table(), "Invented customers"), [], **given)
