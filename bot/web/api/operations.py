"""What each route does in the database. It all blocks, so the routes call it in a thread."""

import json
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from bot import limits
from bot.agent import ending, external
from bot.rules.people import is_email, is_service, is_user_id
from bot.runs.definition import Agent
from bot.runs.directory import Directory, DirectoryUnavailable
from bot.runs.engine import Engine
from bot.runs.start import NotAllowed, Source, TooMany, check_rate, identify_requester, start_run
from bot.web.api import uploads
from bot.web.api.schemas import NewCall, NewRequest, NewRun, Refused
from bot.web.api.status import Status, status_of
from storage.db.rows import new_key
from storage.db.transaction import Tx
from storage.tables import keys, runs
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow

Kind = Literal["request", "call", "run"]

NO_KEY = "This key is unknown or revoked. Send `Authorization: Bearer KEY`, with a key from `sayso keys create`."


@dataclass(frozen=True)
class Operations:
    """What a key can do through the API. Each method raises Refused, with the HTTP status to answer."""

    engine: Engine
    directory: Directory
    serves: Callable[[str], bool]
    """Whether this server serves a workspace."""
    trigger_names: frozenset[str] = frozenset()

    def identify(self, secret: str) -> KeyRow:
        with self.engine.database.transaction(write=False) as tx:
            key = keys.find(tx, secret)
        if key is None:
            raise Refused(401, NO_KEY)
        if external.names_an_agent(self.engine, key.name):
            raise Refused(401, f"{key.name} is now the name of a configured agent. Create a key with another name.")
        if key.name in self.trigger_names:
            raise Refused(401, f"{key.name} is the name of a configured trigger. Create a key with another name.")
        if not self.serves(key.workspace):
            raise Refused(401, f"This server does not serve the key's workspace, {key.workspace}. Create a new key.")
        return key

    def create(self, key: KeyRow, kind: Kind, new: NewRequest | NewCall | NewRun, once: str | None) -> Status:
        """Store a Request, a call or a run. `once` is the Idempotency-Key, and a repeat gets the first one's status."""
        run_id = new_key()
        store = self._prepare_run(key, run_id, new) if isinstance(new, NewRun) else self._prepare_ask(key, run_id, new)
        content = json.dumps([kind, new.model_dump(exclude_none=True)], sort_keys=True, default=str)
        with self.engine.database.transaction() as tx:
            if not keys.hold(tx, key):
                raise Refused(401, NO_KEY)
            first_id, same_content = keys.claim(tx, key, once, content, run_id) if once else (run_id, True)
            if not same_content:
                raise Refused(409, "This Idempotency-Key was sent before with other content. Use a new one for each.")
            refused = store(tx) if first_id == run_id else None
            if refused is None:
                return status_of(tx, _own(runs.find(tx, first_id), key, kind))
            if once:
                keys.unclaim(tx, key, once)
        raise refused  # Only now, so that its audit event is committed.

    def upload(self, key: KeyRow, name: str, data: bytes) -> dict[str, Any]:
        """Store a file for one of the key's calls to come."""
        with self.engine.database.transaction() as tx:
            if not keys.hold(tx, key):
                raise Refused(401, NO_KEY)
            file = uploads.store(tx, key, name, data)
        return {"id": file.id, **file.as_argument}

    def look(self, key: KeyRow, kind: Kind, id: str) -> Status:
        with self.engine.database.transaction(write=False) as tx:
            return status_of(tx, _own(runs.find(tx, id), key, kind))

    def cancel(self, key: KeyRow, kind: Kind, id: str) -> Status:
        """Cancel what is live. What has ended stays as it is, so the caller learns of an Answer that came first."""
        with self.engine.database.transaction() as tx:
            run = _own(runs.lock(tx, id), key, kind)
            if run.live:
                ending.cancel(tx, run, f"key:{key.name}")
            return status_of(tx, runs.get(tx, run.id))

    def caller(self, key: KeyRow, on_behalf_of: str | None = None) -> external.Caller:
        """Look up what the rules must know of a key's owner. Use no transaction."""
        policy = self.engine.policy
        with _unless_slack_cannot_say(key.owner):
            owner = self.directory.identify(key.workspace, key.owner, policy.lists_of_users, policy.groups)
        return external.Caller(key, owner, self._person_named(key, on_behalf_of))

    def _prepare_ask(self, key: KeyRow, run_id: str, new: NewRequest | NewCall) -> Callable[[Tx], Refused | None]:
        """Check a Request or a call. Returns what stores it."""
        engine = self.engine
        if isinstance(new, NewRequest) and (why := limits.request_excess(engine.limits, new)):
            raise Refused(413, why)
        if isinstance(new, NewCall):
            self._check_size(new.args)
        caller = self.caller(key, new.on_behalf_of)

        def store(tx: Tx) -> Refused | None:
            if too_many := check_rate(tx, engine.limits, "asks_per_key", key.workspace, key.owner, key):
                return too_many_for_a_key(too_many)
            if isinstance(new, NewRequest):
                external.submit_request(tx, engine, caller, run_id, new.request)
            else:
                self._submit_call(tx, caller, run_id, new)
            return None

        return store

    def _submit_call(self, tx: Tx, caller: external.Caller, run_id: str, new: NewCall) -> None:
        """Put a call to the rules. Its files' hashes join its arguments, so that a vote covers their bytes."""
        args, found = new.args, uploads.find(tx, caller.key, new.files or {})
        if new.files is not None:
            args = {**args, "files": {label: file.as_argument for label, file in found.items()}}
            self._check_size(args)
        caller = replace(caller, waits_until=new.expires_at)
        external.submit_call(tx, self.engine, caller, run_id, new.id, new.tool, args, new.why or "")
        uploads.give_to_run(tx, found, run_id)

    def _check_size(self, args: dict[str, Any]) -> None:
        if why := limits.excess(self.engine.limits, args):
            raise Refused(413, f"The arguments are {why}. Send less in one call.")

    def _prepare_run(self, key: KeyRow, run_id: str, new: NewRun) -> Callable[[Tx], Refused | None]:
        """Find the agent, and look the key's owner up outside any transaction. Returns what starts the run."""
        agent = self._agent_named(new.agent)
        with _unless_slack_cannot_say(key.owner):
            owner = identify_requester(self.directory, self.engine, agent, key.workspace, key.owner)
        source = Source(owner, key.channel, key=key, on_behalf_of=self._person_named(key, new.on_behalf_of))

        def store(tx: Tx) -> Refused | None:
            outcome = start_run(tx, self.engine, agent, new.task, source, run_id)
            if isinstance(outcome, NotAllowed):
                who = key.owner if is_service(key.owner) else f"The key's owner, {key.owner},"
                return Refused(422, f"{who} may not start {agent.name}. Add them to its `users`.")
            return too_many_for_a_key(outcome) if isinstance(outcome, TooMany) else None

        return store

    def _person_named(self, key: KeyRow, written: str | None) -> str | None:
        """The id of the person in `on_behalf_of`. To pass over a name would let that person approve."""
        if written is None:
            return None
        name = written.strip()
        if not (is_user_id(name) or is_email(name)):
            raise Refused(422, "on_behalf_of is neither a Slack user id, such as U012AB3CD, nor an email. Send one.")
        with _unless_slack_cannot_say(name):
            user = self.directory.find(key.workspace, name)
        if user is None:
            raise Refused(422, f"on_behalf_of: Slack knows nobody as {name}. Send their id, or their email in Slack.")
        return user

    def _agent_named(self, name: str | None) -> Agent:
        agents = self.engine.agents
        wanted = unicodedata.normalize("NFC", name or agents[0].name).casefold()
        for agent in agents:
            if agent.name.casefold() == wanted:
                return agent
        raise Refused(422, f"There is no such agent. The agents are: {', '.join(agent.name for agent in agents)}.")


@contextmanager
def _unless_slack_cannot_say(user: str) -> Iterator[None]:
    try:
        yield
    except DirectoryUnavailable as error:
        raise Refused(503, f"Slack could not say who {user} is ({error}). Send this again.") from None


def too_many_for_a_key(outcome: TooMany) -> Refused:
    wait = outcome.wait_seconds
    why = f"This key has sent too many in a minute (limits.{outcome.limit}). Send it again in {wait} s."
    return Refused(429, why, {"Retry-After": str(wait)})


def _own(run: RunRow | None, key: KeyRow, kind: Kind) -> RunRow:
    if run is None or run.key != key.id or (run.outside or "run") != kind:
        raise Refused(404, f"This key has no {kind} with that id. Use the outer `id` that POST /v1/{kind}s returned.")
    return run
