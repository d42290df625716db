"""`sayso audit`: verifying the audit log, exporting it, and listing its decisions."""

import csv
import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import repeat
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.audit.chains import Chains, SinceOption, UntilOption, WorkspaceOption, chosen_workspaces
from bot.cli.database import configured_url, for_its_audit_log
from bot.cli.dates import span
from bot.cli.options import DEFAULT_CONFIG, ConfigOption
from bot.cli.signals import stopping_on_signal
from bot.errors import SaysoError
from bot.text.literal import visible

if TYPE_CHECKING:
    from _csv import Writer

    from storage.audit.read import EventFilter
    from storage.db.database import Database

app = typer.Typer(help="Verify the audit log, export it, or list its decisions.", no_args_is_help=True)

FormatOption = Annotated[str, typer.Option(metavar="jsonl|csv", help="JSON Lines, or CSV for a spreadsheet.")]
ToolOption = Annotated[list[str] | None, typer.Option(help="Only this tool's calls and grants. A name or glob.")]
PersonOption = Annotated[list[str] | None, typer.Option(help="Only this member id's runs, clicks and grants.")]

_MOST_PROBLEMS = 10
_POLL_SECONDS = 1.0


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

    missing_heads = set(map(_head, head or ()))
    heads, problems = [], []
    with for_its_audit_log(configured_url(config)) as database:
        for name in chosen_workspaces(database, workspace):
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
    format: FormatOption = "jsonl",
    since: SinceOption = None,
    until: UntilOption = None,
    tool: ToolOption = None,
    person: PersonOption = None,
    workspace: WorkspaceOption = None,
    after: Annotated[int, typer.Option(metavar="SEQ", min=0, help="Only the events that follow this one.")] = 0,
    follow: Annotated[bool, typer.Option("--follow", help="Go on printing new events until stopped.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print the events, oldest first, one workspace after another."""
    from bot.cli.audit.rows import EVENT_COLUMNS, event_cells
    from storage.audit.follow import follow_chains
    from storage.audit.read import Subject, read_chain, with_subjects

    table, wanted = _csv_writer(format), _event_filter(since, until, tool, person)
    if follow and until:
        raise SaysoError("--follow has no end, and --until sets one. Leave one out.")
    # What an event is about may be said only in an earlier one.
    needs_subjects = bool(table or wanted.tools or wanted.people)
    start = 0 if needs_subjects else after
    chains, matched = Chains(), False
    stopping = stopping_on_signal() if follow else nullcontext()
    with for_its_audit_log(configured_url(config)) as database, _until_the_pipe_closes(), stopping:
        names = chosen_workspaces(database, workspace)
        if after:
            _check_position(database, names, after)
        if follow:
            entries = follow_chains(database, names[0] if workspace or after else None, start, _flush_and_wait)
        else:
            entries = (entry for name in names for entry in read_chain(database, name, start))
        if table:
            table.writerow(EVENT_COLUMNS)
        events = with_subjects(entries) if needs_subjects else zip(entries, repeat(Subject()))
        for entry, subject in events:
            if after and isinstance(entry.seq, int) and entry.seq <= after:
                continue
            chains.note(entry)
            if follow and entry.problem:
                typer.echo(visible(f"The log does not verify ({entry.workspace}: {entry.problem})."), err=True)
            if wanted.admits(entry, subject):
                matched = True
                if table:
                    table.writerow(event_cells(entry, subject))
                else:
                    print(entry.line)
        if not matched:
            _say_none_match("events", wanted)
    chains.require_intact("Exported")


@app.command()
def approvals(
    format: FormatOption = "jsonl",
    since: SinceOption = None,
    until: UntilOption = None,
    tool: ToolOption = None,
    person: PersonOption = None,
    where: Annotated[
        str | None, typer.Option(metavar="CONDITION", help="Over the columns, such as 'args.amount > 500'.")
    ] = None,
    workspace: WorkspaceOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print one row for each decision: who asked for what and why, who decided, and what came of it."""
    from bot.cli.audit.rows import DECISION_COLUMNS, RowCondition, decision_cells, decision_row

    table, wanted = _csv_writer(format), _event_filter(since, until, tool, person)
    condition = None if where is None else RowCondition(where)
    chains, matched = Chains(), False
    with for_its_audit_log(configured_url(config)) as database, _until_the_pipe_closes():
        names = chosen_workspaces(database, workspace)
        if table:
            table.writerow(DECISION_COLUMNS)
        records = ((call, record) for call in chains.calls(database, names) for record in call.decisions)
        for call, record in records:
            involved = [each.id for each in (call.requester, *record.by) if each]
            if not (record.decision and wanted.matches(record.at, call.tool, involved)):
                continue
            row = decision_row(call, record)
            if condition and not condition.admits(row):
                continue
            matched = True
            if table:
                table.writerow(decision_cells(row))
            else:
                print(json.dumps(row, separators=(",", ":")))
        if condition and condition.faults:
            left_out = f"--where could not be evaluated for {condition.faults} of the rows, which are left out"
            fix = "Narrow them with --tool, or test first with has()."
            typer.echo(visible(f"{left_out}: {condition.first_fault}. {fix}"), err=True)
        if not matched:
            _say_none_match("decisions", wanted)
    chains.require_intact("Listed")


def _csv_writer(format: str) -> "Writer | None":
    """Give a writer for `--format csv`, and None for JSON Lines."""
    if format.lower() not in ("jsonl", "json", "csv"):
        raise SaysoError(f"There is no format {format!r}. Use jsonl or csv.")
    return csv.writer(sys.stdout, lineterminator="\n") if format.lower() == "csv" else None


def _event_filter(
    since: str | None, until: str | None, tools: list[str] | None, people: list[str] | None
) -> "EventFilter":
    from storage.audit.read import EventFilter

    return EventFilter(*span(since, until), tuple(tools or ()), tuple(map(_member_id, people or ())))


def _say_none_match(what: str, wanted: "EventFilter") -> None:
    # A name such as Will looks like an id.
    whom = f" --person was read as the id {' or '.join(wanted.people)}." if wanted.people else ""
    typer.echo(f"No {what} match.{whom}", err=True)


def _check_position(database: "Database", names: list[str], after: int) -> None:
    """Refuse an `--after` past the log's end, as after a restored backup. Its reader would miss events unawares."""
    from storage.audit.read import last_seq

    if len(names) > 1:
        choices = visible(", ".join(map(str, names)))
        raise SaysoError(f"Each workspace numbers its own events, so --after needs --workspace. There are: {choices}.")
    newest = last_seq(database, names[0]) if names else 0
    if after > newest:
        raise SaysoError(
            f"The log ends at event {newest}, before --after {after}. Check the number and the workspace. "
            "If they are right, events were lost, as when an older backup is restored."
        )


def _flush_and_wait() -> None:
    sys.stdout.flush()
    time.sleep(_POLL_SECONDS)


def _head(typed: str) -> str:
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


@contextmanager
def _until_the_pipe_closes() -> Iterator[None]:
    """End the block quietly when whoever reads the output stops, as `head` does."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # Or Python would complain as it exits, when it flushes what is left.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
