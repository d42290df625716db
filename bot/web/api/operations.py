"""What each route does in the database. It all blocks, so the routes call it in a thread."""

import json
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from bot import limits
from bot.agent import ending, external, history
from bot.rules.people import includes
from bot.runs import progress
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from bot.web.api.schemas import NewCall, NewRequest, NewRun, Refused
from storage import redaction
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import keys, runs
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow

Kind = Literal["request", "call", "run"]

_NO_KEY = "This key is unknown or revoked. Send `Authorization: Bearer KEY`, with a key from `sayso keys create`."


@dataclass(frozen=True)
class Status:
    body: dict[str, Any]
    final: bool


def identify(slack: Slack, secret: str) -> KeyRow:
    with slack.engine.database.transaction(write=False) as tx:
        key = keys.find(tx, secret)
    if key is None:
        raise Refused(401, _NO_KEY)
    if external.namesake(slack.engine, key.name):
        raise Refused(401, f"{key.name} is now the name of a configured agent. Create a key with another name.")
    if slack.installation(key.workspace) is None:
        raise Refused(401, f"This server does not serve the key's workspace, {key.workspace}. Create a new key.")
    return key


def create(slack: Slack, key: KeyRow, kind: Kind, new: NewRequest | NewCall | NewRun, once: str | None) -> Status:
    """`once` is the Idempotency-Key."""
    engine, run_id = slack.engine, new_key()
    if isinstance(new, NewRequest) and (why := limits.request_excess(engine.limits, new)):
        raise Refused(413, why)
    if isinstance(new, NewCall) and (why := limits.excess(engine.limits, new.args)):
        raise Refused(413, f"The arguments are {why}. Send less in one call.")
    start = _starter(slack, key, new) if isinstance(new, NewRun) else None
    content = json.dumps([kind, new.model_dump(exclude_none=True)], sort_keys=True, default=str)
    with engine.database.transaction() as tx:
        if not keys.hold(tx, key):
            raise Refused(401, _NO_KEY)
        first, same = keys.claim(tx, key, once, content, run_id) if once else (run_id, True)
        if not same:
            raise Refused(409, "This Idempotency-Key was sent before with other content. Use a new one for each.")
        if first == run_id:
            if wait := limits.key_wait(tx, engine.limits, key, outside=kind != "run"):
                name = "runs_per_key" if kind == "run" else "asks_per_key"
                why = f"This key has sent too many in a minute (limits.{name}). Send it again in {wait} s."
                raise Refused(429, why, {"Retry-After": str(wait)})
            if isinstance(new, NewRequest):
                external.ask(tx, engine, key, run_id, new)
            elif isinstance(new, NewCall):
                external.propose(tx, engine, key, run_id, new.id, new.tool, new.args)
            elif start:
                start(tx, run_id)
        return _status(tx, _own(runs.find(tx, first), key, kind))


def look(slack: Slack, key: KeyRow, kind: Kind, id: str) -> Status:
    with slack.engine.database.transaction(write=False) as tx:
        return _status(tx, _own(runs.find(tx, id), key, kind))


def cancel(slack: Slack, key: KeyRow, kind: Kind, id: str) -> Status:
    """What has ended stays as it is, so the caller learns of an Answer that came first."""
    with slack.engine.database.transaction() as tx:
        if (run := _own(runs.lock(tx, id), key, kind)).live:
            ending.cancel(tx, slack.engine.policy, run, f"key:{key.name}")
        return _status(tx, runs.get(tx, run.id))


def _starter(slack: Slack, key: KeyRow, new: NewRun) -> Callable[[Tx, str], object]:
    """Slack is asked about the owner now, since it is never asked inside a transaction."""
    engine, groups = slack.engine, slack.engine.policy.groups
    wanted = unicodedata.normalize("NFC", new.agent or engine.agents[0].name).casefold()
    agent = next((each for each in engine.agents if each.name.casefold() == wanted), None)
    if agent is None:
        raise Refused(422, f"There is no such agent. The agents are: {', '.join(a.name for a in engine.agents)}.")
    try:
        owner = slack.directory.admitted(key.workspace, key.owner, engine.user_lists(agent), groups)
    except SlackError as error:
        raise Refused(503, f"Slack could not say who {key.owner} is ({error}). Send this again.") from None
    if not includes(agent.users, owner, groups):
        with engine.database.transaction() as tx:
            tx.audit(key.workspace, "run.refused", agent=agent.name, by=key.owner, key=key.id)
        raise Refused(422, f"The key's owner, {key.owner}, may not start {agent.name}. Add them to its `users`.")
    origin = progress.Origin(owner, key.channel)
    return lambda tx, run_id: progress.start(tx, engine, agent, new.task, origin, id=run_id, key=key.id)


def _own(run: RunRow | None, key: KeyRow, kind: Kind) -> RunRow:
    if run is None or run.key != key.id or (run.outside or "run") != kind:
        raise Refused(404, f"This key has no {kind} with that id. Use the outer `id` that POST /v1/{kind}s returned.")
    return run


def _status(tx: Tx, run: RunRow) -> Status:
    body: dict[str, Any]
    verdict = external.verdict(tx, run) if run.outside else None
    if run.removed_at or (run.outside and verdict is None):
        raise Refused(404, "That ended long ago, and `retention` has removed it. Ask again, as something new.")
    if verdict:
        body = {"state": verdict.state, "answer": verdict.answer and verdict.answer.model_dump(exclude_none=True)}
        body |= {"args": verdict.args} if run.outside == "call" else {}
    else:
        text, error = redaction.conceal([run.text, run.error], [] if run.live else history.secrets(tx, run))
        body = {"status": run.state, "text": text, "limit": run.limit_reached, "error": error}
    return Status({"id": run.id, **body}, final=not run.live)
