"""The `coterie` command. Each command imports its heavy modules only when it runs."""

import io
import sys
from typing import Any

import click

from coterie.cli.ask import ask
from coterie.cli.compare import compare
from coterie.cli.demo import demo
from coterie.cli.explore import explore
from coterie.cli.fit import fit
from coterie.cli.predict import predict
from coterie.core.wording import InputError, printable

INTERRUPTED = 130


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            ctx.exit(INTERRUPTED)
        except InputError as error:
            raise _BadInput(printable(error)) from None
        except MemoryError as error:
            raise _BadInput(f"There is not enough memory for this. {error}".strip()) from None


@click.group(
    cls=_Commands,
    commands=[ask, compare, demo, explore, fit, predict],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="coterie")
def main() -> None:
    """Find the groups in a table without being told how many there are."""
