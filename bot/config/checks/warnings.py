"""What is valid in a config, yet probably not what its author meant. For `sayso check`."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise, product
from math import prod
from types import SimpleNamespace
from typing import cast

from bot.cli.summary import outcomes, reaches, who
from bot.config import Config
from bot.config.checks.arguments import may_take, wrong_kind
from bot.rules.cel import conditions
from bot.rules.people import ANYONE, REQUESTER, Groups, is_email, leaves, open_ended
from bot.rules.requirement import Requirement
from bot.rules.rules import HOW_TO_ASK, Policy, Rule
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST
from storage.tables.runs import RunRow

_THRESHOLD = re.compile(r"args\.(\w+)\s*(?:[<>]=?|[=!]=)\s*(-?\d{1,12}(?:\.\d{1,3})?)(?![\w.])")
_MOST_POINTS = 500


def warnings(config: Config) -> Iterator[str]:
    policy = config.policy
    pairs = [(agent, tool) for agent in config.agents for tool in agent.offered]
    for number, rule in enumerate(policy.rules, 1):
        found = [*_unmatched(rule, policy.rules[: number - 1], pairs), *_faults(rule, pairs), *_approvers(rule)]
        if rule.action != "deny" and not reachable(requirement := policy.requirement_of_rule(number), policy.groups):
            found.append(f"needs {who(requirement)}, and there are not that many people. Name more, or need fewer.")
        yield from (f"Rule {number} {text}" for text in found)
    for agent in config.agents:
        yield from _approved_alone(policy, agent)
    if names := slacks_names(config):
        yield f"Only Slack knows who {', '.join(names)} {'are' if names[1:] else 'is'}. `sayso doctor` asks it."


def slacks_names(config: Config) -> list[str]:
    """Every email and Slack user group in the config."""
    policy = config.policy
    names = [*policy.approvers, *policy.admins, *(name for agent in config.agents for name in agent.users)]
    return [name for name in dict.fromkeys(leaves(names, policy.groups)) if open_ended(name) and name != ANYONE]


def reachable(requirement: Requirement, groups: Groups, requester: str = "") -> bool:
    """Whether there are people enough. An email is one person, and a Slack user group is taken to be large."""
    emails = sorted({name.lower() for name in leaves(requirement.approvers, groups) if is_email(name)})
    each = {
        name: [f"UEMAIL{emails.index(name.lower())}"]
        for name in leaves(requirement.approvers, groups)
        if is_email(name)
    }
    # Requirement ask no more of a run than who spoke in it.
    run = cast(RunRow, SimpleNamespace(requester=requester or "UTHEREQUESTER", participants=None))
    return requirement.can_be_met(run, {**groups, **each})


def _unmatched(rule: Rule, earlier: Sequence[Rule], pairs: list[tuple[Agent, Tool]]) -> Iterator[str]:
    keys = [glob for glob in rule.agent if not any(fnmatchcase(agent.name, glob) for agent, _ in pairs)]
    yield from (f"has {glob!r}, which matches no agent. Check its spelling, unless it is a key." for glob in keys)
    if len(keys) == len(rule.agent):
        return
    idle = [
        f"has {glob!r}, which matches no tool that an agent has. Check its spelling."
        for glob in rule.tool
        if glob != REQUEST and not any(fnmatchcase(tool.name, glob) for _, tool in pairs)
    ]
    yield from idle
    if keys:
        return
    own = [pair for pair in pairs if reaches(rule, *pair)]
    if not own:
        if not idle and not rule.covers(REQUEST):
            yield "can never match: none of its agents has any of its tools."
    elif _always_taken(rule, []):
        yield "can never match: its `when` is never true."
    elif all(_always_taken(rule, [each for each in earlier if reaches(each, *pair)]) for pair in own):
        first = [str(at) for at, each in enumerate(earlier, 1) if any(reaches(each, *pair) for pair in own)]
        yield f"can never match: rule {' or '.join(first)} always matches first. Move it up, or remove it."


def _always_taken(rule: Rule, earlier: list[Rule]) -> bool:
    """Only where that is certain. Thresholds on numbers are tried at, between and beyond each."""
    if rule.when == "false" or any(each.when in (None, "true", rule.when) for each in earlier):
        return True
    before = [each.when for each in earlier if each.when and _only_thresholds(each.when)]
    own = rule.when if rule.when and _only_thresholds(rule.when) else None
    marks: dict[str, set[float]] = {}
    for name, number in _THRESHOLD.findall(" ".join([*before, own or ""])):
        marks.setdefault(name, set()).add(float(number))
    points = [[min(at) - 1, *at, max(at) + 1, *((a + b) / 2 for a, b in pairwise(sorted(at)))] for at in marks.values()]
    if not points or prod(map(len, points)) > _MOST_POINTS:
        return False
    calls = ({"args": dict(zip(marks, values, strict=True))} for values in product(*points))
    return all(
        any(conditions.holds(when, call) for when in before) for call in calls if not own or conditions.holds(own, call)
    )


def _only_thresholds(when: str) -> bool:
    return re.fullmatch(r"[\s()&|]*", _THRESHOLD.sub("", when)) is not None


def _faults(rule: Rule, pairs: list[tuple[Agent, Tool]]) -> Iterator[str]:
    if rule.when is None:
        return
    condition = conditions.parse(rule.when)
    guarded = "tool" in condition.variables or re.search(r"\bhas\s*\(|\bin\s+args\b(?![.\[])", rule.when)
    for tool in dict.fromkeys(tool for agent, tool in pairs if reaches(rule, agent, tool)):
        missing = [name for name in condition.arguments if not may_take(tool, name)]
        fault = wrong_kind(condition, tool, nulls="null" not in rule.when)
        if missing and not guarded:
            yield f"refuses calls of {tool.name}, which has no {missing[0]!r}. Narrow `tool`, or test with has()."
        elif fault and "tool" not in condition.variables:
            yield f"may refuse calls of {tool.name}: {fault}."


def _approvers(rule: Rule) -> Iterator[str]:
    keys = [key for key in HOW_TO_ASK if key in rule.model_fields_set and key not in ("expires", "remind")]
    if rule.action == "allow" and keys:
        yield (
            f"runs its tools unasked, so `{keys[0]}` counts only if a tool itself asks for approval. "
            "To hold each call, write `action: ask`."
        )


def _approved_alone(policy: Policy, agent: Agent) -> Iterator[str]:
    tools: dict[str, list[str]] = {}
    for tool in agent.offered:
        for _, requirement in outcomes(policy, agent, tool):
            if (
                requirement.action == "ask"
                and requirement.admits_requester
                and max(requirement.quorum, len(requirement.all_of)) == 1
            ):
                everybody = not {REQUESTER, ANYONE}.isdisjoint(requirement.approvers)
                whom = "A requester" if everybody else f"A requester who is {' or '.join(requirement.approvers)}"
                where = f"rule {requirement.rule}" if requirement.rule else "default_approvers"
                tools.setdefault(f"{whom} can approve {{}} of {agent.name} alone ({where}).", []).append(tool.name)
    yield from (text.replace("{}", ", ".join(names)) for text, names in tools.items())
