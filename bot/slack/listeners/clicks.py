"""Clicks on cards and on a run's own buttons. Each is one transaction, committed before Slack gets its answer."""

from bot.agent import ending
from bot.approvals.settle import Reply, record_refusal, settle
from bot.rules.people import Person
from bot.rules.requirement import Requirement
from bot.slack.api import SlackError
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral, home
from bot.slack.listeners import commands
from bot.slack.listeners.inputs import read_submission
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.views import card_words, controls
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables import outbox, requests, runs
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow


def on_answer(slack: Slack, click: Click) -> None:
    database, policy = slack.engine.database, slack.engine.policy
    with database.transaction(write=False) as tx:
        row = requests.find(tx, click.value)
        run = row and runs.find(tx, row.run_id)
        card = Card.load(tx, run, row, policy.groups) if row and run and row.workspace == click.workspace else None
    if card is None or click.action not in ("decline", *controls.yes_buttons(card)):
        return click.reply_and_commit(slack, UNKNOWN)
    row = card.request
    person = _who(slack, card.run, row, click)
    submission = read_submission(card, click.action, click.values)

    with database.transaction() as tx:
        run = runs.lock(tx, row.run_id)
        if run is None or (row := requests.find(tx, row.key)) is None:
            return click.reply(tx, UNKNOWN)
        _adopt(tx, run, click, "card", row.key, stale=row.state != "open")
        if person is None:
            record_refusal(tx, row, click.user, "identity_unknown")
            return click.reply(tx, ephemeral.TRY_AGAIN)
        if submission.mistake and row.state == "open" and click.user == run.requester:
            return click.reply(tx, submission.mistake)
        refusal = settle(tx, policy, run, row, Reply(submission.answer, person, for_grant=click.action == "grant"))
        if refusal:
            card = Card.load(tx, run, requests.get(tx, row.key), policy.groups)
            click.reply(tx, card_words.refusal(card, click.user, refusal))
        if click.channel is None:
            home.visit(tx, click.workspace, click.user)
    return None


def on_cancel_or_retry(slack: Slack, click: Click) -> None:
    run_id, _, epoch = click.value.partition(":")
    actor = commands.actor(slack, click.workspace, click.user)
    with slack.engine.database.transaction() as tx:
        run = runs.lock(tx, run_id)
        if run is None or run.removed_at or run.workspace != click.workspace or run.owner != "server":
            return click.reply(tx, UNKNOWN)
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
            click.reply(tx, why)
        if click.channel is None:
            home.visit(tx, click.workspace, click.user)
    return None


def on_page(slack: Slack, click: Click) -> None:
    with slack.engine.database.transaction() as tx:
        home.visit(tx, click.workspace, click.user, [int(start) for start in click.value.split(",")])


def _who(slack: Slack, run: RunRow, row: RequestRow, click: Click) -> Person | None:
    """None if it matters and Slack cannot say."""
    needless = row.state != "open" or (click.action == "decline" and click.user == run.requester)
    seats = () if needless else Requirement.of(row).seats(run).values()
    try:
        return slack.directory.identify(click.workspace, click.user, seats, slack.engine.policy.groups)
    except SlackError:
        return None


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
