"""Starting and cancelling a trigger's runs."""

from dataclasses import dataclass

from bot.agent import ending
from bot.runs.directory import Directory
from bot.runs.engine import Engine
from bot.runs.start import FromTrigger, NotAllowed, Source, Started, TooMany, identify_requester, start_run
from bot.triggers.definition import Trigger
from bot.triggers.webhooks import WantsRun
from storage.db.rows import hashed
from storage.db.transaction import Tx
from storage.errors import SaysoError
from storage.tables import keys, runs
from storage.tables.runs import RunRow


@dataclass(frozen=True)
class AlreadyLive:
    """A run with the same value has not ended, so none was started."""

    run_id: str


@dataclass(frozen=True)
class Triggers:
    """The triggers of one server."""

    every: tuple[Trigger, ...]
    workspace: str
    """Where their runs are."""
    engine: Engine
    directory: Directory

    def named(self, name: str) -> Trigger | None:
        return next((each for each in self.every if each.name == name), None)

    def check_names(self, tx: Tx) -> None:
        """Raise SaysoError if a key has a trigger's name. Each would get the rules that were written for the other."""
        for key in keys.every(tx):
            if self.named(key.name) and not key.revoked_at:
                fix = f"Rename the trigger, or run `sayso keys revoke {key.name}`."
                raise SaysoError(f"The trigger {key.name} has the name of a key. {fix}")

    def start(self, tx: Tx, trigger: Trigger, wanted: WantsRun) -> Started | AlreadyLive | TooMany:
        same = None if wanted.same is None else hashed(wanted.same)
        if same and (live := runs.live_with_same(tx, self.workspace, trigger.name, same)):
            return AlreadyLive(live)
        agent = self.engine.agent(trigger.agent)
        assert agent, "the config's check reports an unknown agent"
        # For a service this asks Slack nothing, so it may be done in a transaction.
        service = identify_requester(self.directory, self.engine, agent, self.workspace, trigger.requester)
        source = Source(service, trigger.channel, trigger=FromTrigger(trigger.name, same, wanted.task_for_model))
        outcome = start_run(tx, self.engine, agent, wanted.task, source)
        assert not isinstance(outcome, NotAllowed), "a trigger needs no entry in `users`"
        return outcome

    def cancel(self, tx: Tx, trigger: Trigger, same: str) -> RunRow | None:
        """Cancel the live run with this value, and return it. None if there is none."""
        live = runs.live_with_same(tx, self.workspace, trigger.name, hashed(same))
        run = runs.lock(tx, live) if live else None
        if run is None or not run.live:
            return None
        ending.cancel(tx, run, f"trigger:{trigger.name}")
        return run
