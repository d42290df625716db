from datetime import timedelta
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from bot.approvals.people import Person
from bot.approvals.rules import Policy, Rule, Terms

GROUPS = {"finance": ["UFIN", "UASKER", "UGUEST"]}


def test_the_first_matching_rule_decides_and_default_approvers_stand_in():
    rules = (Rule(tool="drop_*", action="deny"), Rule(tool=["drop_x", "refund"], action="ask", expires="4h"))
    policy = Policy(rules, default_approvers=("@finance",))
    assert policy.terms("drop_x", read_only=True).action == "deny"
    expected = Terms(action="ask", rule=2, approvers=("@finance",), expires=timedelta(hours=4))
    assert Terms.model_validate(policy.terms("refund", read_only=True).stored()) == expected


@pytest.mark.parametrize(("read_only", "action"), [(True, "allow"), (False, "ask")])
def test_without_a_matching_rule_only_a_read_only_tool_runs_unasked(read_only, action):
    policy = Policy((Rule(tool="refund", action="deny"),), default_approvers=("UFIN",))
    for name in ("Refund", "refund_all"):
        assert policy.terms(name, read_only=read_only) == Terms(action=action, approvers=("UFIN",))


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
    terms = Terms(action="ask", approvers=approvers, self_approve=self_approve)
    run = SimpleNamespace(requester="UASKER", voices=None)
    people = [Person(id, "T1", full_member=id != "UGUEST") for id in ("UASKER", "UFIN", "UOTHER", "UGUEST")]
    assert [person.id for person in people if terms.admits(person, run, GROUPS)] == admitted.split()
    assert sorted(terms.named(run, GROUPS)) == ([] if approvers == ["anyone"] else admitted.split())


def test_the_requester_and_admins_may_steer_a_run():
    policy = Policy(admins=("UADMIN",))
    assert [policy.may_steer(Person(id, "T1"), "UASKER") for id in ("UASKER", "UADMIN", "UFIN")] == [True, True, False]


@pytest.mark.parametrize(
    "fields", [{"approvers": []}, {"approvers": "dee"}, {"tool": []}, {"tool": ""}, {"aprovers": "U1"}]
)
def test_a_rule_that_would_silently_do_something_else_is_refused(fields):
    with pytest.raises(ValidationError):
        Rule.model_validate({"tool": "refund", "action": "ask"} | fields)
