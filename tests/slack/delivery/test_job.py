import logging
from datetime import timedelta

import pytest

from bot import Request, tool
from bot.testing import Call
from tests.support.sayso import closed, hurry

FAULTS = [{"retry_after": 20}, {"status": 503}, {"error": "internal_error"}, {"drop": "before"}]


def is_card(args):
    return "amount: " in str(args.get("blocks"))


def has_rich_text(args):
    return "rich_text" in str(args.get("blocks"))


def parked(slack):
    slack.command("/agent refund 1042")
    card, status = slack.wait_for(button="Approve"), slack.wait_for("Waiting for an answer")
    slack.restart()  # Stopping waits for delivery, so the app has recorded both.
    return status, card


@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_every_message_arrives_once_through_failures(shop, ledger, fault):
    slack = shop()
    faults = [slack.fail(method, times=2, **fault) for method in ("chat.postMessage", "chat.update")]
    faults += [slack.fail("chat.postMessage", when=is_card, **fault), slack.fail("chat.postEphemeral", **fault)]
    slack.command("/agent refund")
    card = hurry(slack, button="Approve")
    slack.click(card, "Approve", user="UDEE")
    hurry(slack, "You may not")
    slack.click(card, "Approve", user="UBEN")
    for text in ("Result: refunded 20", "refund ran", "Done · run"):
        hurry(slack, text)
    assert [each.hits for each in faults] == [2, 2, 1, 1]
    assert (len(slack.messages()), ledger) == (4, [20])


@pytest.mark.both_databases
def test_a_limited_channel_is_left_alone_for_as_long_as_slack_says_and_holds_up_no_other(sayso):
    slack = sayso()
    limit = slack.fail("chat.postMessage", channel="CSUPPORT", retry_after=600, times=None)
    slack.command("/agent one")
    slack.wait_until(lambda: limit.hits)
    slack.command("/agent two")
    slack.advance(timedelta(seconds=300))
    slack.command("/agent three", channel="CGENERAL")
    slack.wait_for("Done.", channel="CGENERAL")
    assert limit.hits == 1
    limit.clear()
    hurry(slack, "two")
    for task in ("one", "two"):
        slack.wait_for("Done.", thread=hurry(slack, f"support\n{task}"))


@pytest.mark.both_databases
def test_a_channel_that_hangs_holds_up_no_other_and_then_shows_the_current_state(shop):
    slack = shop(approvers=["UCHO"])
    with slack.hold("chat.postMessage", "CSUPPORT") as hold:
        assert slack.command("/agent slow").ok
        slack.wait_until(lambda: hold.hits)
        slack.command("/agent quick", channel="CGENERAL")
        slack.click(slack.wait_for(button="Approve"), "Approve", user="UCHO")
        slack.wait_for("Result: refunded 20", channel="CGENERAL")
        assert slack.messages("CSUPPORT") == []
    slack.wait_for("Waiting for an answer", channel="CSUPPORT")


def test_what_was_not_delivered_before_a_restart_is_delivered_after_it(shop):
    slack = shop()
    outage = slack.fail("chat.postMessage", times=None, error="invalid_auth")
    slack.command("/agent refund")
    slack.wait_until(lambda: outage.hits)
    slack.restart()
    outage.clear()
    assert hurry(slack, button="Approve").thread_ts


@pytest.mark.parametrize("clicked", [0, 1])
def test_a_card_posted_twice_takes_a_click_on_either_copy_and_runs_once(shop, ledger, clicked):
    slack = shop()
    slack.fail("chat.postMessage", when=is_card, drop="after")
    slack.command("/agent refund")

    def both():
        cards = [each for each in slack.messages() if "Approve" in each.buttons]
        return cards if len(cards) == 2 else slack.advance(timedelta(seconds=1))

    cards = slack.wait_until(both)
    slack.click(cards[clicked], "Approve", user="UBEN")
    closed(slack, cards[clicked], "Approved by <@UBEN>")
    closed(slack, cards[1], "Approved by <@UBEN>")
    slack.click(cards[1 - clicked], "Decline", user="UBEN")
    slack.wait_for("already settled")
    assert closed(slack, cards[0], "refund ran").text == closed(slack, cards[1], "refund ran").text
    assert ledger == [20]


@pytest.mark.parametrize("channel", ["#support", "CGENERAL", "#general"])
@pytest.mark.parametrize("has_arguments", [True, False], ids=["card", "pointer"])
def test_a_routed_card_or_its_pointer_that_was_posted_twice_stays_what_it_is(shop, channel, has_arguments):
    slack = shop(rules=[{"tool": "refund", "action": "ask", "channel": channel}])
    slack.fail(
        "chat.postMessage", when=lambda args: "Decline" in str(args) and is_card(args) == has_arguments, drop="after"
    )
    slack.command("/agent refund")

    def both():
        found = [each for each in slack.messages() if "Decline" in each.buttons]
        twins = [each for each in found if ("amount: 20" in each.text) == has_arguments]
        return twins if len(twins) == 2 else slack.advance(timedelta(seconds=1))

    stray, _ = slack.wait_until(both)
    slack.restart()  # Stopping waits for delivery, so the app has recorded the second.
    slack.click(stray, "Decline", user="UBEN")
    assert ("amount: 20" in closed(slack, stray).text) == has_arguments


def test_a_status_posted_twice_can_be_cancelled_on_the_stray_copy(shop):
    slack = shop()
    slack.fail("chat.postMessage", drop="after")
    slack.command("/agent refund")
    card, stray = hurry(slack, button="Approve"), slack.messages()[0]
    assert card.thread_ts != stray.ts
    slack.click(stray, "Cancel", user="UANA")
    closed(slack, stray, "Cancelled")
    closed(slack, card, "Cancelled")


def test_a_deleted_card_is_posted_again_when_it_closes(shop):
    slack = shop()
    status, card = parked(slack)
    slack.delete(card)
    slack.advance(timedelta(hours=24))
    assert "amount: 20" in slack.wait_for("Expired", thread=status).text
    slack.wait_for("Result: declined", thread=status)


def test_after_its_status_is_deleted_a_run_gets_a_new_thread_and_its_old_cards_still_close(sayso, gate, ledger):
    @tool
    def refund(amount: int):
        gate.wait(30)  # The deletion is noticed only when the status changes, so it must stay changed for a while.
        ledger.append(amount)

    slack = sayso([Call("refund", amount=101), Call("refund", amount=102)], "Finished", tools=[refund])
    slack.command("/agent go")
    first, second = (slack.wait_for(f"amount: {amount}", button="Approve") for amount in (101, 102))
    status = slack.wait_for("Waiting for an answer")
    slack.restart()
    slack.delete(status)
    slack.click(first, "Approve", user="UBEN")
    new = slack.wait_for(button="Cancel")
    gate.set()
    closed(slack, first, "Approved")
    slack.click(slack.wait_for("amount: 102", button="Approve", thread=new), "Decline", user="UBEN")
    slack.wait_for("Finished", thread=new)
    closed(slack, second, "Declined")
    assert ledger == [101]


def test_a_refused_card_is_sent_plainly_with_its_arguments_whole_before_approve(sayso, refund, ledger):
    note = " ".join(f"<!channel>&{n}" for n in range(900))
    slack = sayso(Call("refund", amount=20, note=note), "Result: {results}", tools=[refund])
    slack.fail("chat.postMessage", when=has_rich_text, error="invalid_blocks", times=None)
    slack.command("/agent refund")
    card = slack.wait_for(button="Approve")
    plain = [each.text.partition("\n") for each in slack.messages(thread=card) if each.ts < card.ts]
    body = "".join(text for _, _, text in plain)
    assert "amount: 20" in body
    whole, _, start = body.rpartition("amount: 20")  # The card itself has the note's start once more.
    assert [word for word in whole.split() if "<!channel>" in word] == note.split()
    assert f"Only the start of {len(note):,} characters" in start
    (mark,) = {heading.partition(",")[0] for heading, _, _ in plain}
    assert f"plain parts marked {mark}" in card.text
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    closed(slack, card, "Approved")


def test_a_link_keeps_its_address_when_it_is_sent_plainly(asking):
    slack = asking(Request(kind="input", prompt="Ready?"))
    card = slack.wait_for(button="Send")
    slack.fail("chat.postMessage", when=has_rich_text, error="invalid_blocks", times=None)
    slack.click(card, "Send", user="UANA", reply="see [this](https://example.com/a)")
    assert "https://example.com/a" in slack.wait_for("Result:").text


def test_a_card_that_slack_refuses_in_every_form_approves_nothing_and_says_why(shop, ledger):
    slack = shop()
    slack.fail("chat.postMessage", when=lambda args: args.get("blocks"), error="invalid_blocks", times=None)
    slack.command("/agent refund")
    slack.wait_for("Result: declined")
    assert "Slack refused to show this card" in slack.wait_for("Closed").text
    assert ledger == []


def test_a_copy_that_slack_refuses_leaves_the_card_open_for_the_others(shop):
    slack = shop(approvers=["UBEN", "UCHO"])
    slack.fail("chat.postMessage", channel="UCHO", when=lambda a: a.get("blocks"), error="invalid_blocks", times=None)
    slack.command("/agent refund")
    slack.wait_for("could not send <@UCHO> a copy")
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")


@pytest.mark.parametrize("error", ["edit_window_closed", "invalid_blocks"])
def test_a_card_that_cannot_be_edited_is_followed_by_its_outcome(shop, error):
    slack = shop()
    status, card = parked(slack)
    slack.fail("chat.update", when=lambda args: args["ts"] == card.ts, error=error, times=None)
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Approved by <@UBEN>", thread=status)


def test_tokens_stay_out_of_the_log(shop, caplog):
    caplog.set_level(logging.DEBUG, "sayso")
    slack = shop()
    slack.fail("chat.postMessage", drop="before")
    slack.command("/agent refund")
    hurry(slack, button="Approve")
    assert "delivery.failed" in caplog.text
    assert slack.environment()["SLACK_BOT_TOKEN"] not in caplog.text
