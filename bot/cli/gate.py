"""`sayso gate`: running a command only once a Sayso server has approved it.

There are two ways out: the command takes this process's place, or the exit code is 77.
"""

import hashlib
import json
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from bot.cli.stopping import Stopped, stopped_by_signals
from bot.errors import SaysoError

NOT_RUN = 77
PATIENCE = 60
_OWN_ARGUMENTS = ("command", "cwd", "files")


class GateCommand(TyperCommand):
    """Takes the command only from after `--`, so that a stray word is never run, and makes usage errors exit 77."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        try:
            super().parse_args(ctx, args[:end])
        except typer.TyperException as error:
            _say(f"Not run. {error.format_message()} See `sayso gate --help`.")
            raise typer.Exit(NOT_RUN) from None
        ctx.meta["command"] = args[end + 1 :] if "--" in args else None
        return []

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]


def gate(
    context: typer.Context,
    tool: Annotated[str, typer.Argument(help="The name that rules and the card know this step by.")],
    arg: Annotated[list[str] | None, typer.Option(metavar="NAME=TEXT", help="An argument for the rules.")] = None,
    argjson: Annotated[list[str] | None, typer.Option(metavar="NAME=JSON", help="The same, as JSON.")] = None,
    file: Annotated[
        list[str] | None, typer.Option(metavar="NAME=PATH", help="A file to show, which must not change meanwhile.")
    ] = None,
    why: Annotated[str | None, typer.Option(metavar="TEXT", help="A sentence for the approver.")] = None,
    on_behalf_of: Annotated[
        str | None, typer.Option(metavar="WHO", help="The Slack id or email of who set it off. They cannot approve.")
    ] = None,
    deadline: Annotated[str, typer.Option(metavar="DURATION", help="Withdraw the card after this long.")] = "1h",
) -> None:
    """Run a command once it is approved, or exit 77. Needs SAYSO_URL and SAYSO_KEY."""
    command = context.meta["command"]
    with _not_run_on_any_error():
        with stopped_by_signals("gate", deadline) as until:
            args = _read_arguments(arg or [], argjson or []) | {"command": _check(command), "cwd": os.getcwd()}
            _get_approval(tool, args, _read_files(file or []), why, on_behalf_of, until)
        if command:
            _become(command)


@contextmanager
def _not_run_on_any_error() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if isinstance(error, SaysoError | Stopped | OSError | ImportError):
            _say(f"Not run. {error}")
        else:
            _say(f"Not run. The gate failed with {type(error).__name__}.")  # Its message might hold a secret.
        raise typer.Exit(NOT_RUN) from None


def _get_approval(
    tool: str, args: dict[str, Any], files: dict[str, Path], why: str | None, on_behalf_of: str | None, until: datetime
) -> None:
    """Wait for the verdict. Raises SaysoError unless it is a yes to these arguments, and to the files as they are."""
    # Never from .env: the working directory is a checkout, which a pull request can change.
    if missing := [name for name in ("SAYSO_URL", "SAYSO_KEY") if not os.environ.get(name)]:
        raise SaysoError(f"Set {' and '.join(missing)} in the environment. `sayso keys create` prints a key.")

    from bot.client import Client, gate_with_files

    client = Client(os.environ["SAYSO_URL"], os.environ["SAYSO_KEY"], patience=PATIENCE)
    _say(f"Asking for approval of {tool}.")
    approval = gate_with_files(client, tool, args, files, why=why, on_behalf_of=on_behalf_of, until=until)
    approved = dict(approval.args)
    shown = approved.pop("files")
    # As JSON, since to Python 1 and True are equal.
    if json.dumps(approved, sort_keys=True) != json.dumps(args, sort_keys=True) or shown.keys() != files.keys():
        raise SaysoError(f"{tool} was approved with edits, which a gate cannot apply. Ask again with the new values.")
    for name, path in files.items():
        if _hash(path) != shown[name]["sha256"]:
            raise SaysoError(f"{path} has changed since it was sent for approval. Ask again.")
    _say(f"Approved by {', '.join(approval.approved_by)}." if approval.approved_by else "Allowed by the rules.")


def _become(command: list[str]) -> None:
    """Replace this process, so that the command has its streams, its signals and its exit code."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise SaysoError(f"{command[0]} could not be started: {error.strerror}. A script needs a #! line.") from None


def _check(command: list[str] | None) -> list[str]:
    """The command, for the card. Nobody is asked about one that could not start."""
    if command == []:
        raise SaysoError("Nothing follows `--`. Give the command, or leave `--` out to ask without running one.")
    if command and not shutil.which(command[0]):
        raise SaysoError(f"{command[0]!r} is not a program that can be run. For a line of shell, use `-- sh -c LINE`.")
    return command or []


def _read_arguments(texts: list[str], jsons: list[str]) -> dict[str, Any]:
    args: dict[str, Any] = _by_name("--arg", "TEXT", texts)
    for name, written in _by_name("--argjson", "JSON", jsons).items():
        if name in args:
            raise SaysoError(f"{name} is given twice. Give it once.")
        try:
            args[name] = json.loads(written)
        except (ValueError, RecursionError):
            raise SaysoError(f"--argjson {name} is not valid JSON. For plain text, use --arg.") from None
    if taken := [name for name in _OWN_ARGUMENTS if name in args]:
        raise SaysoError(f"The gate sets the argument {taken[0]} itself. Choose another name.")
    return args


def _read_files(written: list[str]) -> dict[str, Path]:
    files = {name: Path(path) for name, path in _by_name("--file", "PATH", written).items()}
    for name, path in files.items():
        if not path.is_file():
            raise SaysoError(f"--file {name}: {path} is missing, or is not a plain file. A pipe cannot be read twice.")
    return files


def _by_name(option: str, kind: str, written: list[str]) -> dict[str, str]:
    """The values of an option that is written NAME=VALUE."""
    values: dict[str, str] = {}
    for each in written:
        name, equals, value = each.partition("=")
        if not name or not equals or name != name.strip():
            raise SaysoError(f"Write each {option} as NAME={kind}, with no space around the name.")
        if name in values:
            raise SaysoError(f"{name} is given twice. Give it once.")
        values[name] = value
    return values


def _hash(path: Path) -> str | None:
    """The SHA-256 of a file, or None if it has gone."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _say(text: str) -> None:
    """Write one line, without the key. A runner may obey what starts a line, and this can hold a person's words."""
    from bot.text.literal import visible

    if key := os.environ.get("SAYSO_KEY", "").strip():
        text = text.replace(key, "[key]")
    print(f"sayso: {visible(' '.join(text.split()))}", file=sys.stderr, flush=True)
