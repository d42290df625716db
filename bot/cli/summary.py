"""What a valid config means, for `sayso check`."""

from collections.abc import Iterator

from bot.config import Config
from bot.rules.requirement import Requirement
from bot.rules.rules import Facts, Policy, Rule
from bot.runs.definition import Agent
from bot.tools import Tool


def summary(config: Config) -> Iterator[str]:
    for agent in config.agents:
        yield f"{agent.name} ({agent.model.name})"
        ruled = {tool.name: outcomes(config.policy, agent, tool) for tool in agent.offered}
        own = [*agent.tools, *agent.mcp.tools]
        shown = [tool.name for tool in agent.offered if tool in own or ruled[tool.name][0][1].rule]
        width = max(map(len, shown), default=0)
        for name in shown:
            for at, (when, requirement) in enumerate(ruled[name]):
                what = {"allow": "runs unasked", "deny": "is denied", "ask": f"waits for {who(requirement)}"}[
                    requirement.action
                ]
                what += f" when {one_line(when)}" if when else ""
                rule = f" (rule {requirement.rule})" if requirement.rule else ""
                yield f"  {'' if at else name:<{width}}  {'otherwise ' * bool(at)}{what}{rule}"


def outcomes(policy: Policy, agent: Agent, tool: Tool) -> list[tuple[str | None, Requirement]]:
    """What may decide a call, in order, each with its condition. The last has none."""
    found: list[tuple[str | None, Requirement]] = []
    for number, rule in enumerate(policy.rules, 1):
        if reaches(rule, agent, tool) and rule.when != "false":
            found.append((None if rule.when == "true" else rule.when, policy.requirement_of_rule(number)))
            if found[-1][0] is None:
                return found
    unruled = Policy(default_approvers=policy.default_approvers)
    return [*found, (None, unruled.requirement_for(Facts(tool.name), read_only=tool.read_only))]


def reaches(rule: Rule, agent: Agent, tool: Tool) -> bool:
    return rule.covers(tool.name) and rule.covers_agent(agent.name)


def who(requirement: Requirement) -> str:
    if len(requirement.all_of) > 1:
        return f"{len(requirement.all_of)} people: " + " and ".join(
            f"one of {', '.join(names)}" for names in requirement.all_of
        )
    return (
        f"{requirement.quorum} of {', '.join(requirement.approvers)}"
        if requirement.quorum > 1
        else " or ".join(requirement.approvers)
    )


def one_line(when: str) -> str:
    return " ".join(map(str.strip, when.splitlines()))
