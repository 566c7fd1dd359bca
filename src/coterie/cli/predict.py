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
    if table.is_dir() or scheduler is not None:
        from coterie.cli import folder

        folder.predict(model, table, scheduler, output, as_json, same_units, reading)
        return
    from coterie.cli.progress import working
    from coterie.cli.summary import print_placed, print_result
    from coterie.io.read import read_table
    from coterie.io.table import Reading
    from coterie.io.write import check_format, check_outputs, write_files
    from coterie.storage.archive import load

    check_outputs([output], [model, table])
    check_format(output)
    with working("Placing rows") as bar:
        loaded = load(model)
        results = loaded.place(read_table(table, Reading(**reading)), same_units)
        if output is not None:
            bar.step("Writing")
            write_files([(output, results.writer(output))], [model, table])
    print_result(loaded.summarize(results), as_json, print_placed, [output])
