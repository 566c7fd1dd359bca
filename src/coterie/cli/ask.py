"""`coterie ask`."""

import shlex
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.core.wording import InputError, counted, percent


@click.command()
@click.argument("table", type=options.PATH)
@click.option(
    "--hints", type=options.PATH, required=True, help="The CSV file that keeps the answers."
)
@click.option("--web", is_flag=True, help="Ask in a page, with a map of the rows.")
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="The page's port.")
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
    from coterie.cli.summary import print_written
    from coterie.io.hints.file import check_hints_name
    from coterie.io.read import read_table
    from coterie.io.table import Reading, take_options
    from coterie.io.write import check_format, check_outputs, write_files
    from coterie.preprocess.overrides import Overrides
    from coterie.tables.settings import Settings

    if web and not find_spec("flask"):
        raise InputError("--web needs Flask. Install coterie with its extra: coterie[web].")
    if given["weight"]:
        raise InputError(
            "Questions take every row to count the same. Give --ignore for the weight here, and "
            "--weight to `coterie fit --hints`."
        )
    if port and not web:
        raise InputError("--port goes with --web.")
    check_outputs([hints, output], [table])
    check_hints_name(hints)
    with working("Finding groups"):
        from coterie.tables.category_trial import prepare_for
        from coterie.tables.conversation import Conversation

        read = read_table(table, take_options(Reading, given))
        check_format(output, read.frame.height)
        overrides, settings = take_options(Overrides, given), Settings(**given)
        prepared, _ = prepare_for(read, overrides, settings)
        conversation = Conversation(prepared, settings, hints, strategy)
    with suppress(KeyboardInterrupt, EOFError):
        if web:
            from coterie.web import listen

            server, address = listen(conversation, port or 0)
            click.echo(f"Open {address}\nEach answer is saved at once. Press Ctrl-C to finish.")
            server.serve_forever()
        else:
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
    terminal.grid(
        ([f"Group {k}", counted(n, "row"), percent(n / sum(sizes))] for k, n in enumerate(sizes)),
        right=[1, 2],
    )
    terminal.section("Notes", results.notes())
    next_steps = [
        "To go on, run this command again.",
        f"To see what the groups are like: {_fit_command()}",
    ]
    terminal.section(f"The answers are in {hints}", next_steps)
    print_written([output])


def _fit_command() -> str:
    """The `coterie fit` command that gives the same groups as this run."""
    context = click.get_current_context()
    words = ["coterie", "fit", str(context.params["table"])]
    for option in context.command.params:
        value = context.params[str(option.name)]
        if option.name in ("table", "web", "port", "output", "strategy") or value is None:
            continue
        if context.get_parameter_source(str(option.name)) == click.core.ParameterSource.DEFAULT:
            continue
        if isinstance(value, bool):
            words += option.opts if value else option.secondary_opts
        elif isinstance(value, dict):
            for name, levels in value.items():
                cells = ('"' + x.replace('"', '""') + '"' if "," in x else x for x in levels)
                words += [option.opts[0], f"{name}={','.join(cells)}"]
        elif option.nargs > 1:
            words += [option.opts[0], *value]
        else:
            for item in value if option.multiple else [value]:
                words += [option.opts[0], "tab" if item == "\t" else str(item)]
    return shlex.join(words)
