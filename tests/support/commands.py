"""Runs the command line in this process."""

import json

from click.testing import CliRunner

from coterie.cli import main


def _invoke(arguments, status, input=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def run(*arguments, input=None, status=0):
    return _invoke(arguments, status, input).stdout


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def refusal(*arguments):
    """The message of a command that must exit with 2 and print no result."""
    result = _invoke(arguments, 2)
    assert result.stdout == ""
    return result.stderr
