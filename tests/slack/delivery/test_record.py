"""A replica stalls half-way through a call to Slack, another takes its job over, and the first then wakes."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest

from bot import File, tool
from bot.slack.api import SlackApi, SlackError
from bot.slack.delivery.job import deliver
from bot.slack.install import uninstall
from bot.testing import Call
from storage.tables import outbox, runs

POST, UPDATE, SHARE, PUBLISH = "chat.postMessage", "chat.update", "files.completeUploadExternal", "views.publish"


class Replicas:
    """Runs the job "deliver" by hand, since no queue lets one process run a job twice at once."""

    def __init__(self, pool):
        self.connection = None
        self.stalled = []
        self._pool, self._this_thread = pool, threading.local()

    def deliver(self, destination="CSUPPORT"):
        """Send all that is due."""
        clock = self.connection.engine.database.clock
        while (come_back := deliver(self.connection, f"TSANDBOX/{destination}")) and come_back <= clock():
            pass

    def stall(self, method, text="", *, sent, reply_is_lost=False, destination="CSUPPORT"):
        """Start a replica that stalls at this call, once it is `sent` or just before. Returns what wakes it."""
        reached, woken = threading.Event(), threading.Event()
        self.stalled.append(woken)

        def call(send, called, args):
            if reached.is_set():
                raise _JobIsOver
            if called != method or text not in str(args):
                return send()
            reply = send() if sent else None
            reached.set()
            woken.wait()
            reply = reply or send()
            if reply_is_lost:
                raise SlackError("no answer (ReadTimeout)")
            return reply

        def work():
            self._this_thread.call = call
            with suppress(_JobIsOver):
                self.deliver(destination)

        def wake():
            woken.set()
            working.result(10)

        working = self._pool.submit(work)
        assert reached.wait(10), working.result(0)
        return wake

    def call(self, send, method, args):
        stalling = getattr(self._this_thread, "call", None)
        return stalling(send, method, args) if stalling and method in (POST, UPDATE, SHARE, PUBLISH) else send()

    def wait_for_run(self, slack, state):
        slack.wait_until(lambda: self.connection and self.states() == [state])

    def states(self):
        with self.connection.engine.database.transaction(write=False) as tx:
            return [run.state for run in runs.of_requester(tx, "TSANDBOX", "UANA", 1)]

    def unsent(self):
        with self.connection.engine.database.transaction(write=False) as tx:
            return [row.kind for row in outbox.unsent(tx, "TSANDBOX", "CSUPPORT")]


class _JobIsOver(BaseException):
    """Ends a woken replica's work before its next call, so that it cannot mend what it has just recorded."""


@pytest.fixture
def replicas(sayso, monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        replicas, real_call = Replicas(pool), SlackApi.call

        def call(api, workspace, method, **args):
            return replicas.call(lambda: real_call(api, workspace, method, **args), method, args)

        monkeypatch.setattr(SlackApi, "call", call)
        monkeypatch.setattr(uninstall, "deliver", lambda connection, _: setattr(replicas, "connection", connection))
        yield replicas
        for woken in replicas.stalled:
            woken.set()


@pytest.fixture
def slack(shop, replicas):
    """An app with a run that waits for Ben, and of which nothing has been posted yet."""
    slack = shop()
    slack.command("/agent refund")
    replicas.wait_for_run(slack, "pending")
    return slack


def approve(slack, replicas, card):
    slack.click(card, "Approve", user="UBEN")
    replicas.wait_for_run(slack, "done")


def showing(slack, text):
    return [each for each in slack.messages() if text in each.text]


@pytest.mark.both_databases
@pytest.mark.parametrize("sent", [True, False])
def test_a_late_status_leaves_the_thread_where_it_is_and_both_end(slack, replicas, sent):
    wake = replicas.stall(POST, sent=sent)
    replicas.deliver()
    card = slack.wait_for(button="Approve")
    wake()
    approve(slack, replicas, card)
    replicas.deliver()
    assert len(showing(slack, "Done · run")) == 2
    assert slack.wait_for("Result: refunded 20").thread_ts == card.thread_ts
    assert replicas.unsent() == []


@pytest.mark.parametrize("first_to_record", [0, 1])
def test_a_card_that_two_replicas_post_closes_in_both_places(slack, replicas, first_to_record):
    wakes = [replicas.stall(POST, "amount", sent=True) for _ in range(2)]
    wakes.pop(first_to_record)()
    wakes.pop()()
    approve(slack, replicas, slack.wait_for(button="Approve"))
    replicas.deliver()
    assert len(showing(slack, "Approved by <@UBEN>")) == 2
    assert not any("Approve" in each.buttons for each in slack.messages())


def test_a_card_that_arrives_after_it_was_answered_is_closed_at_once(slack, replicas):
    wake = replicas.stall(POST, "amount", sent=False)
    replicas.deliver()
    approve(slack, replicas, slack.wait_for(button="Approve"))
    replicas.deliver()
    wake()
    replicas.deliver()
    assert len(showing(slack, "Approved by <@UBEN>")) == 2


def stall_before_showing_a_freeze(slack, replicas, **how):
    """Leave a replica about to put the freeze's warning on the open card."""
    replicas.deliver()
    card = slack.wait_for(button="Approve")
    slack.command("/agent freeze", user="UDEE", channel="CGENERAL")
    slack.wait_until(lambda: "card" in replicas.unsent())
    return card, replicas.stall(UPDATE, "Frozen", sent=False, **how)


def unfreeze_and_approve(slack, replicas, card):
    slack.command("/agent unfreeze", user="UDEE", channel="CGENERAL")
    approve(slack, replicas, card)


@pytest.mark.parametrize("meanwhile", ["nothing", "the same edit", "a failed edit"])
def test_an_old_edit_that_lands_last_is_put_right_though_it_was_recorded_first(slack, replicas, meanwhile):
    card, wake_old = stall_before_showing_a_freeze(slack, replicas)
    if meanwhile == "the same edit":
        replicas.deliver()
    unfreeze_and_approve(slack, replicas, card)
    if meanwhile == "a failed edit":
        slack.fail(UPDATE, status=500, when=lambda args: "Approved" in str(args))
        replicas.deliver()
        slack.advance(timedelta(seconds=1))
    wake_new = replicas.stall(UPDATE, "Approved", sent=True)
    wake_old()
    wake_new()
    replicas.deliver()
    assert "Approved by <@UBEN>" in slack.latest(card).text


@pytest.mark.both_databases
@pytest.mark.parametrize("reply_is_lost", [False, True])
def test_an_old_edit_that_lands_after_all_is_done_is_put_right(slack, replicas, reply_is_lost):
    card, wake = stall_before_showing_a_freeze(slack, replicas, reply_is_lost=reply_is_lost)
    unfreeze_and_approve(slack, replicas, card)
    replicas.deliver()
    wake()
    assert "Frozen" in slack.latest(card).text
    slack.advance(timedelta(seconds=1))
    replicas.deliver()
    assert "Approved by <@UBEN>" in slack.latest(card).text


def test_a_late_post_that_fails_does_not_wipe_what_is_typed_in_the_other_card(slack, replicas):
    wake = replicas.stall(POST, "amount", sent=True, reply_is_lost=True)
    replicas.deliver()
    wake()
    slack.advance(timedelta(seconds=1))
    replicas.deliver()
    assert [call for call in slack.calls if call.method == UPDATE and "amount" in str(call.args)] == []


def test_a_late_refusal_does_not_fail_a_run_that_has_moved_to_a_dm(shop, replicas):
    slack = shop()
    slack.command("/agent refund", channel="CPRIVATE")
    replicas.wait_for_run(slack, "pending")
    wake = replicas.stall(POST, sent=False, destination="CPRIVATE")
    for destination in ("CPRIVATE", "UANA", "UBEN"):
        replicas.deliver(destination)
    assert slack.wait_for(button="Approve", channel="UBEN")
    wake()
    assert replicas.states() == ["pending"]


def test_a_card_that_was_deleted_is_posted_again_once_though_two_replicas_miss_it(slack, replicas):
    card, wake = stall_before_showing_a_freeze(slack, replicas)
    slack.delete(card)
    replicas.deliver()  # Finds it gone.
    replicas.deliver()
    assert len(showing(slack, "amount: 20")) == 1
    wake()
    replicas.deliver()
    assert len(showing(slack, "amount: 20")) == 1


def test_a_pointer_that_two_replicas_post_never_shows_the_routed_card(shop, replicas):
    slack = shop(rules=[{"tool": "refund", "action": "ask", "channel": "CGENERAL"}])
    slack.command("/agent refund")
    replicas.wait_for_run(slack, "pending")
    wake = replicas.stall(POST, "CGENERAL", sent=True)
    replicas.deliver()
    wake()
    replicas.deliver("CGENERAL")
    replicas.deliver()
    _, first, second = slack.messages("CSUPPORT")
    assert (first.text, first.links, first.buttons) == (second.text, second.links, second.buttons)
    assert [each.channel for each in showing(slack, "amount: 20")] == ["CGENERAL"]


def test_a_late_edit_of_a_deleted_card_does_not_count_as_posting_it_again(slack, replicas):
    replicas.deliver()
    card = slack.wait_for(button="Approve")
    approve(slack, replicas, card)
    wake_old = replicas.stall(UPDATE, "Approved", sent=True)
    slack.delete(card)
    replicas.deliver()
    wake_old()
    replicas.deliver()
    assert len(showing(slack, "Approved by <@UBEN>")) == 1
    assert replicas.unsent() == []


def test_an_old_home_that_lands_last_is_put_right(slack, replicas):
    replicas.deliver()
    slack.open_home("UBEN")
    wake_old = replicas.stall(PUBLISH, sent=False, destination="UBEN")
    approve(slack, replicas, slack.wait_for(button="Approve"))
    replicas.deliver()
    wake_new = replicas.stall(PUBLISH, sent=True, destination="UBEN")
    wake_old()
    wake_new()
    assert "Approve" in slack.home("UBEN").buttons
    replicas.deliver("UBEN")
    assert "Approve" not in slack.home("UBEN").buttons


def test_a_late_upload_that_is_refused_leaves_open_the_card_that_has_its_file(sayso, replicas):
    @tool
    def load(file: File) -> str:
        """Load a CSV."""
        return "loaded"

    slack = sayso(Call("load", file="rows.csv"), "Result: {results}", tools=[load])
    slack.say("@Sayso load this", files=[File("rows.csv", b"id\n1\n")])
    replicas.wait_for_run(slack, "pending")
    wake = replicas.stall(SHARE, sent=False)
    replicas.deliver()
    card = slack.wait_for(button="Approve")
    refusal = slack.fail(SHARE, error="not_in_channel")
    wake()
    approve(slack, replicas, card)
    replicas.deliver()
    assert refusal.hits == 1
    assert "Approved by <@UBEN>" in slack.latest(card).text
