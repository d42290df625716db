"""Clicks on cards and on a run's own buttons. Each is one transaction, committed before Slack gets its answer."""

from dataclasses import dataclass
from typing import Any, Self

from bot.agent import ending, progress
from bot.approvals.people import Person
from bot.approvals.rules import Terms
from bot.approvals.settling import Refusal, Reply, settle
from bot.slack import cards
from bot.slack.api import SlackError
from bot.slack.commands import TRY_AGAIN
from bot.slack.connection import Slack
from bot.slack.text import date, mention
from storage import outbox, requests, runs
from storage.contract import Answer
from storage.requests import RequestRow
from storage.runs import RunRow
from storage.transaction import Tx

_FIXED_OUTPUTS = {"ran": "ran", "again": "retry", "done": "authorized"}
_UNKNOWN = "I have no record of this. It may belong to another installation of Sayso, or have been removed."


@dataclass(frozen=True)
class Click:
    workspace: str
    user: str
    action: str
    value: str
    reply: str
    channel: str
    ts: str
    thread: str | None

    @classmethod
    def read(cls, workspace: str, body: dict[str, Any]) -> Self:
        action, container = body["actions"][0], body["container"]
        box = (body.get("state") or {}).get("values", {}).get(cards.REPLY_BOX, {}).get(cards.REPLY_BOX, {})
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        return cls(
            workspace=workspace,
            user=body["user"]["id"],
            action=action["action_id"],
            value=action.get("value", ""),
            reply=box.get("value") or "",
            channel=container["channel_id"],
            ts=container["message_ts"],
            # A thread's first message names itself as its thread, but the person is looking at the channel.
            thread=thread if thread != container["message_ts"] else None,
        )


def on_answer(slack: Slack, click: Click) -> None:
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        row = requests.find(tx, click.value)
    if row is None or row.workspace != click.workspace:
        return _tell(slack, click, _UNKNOWN)
    try:
        names = Terms.model_validate(row.terms).approvers if row.state == "open" else ()
        person = slack.directory.person(click.workspace, click.user, names, policy.groups)
    except SlackError:
        return _tell(slack, click, TRY_AGAIN)

    with database.transaction() as tx:
        run = runs.lock(tx, row.run_id)
        assert run is not None
        row = requests.get(tx, row.key)
        _adopt(tx, run, click, "card", row.key, stale=row.state != "open")
        if click.action != "decline" and click.action not in cards.form_of(row).buttons:
            return _whisper(tx, click, _UNKNOWN)
        if click.action == "send" and not click.reply.strip() and row.state == "open" and click.user == run.requester:
            return _whisper(tx, click, "The box is empty. Type your reply, then press Send.")
        refusal = settle(tx, policy, run, row, Reply(_answer(row, click), person))
        if refusal in (None, "late"):
            progress.advance(tx, run)
        if refusal:
            _whisper(tx, click, _explain(slack, run, requests.get(tx, row.key), refusal))
    return None


def on_cancel_or_retry(slack: Slack, click: Click) -> None:
    policy = slack.engine.policy
    run_id, _, epoch = click.value.partition(":")
    with slack.engine.database.transaction() as tx:
        run = runs.lock(tx, run_id)
        if run is None or run.workspace != click.workspace or run.owner != "server":
            return _whisper(tx, click, _UNKNOWN)
        cancelling = click.action == "cancel"
        possible = run.live if cancelling else run.can_retry and str(run.epoch) == epoch
        _adopt(tx, run, click, "status" if cancelling else "failure", epoch, stale=not possible)
        if not possible:
            _whisper(tx, click, "This run has already ended." if cancelling else "This run has already been retried.")
        elif not policy.may_steer(Person(click.user, click.workspace, full_member=False), run.requester):
            tx.audit(run.workspace, f"run.{click.action}_refused", run=run.id, by=click.user)
            _whisper(
                tx, click, f"Only {mention(run.requester or '')} or an admin of Sayso can {click.action} this run."
            )
        elif cancelling:
            ending.cancel(tx, policy, run, click.user)
        else:
            ending.retry(tx, run, click.user)
    return None


def _answer(row: RequestRow, click: Click) -> Answer:
    typed = click.reply if click.reply.strip() else ""
    if click.action == "decline":
        return Answer.declined(row.host_id, typed)
    return Answer.output(row.host_id, _FIXED_OUTPUTS.get(click.action) or typed or "approved")


def _explain(slack: Slack, run: RunRow, row: RequestRow, refusal: Refusal) -> str:
    who = cards.answerers(run, row, slack.engine.policy.groups)
    return {
        "settled": f"This was already settled, so your click changed nothing. {cards.verdict(row)}.",
        "late": f"This expired {date(row.expires_at)}, so your click changed nothing.",
        "not_allowed": f"You may not answer this. {who} may.",
        "own_request": f"You cannot approve your own request, though you may decline it. {who} may approve.",
        "changed": "The arguments are no longer those on this card. Decline it and ask again.",
        "still_running": "The first attempt is still running, so a second cannot start. Its result will appear here.",
    }[refusal]


def _adopt(tx: Tx, run: RunRow, click: Click, kind: outbox.Kind, subject: str, *, stale: bool) -> None:
    """A post whose answer was lost leaves a message that we know nothing of. Once clicked, it is kept up to date."""
    rows = [row for row in outbox.of_run(tx, run.id) if (row.kind, row.subject) == (kind, subject)]
    if rows and not any((row.channel, row.ts) == (click.channel, click.ts) for row in rows):
        where = {"channel": click.channel, "ts": click.ts, "copy": True, "due": tx.now if stale else None}
        # In a DM the lane is the person, as it is for the message that this one repeats.
        lane = click.user if click.channel.startswith("D") and click.channel != run.channel else click.channel
        outbox.add(tx, run.workspace, lane, kind, run_id=run.id, subject=subject, body=rows[0].body, **where)


def _whisper(tx: Tx, click: Click, mrkdwn: str) -> None:
    body = {"text": mrkdwn, "channel": click.channel, "thread": click.thread}
    outbox.add(tx, click.workspace, click.user, "whisper", body=body)


def _tell(slack: Slack, click: Click, mrkdwn: str) -> None:
    with slack.engine.database.transaction() as tx:
        _whisper(tx, click, mrkdwn)
