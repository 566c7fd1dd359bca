"""Runs the command line in this process."""

import json

from click.testing import CliRunner

from coterie.cli import main


def _invoke(arguments, status):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run(*arguments):
    return _invoke(arguments, 0).stdout


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def refusal(*arguments):
    """The message of a command that must exit with 2 and print no result."""
    result = _invoke(arguments, 2)
    assert result.stdout == ""
    return result.stderr
