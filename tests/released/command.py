"""Running the `sayso` command in this process, which saves a second of imports each time."""

from dataclasses import dataclass

from typer.testing import CliRunner

from bot.cli import app


@dataclass(frozen=True)
class Result:
    exit_code: int
    output: str


def sayso(*arguments, stdin=None, **variables):
    """Other keywords are environment variables, and None unsets one. The output ends with the error, if any."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, env=variables)
    return Result(result.exit_code, result.output + str(result.exception or ""))
