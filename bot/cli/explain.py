"""`sayso explain`: what the rules would say of one call."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from bot.cli.summary import one_line
from bot.config import Config
from bot.config.checks.outcomes import describe_approvers
from bot.config.checks.warnings import has_enough_people
from bot.errors import SaysoError
from bot.rules.arguments import read_arguments
from bot.rules.cel import conditions
from bot.rules.facts import Facts
from bot.rules.people import REQUESTER, Groups, is_user_id, leaves
from bot.rules.preview import PreviewCall
from bot.rules.requirement import Requirement
from bot.rules.rules import Rule
from bot.text.durations import spell
from bot.text.spelling import suggest
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST, OutsideTool


def explanation(
    config: Config, name: str, written: str, agent_name: str | None, requester: str, channel: str
) -> Iterator[str]:
    """Give the lines that say how the rules decide a call of the tool `name` with the JSON arguments `written`."""
    if requester and not is_user_id(requester):
        raise SaysoError("--requester takes a user id, such as U012AB3CD, since that is what a rule sees.")
    if channel and not re.fullmatch(r"[CGDUW][A-Z0-9]+", channel):
        raise SaysoError("--channel takes a channel's id, such as C012AB3CD, since that is what a rule sees.")
    policy, (agent, tool) = config.policy, _caller(config, name, agent_name, written)
    arguments = read_arguments(policy, tool, _parse_arguments(written))
    shown = policy.masked(tool.name, arguments) or arguments.values
    facts = Facts(tool.name, arguments.values, agent, requester, channel, datetime.now(UTC))
    requirement = policy.requirement_for(facts, read_only=tool.read_only)
    if isinstance(tool, OutsideTool) and name == REQUEST and requirement.action != "deny":
        requirement = requirement.but(action="ask", grant=None, editable=())
        if arguments.values.get("kind") != "approval":
            requirement = Requirement(
                action="ask", rule=requirement.rule, approvers=(REQUESTER,), expires=requirement.expires
            )

    yield f"{agent} calls {tool.name} {json.dumps(shown, ensure_ascii=False)}"
    for number, rule in enumerate(policy.rules[: requirement.rule], 1):
        yield f"Rule {number} {_verdict(rule, facts, policy.groups)}"
    if requirement.rule is None:
        yield f"No rule matches, and {tool.name} is {'' if tool.read_only else 'not '}read-only."
    if requirement.action != "ask":
        yield "The call runs unasked." if requirement.action == "allow" else "The call is refused."
        return
    by_default = not requirement.rule and requirement.approvers == policy.default_approvers
    yield f"The call waits for {describe_approvers(requirement)}{' (default_approvers)' if by_default else ''}."
    yield from (f"  {line}" for line in _card_details(requirement, policy.groups, facts, shown))
    is_key = isinstance(tool, OutsideTool)
    helper = None if name == REQUEST else policy.preview_under(requirement, agent, tool.name, is_key=is_key)
    yield from (f"  {line}" for line in _preview_details(requirement, helper, tool))


def _preview_details(requirement: Requirement, helper: PreviewCall | None, tool: Tool) -> Iterator[str]:
    if helper:
        on_error = "refuses the call, and nobody is asked" if helper.on_error == "refuse" else "is shown there too"
        yield f"{helper.tool} runs first, and the card shows its output. An error from it {on_error}."
    elif tool.has_preview:
        yield "The card shows the tool's preview."
    else:
        if requirement.preview and tool.name != REQUEST:
            yield f"{requirement.preview} does not run as its preview, since the rule's `agent` does not name this key."
        return
    if isinstance(requirement.recheck, str):
        yield f"If the preview changes, an approval still holds when {one_line(requirement.recheck)}."
    elif not requirement.recheck:
        yield "The preview is not made again after approval."
    elif helper:
        yield "If the preview has changed by the time that the call starts, people are asked again."


def _caller(config: Config, name: str, agent_name: str | None, written: str) -> tuple[str, Tool]:
    """Find the tool, and the name of the agent or key that would call it."""
    agents = [each for each in config.agents if agent_name is None or each.name.casefold() == agent_name.casefold()]
    if not agents:
        key = (agent_name or "").lower()
        # Keys are in the database, which is not read. A rule that names one vouches for the spelling.
        if any(rule.covers_agent(key) and "*" not in rule.agent for rule in config.policy.rules):
            return key, OutsideTool(name, _parse_arguments(written))
        hint = suggest(agent_name or "", [each.name for each in config.agents])
        raise SaysoError(f"There is no agent {agent_name!r}. {hint}")
    for agent in agents:
        if tool := agent.tool(name):
            return agent.name, tool
    hint = suggest(name, dict.fromkeys(tool.name for agent in agents for tool in agent.offered))
    if agent_name:
        raise SaysoError(f"{agents[0].name} has no tool {name!r}. {hint}")
    raise SaysoError(f"No agent has a tool {name!r}. {hint}")


def _parse_arguments(written: str) -> dict[str, Any]:
    try:
        raw = json.loads(written)
    except (ValueError, RecursionError):
        raw = None
    if not isinstance(raw, dict):
        raise SaysoError("""The arguments must be a JSON object. Put it in single quotes: '{"amount": 900}'.""")
    return raw


def _verdict(rule: Rule, facts: Facts, groups: Groups) -> str:
    when = one_line(rule.when or "")
    used = conditions.parse(rule.when).variables if rule.when else frozenset()
    unset = "".join(
        f" Without --{name}, {name} is empty."
        for name in ("requester", "channel")
        if name in used and not facts.variables[name]
    )
    try:
        key = rule.mismatch(facts, groups)
    except conditions.ConditionError as error:
        return f"cannot be evaluated: in `{when}`, {error}.{unset}"
    if key in ("tool", "agent", "users"):
        return f"does not match: it is for the {key} {' or '.join(getattr(rule, key))}."
    if key:
        return f"does not match: `{when}` is false.{unset}"
    return f"matches: `{when}` is true.{unset}" if when else "matches."


def _card_details(requirement: Requirement, groups: Groups, facts: Facts, shown: dict[str, Any]) -> Iterator[str]:
    for name in dict.fromkeys([*requirement.approvers, *(requirement.escalate.to if requirement.escalate else ())]):
        if name.startswith("@"):
            yield f"{name} is {', '.join(leaves([name], groups)) if name[1:] in groups else 'a Slack user group'}."
    requester = f"The requester, {facts.requester}," if facts.requester else "The requester"
    if not requirement.admits_requester:
        yield f"{requester} cannot approve."
    else:
        yield f"{requester} can approve{'' if 'requester' in requirement.approvers else ' if among these'}."
    if not has_enough_people(requirement, groups, facts.requester):
        yield "That leaves too few people, so the call would be refused at once."
        return
    if requirement.channel:
        yield f"The card goes to {requirement.channel}."
    if editable := [name for name in requirement.editable if name in shown and shown[name] == facts.args[name]]:
        yield f"An approver can edit {', '.join(editable)}."
    if (grant := requirement.grant) and set(grant.same) <= set(shown):
        same = f" with the same {', '.join(grant.same)}" if grant.same else ""
        varying = ", ".join(name for name in shown if name not in grant.same) or "nothing"
        yield (
            f"Approve for {spell(grant.lasts)} also covers {f'up to {grant.uses}' if grant.uses else 'all'} later "
            f"calls by this requester{same}; {varying} may vary."
        )
    if requirement.remind:
        yield f"Approvers are reminded after {spell(requirement.remind)}."
    if requirement.escalate:
        yield f"After {spell(requirement.escalate.after)}, {' or '.join(requirement.escalate.to)} can approve as well."
    yield f"The card expires after {spell(requirement.expires)}."
