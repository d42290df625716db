from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from bot.testing import Call
from storage import retention, schema
from storage.audit.read import read_events
from storage.db.database import Database
from storage.records import EarlierThread
from storage.tables import receipts, runs
from tests.support.sayso import closed, config, told
from tests.support.served import Refunds

pytestmark = pytest.mark.both_databases
MONTH = timedelta(days=30)


def test_only_runs_that_ended_long_enough_ago_are_emptied_and_only_if_set(database, add_run, clock, monkeypatch):
    def tasks():
        with database.transaction() as tx:
            return sorted(run.task for run in runs.newest(tx, 9, None))

    monkeypatch.setattr(retention, "_BATCH", 2)
    thread = EarlierThread("C1", "1.0", "2.0", quoted="> what others wrote")
    with database.transaction() as tx:
        for _ in range(3):
            runs.move(tx, add_run(tx, task="old"), "cancelled", earlier_thread=thread)
        add_run(tx, task="live")
        recent = add_run(tx, task="recent")
        receipts.is_first(tx, "T1", "k")
    clock.advance(days=31)
    with database.transaction() as tx:
        runs.move(tx, recent, "cancelled")

    retention.tidy(database, None)
    assert tasks() == ["live", "old", "old", "old", "recent"]
    assert [retention.tidy(database, MONTH) - clock.now for _ in range(3)] == [timedelta(hours=h) for h in (0, 0, 1)]
    assert tasks() == ["", "", "", "live", "recent"]
    with database.transaction() as tx:
        assert receipts.is_first(tx, "T1", "k")
        assert not any(run.earlier_thread for run in runs.newest(tx, 9, None))


def test_a_server_removes_a_finished_runs_words_keeps_its_audit_and_explains_its_old_card(sayso, database_url):
    def dump(*tables):
        with database.transaction() as tx:
            return str([tx.execute(select(table)).all() for table in tables])

    def events():
        with database.transaction() as tx:
            return list(read_events(tx, "TSANDBOX"))

    refunds = Refunds()
    script = Call("refund", amount=1), "hush {results}"
    settings = {"tools": refunds.tools, "rules": [{"tool": "*", "action": "ask", "expires": "90d"}]}
    slack = sayso(*script, **settings)
    slack.command("/agent hush")
    old = slack.wait_for(button="Approve")
    slack.click(old, "Approve", user="UBEN", reply="hush")
    slack.wait_for("hush paid 1")
    closed(slack, old)
    slack.command("/agent parked")
    parked = slack.wait_for(button="Approve")

    with closing(Database(database_url)) as database:
        slack.wait_until(
            lambda: dump(select(schema.outbox).where(schema.outbox.c.due.is_not(None)).subquery()) == "[[]]"
        )
        before = events()
        slack.restart(replace(config(*script, **settings), retention=MONTH), down_for=MONTH + timedelta(days=1))
        slack.wait_until(lambda: events()[-1]["event"] == "run.transcript_removed")
        assert events()[:-1] == before
        assert "hush" not in dump(*(table for table in schema.metadata.sorted_tables if table is not schema.audit))

    assert slack.click(old, "Approve", user="UBEN").ok
    told(slack, "UBEN", "removed")
    slack.click(parked, "Approve", user="UBEN")
    slack.wait_for("paid 1", thread=parked)
    assert refunds.paid == [1, 1]
