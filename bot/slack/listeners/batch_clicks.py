"""A click on a card that several calls share. It answers only the Requests that its button names, one by one."""

from bot.approvals.settle import Reply, record_refusal, settle_click
from bot.contract import Answer
from bot.rules.people import Person
from bot.runs.engine import Engine
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral
from bot.slack.listeners.clicks import identify
from bot.slack.listeners.inputs import reply_text
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.listeners.tracking import track_clicked_message
from bot.slack.views import batch_words
from bot.slack.views.batch import APPROVE_TICKED, DECLINE_ALL, TICK
from bot.slack.views.batch_state import Batch, Covered
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables import requests, runs
from storage.tables.requests import RequestRow


def on_tick(_slack: Slack, _click: Click) -> None:
    """Slack reports each tick. It means nothing until a button is pressed, whose click carries them all."""


def on_answer(slack: Slack, click: Click) -> None:
    """Find the Requests and who clicked, and put an Answer for each to `settle`, all in one transaction."""
    covered, database = Covered.read(click.value), slack.engine.database
    with database.transaction(write=False) as tx:
        rows = _find(tx, click, covered)
        first = min(rows, key=lambda row: row.state != "open", default=None)
        card = Card.load(tx, runs.get(tx, first.run_id), first, slack.engine.policy.groups) if first else None
    if card is None:
        click.reply_and_commit(slack, UNKNOWN)
        return
    # This may ask Slack, which is never done under a lock.
    person = identify(slack, card, click, declines=click.action == DECLINE_ALL)
    with database.transaction() as tx:
        runs.lock(tx, card.run.id)
        _save_answers(tx, slack.engine, click, covered, person)


def _find(tx: Tx, click: Click, covered: Covered) -> list[RequestRow]:
    """The Requests that a button names. Empty unless all are approvals at the gate, of one run in this workspace."""
    first = requests.find(tx, covered.card_key)
    if first is None or first.workspace != click.workspace:
        return []
    rows = [row for row in requests.of_run(tx, first.run_id) if row.key in covered.keys and row.origin == "gate"]
    return rows if len(rows) == len(covered.keys) else []


def _save_answers(tx: Tx, engine: Engine, click: Click, covered: Covered, person: Person | None) -> None:
    """Settle the Requests as they are now, and tell the person of those for which the click did not count."""
    shown = _find(tx, click, covered)
    if not shown:
        click.reply(tx, UNKNOWN)
        return
    run = runs.get(tx, shown[0].run_id)
    track_clicked_message(tx, run, click, "card", covered.card_key, stale=any(row.state != "open" for row in shown))
    chosen = _chosen(click, shown)
    if not chosen:
        click.reply(tx, batch_words.NOTHING_TICKED)
        return
    if person is None:
        for row in chosen:
            record_refusal(tx, row, click.user, "identity_unknown")
        click.reply(tx, ephemeral.TRY_AGAIN)
        return

    typed = reply_text(covered.card_key, click.values)
    replies = {row.key: Reply(_answer(click, row, typed), person) for row in chosen}
    if refused := settle_click(tx, engine, run, replies):
        on_card = [row for row in requests.of_run(tx, run.id) if row.card_key == covered.card_key or row.key in replies]
        latest = Batch.load(tx, runs.get(tx, run.id), on_card, engine.policy.groups)
        click.reply(tx, batch_words.refusals(latest, click.user, refused, all_refused=len(refused) == len(chosen)))


def _chosen(click: Click, shown: list[RequestRow]) -> list[RequestRow]:
    """The Requests that a click answers. Decline takes those that are ticked, or all if none is."""
    ticked = [row for row in shown if click.values.get(row.key, {}).get(TICK, {}).get("selected_options")]
    if click.action == DECLINE_ALL:
        return ticked or shown
    return ticked if click.action == APPROVE_TICKED else shown


def _answer(click: Click, row: RequestRow, typed: str) -> Answer:
    if click.action == DECLINE_ALL:
        return Answer.declined(row.host_id, typed)
    return Answer.output(row.host_id, typed or "approved")
