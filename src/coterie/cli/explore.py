"""`coterie explore`, and the page that `coterie ask --web` opens too."""

import sys
from contextlib import nullcontext, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.cli.fit import fit
from coterie.core.wording import InputError


@click.command(params=list(fit.params))
@options.port
def explore(table: Path, port: int | None, as_json: bool, **given: Any) -> None:
    """Open a page in which to read the groups in TABLE, change them and download them.

    It takes the options of `coterie fit`. Moved rows and answers are kept in --hints, and your
    names in --names. Either file is made if it is not there. Outputs are written at the end.
    """
    serve_page(table, given, port, as_json=as_json)


def serve_page(
    table: Path,
    given: dict[str, Any],
    port: int | None,
    strategy: str | None = None,
    as_json: bool = False,
) -> None:
    """With a `strategy`, the page opens at its questions."""
    import numpy as np

    from coterie.cli import terminal
    from coterie.cli.progress import working
    from coterie.cli.summary import print_sizes, print_written
    from coterie.explain.command import csv_cell

    if not find_spec("flask"):
        raise InputError("The page needs Flask. Install coterie with its extra: coterie[web].")
    asking = strategy is not None
    with working("Finding groups"):
        from coterie.pipeline import FitOptions
        from coterie.web import Exploration, listen

        exploration = Exploration(table, FitOptions.of(given), asking, strategy or "explore")
        server, address = listen(exploration, port or 0, asking)
    saved = "Each answer is saved at once. " if given["hints"] else ""
    with suppress(KeyboardInterrupt):
        click.echo(f"Open {address}\n{saved}Press Ctrl-C to finish.", err=as_json)
        server.serve_forever()

    with exploration.lock, redirect_stdout(sys.stderr) if as_json else nullcontext():
        with suppress(InputError):
            exploration.refresh()
        terminal.section(
            f"These hints are not in {exploration.hints.path}. To keep them, add them to it, "
            "under the heading a,b,relation",
            exploration.lost_lines(),
        )
        grouping = exploration.write()
        names = exploration.names.of(grouping.labels)
        command = exploration.command(names)
        terminal.heading(f"{exploration.table.name}: {grouping.summary['verdict']}.")
        print_sizes(np.bincount(grouping.labels + 1)[1:].tolist())
        terminal.section("Notes", grouping.summary["notes"])
        if "names" in command.needs:
            terminal.section(
                f"To keep your names, put them in {command.needs['names']}",
                ["cluster,name", *(f"{group},{csv_cell(name)}" for group, name in names.items())],
            )
        terminal.section("To get these groups again", [command.text])
        print_written(list(exploration.options.outputs))
    if as_json:
        terminal.print_json(grouping.summary)
