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
    from coterie.io.table import Table
    from coterie.tables.demo import demo_table

    run_fit(Table(demo_table(), "Invented customers"), [], **given)
