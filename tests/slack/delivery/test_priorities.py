from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

import pytest

from bot.sandbox.web_api.rate_limits import RateLimits
from bot.slack.api import SlackError
from bot.slack.delivery import job
from bot.slack.delivery.priorities import in_order, method_of
from bot.slack.delivery.send import Progress
from bot.slack.pace import POST, Pace
from bot.slack.views import replies
from storage.db.database import Database
from storage.jobs.workers import POLL_SECONDS
from storage.tables.outbox import UNPOSTED, OutboxRow
from tests.support.sayso import hurry

START = datetime(2030, 1, 1, tzinfo=UTC)
ids = count()


def row(kind, run, ts=None):
    place = {"workspace": "T1", "destination": "C1", "copy": False, **UNPOSTED, "ts": ts}
    return OutboxRow(
        id=next(ids), run_id=run, kind=kind, subject="", body=None, version=0, due=START, refusals=0, **place
    )


def test_cards_go_first_and_take_along_what_is_ahead_of_them_in_their_thread():
    rows = [
        *[row("status", "old", "1"), row("result", "old"), row("card", "old", "2"), row("whisper", None)],
        *[row("result", "first"), row("status", "follow-up"), row("card", "follow-up"), row("note", "follow-up")],
    ]
    ordered = in_order(rows, {"first": "C1/7", "follow-up": "C1/7"})
    assert [rows.index(each.row) for each in ordered] == [4, 5, 6, 2, 3, 1, 7, 0]


def test_a_card_closes_before_the_next_in_its_thread_is_posted():
    rows = [row("card", "other", "1"), row("card", "edited", "2"), row("status", "edited", "3"), row("card", "edited")]
    assert [rows.index(each.row) for each in in_order(rows, {})] == [1, 3, 0, 2]


class BusyChannel:
    """The real job and the sandbox's limits, on a simulated clock. A run's card arrives amid 25 runs' endings."""

    def __init__(self, latency, card_arrives):
        self.seconds, self.latency, self.card_arrives, self.sent = 0, latency, card_arrives, []
        self.pace, self.limits = Pace(), RateLimits()
        self.limits.clock = lambda: self.seconds
        self.rows = [
            row(kind, f"run{n}", ts)
            for n in range(25)
            for kind, ts in [("status", "1"), ("card", "2"), ("result", None)]
        ]
        self.rows += [row("status", "new"), row("card", "new")]

    def now(self):
        return START + timedelta(seconds=self.seconds)

    def unsent(self, *_):
        return [each for each in self.rows if each.run_id != "new" or self.seconds >= self.card_arrives]

    def send(self, _, row):
        method = method_of(row)
        if method == POST:
            self.pace.count_post("T1", "C1", self.seconds)
        self.seconds += self.latency / 2
        retry_after, shown_at = self.limits.admit("T1", method, {"channel": "C1"}), self.seconds
        self.seconds += self.latency / 2
        if retry_after:
            raise SlackError("ratelimited", self.now() + timedelta(seconds=retry_after), method)
        self.rows.remove(row)
        self.sent.append((row.run_id, row.kind, shown_at))
        return Progress.DONE

    def drain(self, database):
        database.clock, database.monotonic = self.now, self.limits.clock
        slack = SimpleNamespace(engine=SimpleNamespace(database=database), pace=self.pace)
        while self.rows:
            due = job.deliver(slack, "T1/C1")
            wakes = [self.card_arrives] if self.seconds < self.card_arrives else []
            if due:
                seconds = (due - START).total_seconds()
                wakes.append(seconds + POLL_SECONDS if due > self.now() else self.seconds + 0.001)
            self.seconds = min(wakes, default=self.seconds)


@pytest.mark.parametrize("latency", [0.15, 0.4])
def test_a_new_card_is_posted_within_three_seconds_whenever_it_arrives_in_a_backlog(latency, monkeypatch, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/empty.db")
    monkeypatch.setattr(job.outbox, "unsent_threads", lambda *_: {})
    monkeypatch.setattr(job.recovery, "note_failure", lambda *_: None)
    closing_the_cards = 25 * latency
    for card_arrives in [0.01, *(closing_the_cards + step / 4 for step in range(20))]:
        channel = BusyChannel(latency, card_arrives)
        monkeypatch.setattr(job, "send", channel.send)
        monkeypatch.setattr(job.outbox, "unsent", channel.unsent)
        channel.drain(database)
        [(_, first, _), (_, _, shown_at)] = [each for each in channel.sent if each[0] == "new"]
        assert first == "status"
        assert shown_at - card_arrives <= 3
        assert channel.limits.refused <= 2
    database.close()


@pytest.mark.both_databases
def test_a_limit_on_edits_is_met_once_and_holds_up_no_card_or_result(shop, caplog):
    slack = shop()
    limit = slack.fail("chat.update", retry_after=600, times=None)
    for task in ("one", "two", "three"):
        slack.command(f"/agent {task}")
        status = slack.wait_for(f"support\n{task}")
        slack.click(slack.wait_for(button="Approve", thread=status), "Approve", user="UBEN")
        slack.wait_for("Result: refunded 20", thread=status)
    assert limit.hits == caplog.text.count("delivery.failed") == 1
    limit.clear()
    slack.advance(timedelta(seconds=600))
    slack.wait_until(lambda: not any(each.buttons for each in slack.messages()))
    cards = {each.ts for each in slack.messages() if "Approved" in each.text}
    assert [call.args["ts"] in cards for call in slack.calls if call.method == "chat.update"][1:4] == [True] * 3


def test_a_long_reply_is_not_drawn_for_each_part_and_arrives_in_order_through_rate_limits(sayso, monkeypatch):
    draw, drawings = replies.model_reply, []
    monkeypatch.setattr(replies, "model_reply", lambda *given: drawings.append(given) or draw(*given))
    words = [f"w{n}" for n in range(8000)]
    slack = sayso(" ".join(words))
    slack.fail("files.getUploadURLExternal", error="file_uploads_disabled")
    slack.fail("chat.postMessage", when=lambda args: "w4000 " in str(args["blocks"]), retry_after=1, times=2)
    slack.command("/agent go")
    last = hurry(slack, words[-1])
    assert "".join(each.text for each in slack.messages() if each.thread_ts == last.thread_ts).split() == words
    assert len(drawings) == 2  # Before and after the upload was refused.
