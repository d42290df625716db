"""What the rules would do with each tool, and whom they would ask, as far as is known before a call is made."""

from typing import NamedTuple

from bot.rules.requirement import Requirement
from bot.rules.rules import Facts, Policy, Rule
from bot.runs.definition import Agent
from bot.tools import Tool


class PossibleOutcome(NamedTuple):
    when: str | None
    requirement: Requirement


def possible_outcomes(policy: Policy, agent: Agent, tool: Tool) -> list[PossibleOutcome]:
    """List what may decide a call, in order, each with its condition. The last has none."""
    outcomes: list[PossibleOutcome] = []
    for number, rule in enumerate(policy.rules, 1):
        if not applies_to(rule, agent, tool) or rule.when == "false":
            continue
        requirement = policy.requirement_of_rule(number)
        if rule.is_unconditional:
            return [*outcomes, PossibleOutcome(None, requirement)]
        outcomes.append(PossibleOutcome(rule.when, requirement))
    without_rules = Policy(default_approvers=policy.default_approvers)
    default = without_rules.requirement_for(Facts(tool.name), read_only=tool.read_only)
    return [*outcomes, PossibleOutcome(None, default)]


def applies_to(rule: Rule, agent: Agent, tool: Tool) -> bool:
    """Whether the rule covers this agent and this tool, whatever its `when`."""
    return rule.covers(tool.name) and rule.covers_agent(agent.name)


def describe_approvers(requirement: Requirement) -> str:
    """Say who must approve, as in "2 of @sre, @leads"."""
    if len(requirement.all_of) > 1:
        groups = " and ".join(f"one of {', '.join(names)}" for names in requirement.all_of)
        return f"{len(requirement.all_of)} people: {groups}"
    if requirement.quorum > 1:
        return f"{requirement.quorum} of {', '.join(requirement.approvers)}"
    return " or ".join(requirement.approvers)
