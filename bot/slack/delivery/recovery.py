"""What to do when a message cannot be delivered: retry, draw it more plainly, post it elsewhere, or give up.

Whatever happens, no run is left waiting where nobody can see it.
"""

from dataclasses import replace
from datetime import datetime

from bot.agent import ending
from bot.approvals import batches, close
from bot.forms import Undrawable
from bot.rules.people import is_service
from bot.runs import status
from bot.runs.engine import Engine
from bot.slack.api import BAD_CONTENT, CANNOT_POST, CANNOT_UPDATE, SlackError
from bot.slack.blocks import text
from bot.slack.blocks.post import BUTTONS_LOST
from bot.slack.delivery import stuck
from bot.slack.delivery.causes import FAULT, is_refusal, may_have_taken_effect, why_no_upload
from bot.slack.delivery.posting import Posted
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
_MOST_REFUSALS = 4
"""How often a call is made while Slack refuses it for a reason that Sayso does not know."""
_MOST_OLD_THREADS = 3
_BAD_VIEW = BAD_CONTENT | {"invalid_arguments", "view_too_large"}


def note_failure(row: OutboxRow, error: SlackError) -> None:
    log.warning("delivery.failed", run=row.run_id, kind=row.kind, cause=error.code)
    DELIVERY_FAILURES.labels(error.code).inc()


def recover(engine: Engine, failed: OutboxRow, error: SlackError) -> datetime | None:
    """Deal with a row that Slack did not take. Returns when to look at its destination again, if at all."""
    note_failure(failed, error)
    with engine.database.transaction() as tx:
        run = runs.lock(tx, failed.run_id or "")
        if failed.ts and may_have_taken_effect(error):
            for edited in outbox.rows_of_message(tx, failed):
                outbox.forget_drawing(tx, edited)
        row = outbox.find(tx, failed.id)
        if row is None:
            return None
        if _has_moved_on(failed, row):
            return tx.now
        if run is None:
            return _recover_without_run(tx, row, error)
        if error.code in BAD_CONTENT:
            _try_plainer(tx, run, row, error.code)
            return tx.now
        keeps_refusing = is_refusal(error) and row.failures + 1 >= _MOST_REFUSALS and row.kind != "copies"
        thread_is_gone = error.code == "thread_not_found"
        if error.code in CANNOT_POST:
            _move_or_abandon(tx, run, row, error.code)
        elif thread_is_gone or error.code in CANNOT_UPDATE or (keeps_refusing and row.ts):
            _post_again(tx, run, row, whole_thread=thread_is_gone or row.kind == "status")
        elif keeps_refusing:
            _move_or_abandon(tx, run, row, error.code)
        else:
            return _postpone(tx, run, row, error.code, error.until)
        return None


def _has_moved_on(tried: OutboxRow, latest: OutboxRow) -> bool:
    """Whether a row was posted, moved or made plainer during a call to Slack, whose failure then says nothing of it.

    That happens when a replica stalls in the call, and another takes over.
    """
    return (latest.destination, latest.ts, latest.refusals) != (tried.destination, tried.ts, tried.refusals)


def after_fault(engine: Engine, failed: OutboxRow, fault: Exception) -> datetime | None:
    """Deal with an exception in Sayso itself. Slack refused nothing, so the row stays as it is for a later try."""
    log.error("delivery.fault", run=failed.run_id, kind=failed.kind, exc_info=fault)
    DELIVERY_FAILURES.labels(FAULT).inc()
    with engine.database.transaction() as tx:
        run = runs.lock(tx, failed.run_id or "")
        row = outbox.find(tx, failed.id)
        return _postpone(tx, run, row, FAULT) if row else None


def begin_new_thread(engine: Engine, row: OutboxRow, stray: Posted, *, is_part: bool) -> bool:
    """Give a run a new thread, since a message missed its old one. False if that message may stay where it is.

    `stray` is that message. Unless it is only a part that went ahead of the row's own, it is kept up to date too.
    """
    if row.copy or row.kind == "status":  # A status at the top level is itself the start of a thread.
        return False

    def move(tx: Tx) -> bool:
        run = runs.lock(tx, row.run_id or "")
        latest = outbox.find(tx, row.id)
        if run is None or latest is None or _has_moved_on(row, latest):
            return False
        # Bounded, or a Slack that never confirmed a thread would get new ones without end.
        if len(outbox.about(tx, run.id, "status")) > _MOST_OLD_THREADS:
            return False
        if status.is_held_back(tx, run):
            # The stray message begins the new thread itself, or a quick answer would be posted twice.
            runs.update(tx, run, thread=stray.ts, conversation=f"{stray.channel}/{stray.ts}")
            return False
        if not is_part:
            keep_as_copy(tx, replace(row, channel=stray.channel, ts=stray.ts, due=None))
        _post_again(tx, run, row, whole_thread=True)
        return True

    return engine.retry_transaction(move)


def withdraw_undrawable(engine: Engine, row: OutboxRow, error: Undrawable) -> bool:
    """Close a Request whose form Slack cannot show, and say why. False if the row is no open card."""
    problem = text.shorten(visible(str(error)), 500)
    with engine.database.transaction() as tx:
        run = runs.lock(tx, row.run_id or "")
        if run is None or row.kind != "card" or requests.get(tx, row.subject).state != "open":
            return False
        withdraw(tx, run, row.subject, problem)
        return True


def give_up_card_without_file(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Keep Approve from a place where the call's file cannot be opened. Hold the run's lock.

    A copy is left out, like any that cannot be delivered. The card in the run's own thread is closed.
    """
    why = why_no_upload(cause)
    if not row.copy:
        withdraw(tx, run, row.subject, f"This call's file could not be uploaded for its approvers to read. {why}")
        return
    outbox.remove(tx, row)
    if row.routed:
        note = f"I could not upload the call's file to {text.channel(row.destination)}, so I try its approvers by DM."
    else:
        note = f"I could not upload the call's file for {text.mention(row.destination)}, so they get no card."
    _report_unposted_card(tx, run, row, f"{note} {text.escape(why)}")


def withdraw(tx: Tx, run: RunRow, key: str, problem: str) -> None:
    """Close the Requests on a card that nobody can answer, and let their run go on. Hold the run's lock."""
    for request in requests.open_on_card(tx, key):
        close.withdraw(tx, runs.get(tx, run.id), request, problem)


def _recover_without_run(tx: Tx, row: OutboxRow, error: SlackError) -> datetime | None:
    """Deal with a failed Home or ephemeral message. Nothing waits on these, so they may be dropped."""
    if row.kind == "home" and error.code in _BAD_VIEW and not row.refusals:
        outbox.update(tx, row, refusals=1)
        return tx.now
    if error.code in CANNOT_POST or error.code in BAD_CONTENT:
        _drop(tx, row, error.code)
        return None
    return _postpone(tx, None, row, error.code, error.until)


def _postpone(tx: Tx, run: RunRow | None, row: OutboxRow, cause: str, until: datetime | None = None) -> datetime | None:
    """Make the row due later, or drop one that no run needs. A rate limit names its own time, and is no failure."""
    if until:
        outbox.update(tx, row, due=until)
        return until
    if run is None and row.failures >= _MOST_FAILURES_WITHOUT_RUN:
        _drop(tx, row, cause)
        return None
    due = tx.now + backoff(row.failures + 1)
    row = outbox.update(tx, row, due=due, failures=row.failures + 1)
    if run:
        stuck.report_if_stuck(tx, run, row, cause)
    return due


def _drop(tx: Tx, row: OutboxRow, cause: str) -> None:
    log.warning("delivery.dropped", run=row.run_id, kind=row.kind, cause=cause)
    outbox.remove(tx, row)


def _try_plainer(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Have a message whose content Slack refused drawn more plainly, for as long as there is a plainer form."""
    # A plainer form moves the calls out of the card, and one button must not then cover several.
    if row.kind == "card" and batches.halve(tx, run, row.subject):
        return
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
    """Move a run whose channel takes no posts to its requester's DM. Where there is none left, give up."""
    if row.copy or run.channel == run.requester or is_service(run.requester):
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
        status.stop_thinking(tx, run)
        status.reveal(tx, run)
        run = runs.update(tx, run, thread=None)
        rows = [row for row in outbox.of_run(tx, run.id) if not row.copy]
    open_cards = {request.card_key for request in requests.still_open(tx, run.id)}
    for row in rows:
        if not _is_still_needed(run, row, open_cards):
            outbox.update(tx, row, copy=True)
            continue
        if row.ts and row.id != failed.id:
            keep_as_copy(tx, row)
        outbox.update(tx, row, **UNPOSTED, destination=run.channel, due=tx.now)
    outbox.wake(tx, run.workspace, run.channel or "")


def _is_still_needed(run: RunRow, row: OutboxRow, open_cards: set[str]) -> bool:
    offers_retry = row.kind == "failure" and run.can_retry and row.subject == str(run.epoch)
    return row.kind == "status" or row.due is not None or row.subject in open_cards or offers_retry


def keep_as_copy(tx: Tx, row: OutboxRow) -> None:
    """Go on updating a message that its row no longer stands for, since it may still be there with its buttons."""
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
        refusals=row.refusals,
        uploads=row.uploads,
        due=row.due,
        copy=True,
    )


def _abandon(tx: Tx, run: RunRow, row: OutboxRow, cause: str) -> None:
    """Give up on a row that cannot be delivered."""
    if row.copy:
        outbox.remove(tx, row)
        if row.kind == "card" and row.ts is None:
            _report_unposted_card(tx, run, row, _why_unposted(row, cause))
    elif row.kind == "status" or cause in CANNOT_POST:
        _fail_unreachable_run(tx, run, cause)
    else:
        outbox.sent(tx, row)
        stuck.report_given_up(tx, run, row, cause)
        if row.kind == "card":
            withdraw(tx, run, row.subject, f"Slack refused to show this card ({cause}).")


def _why_unposted(row: OutboxRow, cause: str) -> str:
    if row.routed:
        return f"I cannot post in {text.channel(row.destination)} ({cause}), so the card goes to its approvers by DM."
    return f"I could not send {text.mention(row.destination)} a copy of the card ({cause})."


def _report_unposted_card(tx: Tx, run: RunRow, row: OutboxRow, note: str) -> None:
    """Tell the thread that a card did not arrive. Withdraw it if that was the last way to an approver."""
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
