from datetime import timedelta

import pytest

from bot.rules.facts import Facts
from bot.rules.policy import Policy
from bot.rules.rules import Rule
from bot.rules.strictest import strictest


def policy(groups=None, **keys):
    return Policy((Rule.model_validate({"tool": "refund", "action": "ask", **keys}),), ("UBEN",), groups or {})


def meeting(*policies):
    said = [each.requirement_for(Facts("refund"), read_only=False) for each in policies]
    return strictest(said, [each.groups for each in policies])


@pytest.mark.parametrize(
    ("one", "other", "action", "parts"),
    [
        (policy(action="allow"), policy(action="deny"), "deny", None),
        (policy(), policy(action="deny"), "deny", None),
        (policy(action="allow"), policy(approvers="UCHO"), "ask", [(("UCHO",), 1)]),
        (policy(approvers=["UBEN", "UCHO"]), policy(approvers="UCHO"), "ask", [(("UCHO",), 1)]),
        (policy(approvers="anyone"), policy(approvers="anyone", quorum=2), "ask", [(("anyone",), 2)]),
        (policy(), policy(approvers="UCHO"), "ask", [(("UBEN",), 1), (("UCHO",), 1)]),
        (
            policy({"sre": ("UBEN", "UCHO")}, approvers="@sre"),
            policy({"sre": ("UCHO",)}, approvers="@sre"),
            "ask",
            [(("UCHO",), 1)],
        ),
    ],
)
def test_whichever_replica_decides_both_policies_are_met(one, other, action, parts):
    for met in (meeting(one, other), meeting(other, one)):
        assert met.action == action
        assert parts is None or sorted((part.approvers, part.quorum) for part in met.parts) == parts


def test_only_what_every_policy_offers_is_offered():
    lenient = policy(editable="amount", grant={"for": "1h", "same": []}, self_approve=True)
    met = meeting(lenient, policy(require="note"))
    assert (met.editable, met.grant, met.admits_requester, met.require) == ((), None, False, ("note",))


def test_a_dry_run_and_a_sooner_expiry_outlive_the_other_policys_stricter_approvers():
    met = meeting(
        policy(approvers="anyone", preview={"tool": "count"}, expires="1h"), policy(approvers="anyone", quorum=2)
    )
    assert (met.quorum, met.preview, met.expires) == (2, "count", timedelta(hours=1))


@pytest.mark.parametrize(
    ("one", "other", "kept"),
    [
        (True, False, True),
        (False, False, False),
        ("after.rows < 9", False, "after.rows < 9"),
        ("after.rows < 9", True, True),
        ("after.rows < 9", "after.rows < 5", True),
    ],
)
def test_a_preview_is_checked_again_as_strictly_as_any_policy_asks(one, other, kept):
    policies = policy(recheck=one), policy(recheck=other)
    assert meeting(*policies).recheck == meeting(*reversed(policies)).recheck == kept


def test_a_stored_policy_is_read_back_as_it_was():
    keys = {"id": "a", "users": "@sre", "remind": "90m", "escalate": {"after": "2h", "to": "UDEE"}, "channel": "ops"}
    budget = {"sum": "args.amount", "max": "49.95", "per": "requester", "over": "400d"}
    written = policy({"sre": ("UBEN",)}, budget=budget, grant={"for": "1h", "same": []}, **keys)
    assert Policy.read(written.stored()).rules == written.rules
    assert Policy.read(written.stored()).hash == written.hash != policy().hash
    with pytest.raises(ValueError, match="later_key"):
        Policy.read({**written.stored(), "later_key": 1})
