"""`sayso rules replay`: what today's config would have said of the calls in the audit log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

from bot.cli.rules.supposed import for_a_bare_request
from bot.cli.rules.verdicts import as_data, people_behind
from bot.config.rules_only import RulesConfig
from bot.rules.budgets import BudgetShare
from bot.rules.facts import Facts
from bot.rules.people import Person
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.trial import Judged, Trial, Unjudged, Unknowns
from bot.runs.start import LIBRARY
from bot.tools.builtin.external import REQUEST
from storage.audit.calls import CallHistory
from storage.redaction.tokens import looks_masked

_EXAMPLES = 3
_NEVER = datetime.max.replace(tzinfo=UTC)
_WHATEVER_THE_RULES_SAY = ("frozen", "limit", "invalid", "unavailable", "declined")


@dataclass
class _Findings:
    calls: int = 0
    cards_before: int = 0
    cards_after: int = 0
    changes: dict[str, dict[str, Any]] = field(default_factory=dict)
    unjudged: dict[str, dict[str, Any]] = field(default_factory=dict)


def replay_calls(
    config: RulesConfig, calls: Iterable[CallHistory], since: datetime | None, before: datetime | None
) -> dict[str, Any]:
    """Judge each call as its agent made it. Those shortly before `since` only fill the budgets."""
    policy, found = config.policy, _Findings()
    read_only = {(agent.name, tool.name): tool.read_only for agent in config.agents for tool in agent.offered}
    longest = max((rule.budget.over for rule in policy.rules if rule.budget), default=timedelta())
    for _, of_workspace in groupby(calls, attrgetter("workspace")):
        trial = Trial(policy)
        for call in of_workspace:
            never_reached_the_rules = call.action is None and call.cause is not None
            had_a_programs_rules = call.workspace == LIBRARY and call.agent not in config.globs
            if never_reached_the_rules or had_a_programs_rules:
                continue
            if (since and since - call.at > longest) or (before and call.at >= before):
                continue
            verdict = _judge(trial, call, read_only.get((call.agent, call.tool)))
            if since is None or call.at >= since:
                _compare(found, policy, call, verdict)

    changes = sorted(found.changes.values(), key=_most_first)
    unjudged = sorted(found.unjudged.values(), key=_most_first)
    changed = sum(group["calls"] for group in changes)
    not_judged = sum(group["calls"] for group in unjudged)
    warnings = list(config.gaps)
    if not_judged and longest:
        warnings.append("Calls that could not be judged took nothing from budgets, so totals may be too low.")
    return {
        "calls": found.calls,
        "unchanged": found.calls - changed - not_judged,
        "changed": changed,
        "not_judged": not_judged,
        "cards_before": found.cards_before,
        "cards_after": found.cards_after,
        "changes": changes,
        "unjudged": unjudged,
        "warnings": warnings,
    }


def _judge(trial: Trial, call: CallHistory, read_only_today: bool | None) -> Judged | Unjudged:
    args, person = call.defaults | call.args, _requester(call)
    facts = Facts(call.tool, args, call.agent, person.id if person else "", call.channel, call.at, person)
    masked = [name for name, value in args.items() if looks_masked(value)]
    trial.move_to(call.at)
    verdict = trial.judge(facts, _was_read_only(call) if read_only_today is None else read_only_today, Unknowns(masked))
    if isinstance(verdict, Unjudged):
        return verdict
    if verdict.share:
        trial.count(verdict.share, until=_counts_until(call, verdict.requirement, verdict.share))
    if call.action is None:
        return Unjudged("the log is from a release that did not record what the rules said")
    if call.tool == REQUEST and read_only_today is None:
        return Judged(for_a_bare_request(verdict.requirement, facts), verdict.share)
    return verdict


def _requester(call: CallHistory) -> Person | None:
    if call.requester is None:
        return None
    known = call.membership or {}
    names, asked_about = (frozenset(known.get(key) or ()) for key in ("names", "asked_about"))
    return Person(call.requester.id, call.workspace, known.get("full_member", False), names, asked_about)


def _was_read_only(call: CallHistory) -> bool | None:
    """Whether the tool was read-only then. Release 0.1.0 did not say, but without a rule only such a tool ran."""
    if call.read_only is None and call.rule is None and call.action:
        return call.action == "allow"
    return call.read_only


def _counts_until(call: CallHistory, requirement: Requirement, share: BudgetShare) -> datetime:
    """When a call's share of a budget ends.

    People are taken to answer as they did. A call that they were not asked about is taken to start at once.
    """
    if requirement.action == "ask" and call.asked:
        return call.started_at + share.over if call.started_at else call.ended_at or _NEVER
    return call.at if _was_stopped_anyway(call) else call.at + share.over


def _was_stopped_anyway(call: CallHistory) -> bool:
    return call.cause in _WHATEVER_THE_RULES_SAY and not (call.asked or call.started_at)


def _compare(found: _Findings, policy: Policy, call: CallHistory, verdict: Judged | Unjudged) -> None:
    """Add to the findings how today's verdict on a call differs from what happened."""
    found.calls += 1
    if isinstance(verdict, Unjudged):
        _add(found.unjudged, {"tool": call.tool, "why": verdict.why}, call)
        return
    now, had_card = verdict.requirement, call.asked is not None
    if now.action == call.action == "ask":
        lost_its_grant = any(record.grant for record in call.decisions) and not now.grant
        has_card = had_card or lost_its_grant
    else:
        has_card = now.action == "ask" and not _was_stopped_anyway(call)
    found.cards_before += had_card
    found.cards_after += has_card
    notes = list(_same_names_other_people(call, now))
    same_treatment = now.action == call.action and has_card == had_card
    if same_treatment and not notes and not _asks_others(policy, call, now):
        return
    fault = now.denial(call.tool) if now.fault else None
    change = {"tool": call.tool, "before": _as_it_was(call), "after": as_data(now), "fault": fault, "notes": notes}
    was_declined = any(record.decision == "declined" for record in call.decisions)
    group = _add(found.changes, change, call)
    group["cards"] = group.get("cards", 0) + has_card - had_card
    group["were_declined"] = group.get("were_declined", 0) + was_declined


def _asks_others(policy: Policy, call: CallHistory, now: Requirement) -> bool:
    card = call.asked
    if now.action != "ask" or card is None or not card.approvers:
        return False

    def seats(lists: Iterable[Iterable[str]]) -> list[list[str]]:
        return sorted(sorted(people_behind(names, policy)) for names in lists)

    return seats(card.all_of or [card.approvers] * card.quorum) != seats(now.seat_lists)


def _same_names_other_people(call: CallHistory, now: Requirement) -> Iterator[str]:
    """The changes to who may approve that a list of approvers does not show."""
    card = call.asked
    if now.action != "ask" or card is None:
        return
    if card.self_approve is not None and card.self_approve != now.self_approve:
        yield f"`self_approve` would be {'on' if now.self_approve else 'off'}."
    for name, version in (card.lookups or {}).items():
        if name in now.every_name and (name not in now.lookups or now.lookups[name].version != version):
            yield f"{name} would not be looked up as it was."


def _as_it_was(call: CallHistory) -> dict[str, Any]:
    card = call.asked
    return {
        "action": call.action,
        "rule": call.rule,
        "rule_id": call.rule_id,
        "approvers": card.approvers if card else None,
        "quorum": (len(card.all_of or ()) or card.quorum) if card else None,
        "all_of": card.all_of if card else None,
    }


def _add(groups: dict[str, dict[str, Any]], alike: dict[str, Any], call: CallHistory) -> dict[str, Any]:
    """Count a call among those with the same finding."""
    group = groups.setdefault(repr(alike), {**alike, "calls": 0, "examples": [], "call_ids": []})
    group["calls"] += 1
    group["call_ids"].append(call.id)
    if len(group["examples"]) < _EXAMPLES:
        group["examples"].append({"at": call.at.isoformat(timespec="seconds"), "run": call.run, "args": call.args})
    return group


def _most_first(group: dict[str, Any]) -> int:
    return -int(group["calls"])
