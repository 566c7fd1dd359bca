"""`coterie fit`."""

from pathlib import Path
from typing import Any

import click

from coterie.cli import options
from coterie.cluster.registry import METHODS


@click.command()
@click.argument("table", type=options.PATH)
@options.output
@options.report
@click.option("--save", type=options.PATH, help="Write the model, for `coterie predict`.")
@options.as_json
@click.option("--method", type=click.Choice(list(METHODS)), default="auto", show_default=True)
@options.clusters
@click.option(
    "--metric",
    metavar="NAME",
    help="For peaks, bayes-peaks and affinity: euclidean, sqeuclidean, manhattan, minkowski, "
    "chebyshev, cosine or mahalanobis.",
)
@click.option("--p", type=float, help="The power of the Minkowski metric.")
@click.option("--hints", type=options.PATH, help="Pairs of rows, in the columns a, b and relation.")
@options.hints_may_be_wrong
@click.option("--memberships", is_flag=True, help="Add a fuzzy method's degrees to the output.")
@options.roles
@options.reading
@options.scheduler
@options.running
def fit(table: Path, scheduler: str | None, **given: Any) -> None:
    """Find the groups in TABLE: a CSV, TSV, xlsx or Parquet file, or a folder of Parquet files."""
    if table.is_dir() or scheduler is not None:
        from coterie.cli import folder

        folder.fit(table, scheduler, **given)
    else:
        run_fit(table, [table, given["hints"]], **given)


def run_fit(
    table: Any,
    inputs: list[Path | None],
    *,
    output: Path | None,
    report: Path | None,
    as_json: bool,
    save: Path | None = None,
    **given: Any,
) -> None:
    from coterie.cli.progress import working
    from coterie.cli.summary import print_result, print_summary
    from coterie.io.write import check_format, check_outputs

    check_outputs([output, report, save], inputs)
    check_format(output)
    with working("Reading") as bar:
        from coterie.grouping import fit_table
        from coterie.io.read import read_table
        from coterie.io.table import Reading, take_options

        table = read_table(table, take_options(Reading, given))
        check_format(output, table.n_rows)
        bar.step("Finding groups")
        grouping = fit_table(table, **given)
        bar.step("Describing the groups")
        summary = grouping.summary
        bar.step("Writing")
        grouping.write(output, report=report, save=save)
    print_result(summary, as_json, print_summary, [output, report, save])
