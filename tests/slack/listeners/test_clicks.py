from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from bot import Request, tool
from bot.models import ModelError
from bot.testing import Call, ScriptedModel
from storage.errors import Unavailable
from tests.support.sayso import closed, config, told


def ask(slack, **where):
    slack.command("/agent refund 1042", **where)
    return slack.wait_for(button="Approve")


def test_approve_runs_the_call_and_the_card_says_who_decided(shop, ledger):
    slack = shop()
    card = ask(slack)
    assert ledger == []
    assert slack.click(card, "Approve", user="UBEN", reply="just once").ok
    result = slack.wait_for("Result: refunded 20", thread=card)
    assert "who added: just once" in result.text
    settled = closed(slack, card, "refund ran")
    assert "Approved by <@UBEN>" in settled.text
    assert "just once" in settled.text
    assert (settled.has_reply_box, ledger) == (False, [20])


def test_a_decline_and_its_reason_reach_the_model_whatever_the_words(shop, ledger):
    slack = shop()
    card = ask(slack)
    slack.click(card, "Decline", user="UBEN", reply="expired")
    result = slack.wait_for("Result: declined/expired: Run refund?")
    assert "Declined by UBEN. Reason: expired" in result.text
    assert "Declined by <@UBEN>" in closed(slack, card, "refund did not run").text
    assert ledger == []


@pytest.mark.both_databases
def test_the_calls_of_a_turn_are_answered_in_any_order_and_each_acts_at_once(sayso, refund, ledger):
    calls = [Call("refund", amount=amount) for amount in (101, 102, 103)]
    slack = sayso(calls, "```\n{results}\n```", tools=[refund])
    slack.command("/agent refund three")
    a, b, c = (slack.wait_for(f"amount: {amount}", button="Approve") for amount in (101, 102, 103))
    slack.click(c, "Approve", user="UBEN")
    closed(slack, c, "refund ran")
    assert ledger == [103]
    slack.click(a, "Decline", user="UBEN")
    slack.click(b, "Approve", user="UBEN")
    slack.wait_for("declined/expired: Run refund?\nDeclined by UBEN.\nrefunded 102\nrefunded 103")
    assert ledger == [103, 102]


@pytest.mark.both_databases
def test_somebody_else_is_refused_privately_each_time_and_the_card_stays_open(shop, ledger):
    slack = shop()
    card = ask(slack)
    for label in ("Approve", "Decline"):
        assert slack.click(card, label, user="UDEE").ok
    slack.wait_until(lambda: len([each for each in slack.messages() if each.only_for]) == 2)
    private = [(each.only_for, each.thread_ts, each.text) for each in slack.messages() if each.only_for]
    assert private == [("UDEE", card.thread_ts, "You may not answer this. <@UBEN> may.")] * 2
    assert (slack.latest(card), ledger) == (card, [])


@pytest.mark.parametrize(
    ("rule", "shown", "refused", "admitted"),
    [
        ({}, "<@UBEN> may", ["UANA", "UDEE"], "UBEN"),
        ({"approvers": ["@finance"]}, "<@UCHO> or <@UDEE> may", ["UBEN"], "UDEE"),
        ({"approvers": ["requester"]}, "<@UANA> may", ["UBEN"], "UANA"),
        ({"approvers": ["anyone"]}, "but the one who asked", ["UANA", "UGUEST", "UROBOT", "UOUTSIDE"], "UDEE"),
        ({"approvers": ["anyone"], "self_approve": True}, "Any full member may", ["UGUEST"], "UANA"),
        ({"approvers": ["UANA", "UBEN"]}, "\n<@UBEN> may", ["UANA"], "UBEN"),
        ({"approvers": ["UANA", "UBEN"], "self_approve": True}, "<@UANA> or <@UBEN>", ["UDEE"], "UANA"),
        ({"approvers": ["UBEN"], "self_approve": True}, "\n<@UBEN> may", ["UANA"], "UBEN"),
        ({"approvers": ["UGUEST", "anyone"]}, "<@UGUEST> or any full", ["UOUTSIDE"], "UGUEST"),
        ({"approvers": ["UOUTSIDE"]}, "<@UOUTSIDE> may", ["UGUEST"], "UOUTSIDE"),
    ],
)
def test_only_the_approvers_can_approve(shop, ledger, rule, shown, refused, admitted):
    slack = shop(rules=[{"tool": "ref*", "action": "ask", **rule}], groups={"finance": ["UCHO", "UDEE"]})
    card = ask(slack)
    assert shown in card.text
    for user in refused:
        slack.click(card, "Approve", user=user)
        told(slack, user, "cannot approve your own request" if user == "UANA" else "You may not answer this")
    slack.click(card, "Approve", user=admitted)
    assert f"Approved by <@{admitted}>" in closed(slack, card, "refund ran").text
    assert ledger == [20]


def test_the_requester_may_always_decline(shop):
    slack = shop()
    card = ask(slack)
    slack.click(card, "Decline", user="UANA")
    closed(slack, card, "Declined by <@UANA>")


def test_a_request_that_nobody_could_answer_is_reported_at_once(shop, ledger):
    slack = shop(approvers=["UANA"])
    slack.command("/agent refund")
    assert "Nobody could approve this" in slack.wait_for("Result: declined").text
    assert "list requester" in slack.wait_for("Closed").text
    assert ledger == []


def test_a_groups_members_are_read_at_the_click(shop, refund):
    slack = shop(approvers=["@finance"], groups={"finance": ["UBEN"]})
    card = ask(slack)
    slack.restart(config(Call("refund"), "Done.", tools=[refund], approvers=["@finance"], groups={"finance": ["UDEE"]}))
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "<@UDEE> may")
    slack.click(card, "Approve", user="UDEE")
    closed(slack, card, "Approved by <@UDEE>")


def test_a_failed_look_up_approves_nothing_and_holds_up_nobody_named_by_id(shop):
    slack = shop(approvers=["anyone", "UBEN"])
    card = ask(slack)
    slack.fail("users.info", times=None)
    slack.click(card, "Approve", user="UDEE")
    told(slack, "UDEE", "Please try again")
    slack.click(card, "Approve", user="UBEN")
    closed(slack, card, "Approved by <@UBEN>")


def test_a_member_who_becomes_a_guest_is_refused_within_a_minute(shop):
    slack = shop(approvers=["anyone"])
    slack.command("/agent mine", user="UDEE")
    slack.click(slack.wait_for(button="Decline"), "Decline", user="UDEE")
    slack.wait_for("Result:")
    slack.add_user("UDEE", guest=True)
    slack.advance(timedelta(minutes=1))
    slack.click(ask(slack), "Approve", user="UDEE")
    told(slack, "UDEE", "You may not answer this")


def test_a_repeated_click_is_told_who_decided(shop, ledger):
    slack = shop()
    card = ask(slack)
    for label in ("Approve", "Approve", "Decline"):
        slack.click(card, label, user="UBEN")
    assert "Approved by <@UBEN>" in told(slack, "UBEN", "already settled").text
    slack.wait_for("Result: refunded 20")
    assert ledger == [20]


@pytest.mark.both_databases
def test_simultaneous_clicks_have_one_outcome_and_the_others_are_told(shop, ledger):
    slack = shop(approvers=["UBEN", "UDEE"])
    card = ask(slack)
    clicks = {"UBEN": "Approve", "UDEE": "Approve", "UANA": "Decline"}
    with ThreadPoolExecutor(3) as pool:
        assert all(ack.ok for ack in pool.map(lambda user: slack.click(card, clicks[user], user=user), clicks))
    slack.wait_for("Result:")
    verdict = closed(slack, card).text.partition("\n")[0]
    (winner,) = (user for user in clicks if user in verdict)
    for user in clicks.keys() - {winner}:
        told(slack, user, verdict)
    assert ledger == ([] if winner == "UANA" else [20])


def test_an_empty_send_gets_a_hint_and_a_reply_arrives_exactly_as_typed(asking):
    slack = asking()
    card = slack.wait_for("Which value?", button="Send")
    slack.click(card, "Send", user="UANA", reply=" \n")
    told(slack, "UANA", "The box is empty")
    slack.click(card, "Send", user="UBEN", reply="7")
    told(slack, "UBEN", "You may not answer this. <@UANA> may.")
    assert slack.latest(card) == card
    slack.click(card, "Send", user="UANA", reply=" a < b “c” ")
    slack.wait_for("Result: got [ a < b “c” ]")
    closed(slack, card, "Answered by <@UANA>")


def test_a_tools_own_approval_goes_to_the_approvers(asking):
    slack = asking(Request(kind="approval", prompt="Really?"))
    card = slack.wait_for("Really?", button="Approve")
    slack.click(card, "Approve", user="UANA")
    told(slack, "UANA", "cannot approve your own")
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: got [approved]")


@pytest.mark.parametrize("down", [False, True])
def test_a_request_expires_even_while_the_app_is_down_and_a_late_click_changes_nothing(shop, ledger, down):
    slack = shop(rules=[{"tool": "refund", "action": "ask", "expires": "4h"}])
    card = ask(slack)
    slack.wait_for("Waiting for an answer")
    if down:
        slack.restart(down_for=timedelta(hours=4))
    else:
        slack.advance(timedelta(hours=4))
    slack.click(card, "Approve", user="UBEN")
    assert "xpired" in told(slack, "UBEN", "changed nothing").text
    assert "It expired without an answer" in slack.wait_for("Result: declined/expired").text
    closed(slack, card, "Expired without an answer")
    assert ledger == []


@pytest.mark.both_databases
def test_a_request_expires_with_nobody_clicking(shop):
    slack = shop()
    card = ask(slack)
    slack.advance(timedelta(hours=24))
    closed(slack, card, "Expired")
    slack.wait_for("Result: declined/expired")


def test_what_cannot_be_saved_is_not_acknowledged_as_saved(shop, ledger, monkeypatch):
    def outage(*_, **__):
        raise Unavailable("The database is unavailable.")

    slack = shop()
    card = ask(slack)
    with monkeypatch.context() as patch:
        patch.setattr("bot.slack.listeners.clicks.settle_click", outage)
        patch.setattr("bot.slack.listeners.commands.receipts.is_first", outage)
        assert slack.click(card, "Approve", user="UBEN").status == 503
        assert "take this as not saved" in slack.command("/agent again").text
    told(slack, "UBEN", "take this as not saved")
    slack.click(card, "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    assert ledger == [20]


@pytest.mark.parametrize("user", ["UANA", "UDEE"])
@pytest.mark.both_databases
def test_the_requester_or_an_admin_can_cancel_and_nobody_else(shop, ledger, user):
    slack = shop()
    card = ask(slack)
    status = slack.wait_for("Waiting for an answer", button="Cancel")
    slack.click(status, "Cancel", user="UBEN")
    assert told(slack, "UBEN", "Only <@UANA> or an admin").thread_ts is None
    slack.click(status, "Cancel", user=user)
    closed(slack, status, f"Cancelled by <@{user}>")
    closed(slack, card, "Cancelled with its run")
    slack.click(card, "Approve", user="UBEN")
    told(slack, "UBEN", "already settled")
    slack.click(status, "Cancel", user=user)
    told(slack, user, "already ended")
    assert ledger == []
    assert not any("Result:" in message.text for message in slack.messages())


def slow_tool(gate, started, **options):
    @tool(**options)
    def deploy() -> str:
        """Deploy."""
        started.append(True)
        gate.wait()
        return "v2 is live"

    return deploy


def test_a_tool_that_is_running_when_the_run_is_cancelled_finishes_and_is_shown(sayso, gate):
    started = []
    slack = sayso(Call("deploy"), "Never said", tools=[slow_tool(gate, started)])
    slack.click(ask(slack), "Approve", user="UBEN")
    slack.wait_until(lambda: started)
    status = slack.wait_for(button="Cancel")
    slack.click(status, "Cancel", user="UANA")
    closed(slack, status, "Cancelled")
    gate.set()
    assert "had already started" in slack.wait_for("v2 is live", thread=status).text
    assert not any("Never said" in message.text for message in slack.messages())


@pytest.mark.parametrize(("label", "runs"), [("It ran", 1), ("Run again", 2), ("Decline", 1)])
@pytest.mark.both_databases
def test_after_a_timeout_the_approvers_decide_and_no_second_attempt_overlaps_the_first(sayso, gate, label, runs):
    started = []
    slack = sayso(Call("deploy"), "Result: {results}", tools=[slow_tool(gate, started, timeout=0.2)])
    slack.click(ask(slack), "Approve", user="UBEN")
    card = slack.wait_for("Outcome unknown")
    assert card.buttons == ["Details", "It ran", "Run again", "Decline"]
    slack.click(card, "Run again", user="UANA")
    told(slack, "UANA", "cannot approve your own")
    slack.click(card, "Run again", user="UBEN")
    told(slack, "UBEN", "still running")
    gate.set()
    slack.wait_for("finished after all")
    assert slack.latest(card) == card
    slack.click(card, label, user="UBEN")
    assert "v2 is live" in slack.wait_for("Result:").text
    closed(slack, card, "by <@UBEN>")
    assert len(started) == runs


@pytest.mark.both_databases
def test_retry_after_the_models_outage_repeats_no_tool(sayso, refund, ledger):
    outages = [ModelError("The model is down <!here>")]

    def script(task, results):
        if results and outages:
            raise outages.pop()
        return f"Result: {results[0]}" if results else Call("refund", amount=20)

    slack = sayso(model=ScriptedModel(script), tools=[refund])
    slack.click(ask(slack), "Approve", user="UBEN")
    status = slack.wait_for("Failed")
    failure = slack.wait_for("The model is down <!here>", button="Retry", thread=status)
    slack.click(failure, "Retry", user="UBEN")
    told(slack, "UBEN", "Only <@UANA> or an admin")
    slack.click(failure, "Retry", user="UANA")
    slack.wait_for("Result: refunded 20")
    closed(slack, failure, "Retried")
    closed(slack, status, "Done")
    slack.click(failure, "Retry", user="UANA")
    told(slack, "UANA", "already been retried")
    assert ledger == [20]
