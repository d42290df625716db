"""Closing a Request, and the two ways in which that happens without anybody's answer. Hold the run's lock."""

from dataclasses import dataclass
from functools import partial

from bot.contract import Answer
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.runs.timeline import Wait
from bot.telemetry.metrics import TIME_TO_ANSWER
from storage.db.columns import to_json
from storage.db.transaction import Tx
from storage.records import Cause
from storage.states import RequestState
from storage.tables import calls, inbox, lookups, outbox, requests, runs
from storage.tables.calls import CallRow
from storage.tables.outbox_bodies import LongAnswerNotice
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_ALWAYS_FITS_A_CARD = 200


@dataclass(frozen=True)
class OpenRequest:
    """A Request, with the run and the call that wait for it."""

    run: RunRow
    call: CallRow
    request: RequestRow


def expire_if_due(tx: Tx, run: RunRow, row: RequestRow) -> bool:
    """Close an open Request whose time is up, and move its run on. Returns whether it did."""
    if tx.now < row.expires_at:
        return False
    close_unanswered(tx, OpenRequest(run, calls.get(tx, row.call_id), row))
    progress.advance(tx, run)
    return True


def withdraw(tx: Tx, run: RunRow, row: RequestRow, problem: str | None = None) -> None:
    """Take a Request back and move its run on. The run was stopped or, with a `problem`, nobody could have answered."""
    if row.state == "open":
        close_unanswered(tx, OpenRequest(run, calls.get(tx, row.call_id), row), problem)
        progress.advance(tx, run)


def close_unanswered(tx: Tx, subject: OpenRequest, problem: str | None = None) -> None:
    """Close a Request as expired if its time is up, and otherwise as cancelled. Its call is refused.

    The run is not moved on, since a turn may close one of its Requests before it has stored all of its calls.
    """
    row = subject.request
    if tx.now >= row.expires_at:
        close(tx, subject, "expired", Answer.declined(row.host_id, "expired"))
        refuse_call(tx, subject, "expired", "It expired without an answer.")
    else:
        close(tx, subject, "cancelled", Answer.declined(row.host_id, "cancelled"), problem=problem)
        refuse_call(
            tx, subject, "unanswerable" if problem else "cancelled", problem or "It was cancelled with the run."
        )


def refuse_call(tx: Tx, subject: OpenRequest, cause: Cause, how: str) -> None:
    """End the call of a Request that got no yes. `how` tells the model what happened."""
    output = f"declined/expired: {subject.request.body['prompt']}\n{how}"
    # Declining to settle an unknown outcome is no verdict on the call, so the model may ask for it again.
    declined = cause == "declined" and subject.request.origin != "uncertain"
    progress.refuse(tx, subject.run, subject.call, cause, output, declined=declined)


def close(
    tx: Tx, subject: OpenRequest, state: RequestState, answer: Answer, by: str | None = None, problem: str | None = None
) -> None:
    """Store a Request's end, and take it off its cards, out of every inbox and out of the queue."""
    run, row = subject.run, subject.request
    closed = requests.close(tx, row, state, answer.model_dump(exclude_none=True), by, problem)
    tx.finished.append(Wait(subject.call, closed))
    outbox.redraw(tx, run, "card", row.key)
    if not (row.shares_card and requests.open_on_card(tx, row.card_key)):
        runs.unschedule(tx, run, "deadline", row.card_key)
    if by and run.channel and not row.shares_card and len(to_json(answer.model_dump())) > _ALWAYS_FITS_A_CARD:
        outbox.under_every_card(tx, run, row.key, LongAnswerNotice())
    if Requirement.of(row).every_lookup:
        lookups.release(tx, row)
    if run.requester:
        inbox.clear(tx, row)
    tx.after_commit.append(partial(TIME_TO_ANSWER.labels(state).observe, (tx.now - row.created_at).total_seconds()))
