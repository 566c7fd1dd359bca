"""`coterie compare`."""

from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.core.wording import InputError


@click.command()
@click.argument("a", type=options.PATH)
@click.argument("b", type=options.PATH, required=False)
@click.option("--id", metavar="COL", help="The column of IDs to join the files by.")
@click.option("--b-id", metavar="COL", help="B's column of IDs, if its name differs.")
@click.option("--a-column", metavar="COL", help="The column of A that holds the groups.")
@click.option("--b-column", metavar="COL", help="The column of B that holds the groups.")
@click.option("--by-position", is_flag=True, help="Join row 1 to row 1, whatever their IDs.")
@click.option("--skip-missing", is_flag=True, help="Score only rows with a group in both files.")
@click.option(
    "--spellings",
    type=click.Choice(["merge", "keep"]),
    help="Whether labels such as North and north are one group or two.",
)
@click.option("--moved", type=options.PATH, help="Write the rows that changed group.")
@options.as_json
@options.reading
def compare(a: Path, b: Path | None, moved: Path | None, as_json: bool, **given: Any) -> None:
    """Compare the groupings in files A and B, or in two columns of A."""
    from coterie.cli.comparison import print_comparison
    from coterie.cli.progress import working
    from coterie.cli.summary import print_result
    from coterie.compare.comparison import compare_tables
    from coterie.compare.detect_columns import Pairing
    from coterie.io.read import read_table
    from coterie.io.table import Reading, take_options
    from coterie.io.write import check_format, check_outputs, table_writer, write_files

    reading, pairing = take_options(Reading, given), Pairing(**given)
    two_columns = pairing.a_column != pairing.b_column
    if b is None and not two_columns:
        raise InputError("Give a second file, or two columns with --a-column and --b-column.")
    check_outputs([moved], [a, b])
    check_format(moved)
    with working("Comparing"):
        paths = [a] if b is None or (b == a and two_columns) else [a, b]
        tables = [read_table(path, reading) for path in paths]
        first, second = tables[0], tables[-1]
        comparison = compare_tables(first, second, pairing)
        summary = comparison.summary()
        if moved is not None:
            write_files([(moved, table_writer(comparison.moved_rows(), moved))], [a, b])
    print_result(summary, as_json, print_comparison, [moved])
