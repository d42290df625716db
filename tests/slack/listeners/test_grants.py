"""Nothing rots and nobody is nagged: reminders, escalation, grants and the freeze."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bot import tool
from bot.testing import Call, ScriptedModel
from tests.support.rules import ask, asks, audited, cards_in, refunding
from tests.support.sayso import closed, config, told

GRANT = {"for": "1h", "uses": 3, "same": ["note"]}
FOR_AN_HOUR = "Approve for 1 hour"


def grant(slack, amount):
    card = ask(slack, amount)
    slack.click(card, FOR_AN_HOUR, user="UBEN")
    slack.wait_for("Result: refunded", thread=card)
    return slack.wait_for("Granted by", button="Revoke", thread=card)


def unasked(slack, amount):
    slack.command(f"/agent {amount}")
    slack.wait_for(f"Result: refunded {amount}")
    return slack.wait_for(f"amount: {amount}\n", button="Revoke")


def test_a_reminder_and_an_escalation_each_come_once_across_restarts(sayso, refund, database_url):
    rules = asks(approvers=["UBEN", "UCHO"], quorum=2, remind="2h", escalate={"after": "4h", "to": ["@cfo"]})
    slack = sayso(model=refunding(), tools=[refund], rules=rules)
    slack.add_user("UCFO", channels=())
    slack.add_group("SCFO", "cfo", ["UCFO"])
    card, copy = ask(slack, 20), slack.wait_for(button="Approve", channel="UCHO")
    slack.click(card, "Approve", user="UBEN")
    slack.advance(timedelta(hours=2))
    for place in (card, copy):
        slack.wait_for("Reminder: refund is waiting for <@UCHO>,", thread=place)
    slack.click(card, "Approve", user="UCFO")
    slack.wait_for("You may not answer this", channel="UCFO")
    slack.open_home("UCFO")
    assert "Nothing is waiting" in slack.wait_until(lambda: slack.home("UCFO")).text

    slack.restart(down_for=timedelta(hours=2))
    slack.wait_for("<@UCFO> may now answer too", thread=card)
    slack.wait_for(button="Approve", channel="UCFO")
    slack.restart(down_for=timedelta(hours=5))
    slack.open_home("UCFO")
    home = slack.wait_until(lambda: "Approve" in slack.home("UCFO").buttons and slack.home("UCFO"))
    slack.click(home, "Approve", user="UCFO")
    slack.wait_for("Result: refunded 20")
    said = [each.text for each in slack.messages(thread=card)]
    assert [sum(words in text for text in said) for words in ("Reminder", "may now answer")] == [1, 1]
    assert len(audited(database_url, "request.reminded", "request.escalated")) == 2
    assert len(cards_in(slack, "UCFO")) == len(cards_in(slack, "UCHO")) == 1


def test_a_grant_takes_the_full_quorum_and_covers_one_requester_and_the_same_arguments_for_its_time(
    sayso, refund, ledger
):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(approvers=["UBEN", "UDEE"], quorum=2, grant=GRANT))
    card = ask(slack, 1)
    assert "up to 3 more calls with the same note, unasked. amount may vary." in card.text
    slack.click(card, FOR_AN_HOUR, user="UBEN")
    slack.click(card, "Approve", user="UDEE")
    slack.wait_for("No grant was made")

    card = ask(slack, 2)
    slack.click(card, FOR_AN_HOUR, user="UBEN")
    ask(slack, 3)
    slack.click(card, FOR_AN_HOUR, user="UDEE")
    slack.wait_for("Result: refunded 2")
    assert "use 1 of 3" in unasked(slack, 4).text
    ask(slack, 5, "another")
    ask(slack, 6, user="UCHO")
    slack.advance(timedelta(hours=1))
    ask(slack, 7)
    assert sorted(ledger) == [1, 2, 4]


@pytest.mark.both_databases
def test_the_uses_of_a_grant_hold_when_many_runs_call_at_once(sayso, refund, ledger):
    def script(task, results):
        return "Result: refunded" if results else [Call("refund", amount=int(each)) for each in task.split()]

    slack = sayso(model=ScriptedModel(script), tools=[refund], rules=asks(grant=GRANT))
    grant(slack, 1)
    with ThreadPoolExecutor(4) as pool:
        assert all(ack.ok for ack in pool.map(slack.command, [f"/agent {n}0 {n}1" for n in range(1, 5)]))

    def uses():
        return sorted(each.text.split("use ")[1][0] for each in slack.messages() if "under a grant" in each.text)

    slack.wait_until(lambda: len(cards_in(slack, "CSUPPORT")) == 9 and len(uses()) == 3 and len(ledger) > 3)
    assert (uses(), len(ledger)) == (["1", "2", "3"], 4)


def test_revoking_or_changing_the_rule_ends_a_grant_for_good_and_all_its_messages_say_so(sayso, refund, ledger):
    settings = {"model": refunding(), "tools": [refund], "rules": asks(grant=GRANT)}
    slack = sayso(**settings)
    made = grant(slack, 1)
    slack.click(made, "Revoke", user="UGUEST")
    told(slack, "UGUEST", "an approver or an admin can revoke")
    use = unasked(slack, 2)
    slack.click(use, "Revoke", user="UBEN")
    for each in (made, use):
        closed(slack, each, "Revoked by <@UBEN>")

    made, waiting = grant(slack, 3), ask(slack, 4, "another")
    slack.restart(config(**settings | {"rules": asks(grant=GRANT | {"uses": 4})}))
    closed(slack, made, "its rule changed")
    slack.click(waiting, FOR_AN_HOUR, user="UBEN")
    slack.wait_for("No grant was made")
    slack.wait_for("Result: refunded 4")
    slack.restart(config(**settings))
    ask(slack, 5)
    assert ledger == [1, 2, 3, 4]


@pytest.mark.both_databases
def test_an_admins_freeze_stops_every_change_approved_or_not_and_ends_grants(sayso, refund, ledger):
    @tool(read_only=True)
    def look(amount: int) -> str:
        """Look at an order."""
        return "looked"

    def script(task, results):
        return f"Result: {results[0]}" if results else Call("refund" if int(task) else "look", amount=int(task))

    rules = [{"tool": "refund", "when": "args.amount == 9", "action": "allow"}]
    rules += asks(when="args.amount == 2") + asks(grant=GRANT)
    slack = sayso(model=ScriptedModel(script), tools=[refund, look], rules=rules)
    assert "Only an admin" in slack.command("/agent freeze", user="UBEN").text
    made, card = grant(slack, 1), ask(slack, 2)
    assert "Frozen" in slack.command("/agent freeze", user="UDEE").text
    assert "Only an admin" in slack.command("/agent unfreeze", user="UBEN").text
    closed(slack, made, "Ended by a freeze")

    slack.click(card, "Approve", user="UBEN")
    closed(slack, card, "<@UDEE> has frozen this workspace")
    for amount in (0, 3, 9):
        slack.command(f"/agent {amount}")
    slack.wait_for("Result: looked")
    slack.wait_until(lambda: sum("Result: Not run: UDEE has frozen" in each.text for each in slack.messages()) == 3)
    assert ledger == [1]

    assert "Unfrozen" in slack.command("/agent unfreeze", user="UDEE").text
    slack.command("/agent 9")
    slack.wait_for("Result: refunded 9")
    ask(slack, 4)
    assert ledger == [1, 9]


def test_a_spent_grant_an_expired_one_and_a_card_in_a_freeze_each_show_their_state(sayso, refund):
    slack = sayso(model=refunding(), tools=[refund], rules=asks(grant=GRANT | {"uses": 1}))
    made = grant(slack, 1)
    slack.command("/agent 2")
    for each in (made, slack.wait_for("use 1 of 1")):
        closed(slack, each, "used up")
    made = grant(slack, 3)
    slack.advance(timedelta(hours=1))
    closed(slack, made, "it expired")

    card = ask(slack, 4)
    slack.command("/agent freeze", user="UDEE")
    slack.wait_until(lambda: "Frozen by <@UDEE>" in slack.latest(card).text)
    slack.command("/agent unfreeze", user="UDEE")
    slack.wait_until(lambda: slack.latest(card).text == card.text)
