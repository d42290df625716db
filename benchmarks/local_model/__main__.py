"""`make local-model`. Nothing is scripted and no tool is forced: the model picks the call and writes its arguments."""

import sys
import time
from contextlib import closing
from itertools import product
from tempfile import TemporaryDirectory

from benchmarks.local_model.server import llama_server
from bot import Agent, Answer, Model, Run, Runtime, tool
from bot.errors import SaysoError
from bot.runs.reason import WHY
from storage.db.database import Database
from storage.tables import transcripts

STYLES = ("openai", "openai-responses", "anthropic")
RULES = [{"tool": "*", "action": "ask"}]


def cycle(style: str, base_url: str, *, approve: bool) -> tuple[str, bool, str | None]:
    """Returns the model's last words, whether it sent `sayso_why`, and the card's reason. Raises SaysoError."""
    ran: list[tuple[str, str]] = []

    @tool
    def refund_order(order_id: str) -> str:
        """Refund an order."""
        ran.append(("refund_order", order_id))
        return f"Refunded {order_id}."

    @tool
    def ship_order(order_id: str) -> str:
        """Ship an order."""
        ran.append(("ship_order", order_id))
        return f"Shipped {order_id}."

    model = Model(style=style, name="local", base_url=base_url, max_tokens=512, extra_body={"temperature": 0})
    agent = Agent(name="support", prompt="You work in a shop.", model=model, tools=[ship_order, refund_order])
    with TemporaryDirectory() as folder:
        database = f"sqlite:///{folder}/runs.db"
        with Runtime([agent], database, RULES) as runtime:
            run = runtime.run("support", "Refund order A123.")
        _expect([request.kind for request in run.pending] == ["approval"] and not ran, "one call, held", run, ran)
        [request] = run.pending
        _expect("refund_order" in request.prompt, "a call to refund_order", run, ran)
        sent_why, reason = _sent_why(database, run), (request.data or {}).get("why")
        answer = Answer.output(request.id, "approved") if approve else Answer.declined(request.id, "Not today.")
        # A second Runtime, so that the server is sent a transcript that was stored and read back.
        with Runtime([agent], database, RULES) as runtime:
            run = runtime.resume(run.id, answer)
    _expect(ran == [("refund_order", "A123")] * approve, "one refund of A123" if approve else "no refund", run, ran)
    _expect(run.status == "done" and bool(run.text.strip()), "a last reply", run, ran)
    return run.text, sent_why, reason


def _sent_why(database_url: str, run: Run) -> bool:
    with closing(Database(database_url)) as database, database.transaction(write=False) as tx:
        return any(WHY in repr(message) for message in transcripts.messages_of(tx, run.id))


def _expect(holds: bool, what: str, run: Run, ran: list[tuple[str, str]]) -> None:
    if not holds:
        raise SaysoError(f"Expected {what}. Tools that ran: {ran}. {run}")


def main() -> int:
    failed, sent, reasons = False, 0, 0
    with llama_server() as base_url:
        for style, approve in product(STYLES, (True, False)):
            started = time.monotonic()
            try:
                text, sent_why, reason = cycle(style, base_url, approve=approve)
                outcome = f"ok      {text!r}, with the reason {reason!r}"
                sent, reasons = sent + sent_why, reasons + bool(reason)
            except SaysoError as error:
                outcome, failed = f"FAILED  {error}", True
            seconds = time.monotonic() - started
            print(f"{style:17} {'approved' if approve else 'declined'} {seconds:5.1f} s  {outcome}", flush=True)
    print(f"Of the runs that passed, {sent} sent {WHY}, and {reasons} had a reason to show.")
    return int(failed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except SaysoError as error:
        sys.exit(str(error))
