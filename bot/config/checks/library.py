"""Checking the rules that a program passes to `Runtime`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from bot.config.checks.known_tools import KnownTools
from bot.config.checks.names import misspelling_of
from bot.config.checks.previews import preview_problems
from bot.config.checks.schemas import argument_names, is_unknown_argument
from bot.errors import SaysoError
from bot.rules.rules import Rule
from bot.runs.definition import Agent


def read_rules(written: Sequence[Mapping[str, Any]], agents: Sequence[Agent]) -> tuple[Rule, ...]:
    """Turn dictionaries into rules, or raise a SaysoError about the first that is wrong."""
    if isinstance(written, Mapping):
        raise SaysoError("`rules` is a list, even of one rule. Put it in brackets.")
    rules: list[Rule] = []
    for number, entry in enumerate(written, 1):
        try:
            rule = Rule.model_validate(entry)
        except ValidationError as error:
            problems = list(_invalid_keys(error))
        else:
            problems = list(_misspellings(rule, agents))
            if rule.id and any(earlier.id == rule.id for earlier in rules):
                problems.append(f"id: an earlier rule is {rule.id!r} too. Give each its own")
        if problems:
            raise SaysoError(f"Rule {number} is not valid. {'; '.join(problems)}.".replace("?.", "?"))
        rules.append(rule)
    return tuple(rules)


def _invalid_keys(error: ValidationError) -> Iterator[str]:
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"])) or "it"
        yield f"{key}: {problem['msg'].removeprefix('Value error, ')}"


def _misspellings(rule: Rule, agents: Sequence[Agent]) -> Iterator[str]:
    """Name the misspellings that would leave a tool to a later rule, or a secret unmasked.

    Unlike in the config, a name that is far from all of ours passes: one list of rules may serve several Runtimes.
    """
    tools = [tool for agent in agents for tool in agent.offered]
    tool_names = [tool.name for tool in tools]
    agent_names = [agent.name for agent in agents]
    for key, globs, names in (("tool", rule.tool, tool_names), ("agent", rule.agent, agent_names)):
        for glob in globs:
            if meant := misspelling_of(glob, names):
                yield f"{key}: there is no {key} {glob!r}. Write {meant!r}, or remove it"

    covered = [tool for tool in tools if rule.covers(tool.name)]
    has_remote_tools = any(agent.has_remote_tools for agent in agents)
    if covered:
        known_tools = KnownTools({tool.name: tool for tool in tools}, may_be_unlisted=lambda _: has_remote_tools)
        for place, problem in preview_problems(rule, covered, known_tools):
            yield f"{'.'.join(map(str, place))}: {problem.removesuffix('.')}"
    for name in rule.secret:
        if is_unknown_argument(name, covered):
            known = ", ".join(sorted(argument_names(covered))) or "none"
            yield f"secret: there is no argument {name!r}. The rule's tools take {known}"
