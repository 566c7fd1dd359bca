"""`coterie predict`."""

from pathlib import Path
from typing import Any

import click

from coterie.cli import options


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("table", type=options.PATH)
@options.output
@options.as_json
@click.option("--same-units", is_flag=True, help="Accept values that look like a change of unit.")
@options.scheduler
@options.reading
def predict(
    model: Path,
    table: Path,
    output: Path | None,
    as_json: bool,
    same_units: bool,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Place the rows of TABLE in the groups of a MODEL saved by `coterie fit --save`."""
    from coterie.cli.progress import working
    from coterie.cli.summary import print_placed, print_result

    with working("Placing rows") as bar:
        from coterie.io.table import Reading
        from coterie.pipeline import run_predict

        summary = run_predict(model, table, Reading(**reading), scheduler, output, same_units, bar)
    print_result(summary, as_json, print_placed, [output])
