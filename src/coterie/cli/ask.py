"""`coterie ask`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.cli.explore import serve_page
from coterie.core.wording import InputError


@click.command()
@click.argument("table", type=options.PATH)
@click.option(
    "--hints", type=options.PATH, required=True, help="The CSV file that keeps the answers."
)
@click.option("--web", is_flag=True, help="Ask in a page, with a map of the rows.")
@options.port
@options.output
@click.option(
    "--strategy",
    type=click.Choice(["explore", "afcc"]),
    default="explore",
    show_default=True,
    help="How the questions are chosen.",
)
@options.clusters
@options.hints_may_be_wrong
@options.roles
@options.reading
@options.running
def ask(
    table: Path,
    hints: Path,
    web: bool,
    port: int | None,
    output: Path | None,
    strategy: str,
    **given: Any,
) -> None:
    """Improve the groups in TABLE by saying whether pairs of rows belong together."""
    from coterie.cli import terminal
    from coterie.cli.progress import working
    from coterie.cli.questions import ask_in_terminal
    from coterie.cli.summary import print_sizes, print_written
    from coterie.explain.command import fit_command
    from coterie.io.hints.file import check_hints_name
    from coterie.io.read import read_table
    from coterie.io.table import Reading, take_options
    from coterie.io.write import check_format, check_outputs, write_files
    from coterie.preprocess.overrides import Overrides
    from coterie.tables.settings import Settings

    if given["weight"]:
        raise InputError(
            "Questions take every row to count the same. Give --ignore for the weight here, and "
            "--weight to `coterie fit --hints`."
        )
    if port and not web:
        raise InputError("--port goes with --web.")
    if web:
        serve_page(table, given | {"hints": hints, "output": output}, port, strategy)
        return
    check_outputs([hints, output], [table])
    check_hints_name(hints)
    with working("Finding groups"):
        from coterie.tables.category_trial import prepare_for
        from coterie.tables.conversation import Conversation

        read = read_table(table, reading := take_options(Reading, given))
        check_format(output, read.frame.height)
        overrides, settings = take_options(Overrides, given), Settings(**given)
        prepared, _ = prepare_for(read, overrides, settings)
        conversation = Conversation(prepared, settings, hints, strategy)
    with suppress(KeyboardInterrupt, EOFError):
        ask_in_terminal(conversation)

    conversation.refresh()
    terminal.section(
        f"Another program dropped these answers from {hints}. To keep them, add them to it",
        conversation.lost_lines(),
    )
    results = conversation.results
    sizes = results.tally(0).sizes.tolist()
    if output is not None:
        write_files([(output, results.writer(output))], [table, hints])
    terminal.heading(f"{read.name}: {conversation.final_status()}.")
    print_sizes(sizes)
    terminal.section("Notes", results.notes())
    command = fit_command(table, reading, overrides, settings, hints=hints)
    next_steps = [
        "To go on, run this command again.",
        f"To see what the groups are like: {command}",
    ]
    terminal.section(f"The answers are in {hints}", next_steps)
    print_written([output])
