"""Clicks on cards and on a run's own buttons. Each is one transaction, committed before Slack gets its answer."""

from bot.agent import ending
from bot.approvals.settle import Reply, record_refusal, settle
from bot.contract import Answer
from bot.forms import Mistakes, Undrawable
from bot.rules.people import Person
from bot.rules.requirement import Requirement
from bot.runs import progress
from bot.slack.api import SlackError
from bot.slack.blocks.post import Post, line
from bot.slack.blocks.text import prose, section, shorten
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.listeners import commands
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import card_words, controls, home
from bot.slack.views.card_content import Card
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def on_answer(slack: Slack, click: Click) -> None:
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        row = requests.find(tx, click.value)
        run = row and runs.find(tx, row.run_id)
    if (
        not row
        or not run
        or row.workspace != click.workspace
        or click.action not in ("decline", *controls.offered(row))
    ):
        return click.tell(slack, UNKNOWN)
    person, answer = _who(slack, run, row, click), _read(row, click)

    with database.transaction() as tx:
        run = runs.lock(tx, row.run_id)
        if run is None or (row := requests.find(tx, row.key)) is None:
            return click.whisper(tx, UNKNOWN)
        _adopt(tx, run, click, "card", row.key, stale=row.state != "open")
        if person is None:
            record_refusal(tx, row, click.user, "identity_unknown")
            return click.whisper(tx, ephemeral.TRY_AGAIN)
        if isinstance(answer, Post):
            if row.state == "open" and click.user == run.requester:
                return click.whisper(tx, answer)
            answer = Answer(id=row.host_id, ok=True)  # It will be refused for a better reason than a typing mistake.
        refusal = settle(tx, policy, run, row, Reply(answer, person, for_grant=click.action == "grant"))
        if refusal in (None, "late"):
            progress.advance(tx, run)
        if refusal:
            card = Card.load(tx, run, requests.get(tx, row.key), policy.groups)
            click.whisper(tx, card_words.refusal(card, click.user, refusal))
        if click.channel is None:
            home.show(tx, click.workspace, click.user)
    return None


def on_cancel_or_retry(slack: Slack, click: Click) -> None:
    run_id, _, epoch = click.value.partition(":")
    actor = commands.actor(slack, click.workspace, click.user)
    with slack.engine.database.transaction() as tx:
        run = runs.lock(tx, run_id)
        if run is None or run.removed_at or run.workspace != click.workspace or run.owner != "server":
            return click.whisper(tx, UNKNOWN)
        if click.action != "retry":
            if click.action == "cancel":
                _adopt(tx, run, click, "status", "", stale=not run.live)
            why = commands.cancel(tx, slack, run, actor)
            if click.action == "cancel_listed" and click.channel:
                why = why or f"Cancelled run {run.id}."  # The list itself cannot be updated.
        else:
            possible = run.can_retry and str(run.epoch) == epoch
            _adopt(tx, run, click, "failure", epoch, stale=not possible)
            gone = "This run has already been retried, or followed up on."
            if not (why := commands.not_theirs(tx, run, actor, "retry") if possible else gone):
                ending.retry(tx, run, click.user)
        if why:
            click.whisper(tx, why)
        if click.channel is None:
            home.show(tx, click.workspace, click.user)
    return None


def on_page(slack: Slack, click: Click) -> None:
    with slack.engine.database.transaction() as tx:
        home.show(tx, click.workspace, click.user, [int(start) for start in click.value.split(",")])


def _who(slack: Slack, run: RunRow, row: RequestRow, click: Click) -> Person | None:
    """None if it matters and Slack cannot say."""
    needless = row.state != "open" or (click.action == "decline" and click.user == run.requester)
    seats = () if needless else Requirement.of(row).seats(run).values()
    try:
        return slack.directory.admitted(click.workspace, click.user, seats, slack.engine.policy.groups)
    except SlackError:
        return None


def _read(row: RequestRow, click: Click) -> Answer | Post:
    """The Answer, or what to tell the person. The card is left alone, so that what they typed stays."""
    try:
        return controls.answer(row, click.action, click.values)
    except controls.EmptyBox:
        return line("The box is empty. Type your reply, then press Send.")
    except (Mistakes, Undrawable) as error:
        heading = "Nothing was sent yet. What you typed is still on the card."
        return Post(heading, [section(heading), prose(shorten(str(error), 1200))])


def _adopt(tx: Tx, run: RunRow, click: Click, kind: outbox.MessageKind, subject: str, *, stale: bool) -> None:
    """A post whose answer was lost leaves a message that we know nothing of. Once clicked, it is kept up to date."""
    rows = [row for row in outbox.of_run(tx, run.id) if (row.kind, row.subject) == (kind, subject)]
    if (
        click.channel
        and click.ts
        and rows
        and not any((row.channel, row.ts) == (click.channel, click.ts) for row in rows)
    ):
        where = {"channel": click.channel, "ts": click.ts, "copy": True, "due": tx.now if stale else None}
        # In a DM the destination is the person, as it is for the message that this one repeats.
        destination = click.user if click.channel.startswith("D") and click.channel != run.channel else click.channel
        body = next((row for row in rows if row.destination == destination), rows[0]).body
        outbox.add(tx, run.workspace, destination, kind, run_id=run.id, subject=subject, body=body, **where)
