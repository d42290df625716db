"""What the rules would do with each tool, and whom they would ask, as far as is known before a call is made."""

from typing import NamedTuple

from bot.rules.facts import Facts
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.rules import Rule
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
        outcomes.append(PossibleOutcome(describe_condition(rule), requirement))
    without_rules = Policy(default_approvers=policy.default_approvers)
    budgeted = [rule.action for rule in policy.rules if rule.budget and applies_to(rule, agent, tool)]
    if "ask" in budgeted:
        outcomes.append(PossibleOutcome("a budget for asking is spent", Requirement(action="deny", approvers=())))
    if "allow" in budgeted and tool.read_only:
        asks = without_rules.requirement_for(Facts(tool.name), read_only=False)
        outcomes.append(PossibleOutcome("a budget is spent", asks))
    default = without_rules.requirement_for(Facts(tool.name), read_only=tool.read_only)
    return [*outcomes, PossibleOutcome(None, default)]


def describe_condition(rule: Rule) -> str:
    """Say what a call must meet, beyond the rule's `tool` and `agent`."""
    parts = [rule.when] if rule.when not in (None, "true") else []
    if rule.users:
        parts.append(f"the requester is {' or '.join(rule.users)}")
    if rule.budget:
        parts.append(f"it fits {rule.budget.described}")
    return " and ".join(map(str, parts))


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
