"""A call that somebody only supposes, for `sayso explain` and `sayso rules test`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bot.config.rules_only import RulesConfig
from bot.errors import SaysoError
from bot.rules.arguments import read_arguments
from bot.rules.channels import is_conversation_id
from bot.rules.facts import Facts
from bot.rules.people import ANYONE, REQUESTER, Person, includes, is_email, is_service, is_user_id, leaves, open_ended
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.trial import Judged, Trial, Unjudged, Unknowns
from bot.text.spelling import suggest
from bot.tools import BadArguments, Tool
from bot.tools.builtin.external import REQUEST, OutsideTool


class BadSupposition(SaysoError):
    """No such call could be made. `key` says which part of it is wrong."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


@dataclass(frozen=True)
class SupposedCall:
    facts: Facts
    shown: dict[str, Any]
    """The arguments, with secrets masked."""
    tool: Tool
    read_only: bool | None
    is_unlisted: bool
    """Whether its tool could not be loaded, so that `tool` only stands for it."""

    @property
    def is_from_a_key(self) -> bool:
        return isinstance(self.tool, OutsideTool) and not self.is_unlisted

    def put_to(self, trial: Trial) -> Judged | Unjudged:
        verdict = trial.judge(self.facts, self.read_only, Unknowns(defaults=self.is_unlisted))
        is_bare_request = self.is_from_a_key and self.tool.name == REQUEST
        if isinstance(verdict, Judged) and is_bare_request:
            return Judged(for_a_bare_request(verdict.requirement, self.facts), verdict.share)
        return verdict

    def assumptions(self, policy: Policy, deciding_rule: int | None) -> Iterator[str]:
        """What a verdict takes for granted, where a server would know."""
        facts, person = self.facts, self.facts.person
        if self.is_unlisted:
            yield f"{facts.tool} could not be loaded, so its arguments were taken as written, without validation."
        not_in: list[str] = []
        for rule in policy.rules[:deciding_rule]:
            applies = rule.users and rule.covers(facts.tool) and rule.covers_agent(facts.agent)
            if applies and person and not includes(rule.users or (), person, policy.groups):
                not_in += filter(open_ended, leaves(rule.users or (), policy.groups))
        if not_in:
            names = list(dict.fromkeys(not_in))
            yield (
                f"Slack is not asked, so {facts.requester} is taken not to be {' or '.join(names)}. "
                f"Otherwise give the requester as {facts.requester},{names[0]}."
            )


def for_a_bare_request(requirement: Requirement, facts: Facts) -> Requirement:
    """What an outside agent's Request needs. The rules may deny it, or name who answers it, but cannot answer it."""
    if requirement.action == "deny":
        return requirement
    if facts.args.get("kind") == "approval":
        return requirement.but(action="ask", grant=None, editable=())
    return Requirement(
        action="ask",
        approvers=(REQUESTER,),
        rule=requirement.rule,
        rule_id=requirement.rule_id,
        expires=requirement.expires,
    )


def suppose(
    config: RulesConfig,
    name: str,
    args: dict[str, Any],
    *,
    agent: str | None,
    requester: Sequence[str],
    channel: str,
    at: datetime,
) -> SupposedCall:
    """Validate a call as a run would. `requester` has the names that cover one person. Raises BadSupposition."""
    if channel and not is_conversation_id(channel):
        raise BadSupposition("channel", "Give the channel's id, such as C012AB3CD, since that is what a rule sees.")
    policy, person = config.policy, _person(config.policy, requester)
    caller, tool = _caller(config, name, agent, args)
    is_unlisted = tool is None
    tool = tool or OutsideTool(name, args)
    try:
        arguments = read_arguments(policy, tool, args)
    except BadArguments as error:
        raise BadSupposition("args", str(error)) from None
    in_effect = (tool.left_to_server(arguments.values) or {}) | arguments.values
    return SupposedCall(
        facts=Facts(name, in_effect, caller, person.id if person else "", channel, at, person),
        shown=policy.masked(name, arguments) or arguments.values,
        tool=tool,
        read_only=config.read_only_if_unlisted(name) if is_unlisted else tool.read_only,
        is_unlisted=is_unlisted,
    )


def _person(policy: Policy, written: Sequence[str]) -> Person | None:
    """A full member, whom Slack knows by these names and no others."""
    names = [name for each in written for name in each.replace(",", " ").split()]
    if not names:
        return None
    in_rules = {name for users in policy.lists_of_users for name in leaves(users, policy.groups) if open_ended(name)}
    if len(names) == 1 and is_service(names[0]):
        return Person(names[0], "", full_member=False, asked_about=frozenset(in_rules))
    ids = [name for name in names if is_user_id(name)] or [name.lower() for name in names if is_email(name)]
    others = [name for name in names if not is_user_id(name)]
    if len(ids) != 1 or not all(is_email(name) or re.fullmatch(r"@[^@]+", name) for name in others):
        raise BadSupposition(
            "requester",
            "Give the requester's user id, such as U012AB3CD, since that is what a rule sees. "
            "Their email and Slack user groups may follow it, after commas.",
        )
    for name in others:
        if name.startswith("@") and name[1:] in policy.groups:
            raise BadSupposition("requester", f"The config says who is in {name}. Give one of its members instead.")
    theirs = {name for name in in_rules if name.lower() in map(str.lower, others)}
    return Person(ids[0], "", names=frozenset(theirs), asked_about=frozenset({*in_rules, ANYONE}))


def _caller(config: RulesConfig, name: str, agent_name: str | None, args: dict[str, Any]) -> tuple[str, Tool | None]:
    """Find the name of the agent or key that would call a tool, and the tool unless it could not be loaded."""
    agents = [each for each in config.agents if agent_name is None or each.name.casefold() == agent_name.casefold()]
    if not agents:
        key = (agent_name or "").lower()
        # Keys are in the database, which is not read. A rule that names one vouches for the spelling.
        if any(rule.covers_agent(key) and "*" not in rule.agent for rule in config.policy.rules):
            return key, OutsideTool(name, args)
        hint = suggest(agent_name or "", [each.name for each in config.agents])
        raise BadSupposition("agent", f"There is no agent {agent_name!r}. {hint}")
    for agent in agents:
        if tool := agent.tool(name):
            return agent.name, tool
    for agent in agents:
        if config.may_have_unlisted(agent, name):
            return agent.name, None
    hint = suggest(name, dict.fromkeys(tool.name for agent in agents for tool in agent.offered))
    lacking = f"{agents[0].name} has no" if agent_name else "No agent has a"
    raise BadSupposition("tool", f"{lacking} tool {name!r}. {hint}")
