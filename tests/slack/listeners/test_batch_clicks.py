import re
from datetime import timedelta

import pytest

from bot import Refuse, tool
from bot.sandbox.message import walk
from bot.testing import Call
from storage.audit.read import read_events
from storage.db.database import Database
from tests.support.browser import browser_page
from tests.support.sayso import closed, config, told

TOGETHER = {"tool": "refund", "action": "ask", "together": True}


@pytest.fixture
def refund(ledger):
    @tool(preview=lambda order_id, amount: f"Mug: ${amount} back, of ${amount} refundable")
    def refund(order_id: str, amount: int) -> str:
        """Refund an order."""
        ledger.append(amount)
        return f"refunded {amount}"

    return refund


def refunds(count, **args):
    why = "The mugs of this delivery arrived cracked, and none has been refunded."
    return [
        Call("refund", **{"order_id": str(1040 + n), "amount": n, "sayso_why": why} | args) for n in range(1, count + 1)
    ]


@pytest.fixture
def batch(sayso, refund):
    """Starts a run that makes these calls in one turn. Gives the workspace and the first card."""

    def start(calls, *earlier_rules, **rule):
        slack = sayso(calls, "Result: {results}", tools=[refund], rules=[*earlier_rules, TOGETHER | rule])
        slack.command("/agent refund every order of Tuesday's delivery, which was dropped")
        return slack, slack.wait_for(button="Approve all")

    return start


def test_twelve_refunds_take_one_card_and_one_click(batch, ledger, database_url):
    why = "cracked, as the photos show, and nothing has been refunded yet."
    calls = [
        Call("refund", order_id=str(1040 + n), amount=n, sayso_why=f"Order {1040 + n} arrived {why}")
        for n in range(1, 13)
    ]
    slack, card = batch(calls)
    assert card.text.startswith("Approve 12 calls of refund?")
    assert card.buttons == ["Details", "Approve all", "Approve ticked", "Decline"]
    for n in range(1, 13):
        whole = rf'{n}\. refund\norder_id: "{1040 + n}"\namount: {n}\nPreview.*\${n} back.*\n.*Order {1040 + n} arrived'
        assert re.search(whole, card.text)
    assert "amount: 12" in card.fallback

    slack.click(card, "Approve all", user="UBEN")
    slack.wait_for("Result:")
    assert closed(slack, card, "12. refund · ran").text.startswith("Approved by <@UBEN>: 12 calls of refund")
    assert sorted(ledger) == list(range(1, 13))
    assert len(slack.messages()) == 3  # The status, the card and the result.
    database = Database(database_url)
    with database.transaction(write=False) as tx:
        answered = {event["request"] for event in read_events(tx, "TSANDBOX") if event["event"] == "request.answered"}
    database.close()
    assert len(answered) == 12


def test_unticked_calls_stay_open_and_an_old_click_counts_only_for_what_is_left(batch, ledger):
    slack, card = batch(refunds(4), require=["note"])
    assert card.text.count("arrived cracked") == card.fallback.count("arrived cracked") == 1
    assert "Note (needed to approve)" in card.text
    slack.click(card, "Approve all", user="UANA", reply="mine")
    told(slack, "UANA", "You cannot approve your own request")
    slack.click(card, "Approve ticked", user="UBEN")
    told(slack, "UBEN", "Nothing is ticked")
    slack.click(card, "Approve ticked", user="UBEN", tick=[1])
    told(slack, "UBEN", "requires a note")
    assert not ledger

    slack.click(card, "Approve ticked", user="UBEN", tick=[1, "3. refund"], reply="Saw the photos")
    assert "<@UBEN> approved calls 1, 3" in slack.wait_for("Saw the photos").text
    assert "1. refund · Approved by <@UBEN>" in slack.wait_for("Approve 2 more of 4").text
    slack.wait_until(lambda: sorted(ledger) == [1, 3])
    slack.click(card, "Decline", user="UBEN", reply="Not those")
    told(slack, "UBEN", "For calls 1, 3: This was already settled")
    assert slack.wait_for("Result:").text.count("Reason: Not those") == 2
    closed(slack, card, "2 approved, 2 declined")
    assert sorted(ledger) == [1, 3]


def test_decline_covers_the_ticked_calls_and_a_few_calls_read_as_on_their_own_cards(batch, ledger):
    slack, card = batch(refunds(3), message="Refunds are <!here> final.")
    assert "Decline covers the ticked calls, or all if none is ticked." in card.text
    assert "Refunds are &lt;!here&gt; final." in card.fallback
    assert sum(node.get("text") == "amount: " and node["style"] == {"bold": True} for node in walk(card.blocks)) == 3

    slack.click(card, "Decline", user="UBEN", tick=[2], reply="That one arrived whole")
    slack.click(slack.wait_for("Approve 2 more of 3"), "Approve all", user="UBEN")
    assert slack.wait_for("Result:").text.count("That one arrived whole") == 1
    assert sorted(ledger) == [1, 3]


def test_a_closed_batch_says_why_a_call_did_not_run_and_which_is_asked_again(sayso):
    refundable = {1: 0, 2: 9, 3: 9, 4: 9, 5: 9}

    def preview(order_id, amount):
        if not refundable[amount]:
            raise Refuse("It is <!channel> refunded already.")
        return f"${refundable[amount]} refundable"

    @tool(preview=preview)
    def refund(order_id: str, amount: int) -> str:
        """Refund an order."""
        return "refunded"

    slack = sayso(refunds(5), "Result: {results}", tools=[refund], rules=[TOGETHER])
    slack.command("/agent go")
    card = slack.wait_for("Approve 4 calls")
    assert '"1041"' not in card.text
    refundable |= {2: 0, 3: 0, 4: 5}
    slack.click(card, "Approve all", user="UBEN")
    slack.wait_for("Preview when it was approved: $9 refundable\nPreview now: $5 refundable", button="Approve")
    shown = closed(slack, card, "4. refund · ran").text
    assert "1. refund · did not run" in shown
    assert "3. refund · a newer card takes the place" in shown
    assert re.search(r"For calls 1, 2:\n.*It is <!channel> refunded already", shown)


@pytest.mark.parametrize("count", [1, 2])
def test_an_editor_is_told_when_the_dry_run_refuses_the_new_values(sayso, count):
    def preview(order_id, amount):
        if amount > 9:
            raise Refuse("Only $9 was paid.")
        return "Refundable"

    @tool(preview=preview)
    def refund(order_id: str, amount: int) -> str:
        """Refund an order."""

    slack = sayso(refunds(count), "Done.", tools=[refund], rules=[TOGETHER | {"editable": ["amount"]}])
    slack.command("/agent go")
    slack.click(slack.wait_for(button="Edit"), "Edit", user="UBEN")
    slack.submit(slack.modal("UBEN"), user="UBEN", values={"amount": "20"})
    card = slack.wait_for("the edited call did not run")
    assert "a dry run refused this call. Only $9 was paid." in card.text
    assert "newer card" not in card.text
    assert ("Approve all" in card.buttons) == (count == 2)


def test_votes_copies_reminders_and_expiry_work_for_each_call_across_a_restart(batch, ledger):
    slack, card = batch(refunds(3), approvers=["UBEN", "UCHO"], quorum=2, remind="10m", expires="1h")
    copy = slack.wait_for(button="Approve all", channel="UCHO")
    slack.click(card, "Approve ticked", user="UBEN", tick=[1, 2])
    slack.wait_for("Each needed another approval")
    slack.restart()
    slack.click(copy, "Approve ticked", user="UCHO", tick=[2, 3])
    slack.wait_until(lambda: ledger)
    slack.advance(timedelta(minutes=11))
    for place in (card, copy):
        assert "2 calls of refund" in slack.wait_for("Reminder", thread=place).text
    slack.advance(timedelta(hours=1))
    for place in (card, copy):
        closed(slack, place, "2 expired, 1 approved")
    slack.wait_for("Result:")
    assert ledger == [2]
    assert sum("Reminder" in each.text for each in slack.messages(thread=card)) == 1


def test_calls_are_divided_by_size_and_by_approver_and_a_button_covers_only_its_own_message(batch, ledger):
    others = [Call("refund", order_id="y" * 20_000, amount=7), Call("refund", order_id="large", amount=900)]
    large = TOGETHER | {"when": "args.amount > 100", "approvers": ["UDEE"]}
    slack, card = batch([*refunds(5, order_id="x" * 2500), *others], large)
    slack.wait_until(lambda: sum("Decline" in each.buttons for each in slack.messages("CSUPPORT")) == 5)
    shared = [each for each in slack.messages() if "Approve all" in each.buttons]
    assert [each.text.count("x" * 2500) for each in shared] == [2, 2]
    assert sum("Approve" in each.buttons for each in slack.messages("CSUPPORT")) == 3
    slack.click(card, "Approve all", user="UBEN")
    closed(slack, card, "· ran")
    assert sorted(ledger) == [int(amount) for amount in re.findall(r"amount: (\d+)", card.text)]


def test_a_batch_that_slack_refuses_is_halved_and_never_loses_its_calls(sayso, refund):
    slack = sayso(refunds(4), "Result: {results}", tools=[refund], rules=[TOGETHER | {"channel": "CGENERAL"}])
    slack.fail("chat.postMessage", error="msg_blocks_too_long", channel="CGENERAL")
    slack.command("/agent go")
    for first in (1, 3):
        card = slack.wait_for(f"amount: {first}", button="Approve all", channel="CGENERAL")
        assert re.findall(r"amount: (\d)", card.text) == [str(first), str(first + 1)]
    slack.click(card, "Approve all", user="UBEN")
    slack.wait_for("Approved by <@UBEN>: 2 calls", channel="CSUPPORT")
    slack.click(slack.wait_for("2 calls of refund?", button="Decline", channel="CSUPPORT"), "Decline", user="UANA")
    assert slack.wait_for("Result:").text.count("Declined by UANA") == 2


def test_an_edit_home_and_a_change_of_approvers_each_concern_single_calls(batch, refund, ledger):
    slack, card = batch(refunds(4), editable=["amount"])
    slack.click(card, "Edit", user="UBEN", nth=1)
    slack.submit(slack.modal("UBEN"), user="UBEN", values={"amount": "20"})
    slack.click(slack.wait_for("amount: 20", button="Approve"), "Approve", user="UBEN")
    slack.open_home("UBEN")
    home = slack.wait_until(lambda: slack.home("UBEN"))
    assert home.buttons.count("Approve") == 3
    slack.click(home, "Decline", user="UBEN", reply="Not this one")
    slack.wait_for("declined call", thread=card)
    slack.wait_until(lambda: ledger)

    slack.restart(config(refunds(4), "Result: {results}", tools=[refund], rules=[TOGETHER], approvers=["UDEE"]))
    new = slack.wait_for("<@UDEE> may answer", button="Approve all")
    assert new.text.startswith("Approve 2 calls") and "other approvers" in new.text
    slack.click(card, "Approve all", user="UBEN")
    told(slack, "UBEN", "See the new card")
    slack.click(new, "Approve all", user="UDEE")
    slack.wait_for("Result:")
    assert len(ledger) == 3


def test_a_person_ticks_boxes_on_the_page(batch, ledger):
    slack, card = batch(refunds(3))
    link = f"{slack.url}/archives/{card.channel}/p{card.ts.replace('.', '')}?thread_ts={card.thread_ts}"
    with browser_page(link) as page:
        page.get_by_role("button", name="Ben").click()
        page.get_by_role("checkbox", name="2. refund").check()
        page.get_by_role("button", name="Approve ticked").click()
        slack.wait_for("Approve 2 more of 3")
        slack.wait_until(lambda: ledger == [2])
