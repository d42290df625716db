"""A click that answers a card. It is saved in one transaction, which is committed before Slack is acknowledged."""

from collections.abc import Callable

from bot.approvals.settle import Reply, objection, record_refusal, settle_click
from bot.contract import Answer
from bot.rules import voting
from bot.rules.people import Groups, Person
from bot.runs.directory import DirectoryUnavailable
from bot.runs.engine import Engine
from bot.slack.blocks.post import Post
from bot.slack.connection import Slack
from bot.slack.delivery import ephemeral, home
from bot.slack.listeners.inputs import Unanswered, read_submission
from bot.slack.listeners.payload import UNKNOWN, Click
from bot.slack.listeners.tracking import track_clicked_message
from bot.slack.views import card_words, controls
from bot.slack.views.card_state import Card
from storage.db.transaction import Tx
from storage.tables import requests, runs
from storage.tables.requests import RequestRow
from storage.tables.runs import RunRow

_Load = Callable[[Tx, RunRow, RequestRow, Groups], Card]


def on_answer(slack: Slack, click: Click) -> None:
    """Find the card, find out who clicked and what they typed, and put their Answer to `settle`."""
    card = find_card(slack, click.workspace, click.value, Card.load_for_answer)
    if card is None or not _has_button(card, click.action):
        click.reply_and_commit(slack, UNKNOWN)
        return
    # This may ask Slack, which is never done under a lock.
    person = identify(slack, card, click, declines=click.action == "decline")
    submission = read_submission(card, click.action, click.values)
    with slack.engine.database.transaction() as tx:
        _save_answer(tx, slack.engine, click, card, person, submission)


def find_card(slack: Slack, workspace: str, key: str, load: _Load = Card.load) -> Card | None:
    """Read the card of one of this workspace's Requests. It takes no lock, so the Request may close at any moment."""
    with slack.engine.database.transaction(write=False) as tx:
        request = requests.find(tx, key)
        if request is None or request.workspace != workspace:
            return None
        run = runs.find(tx, request.run_id)
        return load(tx, run, request, slack.engine.policy.groups) if run else None


def _has_button(card: Card, action: str) -> bool:
    return action == "decline" or action in controls.yes_buttons(card)


def identify(slack: Slack, card: Card, click: Click, *, declines: bool) -> Person | None:
    """Look up as much about the person who clicked as the card's rule needs. None if Slack cannot say."""
    declines_own_request = declines and click.user == card.run.requester
    needs_look_up = card.is_open and not declines_own_request
    approver_lists = voting.seats(card.requirement, card.run).values() if needs_look_up else ()
    try:
        return slack.directory.identify(click.workspace, click.user, approver_lists, card.groups)
    except DirectoryUnavailable:
        return None


def _save_answer(
    tx: Tx, engine: Engine, click: Click, card: Card, person: Person | None, submission: Answer | Unanswered
) -> None:
    """Lock the run and settle the Request as it is now, or tell the person why their click did not count."""
    run = runs.lock(tx, card.run.id)
    request = requests.find(tx, card.request.key)
    if run is None or request is None:
        click.reply(tx, UNKNOWN)
        return
    is_open = request.state == "open"
    track_clicked_message(tx, run, click, "card", request.key, stale=not is_open)
    if person is None:
        record_refusal(tx, request, click.user, "identity_unknown")
        click.reply(tx, ephemeral.TRY_AGAIN)
        return
    if isinstance(submission, Unanswered):
        click.reply(tx, _explain_unanswered(tx, engine, Card.load(tx, run, request, card.groups), person, submission))
        return

    reply = Reply(submission, person, for_grant=click.action == "grant")
    if refusal := settle_click(tx, engine, run, {request.key: reply}).get(request.key):
        latest = Card.load(tx, run, requests.get(tx, request.key), engine.policy.groups)
        click.reply(tx, card_words.refusal(latest, click.user, refusal))
    elif click.in_home:
        home.acted(tx, click.workspace, click.user, request.key)


def _explain_unanswered(tx: Tx, engine: Engine, card: Card, person: Person, unanswered: Unanswered) -> str | Post:
    """Say what to type instead, unless no typing would help. The card is left alone, so that what was typed stays."""
    refusal = objection(engine.policy, card.run, card.requirement, person, yes=True) if card.is_open else "settled"
    if refusal is None:
        return unanswered.advice
    record_refusal(tx, card.request, person.id, refusal)
    return card_words.refusal(card, person.id, refusal)
