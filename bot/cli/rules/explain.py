"""`sayso explain`: what the rules would say of one call."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from bot.cli.dates import period
from bot.cli.rules.supposed import SupposedCall, suppose
from bot.cli.rules.verdicts import as_data, in_words, one_line
from bot.config.checks.approvers import has_enough_people
from bot.config.checks.outcomes import describe_approvers
from bot.config.rules_only import RulesConfig
from bot.errors import SaysoError
from bot.rules.escalation import PagingStep
from bot.rules.facts import Facts
from bot.rules.people import Groups, leaves
from bot.rules.policy import Policy
from bot.rules.preview import PreviewCall
from bot.rules.requirement import Requirement
from bot.rules.rules import Rule, RuleFault
from bot.rules.trial import Judged, Trial, Unjudged
from bot.text.durations import spell
from bot.tools import Tool
from bot.tools.builtin.external import REQUEST


def explanation(
    config: RulesConfig, name: str, written: str, *, agent: str | None, requester: str, channel: str, at: str | None
) -> dict[str, Any]:
    """Say how the rules decide a call of the tool `name` with the JSON arguments `written`, as data and in lines."""
    now = datetime.now(UTC)
    moment = now if at is None else period(at, now)[0]
    args, policy = _parse_arguments(written), config.policy
    call = suppose(config, name, args, agent=agent, requester=[requester], channel=channel, at=moment)
    verdict, facts = call.put_to(Trial(policy)), call.facts
    if isinstance(verdict, Unjudged):
        raise SaysoError(f"This call cannot be judged, since {name} could not be loaded: {verdict.why}.")
    requirement = verdict.requirement
    tried = [_try(number, rule, facts, policy.groups) for number, rule in enumerate(policy.rules, 1)]
    # A rule whose budget is spent decides only if no later one does, so then all of them were tried.
    if requirement.rule and tried[requirement.rule - 1]["result"] != "budget":
        tried = tried[: requirement.rule]
    assumptions = list(call.assumptions(policy, requirement.rule))
    lines = [
        f"{facts.agent} calls {name} {json.dumps(call.shown, ensure_ascii=False)}",
        *(each["explanation"] for each in tried),
        *_outcome(policy, call, verdict),
        *assumptions,
    ]
    return {
        "tool": name,
        "args": call.shown,
        "agent": facts.agent,
        "at": moment.isoformat(timespec="seconds"),
        **as_data(requirement),
        "rules": tried,
        "warnings": [*config.gaps, *assumptions],
        "explanation": lines,
    }


def _outcome(policy: Policy, call: SupposedCall, verdict: Judged) -> Iterator[str]:
    requirement, facts = verdict.requirement, call.facts
    if requirement.rule is None and requirement.spent:
        yield "No rule matches, and a call that does not fit a budget is never run unasked."
    elif requirement.rule is None:
        yield f"No rule matches, and {facts.tool} is {'' if call.read_only else 'not '}read-only."
    if requirement.action == "ask":
        by_default = not requirement.rule and requirement.approvers == policy.default_approvers
        yield f"The call waits for {describe_approvers(requirement)}{' (default_approvers)' if by_default else ''}."
        yield from (f"  {line}" for line in _card_details(requirement, policy.groups, facts, call.shown))
        helper = None
        if facts.tool != REQUEST:
            helper = policy.preview_under(requirement, facts.agent, facts.tool, is_key=call.is_from_a_key)
        yield from (f"  {line}" for line in _preview_details(requirement, helper, call.tool))
    else:
        yield "The call runs unasked." if requirement.action == "allow" else "The call is refused."
    if verdict.share and requirement.rule_id:
        spent = replace(facts, spent={requirement.rule_id: "It is spent."})
        then = in_words(as_data(policy.requirement_for(spent, read_only=bool(call.read_only))))
        yield f"That takes the budget to be unused. Once the call no longer fits: {then}."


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


def _parse_arguments(written: str) -> dict[str, Any]:
    try:
        raw = json.loads(written)
    except (ValueError, RecursionError):
        raw = None
    if not isinstance(raw, dict):
        raise SaysoError("""The arguments must be a JSON object. Put it in single quotes: '{"amount": 900}'.""")
    return raw


def _try(number: int, rule: Rule, facts: Facts, groups: Groups) -> dict[str, Any]:
    """How one rule takes a call. `result` is `match`, `fault`, or the key that does not match."""
    result: str
    try:
        result = rule.mismatch(facts, groups) or ("budget" if rule.why_spent(facts) else "match")
        said = _why(rule, result, facts)
    except RuleFault as fault:
        where = f"`{one_line(rule.when or '')}`" if fault.key == "when" else f"its `{fault.key}`"
        result, said = "fault", f"cannot be evaluated: in {where}, {fault}."
    if result not in ("tool", "agent"):
        said += "".join(_circumstances(rule, result, facts))
    return {"rule": number, "rule_id": rule.id, "result": result, "explanation": f"Rule {rule.id or number} {said}"}


def _why(rule: Rule, result: str, facts: Facts) -> str:
    when, users = one_line(rule.when or ""), " or ".join(rule.users or ())
    if result in ("tool", "agent"):
        return f"does not match: it is for the {result} {' or '.join(getattr(rule, result))}."
    if result == "users":
        return f"does not match: it is for runs that {users} started."
    if result == "when":
        return f"does not match: `{when}` is false."
    reasons = []
    if users:
        reasons.append(f"{facts.requester} is among {users}")
    if when:
        reasons.append(f"`{when}` is true")
    if rule.budget and (share := rule.share_of(facts)):
        takes = f"it takes {share.amount.normalize():,f} from a budget of {rule.budget.described}"
        if result == "budget":
            return f"does not match: {takes}, and so never fits."
        reasons.append(takes)
    return f"matches: {', and '.join(reasons)}." if reasons else "matches."


def _circumstances(rule: Rule, result: str, facts: Facts) -> Iterator[str]:
    """What the rule read that the arguments do not show."""
    if result == "users":
        if not facts.requester:
            yield " Without --requester, nobody did."
        return
    used = {name for expression in rule.expressions for name in expression.variables}
    for name in ("requester", "channel"):
        if name in used and not facts.variables[name]:
            yield f" Without --{name}, {name} is empty."
    if "now" in used:
        yield f" `now` is {facts.now:%A %Y-%m-%d %H:%M} UTC."


def _card_details(requirement: Requirement, groups: Groups, facts: Facts, shown: dict[str, Any]) -> Iterator[str]:
    for name in requirement.every_name:
        if name in requirement.lookups:
            yield f"{name} is whoever {requirement.lookups[name].tool} names while the card is open."
        elif name.startswith("@"):
            yield f"{name} is {', '.join(leaves([name], groups)) if name[1:] in groups else 'a Slack user group'}."
    requester = f"The requester, {facts.requester}," if facts.requester else "The requester"
    if not requirement.admits_requester:
        yield f"{requester} cannot approve."
    else:
        yield f"{requester} can approve{'' if 'requester' in requirement.approvers else ' if among these'}."
    if not has_enough_people(requirement, groups, facts.requester):
        yield "That leaves too few people, so the call would be refused at once."
        return
    if not has_enough_people(requirement.but(escalate=None), groups, facts.requester):
        yield "That leaves too few people, so it would be escalated at once."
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
    for step in requirement.steps:
        if isinstance(step, PagingStep):
            yield f"After {spell(step.after)}, {step.call.tool} is called."
        else:
            yield f"After {spell(step.after)}, {' or '.join(step.to)} can approve as well."
    yield f"The card expires after {spell(requirement.expires)}."
