"""What the gateway does in the database for one key. It all blocks, so it is called in a thread."""

from dataclasses import dataclass, replace
from typing import Any

from bot.agent import ending, gateway
from bot.agent.gateway import Standing
from bot.runs.start import TooMany
from bot.web.api.operations import NO_KEY, Operations, too_many_for_a_key
from bot.web.api.schemas import Refused
from storage.db.rows import new_key
from storage.tables import gateway_calls, keys, runs
from storage.tables.keys import KeyRow
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class Calls:
    """One key's calls. Each method raises Refused, or Unavailable in an outage."""

    operations: Operations
    key: KeyRow

    def submit(self, name: str, arguments: dict[str, Any]) -> Standing:
        """Store a call, or find the one that it repeats. No tool runs here: that is left to the job "call"."""
        engine = self.operations.engine
        sent = gateway.read(engine, self.operations.caller(self.key), new_key(), name, arguments)
        with engine.database.transaction() as tx:
            if not keys.hold(tx, self.key):
                raise Refused(401, NO_KEY)
            outcome = gateway.submit(tx, engine, sent)
        if isinstance(outcome, TooMany):
            raise too_many_for_a_key(outcome)
        return self._handed_over(outcome)

    def look(self, id: str) -> Standing:
        with self.operations.engine.database.transaction(write=False) as tx:
            standing = gateway.standing(tx, self._own(runs.find(tx, id)))
        return self._handed_over(standing)

    def cancel(self, id: str) -> Standing:
        """Cancel a call that is open. One that has ended stays as it is, and is given as a replay."""
        with self.operations.engine.database.transaction() as tx:
            run = self._own(runs.lock(tx, id))
            if run.live:
                ending.cancel(tx, run, f"key:{self.key.name}")
            standing = replace(gateway.standing(tx, runs.get(tx, run.id)), is_replay=not run.live)
        return self._handed_over(standing)

    def _handed_over(self, standing: Standing) -> Standing:
        """Note that the caller gets an outcome, from when on it is replayed only for a few minutes more."""
        engine = self.operations.engine
        tool = standing.call and engine.tool(standing.run, standing.call)
        if standing.has_ended and not (tool and tool.read_only):
            with engine.database.transaction() as tx:
                gateway_calls.note_delivery(tx, standing.run.id)
        return standing

    def _own(self, run: RunRow | None) -> RunRow:
        if run is None or run.key != self.key.id or not run.is_gateway_call:
            raise Refused(404, "This key has no call with that id. Use the id that a pending call gave.")
        return run
