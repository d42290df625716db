"""What is valid in a config, yet probably not what its author meant. For `sayso check`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.config.checks.approvers import has_enough_people, names_known_to_slack
from bot.config.checks.names import matches_any
from bot.config.checks.outcomes import applies_to, describe_approvers, possible_outcomes
from bot.config.checks.schemas import may_take, wrong_kind
from bot.config.checks.shadowing import is_shadowed
from bot.config.definition import Config
from bot.models.outgoing import MOST_TOOLS
from bot.rules.cel import conditions
from bot.rules.people import ANYONE, REQUESTER
from bot.rules.policy import Policy
from bot.rules.rules import HOW_TO_ASK, Rule
from bot.runs.definition import Agent
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST
from bot.tools.command.tool import CommandTool
from bot.tools.definition import NotStarted
from bot.triggers.definition import Trigger


def warnings(config: Config) -> Iterator[str]:
    """Give a sentence for each doubtful thing in a config that has loaded."""
    policy = config.policy
    pairs = [(agent, tool) for agent in config.agents for tool in agent.offered]
    for number, rule in enumerate(policy.rules, 1):
        earlier = policy.rules[: number - 1]
        found = [*_never_matching(rule, earlier, pairs), *_failing_condition(rule, pairs), *_unused_keys(rule)]
        requirement = policy.requirement_of_rule(number)
        if rule.action != "deny" and not has_enough_people(requirement, policy.groups):
            needed = describe_approvers(requirement)
            found.append(f"needs {needed}, and there are not that many people. Name more, or need fewer.")
        yield from (f"Rule {number} {text}" for text in found)
    for server in config.servers:
        yield from (f"{fault} Tell the server's makers." for fault in server.faults)
    yield from _missing_programs(config)
    for agent in config.agents:
        yield from _approved_alone(policy, agent)
        yield from _too_many_tools(agent)
    for trigger in config.triggers:
        yield from (f"The trigger {trigger.name} {text}" for text in _out_of_reach(config, trigger))
    if names := names_known_to_slack(config):
        verb = "are" if len(names) > 1 else "is"
        yield f"Only Slack knows who {', '.join(names)} {verb}. `sayso doctor` asks it."


def _out_of_reach(config: Config, trigger: Trigger) -> Iterator[str]:
    """Warn of what works for a person's run of an agent, and not for a trigger's."""
    agents = {agent.name: agent for agent in config.agents}
    agent = agents[trigger.agent]
    for child in agent.subagents:
        if trigger.requester not in agents[child].users:
            yield f"cannot use the sub-agent {child}. Add {trigger.requester} to that agent's `users`."
    its_rules = [rule for rule in config.policy.rules if not rule.users or trigger.requester in rule.users]
    policy = replace(config.policy, rules=tuple(its_rules))
    for tool in agent.offered:
        asks = [each.requirement for each in possible_outcomes(policy, agent, tool) if each.requirement.action == "ask"]
        if any(set(requirement.every_name) == {REQUESTER} for requirement in asks):
            yield f"has no person as its requester, so nobody could approve {tool.name}. Name other approvers."


def _missing_programs(config: Config) -> Iterator[str]:
    """Warn of commands that cannot start here. That is no error, since another machine may run the config."""
    for tool in (tool for toolset in config.toolbox.toolsets for tool in toolset.tools):
        if isinstance(tool, CommandTool):
            try:
                tool.find_program()
            except NotStarted as error:
                yield f"{tool.name} cannot run on this machine: {error}"


def _never_matching(rule: Rule, earlier: Sequence[Rule], pairs: list[tuple[Agent, Tool]]) -> Iterator[str]:
    """Warn of a rule, or a glob in it, that no call can match."""
    agent_names = {agent.name for agent, _ in pairs}
    unknown_agents = [glob for glob in rule.agent if not matches_any(glob, agent_names)]
    for glob in unknown_agents:
        yield f"has {glob!r}, which matches no agent. Check its spelling, unless it is a key."
    if len(unknown_agents) == len(rule.agent):
        return

    tool_names = {tool.name for _, tool in pairs}
    unknown_tools = [glob for glob in rule.tool if glob != REQUEST and not matches_any(glob, tool_names)]
    for glob in unknown_tools:
        yield f"has {glob!r}, which matches no tool that an agent has. Check its spelling."
    if unknown_agents:
        return  # It may be for a key, whose tools are not known here.

    covered = [pair for pair in pairs if applies_to(rule, *pair)]
    if not covered:
        if not unknown_tools and not rule.covers(REQUEST):
            yield "can never match: none of its agents has any of its tools."
    elif is_shadowed(rule, []):
        yield "can never match: its `when` is never true."
    elif all(is_shadowed(rule, [other for other in earlier if applies_to(other, *pair)]) for pair in covered):
        numbers = [str(n) for n, other in enumerate(earlier, 1) if any(applies_to(other, *pair) for pair in covered)]
        yield f"can never match: rule {' or '.join(numbers)} always matches first. Move it up, or remove it."


def _failing_condition(rule: Rule, pairs: list[tuple[Agent, Tool]]) -> Iterator[str]:
    """Warn of each tool on whose arguments the `when` would fail, which refuses the call."""
    if rule.when is None:
        return
    condition = conditions.parse(rule.when)
    for zone in condition.unknown_zones:
        yield f"refuses calls, since {zone!r} is no time zone. Write one such as Europe/Berlin, UTC or +09:00."
    guarded = "tool" in condition.variables or re.search(r"\bhas\s*\(|\bin\s+args\b(?![.\[])", rule.when)
    for tool in dict.fromkeys(tool for agent, tool in pairs if applies_to(rule, agent, tool)):
        missing = [name for name in condition.arguments if not may_take(tool, name)]
        fault = wrong_kind(condition, tool, nulls="null" not in rule.when)
        if missing and not guarded:
            yield f"refuses calls of {tool.name}, which has no {missing[0]!r}. Narrow `tool`, or test with has()."
        elif fault and "tool" not in condition.variables:
            yield f"may refuse calls of {tool.name}: {fault}."


def _unused_keys(rule: Rule) -> Iterator[str]:
    keys = [key for key in HOW_TO_ASK if key in rule.model_fields_set and key not in ("expires", "remind")]
    if rule.action == "allow" and keys:
        yield (
            f"runs its tools unasked, so `{keys[0]}` counts only if a tool itself asks for approval. "
            "To hold each call, write `action: ask`."
        )


def _too_many_tools(agent: Agent) -> Iterator[str]:
    if (count := len(agent.offered)) > MOST_TOOLS and agent.model.style != "anthropic":
        yield (
            f"Agent {agent.name} has {count} tools, counting built-in ones. OpenAI and several other providers take at "
            f"most {MOST_TOOLS}, and would refuse every run. Narrow its `tools`, or share them among `subagents`."
        )


def _approved_alone(policy: Policy, agent: Agent) -> Iterator[str]:
    """Warn of the tools whose calls a requester can approve with nobody else."""
    tools: dict[tuple[str, str], list[str]] = {}
    for tool in agent.offered:
        for _, requirement in possible_outcomes(policy, agent, tool):
            one_vote_is_enough = max(requirement.quorum, len(requirement.all_of)) == 1
            if requirement.action == "ask" and requirement.admits_requester and one_vote_is_enough:
                everybody = REQUESTER in requirement.approvers or ANYONE in requirement.approvers
                who = "A requester" if everybody else f"A requester who is {' or '.join(requirement.approvers)}"
                where = f"rule {requirement.rule}" if requirement.rule else "default_approvers"
                tools.setdefault((who, where), []).append(tool.name)
    for (who, where), names in tools.items():
        yield f"{who} can approve {', '.join(names)} of {agent.name} alone ({where})."
