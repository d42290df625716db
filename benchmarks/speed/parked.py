"""What waiting costs: a server with very many parked runs beside one with few, measured in turn."""

import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.speed.figures import SQLITE, Row
from benchmarks.speed.shop import APPROVER, open_shop, until

_FEW = 100
_CLONED = ("runs", "messages", "calls", "requests", "addressees", "outbox", "jobs")


def measure(setting):
    total, samples = setting.size(100_000, small=5000), setting.size(30, small=5)
    homes = setting.size(9, small=3)
    with open_shop(setting, SQLITE) as few, open_shop(setting, SQLITE) as many:
        shops, cards, requesters = (few, many), {}, {}

        def in_turn(times, timer):
            pairs = [[timer(shop) for shop in shops] for _ in range(times)]
            return [1000 * median(each) for each in zip(*pairs, strict=True)]

        def restart(shop):
            shop.servers[-1].terminate()
            return shop.time_serve()

        for shop, runs in zip(shops, (_FEW, total), strict=True):
            server = shop.start()
            cards[shop] = shop.park(samples + 1)
            server.terminate()
            requesters[shop] = _clone(shop.url, runs - samples - 1)
        timings = {
            "start-up": in_turn(setting.size(3, small=1), restart),
            # Before any Home is opened, since a click redraws the open ones.
            "click to tool": in_turn(samples, lambda shop: shop.time_click(cards[shop].pop())),
            "Home of their requester": in_turn(homes, lambda shop: _time_home(shop, requesters[shop])),
            "Home of the approver of them all": in_turn(homes, lambda shop: _time_home(shop, APPROVER)),
        }
        memory = {shop: _megabytes(shop) for shop in shops}
        idle = _idle_share(many, setting.size(5, small=2))

    title = f"{total:,} parked runs against {_FEW}"
    rows = [
        Row(f"{title}: {name}", f"{slow:,.1f} against {quick:,.1f} ms", "within 1.5 times", slow <= 1.5 * quick)
        for name, (quick, slow) in timings.items()
    ]
    figure = f"{memory[many]:.0f} against {memory[few]:.0f} MB"
    return [
        *rows,
        Row(f"{title}: memory", figure, "at most 10 MB more", memory[many] - memory[few] <= 10),
        Row(f"{total:,} parked runs: idle CPU", f"{idle:.2%} of a core", "under 1%", idle < 0.01),
    ]


def _clone(url, copies):
    """Copy every row of one parked run, under new ids. Returns the person who asked for it."""
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as database, database:
        database.execute("PRAGMA cache_size = -500000")
        requester, *ids = database.execute(
            """SELECT requester, runs.id, call_id, requests.key, substr(conversation, instr(conversation, '/') + 1)
            FROM runs JOIN requests ON run_id = runs.id"""
        ).fetchone()
        old = dict(zip(("run", "call", "request", "thread"), ids, strict=True))
        database.execute(
            """CREATE TEMP TABLE fresh AS
            WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :copies)
            SELECT lower(hex(randomblob(8))) AS run, lower(hex(randomblob(8))) AS call,
                lower(hex(randomblob(8))) AS request, printf('1000000000.%06d', n) AS thread FROM numbers""",
            {"copies": copies},
        )
        for table in _CLONED:
            cursor = database.execute(f"SELECT * FROM {table}")
            columns = [column[0] for column in cursor.description]
            rows = [row for row in cursor.fetchall() if any(id in str(row) for id in ids)]
            assert rows, f"a parked run has no row in {table}"
            for row in rows:
                values = dict(zip(columns, row, strict=True))
                if table == "outbox":
                    values["id"] = None
                terms = ", ".join(_renamed(column, value, old) for column, value in values.items())
                parameters = values | {f"old_{name}": id for name, id in old.items()}
                database.execute(f"INSERT INTO {table} SELECT {terms} FROM fresh", parameters)
    return requester


def _renamed(column, value, old):
    term = f":{column}"
    for name, id in old.items():
        if isinstance(value, str) and id in value:
            term = f"replace({term}, :old_{name}, fresh.{name})"
    return term


def _time_home(shop, user):
    def published():
        return sum(call.method == "views.publish" for call in shop.slack.calls)

    before, opened = published(), time.monotonic()
    ack = shop.slack.open_home(user)
    assert ack.ok, ack
    until("Home", lambda: published() > before, pause=0.001)
    seconds = time.monotonic() - opened
    assert "refund" in shop.slack.home(user).text
    time.sleep(0.02)  # For the server to record it as sent.
    return seconds


def _about(shop, name):
    return Path(f"/proc/{shop.servers[-1]._popen.pid}/{name}").read_text()


def _megabytes(shop):
    return int(re.search(r"VmRSS:\s*(\d+)", _about(shop, "status"))[1]) / 1024


def _idle_share(shop, seconds):
    def used():
        user, system = _about(shop, "stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    time.sleep(0.5)
    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds
