"""`sayso rules test`: putting cases to the rules, and saying which did not get what they expect."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.cli.rules.cases import Expectation, RuleCase
from bot.cli.rules.verdicts import as_data, counted, in_words, people_behind
from bot.config.checks.approvers import has_enough_people
from bot.config.rules_only import RulesConfig
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.trial import Trial, Unjudged
from bot.text.spelling import suggest

_NO_RULE = ("none", "default", "default_approvers")


def run_cases(config: RulesConfig, cases: list[RuleCase]) -> dict[str, Any]:
    """Judge the cases in order. Each call that is not refused is taken to run at once, and so fills its budget."""
    trial = Trial(config.policy)
    results = [_run(config.policy, trial, case) for case in cases]
    passed = sum(result["passed"] for result in results)
    return {"passed": passed, "failed": len(results) - passed, "cases": results, "warnings": list(config.gaps)}


def _run(policy: Policy, trial: Trial, case: RuleCase) -> dict[str, Any]:
    facts = case.call.facts
    if policy.accounts_for(facts):
        trial.move_to(facts.now)
    verdict = case.call.put_to(trial)
    if isinstance(verdict, Unjudged):
        got, notes, misses = None, [], [f"It cannot be judged: {verdict.why}."]
    else:
        if verdict.share:
            trial.count(verdict.share, until=facts.now + verdict.share.over)
        requirement = verdict.requirement
        got, notes = as_data(requirement), list(_notes(policy, case, requirement))
        misses = list(_misses(policy, case.expect, requirement))
    return {
        "line": case.line,
        "name": case.name,
        "tool": facts.tool,
        "args": case.call.shown,
        "passed": not misses,
        "expected": case.expect.model_dump(mode="json", exclude_none=True),
        "got": got,
        "misses": misses,
        "notes": notes,
    }


def _misses(policy: Policy, expect: Expectation, got: Requirement) -> Iterator[str]:
    if expect.action != got.action:
        yield f"Expected {expect.action}."
    if expect.rule is not None and not _is_rule(expect.rule, got):
        ids = [rule.id for rule in policy.rules if rule.id]
        is_known = expect.rule.isdecimal() or expect.rule in (*ids, *_NO_RULE)
        hint = (
            "" if is_known else f" No rule has that id. {suggest(expect.rule, ids, 'Write an id, a number or none.')}"
        )
        yield f"Expected rule {expect.rule}.{hint}"
    if got.action != "ask":
        return
    if expect.approvers and people_behind(expect.approvers, policy) != people_behind(got.approvers, policy):
        yield f"Expected the approvers {', '.join(expect.approvers)}."
    if expect.quorum and expect.quorum != len(got.seat_lists):
        yield f"Expected a quorum of {expect.quorum}."


def _is_rule(written: str, got: Requirement) -> bool:
    return written in (got.rule_id, str(got.rule)) if got.rule else written in _NO_RULE


def _notes(policy: Policy, case: RuleCase, got: Requirement) -> Iterator[str]:
    facts = case.call.facts
    yield from case.call.assumptions(policy, got.rule)
    tried = [rule for rule in policy.rules[: got.rule] if rule.covers(facts.tool) and rule.covers_agent(facts.agent)]
    if not case.has_time and any("now" in each.variables for rule in tried for each in rule.expressions):
        yield "A rule reads `now`, so this depends on when it is run. Give it an `at`."
    if got.fault:
        yield got.denial(facts.tool)
    if got.action == "ask" and not has_enough_people(got, policy.groups, facts.requester):
        yield "Too few people could approve this, so its card would close at once."


def describe(result: dict[str, Any], file: Path) -> Iterator[str]:
    for case in result["cases"]:
        called = case["name"] or f"{case['tool']} {json.dumps(case['args'], ensure_ascii=False)}"
        got = f": {in_words(case['got'])}" if case["got"] else ""
        yield f"{'ok  ' if case['passed'] else 'FAIL'}  {file}:{case['line']}  {called}{got}"
        yield from (f"      {line}" for line in (*case["misses"], *case["notes"]))
    yield f"{counted(len(result['cases']), 'case')}: {result['passed']} passed, {result['failed']} failed."
