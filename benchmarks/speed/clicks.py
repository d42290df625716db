"""How soon a click starts its tool, and how soon a busy server acknowledges one."""

from benchmarks.speed import sender
from benchmarks.speed.figures import POSTGRES, SQLITE, Row, percentile_ms
from benchmarks.speed.shop import open_shop, until

_TARGETS_MS = {SQLITE: (15, 50), POSTGRES: (30, 100)}
_WARM_UP = 3
_CLICKS_A_SECOND = 50
_MODEL_CALLS = 64
_ACKNOWLEDGED_P99_MS = 500
_LAST_TOOL_SECONDS = 2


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
    return [row for kind in (SQLITE, POSTGRES) for row in _under_load(setting, kind)]


def _under_load(setting, kind):
    with open_shop(setting, kind) as shop:
        shop.start()
        clicks = [shop.approval(card) for card in shop.park(setting.size(300, small=30))]
        shop.model_may_answer.clear()
        shop.ask("ponder", _MODEL_CALLS)
        until("the slow model calls", lambda: len(shop.thinking) >= _MODEL_CALLS)
        shop.wait_until_idle()
        due, ended, acknowledged = zip(*sender.stream(shop.port, clicks, _CLICKS_A_SECOND), strict=True)
        thinking = len(shop.thinking)
        shop.model_may_answer.set()
        until("every acknowledged click's tool", lambda: len(shop.ledger) >= sum(acknowledged))
        orders, started = zip(*map(str.split, shop.ledger), strict=True)
        assert len(set(orders)) == len(orders), "a tool ran twice"

    # From when each was due, so that a slow server cannot hide behind a sender that it has held up.
    waits = [end - start for start, end in zip(due, ended, strict=True)]
    p50, p99, longest = (percentile_ms(waits, rank) for rank in (50, 99, 100))
    lost = "" if all(acknowledged) else f"; {acknowledged.count(False)} not acknowledged"
    behind = max(map(float, started)) - due[-1]
    acknowledgements = Row(
        f"Acknowledgement at {_CLICKS_A_SECOND} clicks a second, {kind}, p50 / p99 / longest",
        f"{p50:.0f} / {p99:.0f} / {longest:.0f} ms, with {thinking} model calls in flight{lost}",
        f"p99 under {_ACKNOWLEDGED_P99_MS} ms, none refused",
        p99 < _ACKNOWLEDGED_P99_MS and all(acknowledged) and thinking >= _MODEL_CALLS,
    )
    last_tool = Row(
        f"The last tool's start after {len(clicks)} such clicks, {kind}",
        f"{behind:.1f} s after the last click",
        f"{_LAST_TOOL_SECONDS} s",
        behind <= _LAST_TOOL_SECONDS,
    )
    return acknowledgements, last_tool
