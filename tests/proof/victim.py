"""The process that dies. Run as a module, it imports Sayso once and forks a victim for each order that it gets.

A victim reaches Slack and the ledger through its connection to the test, so both survive it.
"""

import gc
import os
import signal
import sys
import threading
import traceback
from contextlib import contextmanager
from functools import cache
from multiprocessing.connection import Connection

from sqlalchemy import make_url

from storage.db import sqlite
from tests.proof.outside import Acknowledged, Clock, Outside, buttons
from tests.proof.replica import APPROVERS, Replica

TASK = "r0 pay"


def main_path(replica, if_uncertain="ran", clickers=APPROVERS[:1]):
    """The people's part. They repeat what was not acknowledged, and nothing else."""
    if TASK not in [entry.what for entry in replica.outside.entries(Acknowledged)]:
        replica.command(TASK)
    while True:
        replica.drain()
        clicks = [entry.what for entry in replica.outside.entries(Acknowledged) if entry.what != TASK]
        done = {(click.value, click.user) for click in clicks}
        cards = [card for card in replica.outside.messages() if "decline" in buttons(card)]
        cards = [card for card in cards if (buttons(card)["decline"], APPROVERS[0]) not in done]
        if not cards:
            return
        action = "approve" if "approve" in buttons(cards[0]) else if_uncertain
        for user in clickers:
            if (buttons(cards[0])[action], user) not in done:
                replica.click(cards[0], action, user)


class _Remote:
    def __init__(self, connection):
        self._connection = connection

    def __getattr__(self, name):
        def call(*arguments, **keywords):
            self._connection.send((name, arguments, keywords))
            return self._connection.recv()

        return call


def _watch_commits(database, at):
    """Calls `at` just before and just after each commit that changes anything."""
    begin = database.backend.begin

    @contextmanager
    def watched(*, write):
        with begin(write=write) as connection:
            if connection.dialect.name == "sqlite":
                before = connection.connection.total_changes
                yield connection
                changed = connection.connection.total_changes != before
            else:
                yield connection
                changed = write and connection.exec_driver_sql("SELECT pg_current_xact_id_if_assigned()").scalar()
            if changed:
                at("before commit")
        if changed:
            at("after commit")

    database.backend.begin = watched


def _live(replica, test):
    def at(point, label=None):
        if test.reached(point) == "die":
            os.kill(os.getpid(), signal.SIGKILL)

    test.joined(replica.name)
    replica.outside, replica.at = test, at
    _watch_commits(replica.database, at)
    main_path(replica)


@cache
def _rehearsed(url):
    """With its SQL compiled once for all victims, and no connection for them to inherit."""
    replica = Replica(url, Outside(), Clock())
    main_path(replica)
    replica.wipe()
    replica.take_for_dead(replica.name)
    if url.startswith("sqlite"):
        replica.database.backend.close()
    else:
        replica.database.backend._engine.dispose()
    return replica


def _reconnect(replica):
    if replica.url.startswith("sqlite"):
        backend = replica.database.backend
        backend._driver = sqlite._open(make_url(replica.url).database, 30)
        backend._connection = backend._engine.connect()
    replica.restart()


def _serve(connection):
    while url := connection.recv():
        replica = _rehearsed(url)
        assert threading.active_count() == 1, "Only a process with one thread is safe to fork"
        if not (victim := os.fork()):
            try:
                _reconnect(replica)
                _live(replica, _Remote(connection))
                os._exit(0)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        connection.send(("exit", os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1]), None))


if __name__ == "__main__":
    gc.freeze()  # Or each victim would copy every page that its first collection touches.
    _serve(Connection(int(sys.argv[1])))
