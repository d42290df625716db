from datetime import timedelta
from itertools import permutations
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from bot.rules import voting
from bot.rules.facts import Facts
from bot.rules.people import Person
from bot.rules.policy import Policy
from bot.rules.requirement import Requirement
from bot.rules.rules import Rule

GROUPS = {"finance": ["UFIN", "UASKER", "UGUEST"]}


def test_the_first_matching_rule_decides_and_default_approvers_stand_in():
    rules = (Rule(tool="drop_*", action="deny"), Rule(tool=["drop_x", "refund"], action="ask", expires="4h"))
    policy = Policy(rules, default_approvers=("@finance",))
    assert policy.requirement_for(Facts("drop_x"), read_only=True).action == "deny"
    expected = Requirement(action="ask", rule=2, approvers=("@finance",), expires=timedelta(hours=4), groups={})
    assert Requirement.model_validate(policy.requirement_for(Facts("refund"), read_only=True).stored()) == expected


@pytest.mark.parametrize(("read_only", "action"), [(True, "allow"), (False, "ask")])
def test_without_a_matching_rule_only_a_read_only_tool_runs_unasked(read_only, action):
    policy = Policy((Rule(tool="refund", action="deny"),), default_approvers=("UFIN",))
    for name in ("Refund", "refund_all"):
        assert policy.requirement_for(Facts(name), read_only=read_only) == Requirement(
            action=action, approvers=("UFIN",)
        )


@pytest.mark.parametrize(
    ("approvers", "self_approve", "admitted"),
    [
        (["UFIN"], False, "UFIN"),
        (["UFIN"], True, "UFIN"),
        (["UASKER"], False, ""),
        (["@finance"], False, "UFIN UGUEST"),
        (["@finance"], True, "UASKER UFIN UGUEST"),
        (["@unknown"], False, ""),
        (["requester"], False, "UASKER"),
        (["anyone"], False, "UFIN UOTHER"),
        (["anyone"], True, "UASKER UFIN UOTHER"),
    ],
)
def test_who_may_approve(approvers, self_approve, admitted):
    requirement = Requirement(action="ask", approvers=approvers, self_approve=self_approve)
    run = SimpleNamespace(on_behalf_of=None, requester="UASKER", participants=None)
    people = [Person(id, "T1", full_member=id != "UGUEST") for id in ("UASKER", "UFIN", "UOTHER", "UGUEST")]
    assert [person.id for person in people if voting.seats_for(requirement, person, run, GROUPS)] == admitted.split()
    assert sorted(voting.named(requirement, run, GROUPS)) == ([] if approvers == ["anyone"] else admitted.split())


@pytest.mark.parametrize(
    "fields",
    [
        {"approvers": []},
        {"approvers": "dee"},
        {"tool": []},
        {"tool": ""},
        {"aprovers": "U1"},
        {"when": "amount > 1"},
        {"quorum": True},
        {"all_of": ["U1", "U2"], "quorum": 2},
        {"action": "allow", "grant": {"for": "1h", "same": []}},
        {"editable": "pin", "secret": "pin"},
        {"remind": "2h", "expires": "2h"},
    ],
)
def test_a_rule_that_would_silently_do_something_else_is_refused(fields):
    with pytest.raises(ValidationError):
        Rule.model_validate({"tool": "refund", "action": "ask"} | fields)


def test_agent_and_when_narrow_a_rule_and_a_when_that_fails_refuses_the_call():
    small = Rule(tool="refund", agent="sup*", when="args.amount <= 50", action="allow")
    policy = Policy((small, Rule(tool="refund", when=True, action="ask")))
    calls = [({"amount": 50.0}, "support"), ({"amount": 51}, "support"), ({"amount": 1}, "ops"), ({}, "support")]
    found = [policy.requirement_for(Facts("refund", *call), read_only=True) for call in calls]
    assert [(requirement.action, requirement.rule) for requirement in found] == [
        ("allow", 1),
        ("ask", 2),
        ("ask", 2),
        ("deny", 1),
    ]
    assert "rule 1" in found[-1].denial("refund") and "'amount'" in found[-1].denial("refund")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.sets(st.sampled_from(["U1", "U2", "U3", "U4"]), min_size=1), min_size=1, max_size=4),
    st.lists(st.sampled_from(["U1", "U2", "U3", "U4"]), unique=True, min_size=2),
)
def test_votes_fill_as_many_seats_as_any_seating_could(groups, voters):
    requirement = Policy(
        (Rule(tool="t", action="ask", all_of=[sorted(group) for group in groups]),)
    ).requirement_of_rule(1)
    run = SimpleNamespace(on_behalf_of=None, requester="UASKER", participants=None)
    seatings = permutations([*voters, *[None] * (len(groups) - len(voters))], len(groups))
    fewest_empty = min(sum(id not in group for id, group in zip(each, groups, strict=True)) for each in seatings)
    votes = [voting.seats_for(requirement, Person(id, "T1"), run, {}) for id in voters]
    assert voting.missing(requirement, run, votes) == [fewest_empty]
