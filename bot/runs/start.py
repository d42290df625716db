"""Starting a run. Whoever asks a server for one, in Slack, by the API or by a trigger, uses `start_run`."""

import math
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.limits import Limits
from bot.rules.people import Person, includes
from bot.runs import status
from bot.runs.definition import Agent
from bot.runs.directory import Directory
from bot.runs.engine import Engine
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.records import Membership
from storage.tables import calls, outbox, runs, transcripts
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow

LIBRARY = "library"
"""The workspace of the runs that a program or `sayso run` starts."""

_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class FromTrigger:
    """What a trigger adds to its run. The fields are explained on `RunRow`."""

    name: str
    same: str | None
    task_for_model: str | None


@dataclass(frozen=True)
class Source:
    """Who asks a server for a run, and where. The places are explained on `RunRow`."""

    requester: Person
    channel: str
    thread: str | None = None
    conversation: str | None = None
    previous: RunRow | None = None
    key: KeyRow | None = None
    """For a run that is asked for through the API."""
    on_behalf_of: str | None = None
    trigger: FromTrigger | None = None


@dataclass(frozen=True)
class Started:
    run: RunRow


@dataclass(frozen=True)
class NotAllowed:
    """The requester is not among the agent's `users`."""


@dataclass(frozen=True)
class TooMany:
    """The requester, or their key, has used up this minute's share."""

    limit: str
    """Its name under `limits`."""
    wait_seconds: int


def identify_requester(
    directory: Directory, engine: Engine, agent: Agent, workspace: str, user: str, by: float | None = None
) -> Person:
    """Look up what `start_run`, the sub-agents and the rules must know of someone. Raises DirectoryUnavailable."""
    reached = [agent]
    for parent in reached:
        reached += [each for each in engine.agents if each.name in parent.subagents and each not in reached]
    lists = [*(each.users for each in reached), *engine.policy.lists_of_users]
    return directory.identify(workspace, user, lists, engine.policy.groups, by)


def membership_of(person: Person) -> Membership | None:
    """What a run remembers of its requester, for its sub-agents' `users` and the rules'."""
    if not person.asked_about:
        return None
    return Membership(person.full_member, sorted(person.names), sorted(person.asked_about))


def requester_of(run: RunRow) -> Person | None:
    """The requester of a top run, as the directory described them when they started it."""
    if run.requester is None:
        return None
    known = run.membership or Membership(full_member=False, names=[])
    asked_about = frozenset(known.asked_about or ())
    return Person(run.requester, run.workspace, known.full_member, frozenset(known.names), asked_about)


def start_run(
    tx: Tx, engine: Engine, agent: Agent, task: str, source: Source, run_id: str | None = None
) -> Started | NotAllowed | TooMany:
    """Start a run, if the requester may. A refusal is returned and not raised, so that its audit event is committed."""
    who, key = source.requester, source.key
    if not (source.trigger or includes(agent.users, who, engine.policy.groups)):
        tx.audit(who.workspace, "run.refused", agent=agent.name, by=who.id, key=key and key.id)
        return NotAllowed()
    limit = "runs_per_key" if key or source.trigger else "runs_per_person"
    if too_many := check_rate(tx, engine.limits, limit, who.workspace, who.id, key):
        return too_many
    return Started(create_run(tx, engine, agent, task, source, run_id))


def check_rate(tx: Tx, limits: Limits, limit: str, workspace: str, user: str, key: KeyRow | None) -> TooMany | None:
    """Hold a person or a key to one of the limits for a minute. Without a refusal, add the run in this transaction.

    A key's calls and Requests are counted apart from its runs, since a coding agent puts every step to the rules.
    """
    key_id = key.id if key else None
    tx.lock(f"rate/{workspace}/{key_id or user}")  # Or two replicas could each take the last place.
    most, since = getattr(limits, limit), tx.now - _MINUTE
    oldest = runs.nth_latest_start(tx, most, since, workspace, user, key_id, outside=limit == "asks_per_key")
    wait = math.ceil(min(oldest + _MINUTE - tx.now, _MINUTE).total_seconds()) if oldest else 0
    return TooMany(limit, wait) if wait else None


def create_run(
    tx: Tx, engine: Engine, agent: Agent, task: str, source: Source | None = None, run_id: str | None = None
) -> RunRow:
    """Store a run, with its status and the job for its first turn. Without a source, it is the library's."""
    run = _new_run(tx, engine, agent, task, source.requester.workspace if source else LIBRARY, run_id)
    if source:
        who = source.requester
        run = replace(
            run,
            requester=who.id,
            membership=membership_of(who) if agent.subagents or engine.policy.lists_of_users else None,
            asked_in=source.channel,
            channel=source.channel,
            thread=source.thread,
            conversation=source.conversation,
            key=source.key.id if source.key else None,
            key_name=source.key.name if source.key else None,
            on_behalf_of=source.on_behalf_of,
        )
        if trigger := source.trigger:
            run = replace(run, trigger=trigger.name, same=trigger.same, task_for_model=trigger.task_for_model)
        if source.previous:
            run = _follow_up(tx, run, source.previous)
    runs.add(tx, run)
    status.begin(tx, run)
    runs.schedule(tx, run, "turn", run.id)
    return run


def create_child(tx: Tx, engine: Engine, top: RunRow, agent: Agent, task: str, path: list[str]) -> RunRow:
    """Store a sub-agent's run, with the job for its first turn."""
    run = replace(_new_run(tx, engine, agent, task, top.workspace), requester=top.requester, top=top.id, path=path)
    runs.schedule(tx, run, "turn", run.id)
    return runs.add(tx, run)


def _follow_up(tx: Tx, run: RunRow, previous: RunRow) -> RunRow:
    """Link a new run to the one before it in its conversation."""
    # Its transcript is now part of this one's, so it must not grow: it can no longer be retried.
    runs.update(tx, previous, next=run.id)
    outbox.redraw(tx, previous, "failure", str(previous.epoch))
    for call in calls.unfinished(tx, previous.id):
        runs.schedule(tx, previous, "call", call.id)  # This run waits for it, and its job may have given up.
    if previous.removed_at:
        return run
    participants = {*(previous.participants or ()), previous.requester or "", previous.on_behalf_of or ""}
    participants -= {"", run.requester or ""}
    return replace(run, previous=previous.id, participants=sorted(participants))


def _new_run(tx: Tx, engine: Engine, agent: Agent, task: str, workspace: str, run_id: str | None = None) -> RunRow:
    return RunRow(
        id=run_id or new_key(),
        workspace=workspace,
        owner=engine.owner,
        agent=agent.name,
        setup=transcripts.save_setup(tx, workspace, engine.setup(agent).stored()),
        task=task,
        created_at=tx.now,
    )
