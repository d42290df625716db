"""`budget`, `users` and `now`, as the pure rules see them."""

from datetime import datetime
from decimal import Decimal

import pytest

from bot.rules.facts import Facts
from bot.rules.people import Person
from bot.rules.policy import Policy
from bot.rules.rules import Rule

BUDGET = {"sum": "args.amount", "max": 200, "per": "requester", "over": "24h"}
SMALL = {"id": "small", "tool": "refund", "action": "allow", "budget": BUDGET}
ASKED = {"id": "asked", "tool": "refund", "action": "ask", "approvers": "UCHO", "budget": {**BUDGET, "max": 500}}


def policy(*rules, groups=None):
    return Policy(tuple(map(Rule.model_validate, rules)), ("UBEN",), groups or {})


def decide(policy, amount, used=0, *, read_only=False, **more):
    facts = Facts("refund", {} if amount == "missing" else {"amount": amount}, requester="UANA", **more)
    totals = dict.fromkeys(policy.accounts_for(facts), Decimal(used))
    return policy.requirement_for(Facts(**{**vars(facts), "totals": totals}), read_only=read_only)


@pytest.mark.parametrize(
    ("amount", "used", "action"),
    [(200, 0, "allow"), (0.1, "199.9", "allow"), ("0.10", "199.9", "allow"), (0.11, "199.9", "ask"), (1e300, 0, "ask")],
)
def test_a_rule_matches_only_while_the_total_stays_within_max(amount, used, action):
    assert decide(policy(SMALL), amount, used).action == action


@pytest.mark.parametrize("amount", [-1, "-0.01", "missing", None, "ten", True, [1], float("nan"), float("inf")])
def test_an_amount_that_is_no_number_of_zero_or_more_is_refused_even_if_a_later_rule_allows(amount):
    refused = decide(policy(SMALL, {"tool": "*", "action": "allow"}), amount)
    assert refused.action == "deny"
    assert "the `budget` of rule small could not be evaluated" in refused.denial("refund")


def test_a_spent_budget_leaves_the_call_to_later_rules_and_says_how_much_was_used():
    asked = decide(policy(SMALL, ASKED), 50, 199)
    assert (asked.rule_id, asked.approvers) == ("asked", ("UCHO",))
    assert asked.warning == "This does not fit the budget small: 199 of 200 used in the last 1 day."


def test_without_a_later_rule_a_spent_allow_asks_even_to_read_and_a_spent_ask_refuses():
    asked = decide(policy(SMALL), 50, 199, read_only=True)
    assert (asked.action, asked.approvers) == ("ask", ("UBEN",))
    refused = decide(policy(SMALL, ASKED), 50, 499, read_only=True)
    assert refused.action == "deny"
    assert "499 of 500 used" in refused.denial("refund")


def test_a_call_stays_with_the_rule_that_it_fell_to():
    assert decide(policy(SMALL, ASKED), 50, 0, spent={"small": "It was full."}).rule_id == "asked"


def test_per_keeps_totals_apart_but_not_spellings_of_one_number():
    counting = policy({**SMALL, "budget": {"max": 2, "per": "args.order", "over": "1h"}})
    accounts = [counting.accounts_for(Facts("refund", {"order": order})) for order in (7, 7.0, "7.00", 8, "A")]
    assert [accounts.index(each) for each in accounts] == [0, 0, 0, 3, 4]


@pytest.mark.parametrize(
    ("at", "action"),
    [
        ("2030-03-29T07:30Z", "deny"),  # 08:30 in Berlin
        ("2030-04-01T07:30Z", "allow"),  # 09:30, since the clocks went forward on the Sunday between
        ("2030-04-01T14:59Z", "allow"),
        ("2030-04-01T15:00Z", "deny"),
        ("2030-03-31T10:00Z", "deny"),
    ],
)
def test_business_hours_follow_daylight_saving(at, action):
    hour, day = 'now.getHours("Europe/Berlin")', 'now.getDayOfWeek("Europe/Berlin")'
    hours = policy(
        {"tool": "refund", "when": f"{hour} >= 9 && {hour} < 17 && !({day} in [0, 6])", "action": "allow"},
        {"tool": "refund", "action": "deny"},
    )
    assert decide(hours, 1, now=datetime.fromisoformat(at)).action == action


@pytest.mark.parametrize(
    ("person", "rule"),
    [
        (Person("UDEE", "T"), 1),
        (Person("UANA", "T", names=frozenset({"@leads"})), 1),
        (Person("UANA", "T", asked_about=frozenset({"@leads"})), None),
        (Person("UANA", "T"), None),
        (None, None),
    ],
)
def test_users_narrows_a_rule_to_their_runs(person, rule):
    trusted = policy({"tool": "refund", "users": ["@staff", "@leads"], "action": "allow"}, groups={"staff": ["UDEE"]})
    assert decide(trusted, 1, person=person).rule == rule


def test_a_restriction_is_not_passed_over_for_somebody_who_was_never_looked_up():
    guarded = policy({"tool": "refund", "users": "@interns", "action": "ask"}, {"tool": "*", "action": "allow"})
    assert decide(guarded, 1, person=Person("UANA", "T", asked_about=frozenset({"@interns"}))).action == "allow"
    assert "the `users` of rule 1" in decide(guarded, 1, person=Person("UANA", "T")).denial("refund")
