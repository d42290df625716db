"""How soon a click starts its tool, and how soon a busy server acknowledges one."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.speed.figures import POSTGRES, SQLITE, Row, percentile_ms
from benchmarks.speed.shop import APPROVER, open_shop, until

_TARGETS_MS = {SQLITE: (15, 50), POSTGRES: (30, 100)}
_WARM_UP = 3
_CLICKS_A_SECOND = 50
_MODEL_CALLS = 64
_MODEL_SECONDS = 3
"""So slow that the clicked runs' next turns keep every model thread busy."""


def one_at_a_time(setting):
    rows = []
    for kind, (most_p50, most_p99) in _TARGETS_MS.items():
        with open_shop(setting, kind) as shop:
            shop.start()
            waits = [shop.time_click(card) for card in shop.park(_WARM_UP + setting.size(150, small=15))][_WARM_UP:]
        p50, p99 = percentile_ms(waits, 50), percentile_ms(waits, 99)
        measure, met = f"Click to the tool's first line, {kind}, p50 / p99", p50 <= most_p50 and p99 <= most_p99
        rows.append(Row(measure, f"{p50:.1f} / {p99:.1f} ms", f"{most_p50} / {most_p99} ms", met))
    return rows


def under_load(setting):
    return [_under_load(setting, kind) for kind in (SQLITE, POSTGRES)]


def _under_load(setting, kind):
    def click(card, due):
        thinking = len(shop.thinking)
        ack = shop.slack.click(card, "Approve", user=APPROVER)
        # From when it was due, so that a slow server cannot hide behind a sender that it has held up.
        return time.monotonic() - due, ack.ok, thinking

    with open_shop(setting, kind) as shop, ThreadPoolExecutor(3 * _CLICKS_A_SECOND) as pool:
        shop.start()
        cards = shop.park(setting.size(300, small=30))
        shop.model_seconds = _MODEL_SECONDS
        shop.ask("ponder", _MODEL_CALLS)
        until("the slow model calls", lambda: len(shop.thinking) >= _MODEL_CALLS or shop.finished())
        sent, started = [], time.monotonic()
        for n, card in enumerate(cards):
            due = started + n / _CLICKS_A_SECOND
            time.sleep(max(due - time.monotonic(), 0))
            sent.append(pool.submit(click, card, due))
        waits, acknowledged, thinking = zip(*(each.result() for each in sent), strict=True)
        until("every acknowledged click's tool", lambda: len(shop.ledger) >= sum(acknowledged))
        orders = [entry.split()[0] for entry in shop.ledger]
        assert len(set(orders)) == len(orders), "a tool ran twice"

    p50, p99, longest = (percentile_ms(waits, rank) for rank in (50, 99, 100))
    lost = "" if all(acknowledged) else f"; {acknowledged.count(False)} not acknowledged"
    return Row(
        f"Acknowledgement at {_CLICKS_A_SECOND} clicks a second, {kind}, p50 / p99 / longest",
        f"{p50:.0f} / {p99:.0f} / {longest:.0f} ms, with {median(thinking):.0f} model calls in flight{lost}",
        "p99 under 100 ms, none over 3 s",
        p99 < 100 and longest <= 3000 and not lost,
    )
