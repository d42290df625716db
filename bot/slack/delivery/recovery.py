"""Making sure that somebody sees a run: moving it to a DM, copying cards, and saying so when nobody can be reached."""

from bot.agent import ending
from bot.approvals.settle import Withdrawal, settle
from bot.rules.people import ANYONE, leaves, open_ended, user_ids
from bot.rules.requirement import Requirement
from bot.rules.rules import Policy
from bot.runs import progress
from bot.slack.api import CANNOT_POST, SlackError
from bot.slack.blocks import text
from bot.slack.connection import Slack
from bot.slack.views.controls import kind_of
from storage.db.transaction import Tx
from storage.log import log
from storage.tables import outbox, requests, runs
from storage.tables.outbox import UNPOSTED, OutboxRow
from storage.tables.outbox_bodies import ApproverCopy, RoutedCard, ThreadNote
from storage.tables.runs import RunRow

MOST_COPIES = 20
_MOST_LOOK_UP_FAILURES = 2


def status_row(tx: Tx, run_id: str) -> OutboxRow:
    """The message that the run's thread hangs from."""
    return next(row for row in outbox.of_run(tx, run_id) if row.kind == "status" and not row.copy)


def main_card(tx: Tx, run_id: str, key: str, *, routed: bool) -> OutboxRow | None:
    """The one in the run's thread, or the one in a rule's channel."""
    rows = (row for row in outbox.of_run(tx, run_id) if (row.kind, row.subject) == ("card", key))
    return next((row for row in rows if (row.routed if routed else not row.copy)), None)


def send_copies(slack: Slack, row: OutboxRow, channel: str | None) -> None:
    """Give a card of their own to each named approver who cannot see `channel`, where the card is, if anywhere."""
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        request = requests.get(tx, row.subject)
        run = runs.get(tx, request.run_id)
    requirement, is_open = Requirement.of(request), request.state == "open"
    last_try = row.failures >= _MOST_LOOK_UP_FAILURES
    groups = slack.directory.roster(
        run.workspace, requirement.names(run) if is_open else (), policy.groups, or_less=last_try
    )
    named = requirement.named(run, groups)
    shared = channel is not None and not channel.startswith("D")
    outside = [user for user in named if user != run.requester or requirement.channel]
    if kind_of(request) == "authorization":
        outside = named if run.channel != run.requester else []
    elif outside and channel and shared and is_open:
        outside = _not_in(slack, row, channel, outside)
    # Those whom Slack could not name may still find the card in a channel, or in their Home.
    unnamed = {name for name in leaves(requirement.names(run), groups) if open_ended(name)} - (
        set() if shared else {ANYONE}
    )
    only_hope = outside == named and not unnamed
    # Those it is escalated to come first, or a long list of approvers would keep the card from them.
    higher = user_ids(requirement.escalate.to, groups) if requirement.escalate and requirement.escalated else []
    first = sorted(outside, key=lambda user: user not in higher)[:MOST_COPIES] if is_open else []
    by_id = requirement.named(run, policy.groups)
    readers = [user for user in first if user in by_id or _is_full_member(slack, row, user)]

    with database.transaction() as tx:
        run = runs.lock(tx, run.id) or run
        outbox.sent(tx, row)
        if requests.get(tx, request.key).state != "open":
            return None
        if not requirement.can_be_met(run, groups):
            return withdraw(tx, policy, run, request.key, requirement.why_nobody)
        if not requirement.can_be_met(run, groups, in_private=not shared):
            advice = "Invite me to the rule's channel" if requirement.channel else "Ask again in a channel that I am in"
            return withdraw(tx, policy, run, request.key, f"Too few who could approve this can see its card. {advice}.")
        have = {
            each.destination
            for each in outbox.of_run(tx, run.id)
            if each.kind == "card" and each.subject == request.key
        }
        for user in readers:
            if user not in have:
                outbox.add(
                    tx,
                    run.workspace,
                    user,
                    "card",
                    run_id=run.id,
                    subject=request.key,
                    copy=True,
                    body=ApproverCopy(only_hope),
                )
        if len(outside) > MOST_COPIES and not higher:
            left = len(outside) - MOST_COPIES
            outbox.show(
                tx,
                run,
                "note",
                body=ThreadNote(f"{MOST_COPIES} approvers got this card by DM. The other {left} did not."),
            )
    return None


def _is_full_member(slack: Slack, row: OutboxRow, user: str) -> bool:
    """A guest in a user group has no say, and so is not sent the arguments either."""
    try:
        return slack.directory.is_full_member(row.workspace, user)
    except SlackError:
        if row.failures >= _MOST_LOOK_UP_FAILURES:
            return False
        raise


def _not_in(slack: Slack, row: OutboxRow, channel: str, users: list[str]) -> list[str]:
    try:
        return slack.directory.outside(row.workspace, channel, users)
    except SlackError as error:
        if error.code in CANNOT_POST or error.code == "missing_scope" or row.failures >= _MOST_LOOK_UP_FAILURES:
            return users  # One card too many is better than none.
        raise


def move_or_abandon(tx: Tx, policy: Policy, run: RunRow, row: OutboxRow, cause: str) -> None:
    """The bot cannot post where this row goes."""
    if row.copy or run.channel == run.requester:
        abandon(tx, policy, run, row, cause)
    else:
        tx.audit(run.workspace, "run.moved", run=run.id, cause=cause)
        post_again(tx, runs.update(tx, run, channel=run.requester), row, whole_thread=True)


def post_again(tx: Tx, run: RunRow, failed: OutboxRow, *, whole_thread: bool) -> None:
    """Post a message anew, or begin a new thread with everything that people still need from the old one."""
    if failed.copy:
        outbox.remove(tx, failed)
        return
    if whole_thread:
        run = runs.update(tx, run, thread=None)
    still_open = {request.key for request in requests.still_open(tx, run.id)}
    for row in outbox.of_run(tx, run.id) if whole_thread else [failed]:
        if row.copy:
            continue
        retryable = row.kind == "failure" and run.can_retry and row.subject == str(run.epoch)
        if row.kind == "status" or row.due or row.subject in still_open or retryable:
            if row.ts and row.id != failed.id:
                # The old message may still be there, with its buttons, so it is kept up to date too.
                old = {name: getattr(row, name) for name in ("run_id", "subject", "body", "channel", "ts", "drawn")}
                outbox.add(tx, run.workspace, row.destination, row.kind, **old, copy=True, due=row.due)
            outbox.update(tx, row, **UNPOSTED, destination=run.channel, due=tx.now)
        else:
            outbox.update(tx, row, copy=True)
    outbox.wake(tx, run.workspace, run.channel or "")


def abandon(tx: Tx, policy: Policy, run: RunRow, row: OutboxRow, cause: str) -> None:
    """This row cannot be delivered. No run is left waiting where nobody can see it."""
    if row.copy:
        outbox.remove(tx, row)
        if row.ts is None and row.routed:
            note = (
                f"I cannot post in {text.channel(row.destination)} ({cause}), so the card goes to its approvers by DM."
            )
            outbox.show(tx, run, "note", body=ThreadNote(note))
        elif row.ts is None and row.kind == "card":
            note = f"I could not send {text.mention(row.destination)} a copy of the card ({cause})."
            outbox.show(tx, run, "note", body=ThreadNote(note))
            # A copy's body says that nobody who may answer can see the thread.
            others = any(
                each.kind == "card" and each.body in (RoutedCard(), ApproverCopy(True)) and each.subject == row.subject
                for each in outbox.of_run(tx, run.id)
            )
            if row.body == ApproverCopy(True) and not others:
                withdraw(tx, policy, run, row.subject, "Nobody who could answer this could be reached.")
    elif row.kind == "status" or cause in CANNOT_POST:
        log.error("run.unreachable", run=run.id, cause=cause)
        if run.live:
            ending.fail(tx, policy, run, f"Slack let Sayso show this run neither in its channel nor in a DM ({cause}).")
        for each in outbox.of_run(tx, run.id):
            if not each.copy:
                outbox.remove(tx, each)
        runs.update(tx, run, channel=None)
    else:
        outbox.sent(tx, row)


def withdraw(tx: Tx, policy: Policy, run: RunRow, key: str, problem: str) -> None:
    if settle(tx, policy, run, requests.get(tx, key), Withdrawal(problem)) != "settled":
        progress.advance(tx, run)
