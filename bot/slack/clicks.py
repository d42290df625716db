"""Clicks on cards and on a run's own buttons. Each is one transaction, committed before Slack gets its answer."""

from dataclasses import dataclass
from typing import Any, Self

from bot.agent import ending, progress
from bot.approvals.rules import Terms
from bot.approvals.settling import Refusal, Reply, settle
from bot.forms import Mistakes, Undrawable
from bot.slack import cards, commands, controls, home, private
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from bot.slack.post import Post, line
from bot.slack.text import date, prose, section, shorten
from storage import outbox, requests, runs
from storage.contract import Answer
from storage.requests import RequestRow
from storage.runs import RunRow
from storage.transaction import Tx

_UNKNOWN = "I have no record of this. It may belong to another installation of Sayso, or have been removed."


@dataclass(frozen=True)
class Click:
    workspace: str
    user: str
    action: str
    value: str
    values: dict[str, Any]
    """What this person has typed and chosen on the surface."""
    channel: str | None
    """None in Home."""
    ts: str | None
    """None unless it is a message that can be updated."""
    thread: str | None

    @classmethod
    def read(cls, workspace: str, body: dict[str, Any]) -> Self:
        action, container = body["actions"][0], body["container"]
        in_view = container.get("type") == "view"
        ts = None if in_view else container["message_ts"]
        thread = container.get("thread_ts") or body.get("message", {}).get("thread_ts")
        return cls(
            workspace=workspace,
            user=body["user"]["id"],
            action=action["action_id"],
            value=action.get("value", ""),
            values=dict(((body["view"] if in_view else body).get("state") or {}).get("values") or {}),
            channel=None if in_view else container["channel_id"],
            ts=None if container.get("is_ephemeral") else ts,
            # A thread's first message names itself as its thread, but the person is looking at the channel.
            thread=thread if thread != ts else None,
        )


def on_answer(slack: Slack, click: Click) -> None:
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        row = requests.find(tx, click.value)
    if row is None or row.workspace != click.workspace:
        return _tell(slack, click, line(_UNKNOWN))
    if click.action != "decline" and click.action not in controls.KINDS[controls.kind_of(row)].buttons:
        return _tell(slack, click, line(_UNKNOWN))
    try:
        names = Terms.model_validate(row.terms).approvers if row.state == "open" else ()
        person = slack.directory.person(click.workspace, click.user, names, policy.groups)
    except SlackError:
        return _tell(slack, click, line(private.TRY_AGAIN))
    answer = _read(row, click)

    with database.transaction() as tx:
        run = runs.lock(tx, row.run_id)
        if run is None or (row := requests.find(tx, row.key)) is None:
            return _whisper(tx, click, _UNKNOWN)
        _adopt(tx, run, click, "card", row.key, stale=row.state != "open")
        if isinstance(answer, Post):
            if row.state == "open" and click.user == run.requester:
                return private.tell(tx, click.workspace, click.user, answer, click.channel, click.thread)
            answer = Answer(id=row.host_id, ok=True)  # It will be refused for a better reason than a typing mistake.
        refusal = settle(tx, policy, run, row, Reply(answer, person))
        if refusal in (None, "late"):
            progress.advance(tx, run)
        if refusal:
            _whisper(tx, click, _explain(slack, run, requests.get(tx, row.key), click.user, refusal))
        if click.channel is None:
            home.show(tx, click.workspace, click.user)
    return None


def on_cancel_or_retry(slack: Slack, click: Click) -> None:
    run_id, _, epoch = click.value.partition(":")
    with slack.engine.database.transaction() as tx:
        run = runs.lock(tx, run_id)
        if run is None or run.removed_at or run.workspace != click.workspace or run.owner != "server":
            return _whisper(tx, click, _UNKNOWN)
        if click.action != "retry":
            if click.action == "cancel":
                _adopt(tx, run, click, "status", "", stale=not run.live)
            why = commands.cancel(tx, slack, run, click.user)
            if click.action == "cancel_listed" and click.channel:
                why = why or f"Cancelled run {run.id}."  # The list itself cannot be updated.
        else:
            possible = run.can_retry and str(run.epoch) == epoch
            _adopt(tx, run, click, "failure", epoch, stale=not possible)
            gone = "This run has already been retried, or followed up on."
            if not (why := commands.not_theirs(tx, slack, run, click.user, "retry") if possible else gone):
                ending.retry(tx, run, click.user)
        if why:
            _whisper(tx, click, why)
        if click.channel is None:
            home.show(tx, click.workspace, click.user)
    return None


def on_page(slack: Slack, click: Click) -> None:
    with slack.engine.database.transaction() as tx:
        home.show(tx, click.workspace, click.user, [int(start) for start in click.value.split(",")])


def _read(row: RequestRow, click: Click) -> Answer | Post:
    """The Answer, or what to tell the person. The card is left alone, so that what they typed stays."""
    try:
        return controls.answer(row, click.action, click.values)
    except controls.EmptyBox:
        return line("The box is empty. Type your reply, then press Send.")
    except (Mistakes, Undrawable) as error:
        heading = "Nothing was sent yet. What you typed is still on the card."
        return Post(heading, [section(heading), prose(shorten(str(error), 1200))])


def _explain(slack: Slack, run: RunRow, row: RequestRow, user: str, refusal: Refusal) -> str:
    own = "your own request" if user == run.requester else "a request in a conversation that you wrote in"
    who = cards.answerers(run, row, slack.engine.policy.groups)
    return {
        "settled": f"This was already settled, so your click changed nothing. {cards.verdict(row)}.",
        "late": f"This expired {date(row.expires_at)}, so your click changed nothing.",
        "not_allowed": f"You may not answer this. {who} may.",
        "own_request": f"You cannot approve {own}, though you may decline it. {who} may approve.",
        "changed": "The arguments are no longer those on this card. Decline it and ask again.",
        "still_running": "The first attempt is still running, so a second cannot start. Its result will appear here.",
    }[refusal]


def _adopt(tx: Tx, run: RunRow, click: Click, kind: outbox.Kind, subject: str, *, stale: bool) -> None:
    """A post whose answer was lost leaves a message that we know nothing of. Once clicked, it is kept up to date."""
    rows = [row for row in outbox.of_run(tx, run.id) if (row.kind, row.subject) == (kind, subject)]
    if (
        click.channel
        and click.ts
        and rows
        and not any((row.channel, row.ts) == (click.channel, click.ts) for row in rows)
    ):
        where = {"channel": click.channel, "ts": click.ts, "copy": True, "due": tx.now if stale else None}
        # In a DM the lane is the person, as it is for the message that this one repeats.
        lane = click.user if click.channel.startswith("D") and click.channel != run.channel else click.channel
        outbox.add(tx, run.workspace, lane, kind, run_id=run.id, subject=subject, body=rows[0].body, **where)


def _whisper(tx: Tx, click: Click, mrkdwn: str) -> None:
    private.tell(tx, click.workspace, click.user, line(mrkdwn), click.channel, click.thread)


def _tell(slack: Slack, click: Click, post: Post) -> None:
    with slack.engine.database.transaction() as tx:
        private.tell(tx, click.workspace, click.user, post, click.channel, click.thread)
