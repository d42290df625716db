"""What the rules say of a call, as the commands print it."""

from collections.abc import Iterable
from typing import Any

from bot.config.checks.outcomes import describe_approvers
from bot.rules.people import leaves
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement


def as_data(requirement: Requirement) -> dict[str, Any]:
    asks = requirement.action == "ask"
    return {
        "action": requirement.action,
        "rule": requirement.rule,
        "rule_id": requirement.rule_id,
        "approvers": list(requirement.approvers) if asks else None,
        "quorum": len(requirement.seat_lists) if asks else None,
        "all_of": [list(names) for names in requirement.all_of] if asks and requirement.all_of else None,
    }


def in_words(verdict: dict[str, Any]) -> str:
    """Say what `as_data` gave, as in "ask 2 of @finance (rule large-refunds)"."""
    whom = ""
    if verdict["approvers"]:
        asked = {name: verdict[name] for name in ("approvers", "quorum", "all_of") if verdict[name]}
        whom = f" {describe_approvers(Requirement(action='ask', **asked))}"
    return f"{verdict['action']}{whom} ({rule_name(verdict['rule'], verdict['rule_id'])})"


def rule_name(number: int | None, rule_id: str | None) -> str:
    return f"rule {rule_id or number}" if number else "no rule"


def people_behind(names: Iterable[str], policy: Policy) -> set[str]:
    """Spell out the config's groups, so that one and its members are the same approvers. A looked-up one stays."""
    listed = {name: members for name, members in policy.groups.items() if name not in policy.lookups}
    return {name.lower() for name in leaves(names, listed)}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def one_line(when: str) -> str:
    return " ".join(map(str.strip, when.splitlines()))
