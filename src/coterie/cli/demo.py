"""`coterie demo`."""

from typing import Any

import click

from coterie.cli import options
from coterie.cli.fit import fit_and_print


@click.command()
@options.output
@options.report
@options.as_json
def demo(**given: Any) -> None:
    """Find the groups in an invented table of customers."""
    from coterie.io.table import Table
    from coterie.tables.demo import demo_table

    fit_and_print(Table(demo_table(), "Invented customers"), **given)
