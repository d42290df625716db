"""Running agents from Python."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Self

from pydantic import ValidationError

from bot.agent import inline
from bot.contract import Answer, Request
from bot.errors import SaysoError
from bot.rules.rules import Policy, Rule
from bot.runs.definition import Agent
from bot.runs.engine import Engine
from bot.text.spelling import closest, nearly_matches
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
    """Without `rules` nothing is gated, and only tools suspend. With them, they apply as they do in the config."""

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
        policy = _policy([{"tool": "*", "action": "allow"}] if rules is None else rules, agents)
        self._engine = Engine(Database(database), tuple(agents), policy, "library")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.close()

    def run(self, agent: str, task: str, *, wait_for: WaitFor | None = None) -> Run:
        """Start a run. `wait_for` is called once for each Request; without it, the run is returned `pending`."""
        with inline.starting(self._engine, agent, task) as (run_id, first_turn):
            return self._drive(run_id, wait_for, first_turn)

    def resume(self, run_id: str, answer: Answer | None = None, *, wait_for: WaitFor | None = None) -> Run:
        """Answer one of the run's Requests, in any process, and carry on.

        Without an Answer it only carries on: after a crash, after a deadline, or after an error of the model.
        """
        if answer is None:
            inline.retry(self._engine, run_id)
        else:
            inline.answer(self._engine, run_id, answer)
        return self._drive(run_id, wait_for)

    def _drive(self, run_id: str, wait_for: WaitFor | None, first: Callable[[], object] | None = None) -> Run:
        try:
            if first:
                first()
            run, waiting = inline.drive(self._engine, run_id, wait_for and (lambda asked: wait_for(asked.request)))
        except BaseException as error:
            # `run` has not returned the id yet, and without it the run could not be found again.
            error.add_note(f"The run is stored. Carry on with runtime.resume({run_id!r}).")
            raise
        pending = [question.request for question in waiting]
        return Run(run.id, run.state, run.text or "", pending, run.limit_reached, run.error)


def _policy(rules: Sequence[Mapping[str, Any]], agents: Sequence[Agent]) -> Policy:
    if isinstance(rules, Mapping):
        raise SaysoError("`rules` is a list, even of one rule. Put it in brackets.")
    parsed = []
    for number, rule in enumerate(rules, 1):
        try:
            parsed.append(Rule.model_validate(rule))
            problems = list(_misspellings(parsed[-1], agents))
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, each['loc'])) or 'it'}: {each['msg'].removeprefix('Value error, ')}"
                for each in error.errors()
            ]
        if problems:
            raise SaysoError(f"Rule {number} is not valid. {'; '.join(problems)}.")
    return Policy(rules=tuple(parsed))


def _misspellings(rule: Rule, agents: Sequence[Agent]) -> Iterator[str]:
    """A misspelt rule would leave its tool to a later one, or its secret unmasked.

    A name that is far from all of ours passes, since one list of rules may serve several Runtimes.
    """
    tools = [tool for agent in agents for tool in agent.offered]
    for key, globs, named in (("tool", rule.tool, tools), ("agent", rule.agent, agents)):
        names = [each.name for each in named]
        for glob in (glob for glob in globs if not any(fnmatchcase(name, glob) for name in names)):
            slips = (name for name in names if nearly_matches(name, glob))
            near = next(slips, None) if re.search(r"[*?\[]", glob) else closest(glob, names, 0.75)
            if near:
                yield f"{key}: there is no {key} {glob!r}. Write {near!r}, or remove it"
    if covered := [tool for tool in tools if rule.covers(tool.name)]:
        known = {name for tool in covered for name in tool.parameters.get("properties", ())}
        for name in (name for name in rule.secret if name not in known):
            yield f"secret: there is no argument {name!r}. The rule's tools take {', '.join(sorted(known)) or 'none'}"
