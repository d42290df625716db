"""What a valid config means, for `sayso check`."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from bot.cli.rules.verdicts import one_line
from bot.config import Config
from bot.config.checks.outcomes import PossibleOutcome, describe_approvers, possible_outcomes
from bot.triggers.cron import times_after
from bot.triggers.definition import Schedule

_NEXT_TIMES = 3


def summary(config: Config) -> Iterator[str]:
    """Give a line for each agent, and under it what happens to calls of each of its tools."""
    for agent in config.agents:
        yield f"{agent.name} ({agent.model.name})"
        own_tools = [*agent.tools, *agent.mcp.tools]
        shown = {}
        for tool in agent.offered:
            outcomes = possible_outcomes(config.policy, agent, tool)
            # A built-in tool is worth a line only if a rule covers it.
            if tool in own_tools or outcomes[0].requirement.rule:
                shown[tool.name] = outcomes
        width = max(map(len, shown), default=0)
        for name, (first, *others) in shown.items():
            yield f"  {name:<{width}}  {_describe(first)}"
            for outcome in others:
                yield f"  {'':<{width}}  otherwise {_describe(outcome)}"


def trigger_summary(config: Config, now: datetime) -> Iterator[str]:
    """Give a line for each trigger, and under a schedule its next times."""
    for trigger in config.triggers:
        starts = f"starts {trigger.agent} in {trigger.channel}"
        if isinstance(trigger, Schedule):
            yield f"trigger {trigger.name}: {trigger.cron} ({config.timezone}) {starts}"
            for time in islice(times_after(trigger.cron, config.timezone, now), _NEXT_TIMES):
                yield f"  {time.astimezone(ZoneInfo(config.timezone)):%a %Y-%m-%d %H:%M %Z}"
        else:
            yield f"trigger {trigger.name}: POST /v1/triggers/{trigger.name} {starts}"
    if config.triggers and len(config.workspaces) > 1:
        yield f"Triggers run in {config.workspaces[0]}, the first of slack.workspaces."


def _describe(outcome: PossibleOutcome) -> str:
    when, requirement = outcome
    actions = {"allow": "runs unasked", "deny": "is denied", "ask": f"waits for {describe_approvers(requirement)}"}
    text = actions[requirement.action]
    if when:
        text += f" when {one_line(when)}"
    if requirement.preview:
        text += f", previewed by {requirement.preview}"
    if requirement.rule:
        text += f" (rule {requirement.rule})"
    return text
