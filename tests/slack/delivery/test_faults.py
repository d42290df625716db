"""Faults in Sayso, refusals that it may not know, and threads that are gone."""

import threading
from contextlib import contextmanager

import pytest

from bot.slack.views import cards, replies
from bot.slack.views import run as run_view
from bot.telemetry.metrics import DELIVERY_FAILURES
from bot.testing import Call
from storage.db.database import Database
from tests.support.sayso import closed, hurry


def broken(*_, **__):
    raise KeyError("a bug")


def faults_counted():
    samples = DELIVERY_FAILURES.collect()[0].samples
    return sum(each.value for each in samples if each.name.endswith("_total") and each.labels["cause"] == "fault")


def test_nothing_is_drawn_inside_a_transaction(shop, monkeypatch):
    inside, drawn, transaction = set(), set(), Database.transaction

    @contextmanager
    def watched(self, **options):
        inside.add(threading.get_ident())
        try:
            with transaction(self, **options) as tx:
                yield tx
        finally:
            inside.discard(threading.get_ident())

    def watch(module, name):
        draw = getattr(module, name)

        def noted(*args, **options):
            drawn.add((name, threading.get_ident() in inside))
            return draw(*args, **options)

        monkeypatch.setattr(module, name, noted)

    monkeypatch.setattr(Database, "transaction", watched)
    for module, name in [(cards, "draw"), (run_view, "status"), (replies, "model_reply")]:
        watch(module, name)
    slack = shop()
    slack.command("/agent refund")
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    assert drawn == {("draw", False), ("status", False), ("model_reply", False)}


def test_a_card_that_cannot_be_drawn_stays_open_is_reported_and_holds_up_no_other(sayso, refund, monkeypatch, caplog):
    draw, counted = cards.draw, faults_counted()
    slack = sayso([Call("refund", amount=101), Call("refund", amount=102)], "Finished", tools=[refund])
    with monkeypatch.context() as patch:
        patch.setattr(cards, "draw", lambda card, **how: (broken if card.args["amount"] == 101 else draw)(card, **how))
        slack.command("/agent go")
        slack.wait_for("102", button="Approve")
        assert "a fault in Sayso" in hurry(slack, "I cannot show a card", channel="UANA").text
    hurry(slack, "amount: 101", button="Approve")
    assert faults_counted() >= counted + 5
    assert all(words in caplog.text for words in ("delivery.fault", "a bug", "delivery.stuck"))
    assert "invalid_blocks" not in caplog.text
    assert len(slack.messages("UANA")) == 1


def test_a_status_that_cannot_be_drawn_does_not_hold_up_its_thread(shop, monkeypatch):
    slack = shop()
    with monkeypatch.context() as patch:
        patch.setattr(run_view, "status", broken)
        slack.command("/agent refund")
        card = slack.wait_for(button="Approve")
        assert slack.wait_for("A fault in Sayso").ts == card.thread_ts
    assert hurry(slack, button="Cancel").ts == card.thread_ts


@pytest.mark.parametrize(
    ("error", "tries"), [("app_access_restricted", 1), ("slack_connect_file_link_sharing_blocked", 1), ("brand_new", 4)]
)
def test_a_run_moves_to_a_dm_when_its_channel_keeps_refusing(shop, error, tries):
    slack = shop()
    refusal = slack.fail("chat.postMessage", channel="CSUPPORT", error=error, times=None)
    slack.command("/agent refund")
    hurry(slack, "so the run is here", channel="UANA")
    slack.click(slack.wait_for(button="Approve", channel="UBEN"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20", channel="UANA")
    assert refusal.hits == tries


def test_an_outage_moves_nothing_and_the_requester_is_told(shop):
    slack = shop()
    outage = slack.fail("chat.postMessage", channel="CSUPPORT", error="service_unavailable", times=None)
    slack.command("/agent refund")
    hurry(slack, "calls to Slack fail (service_unavailable)", channel="UANA")
    outage.clear()
    hurry(slack, button="Approve", channel="CSUPPORT")


def test_after_the_mention_is_deleted_the_run_gets_one_new_thread_that_can_be_followed_up(shop):
    slack = shop()
    with slack.hold("chat.postMessage"):
        slack.delete(slack.say("@Sayso refund"))
    slack.click(slack.wait_for(button="Approve"), "Approve", user="UBEN")
    slack.wait_for("Result: refunded 20")
    [status] = [each for each in slack.messages() if not each.thread_ts]
    assert {each.thread_ts for each in slack.messages()} == {None, status.ts}
    slack.say("@Sayso and another", thread=status)
    slack.wait_for("the run needs turn 3", thread=status)  # The script goes on from the first run's two turns.


def test_a_card_that_misses_its_deleted_status_gets_a_new_thread_and_the_stray_closes_too(shop):
    slack = shop()
    late = slack.fail("chat.postMessage", when=lambda args: args.get("thread_ts"), times=None)
    slack.command("/agent refund")
    status = slack.wait_for("Waiting for an answer")
    slack.delete(status)
    late.clear()
    stray = hurry(slack, button="Approve")
    new = slack.wait_for(button="Cancel")
    slack.click(
        slack.wait_until(lambda: next((m for m in slack.messages() if m.thread_ts and m.buttons), None)),
        "Approve",
        user="UBEN",
    )
    slack.wait_for("Result: refunded 20", thread=new)
    closed(slack, stray, "Approved")
