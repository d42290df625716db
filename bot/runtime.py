"""Running agents from Python."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self

from bot.agent import inline
from bot.contract import Answer, Request
from bot.errors import SaysoError
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.runs.definition import Agent
from bot.runs.engine import Engine
from bot.runs.tracing import tracing
from bot.tools import File
from storage.db.database import Database
from storage.states import RunState

WaitFor = Callable[[Request], Answer]


@dataclass(frozen=True)
class Run:
    """A run as it stood when `Runtime.run` or `Runtime.resume` returned."""

    id: str
    status: RunState
    text: str
    pending: list[Request]
    limit: str | None
    """The limit that ended an `incomplete` run."""
    error: str | None


class Runtime:
    """Runs agents in this process, and stores their runs in a database.

    Without `rules` nothing is gated, and only tools suspend. With them, they apply as they do in the config.
    """

    def __init__(
        self,
        agents: Sequence[Agent],
        database: str = "sqlite:///sayso.db",
        rules: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        if len({agent.name for agent in agents}) != len(agents):
            raise SaysoError("Two agents have the same name. Give each its own.")
        for agent in agents:
            if unknown := set(agent.subagents) - {each.name for each in agents}:
                raise SaysoError(f"{min(unknown)!r} is a sub-agent of {agent.name!r}, but is not in `agents`. Add it.")
        policy = _policy(rules, agents)
        self._engine = Engine(Database(database), tuple(agents), policy, "library")
        self._tracing = ExitStack()
        self._tracing.enter_context(tracing(self._engine.database))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._tracing.close()
        self._engine.close()

    def run(self, agent: str, task: str, *, wait_for: WaitFor | None = None, files: Sequence[File] = ()) -> Run:
        """Start a run. `wait_for` is called once for each Request; without it, the run is returned `pending`.

        `files` are attached to the task, as a person's are to a message.
        """
        with inline.starting(self._engine, agent, task, files) as (run_id, first_turn):
            return self._drive(run_id, wait_for, first_turn)

    def resume(self, run_id: str, answer: Answer | None = None, *, wait_for: WaitFor | None = None) -> Run:
        """Answer one of the run's Requests, in any process, and carry on.

        Without an Answer it only carries on: after a crash, after a deadline, or after an error of the model.
        """
        if answer is None:
            inline.retry(self._engine, run_id)
            return self._drive(run_id, wait_for)
        outlook = inline.answer(self._engine, run_id, answer)
        return self._drive(run_id, wait_for, lambda: outlook)

    def _drive(
        self, run_id: str, wait_for: WaitFor | None, first: Callable[[], inline.Outlook | None] | None = None
    ) -> Run:
        """Carry a run on. `first` is done before anything else, and may say what the run then needs."""
        try:
            ask = (lambda asked: wait_for(asked.request)) if wait_for else None
            run, waiting = inline.drive(self._engine, run_id, ask, first() if first else None)
        except BaseException as error:
            # `run` has not returned the id yet, and without it the run could not be found again.
            error.add_note(f"The run is stored. Carry on with runtime.resume({run_id!r}).")
            raise
        pending = [question.request for question in waiting]
        return Run(run.id, run.state, run.text or "", pending, run.limit_reached, run.error)


def _policy(rules: Sequence[Mapping[str, Any]] | None, agents: Sequence[Agent]) -> Policy:
    if rules is None:
        return Policy(rules=(Rule(tool=("*",), action="allow"),))
    # Imported here, since `bot.config` brings in the readers of YAML and .env files.
    from bot.config.checks.library import read_rules

    return Policy(rules=read_rules(rules, agents))
