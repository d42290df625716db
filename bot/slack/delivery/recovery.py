"""What to do when a message cannot be delivered: retry, draw it more plainly, post it elsewhere, or give up.

Whatever happens, no run is left waiting where nobody can see it.
"""

from datetime import datetime

from bot.agent import ending
from bot.approvals import close
from bot.forms import Undrawable
from bot.runs.engine import Engine
from bot.slack.api import BAD_CONTENT, CANNOT_POST, CANNOT_UPDATE, SlackError
from bot.slack.blocks import text
from bot.slack.blocks.post import BUTTONS_LOST
from bot.telemetry.metrics import DELIVERY_FAILURES
from bot.text.literal import visible
from storage.db.transaction import Tx
from storage.jobs import backoff
from storage.log import log
from storage.tables import outbox, requests, runs
from storage.tables.outbox import UNPOSTED, OutboxRow
from storage.tables.outbox_bodies import ApproverCopy, ThreadNote
from storage.tables.runs import RunRow

_MOST_FAILURES_WITHOUT_RUN = 5
_BAD_VIEW = BAD_CONTENT | {"invalid_arguments", "view_too_large"}


def recover(engine: Engine, failed: OutboxRow, error: SlackError) -> datetime | None:
    """Deal with a row that Slack did not take. Returns when to look at its destination again, if at all."""
    log.warning("delivery.failed", run=failed.run_id, kind=failed.kind, cause=error.code)
    DELIVERY_FAILURES.labels(error.code).inc()
    with engine.database.transaction() as tx:
        run = runs.lock(tx, failed.run_id or "")
        row = outbox.find(tx, failed.id)
        if row is None:
            return None
        if run is None:
            return _recover_without_run(tx, row, error)
        if error.code in BAD_CONTENT:
            _try_plainer(tx, run, row, error.code)
            return tx.now
        if error.code in CANNOT_POST:
            _move_or_abandon(tx, run, row, error.code)
            return None
        thread_is_gone = error.code == "thread_not_found"
        if thread_is_gone or error.code in CANNOT_UPDATE:
            _post_again(tx, run, row, whole_thread=thread_is_gone or row.kind == "status")
            return None
        return _postpone(tx, row, error)


def withdraw_undrawable(engine: Engine, row: OutboxRow, error: Undrawable) -> None:
    """Close a Request whose form Slack cannot show, and say why."""
    with engine.database.transaction() as tx:
        if run := runs.lock(tx, row.run_id or ""):
            withdraw(tx, run, row.subject, text.shorten(visible(str(error)), 500))


def withdraw(tx: Tx, run: RunRow, key: str, problem: str) -> None:
    """Close a Request that nobody can answer, and let its run go on. Hold the run's lock."""
    close.withdraw(tx, run, requests.get(tx, key), problem)


def _recover_without_run(tx: Tx, row: OutboxRow, error: SlackError) -> datetime | None:
    """Deal with a failed Home or ephemeral message. Nothing waits on these, so they may be dropped."""
    if row.kind == "home" and error.code in _BAD_VIEW and not row.refusals:
        outbox.update(tx, row, refusals=1)
        return tx.now
    hopeless = error.code in CANNOT_POST or error.code in BAD_CONTENT
    if hopeless or row.failures >= _MOST_FAILURES_WITHOUT_RUN:
        outbox.remove(tx, row)
        return None
    return _postpone(tx, row, error)


def _postpone(tx: Tx, row: OutboxRow, error: SlackError) -> datetime:
    """Make the row due later. A rate limit names its own time, and does not count as a failure."""
    if error.until:
        due, failures = error.until, row.failures
    else:
        due, failures = tx.now + backoff(row.failures + 1), row.failures + 1
    outbox.update(tx, row, due=due, failures=failures)
    return due


def _try_plainer(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Have a message whose content Slack refused drawn more plainly, for as long as there is a plainer form."""
    # A new copy without buttons is of no use, and no reason to close the card that others have.
    is_new_copy = row.copy and row.ts is None
    plainest = BUTTONS_LOST - 1 if is_new_copy else BUTTONS_LOST
    if row.refusals < plainest:
        refusals = row.refusals + 1
        outbox.update(tx, row, refusals=refusals, parts=0)
        if row.kind == "card" and refusals == BUTTONS_LOST:
            withdraw(tx, run, row.subject, f"Slack refused to show this card ({cause}).")
    elif row.ts is None:
        _abandon(tx, run, row, cause)
    elif row.kind == "status":
        outbox.sent(tx, row)  # A status that has fallen behind still holds the thread.
    else:
        _post_again(tx, run, row, whole_thread=False)


def _move_or_abandon(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Move a run whose channel takes no posts to its requester's DM. A copy, or a run already there, is given up."""
    if row.copy or run.channel == run.requester:
        _abandon(tx, run, row, cause)
    else:
        tx.audit(run.workspace, "run.moved", run=run.id, cause=cause)
        _post_again(tx, runs.update(tx, run, channel=run.requester), row, whole_thread=True)


def _post_again(tx: Tx, run: RunRow, failed: OutboxRow, *, whole_thread: bool) -> None:
    """Post a message anew, or begin a new thread with everything that people still need from the old one."""
    if failed.copy:
        outbox.remove(tx, failed)
        return
    rows = [failed]
    if whole_thread:
        run = runs.update(tx, run, thread=None)
        rows = [row for row in outbox.of_run(tx, run.id) if not row.copy]
    open_requests = {request.key for request in requests.still_open(tx, run.id)}
    for row in rows:
        if not _is_still_needed(run, row, open_requests):
            outbox.update(tx, row, copy=True)
            continue
        if row.ts and row.id != failed.id:
            _keep_as_copy(tx, row)
        outbox.update(tx, row, **UNPOSTED, destination=run.channel, due=tx.now)
    outbox.wake(tx, run.workspace, run.channel or "")


def _is_still_needed(run: RunRow, row: OutboxRow, open_requests: set[str]) -> bool:
    offers_retry = row.kind == "failure" and run.can_retry and row.subject == str(run.epoch)
    return row.kind == "status" or row.due is not None or row.subject in open_requests or offers_retry


def _keep_as_copy(tx: Tx, row: OutboxRow) -> None:
    """Go on updating a message in the old thread, since it may still be there with its buttons."""
    outbox.add(
        tx,
        row.workspace,
        row.destination,
        row.kind,
        run_id=row.run_id,
        subject=row.subject,
        body=row.body,
        channel=row.channel,
        ts=row.ts,
        drawn=row.drawn,
        due=row.due,
        copy=True,
    )


def _abandon(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Give up on a row that cannot be delivered."""
    if row.copy:
        outbox.remove(tx, row)
        if row.kind == "card" and row.ts is None:
            _report_unposted_card(tx, run, row, cause)
    elif row.kind == "status" or cause in CANNOT_POST:
        _fail_unreachable_run(tx, run, cause)
    else:
        outbox.sent(tx, row)


def _report_unposted_card(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Tell the thread that a card did not arrive. Withdraw it if that was the last way to an approver."""
    if row.routed:
        note = f"I cannot post in {text.channel(row.destination)} ({cause}), so the card goes to its approvers by DM."
    else:
        note = f"I could not send {text.mention(row.destination)} a copy of the card ({cause})."
    outbox.show(tx, run, "note", body=ThreadNote(note))
    if _is_essential(row):
        others = outbox.about(tx, run.id, "card", row.subject)
        if not any(other.routed or _is_essential(other) for other in others):
            withdraw(tx, run, row.subject, "Nobody who could answer this could be reached.")


def _is_essential(row: OutboxRow) -> bool:
    return isinstance(row.body, ApproverCopy) and row.body.essential


def _fail_unreachable_run(tx: Tx, run: RunRow, cause: str) -> None:
    log.error("run.unreachable", run=run.id, cause=cause)
    if run.live:
        ending.fail(tx, run, f"Slack let Sayso show this run neither in its channel nor in a DM ({cause}).")
    for row in outbox.of_run(tx, run.id):
        if not row.copy:
            outbox.remove(tx, row)
    runs.update(tx, run, channel=None)
