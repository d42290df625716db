"""`sayso audit`: verifying the audit log, and exporting it."""

import csv
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.common import DEFAULT_CONFIG, ConfigOption
from bot.cli.database import configured_url, existing
from bot.cli.dates import period
from bot.errors import SaysoError
from bot.text.literal import visible

if TYPE_CHECKING:
    from storage.audit.read import Entry, Subject
    from storage.db.database import Database

app = typer.Typer(help="Verify the audit log, or export it.", no_args_is_help=True)

WorkspaceOption = Annotated[str | None, typer.Option(help="Only this workspace, by its id. [default: all]")]

_MOST_PROBLEMS = 10
_COLUMNS = ("workspace", "seq", "at", "event", "tool", "requester", "by", "rule", "outcome", "run", "call", "request")


@app.command()
def verify(
    head: Annotated[
        list[str] | None, typer.Option(metavar="HASH", help="A head printed earlier, which must still be there.")
    ] = None,
    workspace: WorkspaceOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Check that no event was altered, removed or reordered, and print each chain's head to keep elsewhere."""
    from storage.audit.read import read_chain

    missing_heads = set(map(_hash, head or ()))
    heads, problems = [], []
    with existing(configured_url(config)) as database:
        for name in _chosen_workspaces(database, workspace):
            faults, last = 0, None
            for last in read_chain(database, name):
                missing_heads.discard(last.hash)
                faults += bool(last.problem)
                if last.problem and faults <= _MOST_PROBLEMS:
                    problems.append(f"{name}: {last.problem}.")
            if faults > _MOST_PROBLEMS:
                problems.append(f"{name}: and {faults - _MOST_PROBLEMS} more.")
            if last and not faults:
                heads.append(f"{name}: intact up to event {last.seq}, head {last.hash}")
    where = f"the chain of {workspace}" if workspace else "any chain"
    problems += [
        f"The head {each} is not in {where}: events were removed or rewritten." for each in sorted(missing_heads)
    ]
    with _until_the_pipe_closes():
        for line in heads if heads or problems else ["The audit log is empty."]:
            print(visible(line))
    if problems:
        raise SaysoError(visible("\n".join([*problems, "The audit log does not verify. Compare it with a backup."])))


@app.command()
def export(
    format: Annotated[str, typer.Option(metavar="jsonl|csv", help="JSON Lines, or CSV for a spreadsheet.")] = "jsonl",
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Such as 2030-01-31, yesterday or 7d. UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to and including this day or time.")] = None,
    tool: Annotated[list[str] | None, typer.Option(help="Only this tool's calls and grants. A name or glob.")] = None,
    person: Annotated[list[str] | None, typer.Option(help="Only this member id's runs, clicks and grants.")] = None,
    workspace: WorkspaceOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print the events, oldest first, one workspace after another."""
    from storage.audit.read import EventFilter, read_chain, with_subjects
    from storage.db.database import utc_now

    if format.lower() not in ("jsonl", "json", "csv"):
        raise SaysoError(f"There is no format {format!r}. Use jsonl or csv.")
    start = None if since is None else period(since, utc_now())[0]
    end = None if until is None else period(until, utc_now())[1]
    if start and end and start >= end:
        raise SaysoError("--since is later than --until, so nothing could match. Swap them.")
    people = tuple(map(_member_id, person or ()))
    wanted = EventFilter(start, end, tuple(tool or ()), people)
    table = csv.writer(sys.stdout, lineterminator="\n") if format.lower() == "csv" else None
    problem, matched = None, False
    with existing(configured_url(config)) as database, _until_the_pipe_closes():
        names = _chosen_workspaces(database, workspace)
        if table:
            table.writerow([*_COLUMNS, "details", "hash"])
        for name in names:
            for entry, subject in with_subjects(read_chain(database, name)):
                problem = problem or (entry.problem and f"{name}: {entry.problem}")
                if wanted.admits(entry, subject):
                    matched = True
                    if table:
                        table.writerow(_row(entry, subject))
                    else:
                        print(entry.line)
        if not matched:
            # A name such as Will looks like an id.
            whom = f" --person was read as the id {' or '.join(people)}." if people else ""
            typer.echo(f"No events match.{whom}", err=True)
    if problem:
        raise SaysoError(visible(f"Exported, but the log does not verify ({problem}). Run `sayso audit verify`."))


def _chosen_workspaces(database: "Database", workspace: str | None) -> list[str]:
    from storage.audit.read import audited_workspaces

    names = audited_workspaces(database)
    if workspace is None:
        return names
    if chosen := [name for name in names if str(name).lower() == workspace.strip().lower()]:
        return chosen
    others = visible(", ".join(map(str, names))) or "none"
    raise SaysoError(f"The audit log has no events of the workspace {workspace!r}. Its workspaces are: {others}.")


def _hash(typed: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", typed.strip().lower()):
        raise SaysoError(f"{typed!r} is not a head. Give all 64 characters that `sayso audit verify` printed.")
    return typed.strip().lower()


def _member_id(typed: str) -> str:
    """Read a member id. A name or an email is refused, since no match would read as "this person did nothing"."""
    if typed.strip().lower() in ("code", "operator", "uninstall"):
        return typed.strip().lower()
    if found := re.fullmatch(r"<?@?([UW][A-Z0-9]{2,})(?:\|.*)?>?", typed.strip().upper()):
        return found[1]
    raise SaysoError(
        f"The audit log knows people by member id, such as U012AB3CD, and {typed!r} is not one. "
        "In Slack, open their profile and choose Copy member ID."
    )


def _row(entry: "Entry", subject: "Subject") -> list[str]:
    details = {**entry.fields, "tool": subject.tool, "requester": subject.requester}
    cells = [details.pop(name, None) for name in _COLUMNS]
    return [_cell(value) for value in (*cells, details or None, entry.hash)]


def _cell(value: object) -> str:
    """One line of ASCII that no spreadsheet takes for a formula, even one that splits rows at semicolons."""
    if value is None:
        return ""
    text = json.dumps(value)[1:-1] if isinstance(value, str) else json.dumps(value)
    text = re.sub(r';(?=[ "]*[=+@-])', r"\\u003b", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def _until_the_pipe_closes() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Or Python would complain as it exits, when it flushes what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
