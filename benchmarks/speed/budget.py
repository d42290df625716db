"""Whether deciding a call takes as long with 100,000 earlier calls in its budget's window as with 100."""

import statistics
import time
from contextlib import ExitStack

from sqlalchemy import select

from benchmarks.speed.figures import POSTGRES, SQLITE, Row
from bot import Agent, Runtime, tool
from bot.testing import Call, ScriptedModel
from storage import schema
from storage.db.database import Database
from storage.db.rows import new_key

_FEW = 100
_RULE = {"id": "daily", "tool": "refund", "action": "allow", "budget": {"sum": "args.amount", "over": "24h"}}


def measure(setting):
    many, rounds = setting.size(100_000, small=1000), setting.size(100, small=5)
    rows = []
    for kind in (SQLITE, POSTGRES):
        with ExitStack() as stack:
            tills = [_Till(stack, stack.enter_context(setting.database(kind)), size, rounds) for size in (many, _FEW)]
            taken = [[till.time_a_call() for till in tills] for _ in range(rounds)]  # In turn, since speed drifts.
            for till in tills:
                assert till.runtime.run("support", "One too many.").status == "pending"
        full, nearly_empty = (1000 * statistics.median(seconds) for seconds in zip(*taken, strict=True))
        measured = f"{many:,} calls in a budget's window against {_FEW}: deciding one more, {kind}"
        figure = f"{full:.1f} against {nearly_empty:.1f} ms"
        rows.append(Row(measured, figure, "within 2 times", full <= 2 * nearly_empty))
    return rows


class _Till:
    """A `Runtime` whose budget holds `earlier` calls, and has room for exactly `room` more."""

    def __init__(self, stack, url, earlier, room):
        @tool
        def refund(amount: int) -> str:
            """Pay money back."""
            self._started = time.perf_counter()
            return "Refunded."

        def reply(_task, results):
            self._wanted = time.perf_counter() if not results else self._wanted
            return "Finished." if results else Call("refund", amount=1)

        agent = Agent(name="support", model=ScriptedModel(reply), tools=[refund])
        rule = _RULE | {"budget": _RULE["budget"] | {"max": earlier + room}}
        self.runtime = stack.enter_context(Runtime([agent], url, rules=[rule]))
        self.time_a_call()
        _copy_the_share(url, earlier)

    def time_a_call(self):
        """Seconds from the model's reply to the tool's first line. The call is decided twice in that time."""
        assert self.runtime.run("support", "Refund it.").status == "done"
        return self._started - self._wanted


def _copy_the_share(url, wanted):
    """Turn the one share of 1 that a real call has left into so many."""
    database = Database(url)
    with database.transaction() as tx:
        share = tx.execute(select(schema.budget_shares)).mappings().one()
        copies = [{**share, "id": new_key(), "call_id": new_key()} for _ in range(wanted - 1)]
    for start in range(0, len(copies), 5000):
        with database.transaction() as tx:
            tx.execute(schema.budget_shares.insert(), copies[start : start + 5000])
    with database.transaction() as tx:
        tx.execute(schema.budget_totals.update().values(total=str(wanted)))
    database.close()
