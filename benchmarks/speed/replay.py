"""How long `sayso rules replay` takes over a busy month."""

import json
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from benchmarks.speed.figures import SQLITE, Row
from storage.db.database import Database

_CONFIG = """\
tools: {python: tools.py}
agents: {support: {}}
default_approvers: [UBEN]
rules:
  - {id: never, tool: refund, when: args.amount > 900, action: deny}
  - {id: small, tool: refund, when: args.amount <= 50, action: allow, budget: {sum: args.amount, max: 200, per: requester, over: 24h}}
  - {id: large, tool: refund, when: 'now.getHours("Europe/Berlin") < 18', action: ask}
"""  # noqa: E501
_TOOLS = "from bot import tool\n@tool\ndef refund(order_id: str, amount: float): ..."
_AT_ONCE = 1000


def measure(setting):
    calls, folder = setting.size(100_000, small=_AT_ONCE), setting.folder()
    (folder / "sayso.yml").write_text(_CONFIG)
    (folder / "tools.py").write_text(_TOOLS)
    with setting.database(SQLITE) as url:
        (folder / ".env").write_text(f"DATABASE_URL={url}\n")
        write_log(url, calls)
        command = [sys.executable, "-m", "bot", "rules", "replay", "--json", "--config", folder / "sayso.yml"]
        started = time.monotonic()
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        seconds = time.monotonic() - started
    assert (result["calls"], result["not_judged"]) == (calls, 0), result
    return [Row(f"Replaying {calls:,} calls", f"{seconds:.0f} s", "at most 60 s", seconds <= 60)]


def write_log(url, calls):
    start, apart = datetime.now(UTC) - timedelta(days=29), timedelta(days=29) / calls
    with closing(Database(url)) as database:
        for first in range(0, calls, _AT_ONCE):
            with database.transaction() as tx:
                for number in range(first, first + _AT_ONCE):
                    tx.clock = lambda number=number: start + number * apart
                    for event, details in _events_of_a_run(number):
                        tx.audit("T1", event, run=f"{number:016x}", **details)


def _events_of_a_run(number):
    """A run of one call, as a server records it. Every fourth waits for a card."""
    asks, user = number % 4 == 0, f"U{number % 200}"
    call, request = {"call": f"c{number:015x}", "tool": "refund"}, {"request": f"q{number:015x}"}
    args = {"order_id": str(number), "amount": 50.0 + number % 900 if asks else number % 50 + 0.5}
    made = {"agent": "support", "requester": user, "channel": "C1", "read_only": False, "args": args, "rule": 1}
    yield "run.started", {"agent": "support", "by": user, "channel": "C1"}
    yield "run.running", {}
    if asks:
        yield "call.waiting", {**call, **made, "action": "ask", "reason": "The parcel arrived broken."}
        yield "request.open", {**request, "call": call["call"], "kind": "approval", "approvers": ["UBEN"]}
        yield "run.pending", {}
        yield "request.vote", {**request, "by": "UBEN"}
        yield "request.answered", {**request, "by": "UBEN", "data": {"output": "approved"}}
        yield from (("call.ready", call), ("run.running", {}))
    else:
        yield "call.ready", {**call, **made, "action": "allow"}
    yield from (("call.executing", call), ("call.done", {**call, "outcome": "succeeded"}))
    yield from (("run.queued", {}), ("run.running", {}), ("run.done", {}))
