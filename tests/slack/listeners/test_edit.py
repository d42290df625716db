"""What approvers see: edits, previews and masked secrets."""

import json

import pytest
from pydantic import SecretStr

from bot import tool
from bot.testing import Call
from tests.support.rules import ask, asks, audited, card_for, refunding
from tests.support.sayso import closed, told

TWO = {"approvers": ["UBEN", "UDEE"], "quorum": 2, "editable": ["amount"]}


def open_modal(slack, card, user="UBEN"):
    assert slack.click(card, "Edit", user=user).ok
    return slack.modal(user)


def save(slack, modal, amount, user="UBEN"):
    """What the modal says is wrong, if anything."""
    ack = slack.submit(modal, user=user, values={"amount": str(amount)})
    assert ack.ok
    return ack.errors.get("amount")


@pytest.mark.both_databases
def test_an_edit_is_validated_beats_no_deny_gains_no_allow_and_only_the_new_value_runs(
    sayso, refund, ledger, database_url
):
    rules = [
        {"tool": "refund", "when": "args.amount <= 50", "action": "allow"},
        {"tool": "refund", "when": "args.amount > 1000", "action": "deny"},
        *asks(**TWO),
    ]
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    old = ask(slack, 500)
    slack.click(old, "Approve", user="UDEE")
    modal, too_late = open_modal(slack, old), open_modal(slack, old, "UDEE")
    assert "whole number" in save(slack, modal, "abc")
    assert save(slack, modal, 5000) == "Rule 2 does not allow these values."
    assert "Nothing has changed" in save(slack, modal, 500)
    assert save(slack, modal, 50) is None

    new = card_for(slack, 50)
    assert "<@UBEN> edited amount" in new.text
    assert "Before the edit: amount: 500\n" in new.text
    assert "An object with" not in new.text
    assert "amount: 500\n" in closed(slack, old, "Edited by <@UBEN>").text
    save(slack, too_late, 900, "UDEE")
    assert "out of date" in slack.modal("UDEE").text
    slack.click(new, "Approve", user="UBEN")
    slack.click(old, "Approve", user="UDEE")
    told(slack, "UDEE", "out of date")
    assert (ledger, "Approve" in slack.latest(new).buttons) == ([], True)

    slack.click(new, "Approve", user="UDEE")
    result = slack.wait_for("Result: refunded 50")
    assert 'UBEN edited the arguments: {"amount":{"from":500,"to":50}}' in result.text
    assert ledger == [50]
    denied, edited, *_ = audited(database_url, "request.refused", "call.edited")
    assert (denied["why"], denied["args"]["amount"]) == ("edit_denied", 5000)
    assert (edited["by"], edited["changes"]) == ("UBEN", {"amount": {"from": 500, "to": 50}})


def test_only_approvers_edit_and_new_values_need_the_rule_they_match_too_and_meet_no_grant(sayso, refund, ledger):
    grant = {"for": "1h", "same": ["note"]}
    rules = [
        *asks(when="args.amount > 9000", approvers=["UANA"]),
        *asks(when="args.amount > 1000", approvers=["UCHO"], grant=grant),
        *asks(**TWO, grant=grant),
    ]
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.click(ask(slack, 1001), "Approve for 1 hour", user="UCHO")
    slack.wait_for("Result: refunded 1001")
    old = ask(slack, 500)
    for user, why in {"UANA": "cannot approve your own", "UGUEST": "You may not answer"}.items():
        assert open_modal(slack, old, user) is None
        told(slack, user, why)

    slack.open_home("UBEN")
    modal = open_modal(slack, slack.wait_until(lambda: slack.home("UBEN")))
    assert [block["label"]["text"] for block in modal.blocks if block["type"] == "input"] == ["amount"]
    assert "note: none" in modal.text
    assert "Nobody could approve this: rule 1" in save(slack, modal, 9001)
    assert save(slack, modal, 2000) is None
    slack.wait_until(lambda: "amount: 2000" in slack.home("UBEN").text)
    new = card_for(slack, 2000)
    assert "2 approvals from <@UBEN> and <@UDEE>, and also 1 approval from <@UCHO>" in new.text
    assert new.buttons == ["Details", "Approve", "Edit", "Decline"]
    for count, user in enumerate(["UBEN", "UDEE", "UCHO"], 1):
        assert ledger == [1001]
        slack.click(new, "Approve", user=user)
        slack.wait_for(f"{count} of 3", thread=new)
    slack.wait_for("Result: refunded 2000")


def test_votes_after_an_edit_across_a_threshold_are_counted_in_people(sayso, refund):
    rules = asks(when="args.amount > 500", approvers=["UBEN", "UCHO"], quorum=2)
    rules += asks(approvers=["UBEN", "UCHO"], editable=["amount"])
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    assert save(slack, open_modal(slack, ask(slack, 20)), 600) is None
    new = card_for(slack, 600)
    for count, user in enumerate(["UBEN", "UCHO"], 1):
        slack.click(new, "Approve", user=user)
        slack.wait_for(f": {count} of 2.", thread=new)


def test_a_preview_is_on_the_card_and_people_are_asked_again_if_it_no_longer_holds(sayso, ledger):
    balance = [100]

    @tool(preview=lambda amount: f"{balance[0]} becomes {balance[0] - amount}")
    def refund(amount: int) -> str:
        """Refund an order."""
        ledger.append(amount)
        return "refunded"

    slack = sayso(model=refunding(), tools=[refund], rules=asks(editable=["amount"]))
    card = ask(slack, 20)
    assert "100 becomes 80" in card.text
    save(slack, open_modal(slack, card), 30)
    card = slack.wait_for("100 becomes 70", button="Approve")
    balance[0] = 40
    slack.click(card, "Approve", user="UBEN", reply="plenty left")
    again = slack.wait_for("40 becomes 10", button="Approve")
    assert ("preview has changed" in again.text, ledger) == (True, [])
    assert "100 becomes 70" in closed(slack, card, "a newer card takes the place").text
    slack.click(again, "Approve", user="UBEN")
    assert "plenty left" not in slack.wait_for("Result: refunded").text
    assert ledger == [30]


def test_secrets_and_tokens_are_masked_everywhere_cannot_be_edited_and_reach_the_tool_whole(sayso, database_url):
    token, got = "ghp_" + "a1B2c3D4" * 4 + "wxyz", []
    real = {"key": "correct-horse", "pin": "battery-staple", "note": f"use {token} && rm -rf /"}

    @tool
    def refund(amount: int, key: SecretStr, pin: str, note: str) -> str:
        """Refund an order."""
        got.append({"key": key.get_secret_value(), "pin": pin, "note": note})
        return "refunded"

    rules = asks(secret=["pin"], editable=["amount", "key", "note"], grant={"for": "1h", "same": ["pin"]})
    call = Call("refund", amount=20, **real)
    slack = sayso(call, call, call, "Result: done", tools=[refund], rules=rules, approvers=["UCHO"])
    card = ask(slack, 20)
    assert "key: •••••• (secret)\npin: •••••• (secret)\nnote: use ghp_••••••wxyz && rm -rf /" in card.text
    save(slack, open_modal(slack, card, "UCHO"), 30, "UCHO")
    edited = card_for(slack, 30)
    slack.click(edited, "Approve", user="UCHO")
    closed(slack, card)
    closed(slack, edited)
    slack.click(slack.wait_for(button="Approve for 1 hour", channel="CSUPPORT"), "Approve for 1 hour", user="UCHO")
    assert "ghp_••••••wxyz" in slack.wait_for("under a grant").text
    slack.wait_for("Result: done")
    assert got == [real] * 3
    seen = json.dumps([[call.args for call in slack.calls], audited(database_url)])
    assert [secret for secret in (real["key"], real["pin"], token) if secret in seen] == []
