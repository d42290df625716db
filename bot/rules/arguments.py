"""Reading a call's arguments so that the rules judge exactly what is sent."""

from functools import partial
from typing import Any

from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.tools import Arguments, Tool


def read_arguments(policy: Policy, tool: Tool, raw: dict[str, Any]) -> Arguments:
    """Validate a call's arguments, with the default of each one that a rule reads. Raises BadArguments."""
    return tool.read(raw, policy.secret(tool.name), partial(_is_judged, policy, tool.name))


def _is_judged(policy: Policy, tool: str, argument: str) -> bool:
    return any(rule.covers(tool) and _reads(rule, argument) for rule in policy.rules)


def _reads(rule: Rule, argument: str) -> bool:
    """Whether any key of a rule depends on an argument."""
    named = (*rule.secret, *rule.editable, *(rule.grant.same if rule.grant else ()))
    return argument in named or any(expression.reads(argument) for expression in rule.expressions)
