"""The same agent in each framework.

A module's `build(url)` gives `park()`, which returns once the run is committed, and `approve(parked)`, which is
given only ids, reads the run back and returns its final text. Those that can call a model over HTTP take its URL too.
"""

import sqlite3
import time

PROMPT = "You are a support agent."
TASK = "Please refund order 1042 in full, since the parcel arrived damaged this morning."
ARGUMENTS = {"order_id": "1042", "amount": 80}
RESULT = "Refunded 80 on order 1042."

executions = []
"""When the tool reached its first line."""


def pay_back(order_id, amount):
    executions.append(time.monotonic())
    return f"Refunded {amount} on order {order_id}."


class Shelf:
    """For the SDKs that leave storage to the application: one row for each run, committed as durably as Sayso's."""

    def __init__(self, url):
        self._database = sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE runs (id INTEGER PRIMARY KEY, state)"
        )

    def put(self, state, id=None):
        return self._database.execute("REPLACE INTO runs VALUES (?, ?)", (id, state)).lastrowid

    def get(self, id):
        return self._database.execute("SELECT state FROM runs WHERE id = ?", (id,)).fetchone()[0]
